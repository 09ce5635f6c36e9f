package cli_test

import (
	"flag"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/rogpeppe/go-internal/testscript"

	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/snssim"
	"eksdrift/internal/sim/sqssim"
	"eksdrift/internal/sim/trailsim"
)

// TestDoctor runs scripts that can also break the deployment.
func TestDoctor(t *testing.T) {
	commands := scriptCommands(t.Context())
	for name, command := range map[string]func(script, []string){
		"operator-policy": script.operatorPolicy, "trails": script.trails, "logging": script.logging, "rule": script.rule,
		"subscriber": script.subscriber, "dead-letter": script.deadLetter, "deny-stack": script.denyStack, "member": script.member,
	} {
		commands[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			command(script{t.Context(), ts, ts.Value(worldKey{}).(*world)}, args)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/doctor", Cmds: commands, UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			env.Values[worldKey{}] = &world{}
			return nil
		},
	})
}

// member is `member ACCOUNT REGION`. It deploys infra/member.yaml there, at repair and open to the operator.
func (s script) member(args []string) {
	_, err := s.AddMember(args[0], args[1], map[string]string{"MaxMode": "repair", "OperatorRoleArns": s.Operator.ARN})
	s.ts.Check(err)
}

// operatorPolicy is `operator-policy`: from now on `cli` may do only what that policy allows.
func (s script) operatorPolicy([]string) { s.attach("operator-policy.json", s.Operator.ARN) }

// reviewPolicy is `review-policy ROLE`. It holds that role to the policy for pull requests.
func (s script) reviewPolicy(args []string) { s.attach("review-policy.json", s.principal(args[0])) }

func (s script) attach(file, principal string) {
	text, err := os.ReadFile("../../infra/" + file)
	s.ts.Check(err)
	values := map[string]string{"ACCOUNT": s.Account, "REGION": s.Region, "STACK": sandbox.StackName, "TABLE": s.Table}
	policy, err := iamcheck.Parse([]byte(os.Expand(string(text), func(name string) string { return values[name] })))
	s.ts.Check(err)
	s.Policies.Attach(principal, policy)
}

// trails is `trails [-multi] [-org] [-selectors FILE] ARN...`. It replaces all trails.
func (s script) trails(args []string) {
	var (
		trail  trailsim.Trail
		trails []trailsim.Trail
	)
	for _, trail.ARN = range s.parse(args, func(f *flag.FlagSet) {
		f.BoolVar(&trail.MultiRegion, "multi", false, "")
		f.BoolVar(&trail.Organisation, "org", false, "")
		f.Func("selectors", "", func(file string) error { trail.Selectors = s.ts.ReadFile(file); return nil })
	}) {
		trails = append(trails, trail)
	}
	s.Trails.Set(trails...)
}

// logging is `logging on|off`, for the sandbox's own trail.
func (s script) logging(args []string) {
	client, name := cloudtrail.NewFromConfig(s.Config(s.Session("platform-admin", "script"))), new("management-events")
	var err error
	if args[0] == "on" {
		_, err = client.StartLogging(s.ctx, &cloudtrail.StartLoggingInput{Name: name})
	} else {
		_, err = client.StopLogging(s.ctx, &cloudtrail.StopLoggingInput{Name: name})
	}
	s.ts.Check(err)
}

// rule is `rule on|off`.
func (s script) rule(args []string) {
	client, name := eventbridge.NewFromConfig(s.Config(s.Session("platform-admin", "script"))), new(s.Stack.Outputs["RuleName"])
	var err error
	if args[0] == "on" {
		_, err = client.EnableRule(s.ctx, &eventbridge.EnableRuleInput{Name: name})
	} else {
		_, err = client.DisableRule(s.ctx, &eventbridge.DisableRuleInput{Name: name})
	}
	s.ts.Check(err)
}

// subscriber is `subscriber`: on-call's address is subscribed and confirmed.
func (s script) subscriber([]string) {
	s.SNS.Subscribe(snssim.Subscription{
		Topic: s.Stack.Outputs["AlertTopicArn"], Protocol: "email", Endpoint: "oncall@example.com", Confirmed: true,
	})
}

// deadLetter is `dead-letter Intake|Schedule|Audit|Repair...`.
func (s script) deadLetter(args []string) {
	for _, name := range args {
		s.Queue(name + "DeadLetterQueue").Send(sqssim.Message{Body: "{}", Group: "a", DeduplicationID: "a"})
	}
}

// denyStack is `deny-stack CLUSTER-NAME`: the functions may not reach that cluster.
func (s script) denyStack(args []string) {
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Caller.Function != "" && c.Service == "eks" && c.Params.Get("name") == args[0] {
			return gateway.Denied(c)
		}
		return nil
	})
}

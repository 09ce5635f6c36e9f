package cli_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"eksdrift/internal/cli"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/simclock"
)

// scriptCommands returns what scripts can do. CLUSTER is a name or an ARN, PRINCIPAL a role's
// name or an ARN, and POLICY a name with optional namespaces, as in AmazonEKSEditPolicy=web,api.
// $ROLE is the start of a role's ARN. Setting UPDATE_SCRIPTS rewrites the files that cmp expects.
func scriptCommands(ctx context.Context) map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "capture": capture}
	for name, command := range map[string]func(script, []string){
		"sandbox": script.start, "cli": script.cli, "cluster": script.cluster, "entry": script.entry, "owner": script.owner,
		"edit": script.edit, "iam": script.iam, "settle": script.settle, "advance": script.advance, "idle": script.idle,
		"alerts": script.alerts, "deny": script.deny, "calls": script.calls, "writes": script.writes, "fill": script.fill,
		"vanish": script.vanish, "plane": script.plane, "kube": script.kube,
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			command(script{ctx, ts, ts.Value(worldKey{}).(*world)}, args)
		}
	}
	return commands
}

type worldKey struct{}

// world is one script's AWS.
type world struct {
	*rig.Rig
	clock *simclock.Manual
	// written counts the writes to EKS that `writes` has accounted for.
	written    int
	apiServers map[string]*kubesim.Cluster
}

type script struct {
	ctx context.Context
	ts  *testscript.TestScript
	*world
}

// parse reads the flags that define declares, and returns the other arguments.
func (s script) parse(args []string, define func(*flag.FlagSet)) []string {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	define(flags)
	s.ts.Check(flags.Parse(args))
	return flags.Args()
}

func (s script) clusterARN(name string) string {
	if strings.HasPrefix(name, "arn:") {
		return name
	}
	return s.ClusterARN(name)
}

func (s script) principal(name string) string {
	if name == "" || strings.HasPrefix(name, "arn:") {
		return name
	}
	return s.RoleARN(name)
}

func policyOf(arg string) (name string, namespaces []string) {
	name, list, _ := strings.Cut(arg, "=")
	return name, commaList(list)
}

func commaList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

// start is `sandbox [-only table|eks] [-region R] [PARAMETER=VALUE...]`. It also points
// `exec eksdrift` at the sandbox, and sets $TABLE.
func (s script) start(args []string) {
	s.clock = simclock.New()
	options, only := sandbox.Options{Clock: s.clock, Parameters: map[string]string{}}, ""
	for _, parameter := range s.parse(args, func(f *flag.FlagSet) {
		f.StringVar(&only, "only", "", "")
		f.StringVar(&options.Region, "region", "", "")
	}) {
		name, value, _ := strings.Cut(parameter, "=")
		options.Parameters[name] = value
	}
	options.Scope = map[string]sandbox.Scope{"table": sandbox.TableOnly, "eks": sandbox.NoStack}[only]
	var err error
	s.Rig, err = rig.New(s.ctx, options)
	s.ts.Check(err)
	s.ts.Defer(func() { _ = s.Close() })
	for _, variable := range append(s.Env(), "TABLE="+s.Table) {
		name, value, _ := strings.Cut(variable, "=")
		s.ts.Setenv(name, value)
	}
	if only == "" {
		s.ts.Check(s.Tick(s.ctx))
	}
}

// cli is `cli [-exit CODE] [-as ROLE] [-stdin FILE] [-answer TEXT] [-colour] ARG...`. It runs
// eksdrift in this process, on the sandbox's clock. With -answer, all three streams are terminals.
func (s script) cli(args []string) {
	var (
		want                int
		role, stdin, answer string
		colour              bool
	)
	args = s.parse(args, func(f *flag.FlagSet) {
		f.IntVar(&want, "exit", 0, "")
		f.StringVar(&role, "as", "", "")
		f.StringVar(&stdin, "stdin", "", "")
		f.StringVar(&answer, "answer", "", "")
		f.BoolVar(&colour, "colour", false, "")
	})
	for i, arg := range args {
		if info, err := os.Stat(s.ts.MkAbs(arg)); err == nil && !info.IsDir() {
			args[i] = s.ts.MkAbs(arg)
		}
	}
	caller, typed, asked := s.Operator, answer+"\n", answer != ""
	if role != "" {
		caller = s.Session(role, "script")
	}
	if stdin != "" {
		typed = s.ts.ReadFile(stdin)
	}
	s.ts.Setenv("NO_COLOR", map[bool]string{false: "1"}[colour])
	code := cli.Run(s.ctx, cli.Env{
		Args: args, Stdin: strings.NewReader(typed), Stdout: s.ts.Stdout(), Stderr: s.ts.Stderr(),
		Terminal: cli.Terminals{Stdin: asked, Stdout: asked || colour, Stderr: asked},
		Getenv:   s.ts.Getenv, Clock: s.clock, AWS: new(s.Config(caller)),
	})
	if code != want {
		s.ts.Fatalf("the exit code is %d, want %d", code, want)
	}
}

// cluster is `cluster [-auth MODE] [-auto NODE-ROLE] CLUSTER`.
func (s script) cluster(args []string) {
	var spec ekssim.Spec
	args = s.parse(args, func(f *flag.FlagSet) {
		f.StringVar(&spec.AuthenticationMode, "auth", "", "")
		f.StringVar(&spec.AutoModeNodeRole, "auto", "", "")
	})
	spec.ARN, spec.AutoModeNodeRole = s.clusterARN(args[0]), s.principal(spec.AutoModeNodeRole)
	s.EKS.AddCluster(spec)
}

// entry is `entry [-type T] [-username U] [-groups G,H] CLUSTER PRINCIPAL POLICY...`. It seeds
// an entry, with no event.
func (s script) entry(args []string) {
	var (
		entry  ekssim.Entry
		groups string
	)
	args = s.parse(args, func(f *flag.FlagSet) {
		f.StringVar(&entry.Type, "type", "", "")
		f.StringVar(&entry.Username, "username", "", "")
		f.StringVar(&groups, "groups", "", "")
	})
	entry.Principal, entry.Groups = s.principal(args[1]), commaList(groups)
	for _, arg := range args[2:] {
		name, namespaces := policyOf(arg)
		entry.Policies = append(entry.Policies, ekssim.Policy(name, namespaces...))
	}
	s.EKS.Cluster(s.clusterARN(args[0])).PutEntry(entry)
}

// owner is `owner CLUSTER nodegroup|fargate|capability NAME PRINCIPAL`.
func (s script) owner(args []string) {
	switch cluster, name, role := s.EKS.Cluster(s.clusterARN(args[0])), args[2], s.principal(args[3]); args[1] {
	case "nodegroup":
		cluster.PutNodeGroup(ekssim.NodeGroup{Name: name, Role: role})
	case "fargate":
		cluster.PutFargateProfile(ekssim.FargateProfile{Name: name, Role: role})
	case "capability":
		cluster.PutCapability(ekssim.Capability{Name: name, Role: role})
	default:
		s.ts.Fatalf("there is no owner %q", args[1])
	}
}

// edit is `edit [-as ROLE] CLUSTER create|delete|associate|disassociate|groups PRINCIPAL [POLICY|G,H]`
// or `edit CLUSTER auth MODE`. It calls EKS, from the console unless a role is given.
func (s script) edit(args []string) {
	var role string
	args = s.parse(args, func(f *flag.FlagSet) { f.StringVar(&role, "as", "", "") })
	cluster, p, last := access.ClusterARN(s.clusterARN(args[0])), access.Principal(s.principal(args[2])), args[len(args)-1]
	editor := s.Console(cluster)
	if role != "" {
		editor = s.Editor(cluster, s.Session(role, "script"))
	}
	switch policy, namespaces := policyOf(last); args[1] {
	case "create":
		s.IAM.Ensure(string(p))
		s.ts.Check(editor.Create(s.ctx, access.Entry{Principal: p}))
	case "delete":
		s.ts.Check(editor.Delete(s.ctx, p))
	case "associate":
		s.ts.Check(editor.Associate(s.ctx, p, access.PolicyName(policy), namespaces...))
	case "disassociate":
		s.ts.Check(editor.Disassociate(s.ctx, p, access.PolicyName(policy)))
	case "groups":
		s.ts.Check(editor.Update(s.ctx, p, "", commaList(last)...))
	case "auth":
		s.ts.Check(editor.SetAuthMode(s.ctx, access.AuthMode(last)))
	default:
		s.ts.Fatalf("there is no edit %q", args[1])
	}
}

// plane is `plane CLUSTER open|close|provider`. It changes the control plane from the console.
func (s script) plane(args []string) {
	console := s.Console(access.ClusterARN(s.clusterARN(args[0])))
	if args[1] == "provider" {
		s.ts.Check(console.AssociateProvider(s.ctx, access.Provider{Name: "<b>corp</b>", IssuerURL: "https://id.example.com", ClientID: "eks"}))
		return
	}
	s.ts.Check(console.SetEndpoint(s.ctx, access.NewEndpoint(args[1] == "open", true, nil).Spec()))
}

// kube is `kube CLUSTER up`, `kube CLUSTER role NAMESPACE|- NAME VERBS GROUP|- RESOURCES [OBJECT...]`,
// `kube CLUSTER bind NAMESPACE|- NAME ROLE SUBJECT...`, `kube CLUSTER unbind NAMESPACE|- NAME`,
// `kube CLUSTER aws-auth FILE` with the text of mapRoles, `kube CLUSTER refuse STATUS`, or `kube CLUSTER requests N`.
func (s script) kube(args []string) {
	if s.apiServers == nil {
		s.apiServers = map[string]*kubesim.Cluster{}
	}
	blank := func(arg string) string { return strings.TrimPrefix(arg, "-") }
	switch server := s.apiServers[args[0]]; args[1] {
	case "up":
		s.apiServers[args[0]] = s.AddKubernetes(s.EKS.Cluster(s.clusterARN(args[0])))
	case "role":
		server.PutRole(blank(args[2]), args[3], kubesim.Rule(args[4], blank(args[5]), args[6], args[7:]...))
	case "bind":
		server.Bind(blank(args[2]), args[3], args[4], args[5:]...)
	case "unbind":
		server.Unbind(blank(args[2]), args[3])
	case "aws-auth":
		server.SetAWSAuth(map[string]string{"mapRoles": s.ts.ReadFile(args[2])})
	case "refuse":
		server.Refuse(s.number(args[2]))
	case "requests":
		if got := server.Requests(); got != s.number(args[2]) {
			s.ts.Fatalf("the API server has had %d requests, want %s", got, args[2])
		}
	default:
		s.ts.Fatalf("Kubernetes cannot %q", args[1])
	}
}

// iam is `iam ensure|recreate|delete PRINCIPAL`.
func (s script) iam(args []string) {
	switch p := s.principal(args[1]); args[0] {
	case "ensure":
		s.IAM.Ensure(p)
	case "recreate":
		s.IAM.Create(p)
	case "delete":
		s.IAM.Delete(p)
	default:
		s.ts.Fatalf("IAM cannot %q", args[0])
	}
}

// settle is `settle`: the stack does all that it can without time passing.
func (s script) settle([]string) { s.ts.Check(s.Settle(s.ctx)) }

// advance is `advance DURATION`: time passes, with the stack at work.
func (s script) advance(args []string) { s.ts.Check(s.Advance(s.ctx, s.duration(args[0]))) }

// idle is `idle DURATION`: time passes, and the stack does nothing.
func (s script) idle(args []string) { s.clock.Add(s.duration(args[0])) }

func (s script) duration(arg string) time.Duration {
	d, err := time.ParseDuration(arg)
	s.ts.Check(err)
	return d
}

func (s script) number(arg string) int {
	n, err := strconv.Atoi(arg)
	s.ts.Check(err)
	return n
}

// alerts is `alerts`. It prints the mail that on-call has had since the last time.
func (s script) alerts([]string) {
	alerts, err := s.NewAlerts()
	s.ts.Check(err)
	out := s.ts.Stdout()
	for _, a := range alerts {
		fmt.Fprintf(out, "Subject: %s\n%s\n", a.Subject, a.Email)
	}
}

// deny is `deny [SERVICE[:ACTION[:CLUSTER-NAME]]...]`. It denies people those calls, and no others.
func (s script) deny(args []string) {
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		call := c.Service + ":" + c.Action + ":" + c.Params.Get("name") + ":"
		if c.Caller.Function == "" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(call, arg+":") }) {
			return gateway.Denied(c)
		}
		return nil
	})
}

// calls is `calls`. It prints the services that people have called since the last time.
func (s script) calls([]string) {
	var services []string
	for tally := range s.Gateway.Counts() {
		if tally.Function == "" {
			services = append(services, tally.Service)
		}
	}
	s.Gateway.ResetCounts()
	fmt.Fprintln(s.ts.Stdout(), strings.Join(access.Set(services), " "))
}

// writes is `writes N`: since the last time, EKS has taken N writes, those of edit included.
func (s script) writes(args []string) {
	total := len(s.EKS.Writes())
	if got := total - s.written; got != s.number(args[0]) {
		s.ts.Fatalf("EKS took %d writes, want %s", got, args[0])
	}
	s.written = total
}

// fill is `fill FILE MIB`. It writes a file of that many mebibytes.
func (s script) fill(args []string) {
	s.ts.Check(os.WriteFile(s.ts.MkAbs(args[0]), []byte(strings.Repeat("# a\n", s.number(args[1])<<18)), 0o600))
}

// vanish is `vanish CLUSTER`. The cluster is gone, with no event.
func (s script) vanish(args []string) { s.EKS.RemoveCluster(s.clusterARN(args[0])) }

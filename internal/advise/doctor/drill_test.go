package doctor_test

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"

	"eksdrift/internal/advise/doctor"
	"eksdrift/internal/cli"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drill"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/snssim"
)

var (
	drillRole = Role("eksdrift-DrillRole")
	fiveCalls = []string{
		"CreateAccessEntry eksdrift-DrillRole", "UpdateAccessEntry eksdrift-DrillRole", "AssociateAccessPolicy eksdrift-DrillRole",
		"DisassociateAccessPolicy eksdrift-DrillRole", "DeleteAccessEntry eksdrift-DrillRole",
	}
)

// running is a clock on which the stack works while the CLI waits.
type running struct {
	*rig.Rig
	// reshape, if set, rewrites each record before it is delivered.
	reshape *strings.Replacer
}

func (r running) Now() time.Time { return r.Clock.Now() }

func (r running) Sleep(ctx context.Context, d time.Duration) error {
	events := r.TakeEvents()
	if err := r.Clock.Sleep(ctx, d); err != nil {
		return err
	}
	for _, e := range events {
		if r.reshape != nil {
			e.Detail = json.RawMessage(r.reshape.Replace(string(e.Detail)))
		}
		if err := r.Deliver(ctx, e); err != nil {
			return err
		}
	}
	return r.Settle(ctx)
}

func (r running) doctor(ctx context.Context, args ...string) (exit int, stdout string) {
	var out strings.Builder
	exit = cli.Run(ctx, cli.Env{
		Args: append([]string{"doctor"}, args...), Stdout: &out, Stderr: new(strings.Builder),
		Getenv: func(string) string { return "" }, Clock: r, AWS: new(r.Config(r.Operator)),
	})
	return exit, out.String()
}

// drill returns the report of a drill, and its check.
func (r running) drill(ctx context.Context, t *testing.T, cluster access.ClusterARN) (*doctor.DrillReport, doctor.Check) {
	t.Helper()
	_, out := r.doctor(ctx, "--drill", "--cluster", string(cluster), "--wait", "20s", "-o", "json")
	var report doctor.Report
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	return report.Drill, report.Checks[slices.IndexFunc(report.Checks, func(c doctor.Check) bool { return c.Name == doctor.CheckDrill })]
}

func deny(s *Scene, function, service string) {
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Caller.Function == function && c.Service == service {
			return gateway.Denied(c)
		}
		return nil
	})
}

func TestADrillShowsEachCall(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.SNS.Subscribe(snssim.Subscription{Topic: s.Stack.Outputs["AlertTopicArn"], Protocol: "email", Confirmed: true})
	exit, out := running{Rig: s.Rig}.doctor(s.Ctx, "--drill", "--cluster", "prod")
	s.Wrote(fiveCalls...)
	want := `Drill on arn:aws:eks:eu-west-1:111122223333:cluster/prod
CALL                      ARRIVED   SERVED  READ RIGHTLY                                   MISREAD
CreateAccessEntry         after 1s  yes     cluster, principal, request id                 -
UpdateAccessEntry         after 1s  yes     cluster, principal, request id                 -
AssociateAccessPolicy     after 1s  yes     cluster, principal, policy, scope, request id  -
DisassociateAccessPolicy  after 1s  yes     cluster, principal, policy, request id         -
DeleteAccessEntry         after 1s  yes     cluster, principal, request id                 -
The topics took the test message ` + string(s.Told("info test")[0].ID) + `; see that it arrives.

Healthy.
`
	if exit != 0 || !strings.HasSuffix(out, want) {
		t.Errorf("got exit code %d and:\n%s\nwant it to end in:\n%s", exit, out, want)
	}
	s.Quiet(plan.Clean)
}

func TestADrillIsNoDriftEvenIfTheStackReadsItsEntry(t *testing.T) {
	for _, mode := range []desired.Mode{desired.Alert, desired.Repair, desired.Enforce} {
		t.Run(string(mode), func(t *testing.T) {
			s := New(t, Setup{Settings: desired.Settings{Mode: mode}, MaxMode: mode, Quirks: ekssim.Quirks{StaleReads: 3 * time.Second}})
			s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
				if c.Service == "eks" && c.Caller.Function == "" {
					s.Pass(5 * time.Second)
					s.Audit()
				}
				return nil
			})
			if _, check := (running{Rig: s.Rig}).drill(s.Ctx, t, Prod); check.Status != doctor.Passed {
				t.Fatalf("got %+v", check)
			}
			s.Heal()
			s.Pass(2 * time.Hour)
			s.Wrote(fiveCalls...)
			s.Told("info test")
			s.Quiet(plan.Clean)
			stack, err := s.Store.LoadStack(s.Ctx)
			s.Must(err)
			if len(stack.Removals) > 0 {
				t.Errorf("the drill counted against the limit: %+v", stack.Removals)
			}
		})
	}
}

func TestPowerfulAccessForTheDrillsRoleStillPages(t *testing.T) {
	s := New(t, In(desired.Enforce))
	running{Rig: s.Rig}.drill(s.Ctx, t, Prod)
	s.Told("info test")
	s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: drillRole}), s.Console.Associate(s.Ctx, drillRole, access.ClusterAdminPolicy))
	s.React()
	s.Told("critical noticed undeclared-access eksdrift-DrillRole")
}

func TestMentioningTheDrillsRoleHidesNoEvent(t *testing.T) {
	s := New(t, In(desired.Alert))
	stranger := s.Editor(Prod, gateway.Caller{ARN: string(Stranger), Session: "s", UserAgent: drillRole.Name()})
	s.Must(stranger.Create(s.Ctx, access.Entry{Principal: Stranger}), stranger.Associate(s.Ctx, Stranger, access.ClusterAdminPolicy))
	s.React()
	s.Told("critical open undeclared-entry " + Stranger.Name() + " (mode)")
}

func TestADrillNamesTheBrokenHop(t *testing.T) {
	for name, c := range map[string]struct {
		sabotage func(*Scene)
		reshape  []string
		hop      drill.Hop
		says     string
	}{
		"no trail is logging": {hop: drill.Trail, says: "no trail logs", sabotage: func(s *Scene) {
			_, err := cloudtrail.NewFromConfig(s.Config(s.Operator)).StopLogging(s.Ctx, &cloudtrail.StopLoggingInput{Name: new("management-events")})
			s.Must(err)
		}},
		"the rule is disabled": {hop: drill.Rule, says: "is disabled", sabotage: func(s *Scene) {
			rule := &eventbridge.DisableRuleInput{Name: new(s.Stack.Outputs["RuleName"])}
			_, err := eventbridge.NewFromConfig(s.Config(s.Operator)).DisableRule(s.Ctx, rule)
			s.Must(err)
		}},
		"one call's events never come": {
			hop: drill.Intake, says: "the event of UpdateAccessEntry after 20s", reshape: []string{"UpdateAccessEntry", "PutAccessEntry"},
		},
		"the record has no parameters": {
			hop: drill.Record, says: "names no cluster", reshape: []string{"requestParameters", "in", "responseElements", "out"},
		},
		"the principal has another name":  {hop: drill.Record, says: "misread the principal", reshape: []string{`"principalArn"`, `"who"`}},
		"the policy has another name":     {hop: drill.Record, says: "misread the policy", reshape: []string{`"policyArn"`, `"what"`}},
		"the request id has another name": {hop: drill.Record, says: "misread the request id", reshape: []string{`"requestID"`, `"call"`}},
		"intake is denied its queue":      {hop: drill.Queue, says: "AccessDenied", sabotage: func(s *Scene) { deny(s, "intake", "sqs") }},
		"reconcile is denied the table": {
			hop: drill.Reconcile, says: "had not served it", sabotage: func(s *Scene) { deny(s, "reconcile", "dynamodb") },
		},
		"reconcile is denied the topics": {hop: drill.Topic, says: "publish alert", sabotage: func(s *Scene) { deny(s, "reconcile", "sns") }},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(t, In(desired.Enforce))
			if c.sabotage != nil {
				c.sabotage(s)
			}
			report, check := running{Rig: s.Rig, reshape: strings.NewReplacer(c.reshape...)}.drill(s.Ctx, t, Prod)
			if check.Status != doctor.Fault || report.Broken != c.hop || !strings.Contains(check.Summary, c.says) || len(check.Fix) == 0 {
				t.Errorf("got %+v and %+v, want the hop %s, %q and a fix", check, report, c.hop, c.says)
			}
			if c.hop == drill.Topic && report.TestMessage != "" {
				t.Error("the report says that the topics took a message")
			}
			s.Heal()
			s.Pass(time.Hour)
			s.Wrote(fiveCalls...)
			for _, a := range s.Alerts() {
				if a.Type != "test" {
					t.Errorf("on-call was told %q", a.Title)
				}
			}
		})
	}
}

func TestShownRecordsNameNobody(t *testing.T) {
	s := New(t, In(desired.Alert))
	odd := running{Rig: s.Rig, reshape: strings.NewReplacer(`"principalArn"`, `"who"`)}
	exit, out := odd.doctor(s.Ctx, "--drill", "--cluster", "prod", "--show-records")
	var records []doctor.Record
	s.Must(json.Unmarshal([]byte(out), &records))
	if exit != 2 || len(records) != 5 || !strings.Contains(out, `"who": "arn%3Aaws%3Aiam%3A%3Ax%3Arole%2Feksdrift-x"`) {
		t.Errorf("got exit code %d and:\n%s", exit, out)
	}
	for _, identity := range []string{s.Account, "prod", "operator", "sandbox", "DrillRole", "203.0"} {
		if strings.Contains(out, identity) {
			t.Errorf("%q is still in:\n%s", identity, out)
		}
	}
}

func TestADrillFailsIfReconcileCannotReadTheCluster(t *testing.T) {
	s := New(t, In(desired.Alert))
	deny(s, "reconcile", "eks")
	report, check := running{Rig: s.Rig}.drill(s.Ctx, t, Prod)
	if report.Broken != drill.Reconcile || !strings.Contains(check.Summary, "AccessDenied") {
		t.Errorf("got %+v and %+v", check, report)
	}
}

func TestADrillNamesTheMessageThatWasSentThoughAnotherDrillBegan(t *testing.T) {
	s := New(t, In(desired.Alert))
	s.Once("UpdateAccessEntry", func(*gateway.Call, func() error) error {
		return s.Store.SaveDrill(s.Ctx, Prod, drill.Drill{ID: "later", Role: drillRole}, s.Clock.Now().Add(time.Hour))
	})
	report, _ := running{Rig: s.Rig}.drill(s.Ctx, t, Prod)
	if sent := s.Told("info test")[0].ID; report.TestMessage != sent {
		t.Errorf("the report names the message %s, but %s was sent", report.TestMessage, sent)
	}
}

func TestAWaitThatOutlastsTheTracesIsRefused(t *testing.T) {
	s := New(t, In(desired.Alert))
	if exit, _ := (running{Rig: s.Rig}).doctor(s.Ctx, "--drill", "--cluster", "prod", "--wait", "31m"); exit != 1 {
		t.Errorf("got exit code %d", exit)
	}
	s.Wrote()
}

func TestAnInterruptedDrillLeavesNoEntry(t *testing.T) {
	for _, call := range fiveCalls {
		action, _, _ := strings.Cut(call, " ")
		t.Run("during "+action, func(t *testing.T) {
			s := New(t, In(desired.Enforce))
			ctx, interrupt := context.WithCancel(s.Ctx)
			defer interrupt()
			s.Once(action, func(*gateway.Call, func() error) error { interrupt(); return nil })
			_, check := running{Rig: s.Rig}.drill(ctx, t, Prod)
			if check.Status != doctor.Unchecked || check.Summary != "the drill was interrupted" {
				t.Errorf("got %+v", check)
			}
			s.Has(drillRole, "no entry")
		})
	}
}

func TestTheCleanupOutlastsEKSNotYetKnowingTheEntry(t *testing.T) {
	s := New(t, In(desired.Alert))
	ctx, interrupt := context.WithCancel(s.Ctx)
	defer interrupt()
	var known time.Time
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Action == "CreateAccessEntry" {
			known = s.Clock.Now().Add(2 * time.Second)
			interrupt()
		} else if c.Action == "DeleteAccessEntry" && s.Clock.Now().Before(known) {
			return &gateway.Error{Status: 404, Code: "ResourceNotFoundException", Message: "The specified principalArn could not be found."}
		}
		return nil
	})
	running{Rig: s.Rig}.drill(ctx, t, Prod)
	s.Has(drillRole, "no entry")
}

func TestWhatAKilledDrillLeftIsDeletedByTheNextOrElseReported(t *testing.T) {
	s := New(t, In(desired.Alert))
	leave := func() {
		s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
			if _, made := s.Cluster.Entry(string(drillRole)); made && c.Service == "eks" && c.Caller.Function == "" {
				return gateway.ErrConnectionLost
			}
			return nil
		})
		defer s.Heal()
		_, check := running{Rig: s.Rig}.drill(s.Ctx, t, Prod)
		if !strings.Contains(check.Fix[len(check.Fix)-1].Command, "delete-access-entry") {
			t.Fatalf("got %+v, want the command that cleans up", check)
		}
	}
	leave()
	if _, check := (running{Rig: s.Rig}).drill(s.Ctx, t, Prod); check.Status != doctor.Passed {
		t.Fatalf("got %+v", check)
	}
	s.Has(drillRole, "no entry")
	s.Alerts()

	leave()
	s.Pass(90 * time.Minute)
	s.Told("warning open undeclared-entry eksdrift-DrillRole (mode)")
}

func TestADrillInAMember(t *testing.T) {
	const member, cluster = "444455556666", "arn:aws:eks:eu-west-1:444455556666:cluster/web"
	for name, c := range map[string]struct {
		mode, lost string
		status     doctor.Status
		says       string
	}{
		"at enforce it passes":               {mode: "enforce", status: doctor.Passed},
		"at repair it makes no entry":        {mode: "repair", status: doctor.Unchecked, says: "no entry was made"},
		"one lost event is not forwarding's": {mode: "enforce", lost: "UpdateAccessEntry", status: doctor.Fault, says: `the hop "intake"`},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := rig.New(t.Context(), sandbox.Options{InMemory: true, Parameters: map[string]string{"MemberAccounts": member}})
			if err == nil {
				_, err = r.AddMember(member, r.Region, map[string]string{"MaxMode": c.mode, "OperatorRoleArns": r.Operator.ARN})
			}
			r.EKS.AddCluster(ekssim.Spec{ARN: cluster})
			if err != nil || r.Advance(t.Context(), 3*time.Minute) != nil {
				t.Fatal(err)
			}
			stack := running{Rig: r}
			if c.lost != "" {
				stack.reshape = strings.NewReplacer(c.lost, "Other")
			}
			_, check := stack.drill(t.Context(), t, cluster)
			if check.Status != c.status || !strings.Contains(check.Summary, c.says) || (c.status == doctor.Unchecked && len(r.EKS.Writes()) > 0) {
				t.Errorf("got %+v after the writes %v", check, r.EKS.Writes())
			}
		})
	}
}

func TestTheFirstReleasesStackIsNotDrilled(t *testing.T) {
	template, err := os.ReadFile("../../sim/released/testdata/infra/template.yaml")
	if err != nil {
		t.Fatal(err)
	}
	r, err := rig.New(t.Context(), sandbox.Options{InMemory: true, Template: string(template)})
	if err != nil {
		t.Fatal(err)
	}
	r.EKS.AddCluster(ekssim.Spec{ARN: string(Prod)})
	if _, check := (running{Rig: r}).drill(t.Context(), t, Prod); check.Status != doctor.Unchecked || len(r.EKS.Writes()) > 0 {
		t.Errorf("got %+v after the writes %v", check, r.EKS.Writes())
	}
}

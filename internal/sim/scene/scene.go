// Package scene is a rig with one managed cluster, and the few verbs in which tests tell what
// happens to it.
package scene

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

// The policies that scenes use.
const (
	Admin = access.ClusterAdminPolicy
	Edit  = access.PolicyName("AmazonEKSEditPolicy")
	View  = access.PolicyName("AmazonEKSViewPolicy")
)

// The cluster, and the principals of Baseline.
const (
	Prod      = access.ClusterARN("arn:aws:eks:eu-west-1:111122223333:cluster/prod")
	Platform  = access.Principal("arn:aws:iam::111122223333:role/platform-admin")
	Dev       = access.Principal("arn:aws:iam::111122223333:role/teams/web-dev")
	Stranger  = access.Principal("arn:aws:iam::111122223333:role/stranger")
	Terraform = access.Principal("arn:aws:iam::111122223333:role/ci/terraform")
)

// Role names a role in the cluster's account.
func Role(name string) access.Principal {
	return access.Principal("arn:aws:iam::111122223333:role/" + name)
}

// Holding returns the declaration of a principal with one policy: in some namespaces, or with
// none on the whole cluster.
func Holding(p access.Principal, policy access.PolicyName, namespaces ...string) desired.Declaration {
	scope := access.Namespaces(namespaces...)
	scope.Cluster = len(namespaces) == 0
	return desired.Declaration{Entry: access.Entry{Principal: p, Policies: map[access.Policy]access.Scope{policy.In(p.Partition()): scope}}}
}

// Baseline is what a scene's cluster has and declares: one admin and one developer.
func Baseline() []desired.Declaration {
	dev := Holding(Dev, Edit, "dev-*", "web")
	dev.Username, dev.Groups = "dev:{{SessionName}}", []string{"developers"}
	return []desired.Declaration{Holding(Platform, Admin), dev}
}

// Setup describes a scene. The zero value has the cluster in mode alert.
type Setup struct {
	Settings desired.Settings
	// MaxMode defaults to enforce.
	MaxMode desired.Mode
	// Entries defaults to Baseline.
	Entries []desired.Declaration
	Spec    ekssim.Spec
	Quirks  ekssim.Quirks
	// Kubernetes, if set, has audits read the cluster's API server, which it seeds.
	Kubernetes func(*kubesim.Cluster)
}

// In returns the setup of a cluster in a mode.
func In(mode desired.Mode) Setup { return Setup{Settings: desired.Settings{Mode: mode}} }

// BesideTerraform returns the setup of a cluster in a mode that trusts the Terraform role.
func BesideTerraform(mode desired.Mode) Setup {
	return Setup{Settings: desired.Settings{Mode: mode, TrustedWriters: access.Patterns{access.Pattern(Terraform)}}}
}

// Scene is a cluster that is as declared, has been audited, and has no alert pending.
type Scene struct {
	*rig.Rig
	Ctx     context.Context
	Cluster *ekssim.Cluster
	// Kubernetes is nil unless the setup asks for it.
	Kubernetes *kubesim.Cluster
	// Console is a developer in the AWS console, and Pipeline the Terraform role.
	Console, Pipeline rig.Editor

	t testing.TB
	// seen counts the simulator's writes that Wrote has been through.
	seen int
}

// New sets a scene. When the test ends, nothing may be in a dead-letter queue.
func New(t testing.TB, setup Setup) *Scene {
	t.Helper()
	if setup.MaxMode == "" {
		setup.MaxMode = desired.Enforce
	}
	if setup.Entries == nil {
		setup.Entries = Baseline()
	}
	parameters := map[string]string{"MaxMode": string(setup.MaxMode), "DigestHour": "off"}
	if setup.Kubernetes != nil {
		parameters["ReadKubernetes"] = "on"
	}
	r, err := rig.New(t.Context(), sandbox.Options{InMemory: true, Parameters: parameters})
	if err != nil {
		t.Fatal(err)
	}
	setup.Spec.ARN = string(Prod)
	s := &Scene{Rig: r, Ctx: t.Context(), t: t, Cluster: r.EKS.AddCluster(setup.Spec), Console: r.Console(Prod)}
	s.Pipeline = r.Editor(Prod, gateway.Caller{ARN: string(Terraform), Session: "apply", UserAgent: "APN/1.0 HashiCorp/1.0 Terraform/1.15.5"})
	t.Cleanup(func() {
		if letters := r.DeadLetters(); len(letters) > 0 {
			t.Errorf("dead letters: %v", letters)
		}
		s.Must(r.Close())
	})
	if setup.Kubernetes != nil {
		s.Kubernetes = r.AddKubernetes(s.Cluster)
		setup.Kubernetes(s.Kubernetes)
	}
	r.IAM.Ensure(string(Stranger))
	s.Seed(setup.Entries...)
	s.Must(s.PushDocument(s.Ctx, desired.Document{
		Cluster: Prod, Source: desired.DefaultSource, Settings: &setup.Settings, Entries: setup.Entries,
	}))
	s.Pass(2 * time.Minute)
	s.Alerts()
	r.EKS.SetQuirks(setup.Quirks)
	return s
}

// Must fails the test on an error.
func (s *Scene) Must(errs ...error) {
	s.t.Helper()
	for _, err := range errs {
		if err != nil {
			s.t.Fatal(err)
		}
	}
}

// Seed makes entries appear without an event.
func (s *Scene) Seed(entries ...desired.Declaration) {
	for _, e := range entries {
		entry := ekssim.Entry{Principal: string(e.Principal), Type: string(e.Type), Username: e.Username, Groups: e.Groups}
		for _, policy := range e.PolicyList() {
			entry.Policies = append(entry.Policies, ekssim.Policy(string(policy), e.Scope(policy).Namespaces...))
		}
		s.Cluster.PutEntry(entry)
	}
}

// Declare pushes a source, and leaves the settings as they are.
func (s *Scene) Declare(source desired.SourceName, entries ...desired.Declaration) {
	s.t.Helper()
	s.Must(s.PushDocument(s.Ctx, desired.Document{Cluster: Prod, Source: source, Entries: entries}))
}

// Commit makes a push, with force.
func (s *Scene) Commit(request push.Request) {
	s.t.Helper()
	request.Author, request.Force = s.Name, true
	prepared, err := s.Pusher.Prepare(s.Ctx, request)
	s.Must(err)
	_, err = s.Pusher.Commit(s.Ctx, prepared)
	s.Must(err)
}

// Forget forgets all of the cluster's sources, and lets the stack learn of it.
func (s *Scene) Forget() {
	s.t.Helper()
	s.Commit(push.Request{Cluster: Prod, ForgetAll: true})
	s.Pass(2 * time.Minute)
}

// React delivers the pending events, and lets the functions deal with them. No time passes.
func (s *Scene) React() {
	s.t.Helper()
	s.Must(s.Settle(s.Ctx))
}

// Pass lets time pass.
func (s *Scene) Pass(d time.Duration) {
	s.t.Helper()
	s.Must(s.Advance(s.Ctx, d))
}

// Audit audits the cluster now, and lets the reconciler deal with the suspects.
func (s *Scene) Audit() {
	s.t.Helper()
	body := fmt.Sprintf(`{"version":1,"cluster":%q}`, Prod)
	invocation, err := s.Invoke(s.Ctx, "audit", fmt.Appendf(nil, `{"Records":[{"messageId":"audit","body":%q}]}`, body))
	s.Must(err, invocation.Err)
	for more := true; more; {
		more, err = s.Poll(s.Ctx, "reconcile")
		s.Must(err)
	}
}

// Alerts returns the alerts published since it, or Told, was last called.
func (s *Scene) Alerts() []rig.Alert {
	s.t.Helper()
	alerts, err := s.NewAlerts()
	s.Must(err)
	return alerts
}

// Told checks all that on-call has been told since it was last called. A finding reads
// "SEVERITY STATUS KIND [NAME] [(GUARD)]", and an order's announcement "SEVERITY TYPE".
func (s *Scene) Told(want ...string) []rig.Alert {
	s.t.Helper()
	alerts := s.Alerts()
	var got []string
	for _, a := range alerts {
		if len(a.Findings) == 0 {
			got = append(got, fmt.Sprintf("%s %s", a.Severity, a.Type))
		}
		for _, f := range a.Findings {
			line := strings.TrimSpace(fmt.Sprintf("%s %s %s %s", f.Severity, f.Status, f.Kind, f.Principal.Name()))
			if f.Guard != "" {
				line += fmt.Sprintf(" (%s)", f.Guard)
			}
			got = append(got, line)
		}
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("on-call was told\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
	return alerts
}

// Wrote checks eksdrift's writes to EKS since it was last called, each as "CALL NAME".
func (s *Scene) Wrote(want ...string) {
	s.t.Helper()
	writes := s.EKS.Writes()
	var got []string
	for _, w := range writes[s.seen:] {
		if w.Caller.Function != "" || w.Caller.ARN == s.Operator.ARN {
			got = append(got, w.Action+" "+access.Principal(w.Principal).Name())
		}
	}
	s.seen = len(writes)
	if !slices.Equal(got, want) {
		s.t.Fatalf("eksdrift wrote %q, want %q", got, want)
	}
}

// Has checks a principal's live entry, as access.Entry prints it.
func (s *Scene) Has(p access.Principal, want string) {
	s.t.Helper()
	entry, exists := s.Cluster.Entry(string(p))
	got := "no entry"
	if exists {
		got = rig.Entry(&entry).String()
	}
	if got != want {
		s.t.Fatalf("%s has %q, want %q", p.Name(), got, want)
	}
}

// Plan returns what `eksdrift plan` would show.
func (s *Scene) Plan() plan.Plan {
	s.t.Helper()
	result, err := s.Reconciler.Plan(s.Ctx, Prod, control.Person(s.Name))
	s.Must(err)
	return result
}

// Status returns what `eksdrift status` would show.
func (s *Scene) Status() plan.Plan {
	s.t.Helper()
	state, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	input, err := state.Input()
	s.Must(err)
	return input.LastKnownStatus(state.Audit, s.Clock.Now())
}

// Quiet checks that rechecks and another audit write nothing, tell nothing, and leave the
// cluster in a state.
func (s *Scene) Quiet(want plan.State) {
	s.t.Helper()
	s.Pass(2 * time.Minute)
	s.Audit()
	s.Pass(desired.DefaultSettle + time.Minute)
	s.Wrote()
	s.Told()
	if live, stored := s.Plan(), s.Status(); live.State != want || stored.State != want {
		s.t.Fatalf("plan says %s %+v, and status %s %s; want %s", live.State, live.Findings, stored.State, stored.Reason, want)
	}
}

// Fail makes every call with one of the actions end in a fault, without effect.
func (s *Scene) Fail(fault func(*gateway.Call) error, actions ...string) {
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if slices.Contains(actions, c.Action) {
			return fault(c)
		}
		return nil
	})
}

// Once runs a hook in place of the next call with an action.
func (s *Scene) Once(action string, hook gateway.Hook) {
	var used atomic.Bool
	s.Gateway.SetHook(func(c *gateway.Call, serve func() error) error {
		if c.Action != action || used.Swap(true) {
			return nil
		}
		s.Heal()
		return hook(c, serve)
	})
}

// Heal ends all faults.
func (s *Scene) Heal() { s.Gateway.SetHook(nil) }

// CrashBefore is a hook that ends the calling process in place of the call.
func CrashBefore(*gateway.Call, func() error) error { return gateway.ErrCrash }

// CrashAfter is a hook that lets a call take effect, and then ends the calling process.
func CrashAfter(_ *gateway.Call, serve func() error) error {
	_ = serve() // The caller never learns.
	return gateway.ErrCrash
}

package ledger_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

const (
	prod access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"

	webDev   access.Principal = "arn:aws:iam::111122223333:role/web-dev"
	oncall   access.Principal = "arn:aws:iam::111122223333:role/oncall"
	pipeline access.Principal = "arn:aws:iam::111122223333:role/terraform-ci"
	stranger access.Principal = "arn:aws:iam::111122223333:role/contractor"

	view  access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
	edit  access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
	admin access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
)

var (
	noon    = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	never   time.Time
	writers = access.Patterns{access.Pattern(pipeline)}
	trusted = writers.Match
)

// minute returns the time so many minutes after noon.
func minute(n time.Duration) time.Time { return noon.Add(n * time.Minute) }

// entry returns web-dev's entry with policies on the whole cluster.
func entry(policies ...access.Policy) *access.Entry { return unit.Entry(webDev, policies...) }

func editor(namespaces ...string) *access.Entry {
	return entry().WithScope(edit, access.Namespaces(namespaces...))
}

func inGroups(e *access.Entry, groups ...string) *access.Entry {
	return e.WithIdentity(e.Username, groups)
}

// event returns a call on web-dev's entry.
func event(by access.Principal, call access.Call, policy access.Policy, at time.Time) access.Change {
	id := fmt.Sprint(by.Name(), call, policy.Name(), at.Unix())
	return access.Change{
		ID: access.EventID(id), Request: access.RequestID(id), Time: at, Call: call, Actor: access.Actor{Principal: by},
		Principal: webDev, Policy: policy,
	}
}

// remembering returns a ledger that remembers something of web-dev.
func remembering(m ledger.Memory) ledger.Ledger {
	return ledger.Ledger{Principals: map[access.Principal]*ledger.Memory{webDev: &m}}
}

// world is a ledger with the one principal that it is about, web-dev. Its methods are the parts of a run.
type world struct {
	ledger.Ledger
	ledger.Reading
	declared, granted, live *access.Entry
	identity                drift.Identity
	// created is when the live entry was made, and pushed when web-dev's source was last pushed.
	created, pushed time.Time
	ignored         bool
	verdicts        []guard.Verdict
}

// newWorld returns noon in mode enforce. A run an hour ago found web-dev as declared.
func newWorld(declared *access.Entry) *world {
	w := &world{declared: declared, live: declared, created: minute(-600), identity: drift.Identity{Presence: drift.Present, ID: "first"}}
	w.Reading = ledger.Reading{
		Run: control.Run{Actor: control.Stack(), Now: minute(-60)}, Settings: desired.Settings{Mode: desired.Enforce},
		Managed: true,
	}
	w.read()
	w.wait(time.Hour)
	return w
}

// wait lets time pass. The next run is named for its time, such as "12:05:00".
func (w *world) wait(d time.Duration) {
	w.Now = w.Now.Add(d)
	w.ID = journal.RunID(w.Now.Format(time.TimeOnly))
}

// change has someone make a call that leaves an entry, and delivers the event.
func (w *world) change(by access.Principal, call access.Call, policy access.Policy, leaves *access.Entry) {
	w.live = leaves
	change := event(by, call, policy, w.Now)
	change.Scope = leaves.Scope(policy)
	w.deliver(change)
}

func (w *world) deliver(change access.Change) {
	w.RecordEvents([]access.Change{change}, trusted, w.Now)
	w.RecordGift(change, w.allowance(), trusted(change.Actor.Principal), w.Settings.SettleOrDefault(), w.Now)
}

func (w *world) allowance() ledger.Allowance {
	return ledger.Allowance{Exempt: w.ignored, Allowed: w.declared}
}

// read decides on web-dev, and words each verdict as "kind action (guard): step; step".
func (w *world) read() []string {
	w.Live = drift.Live{
		Cluster: drift.Cluster{ARN: prod}, Identities: map[access.Principal]drift.Identity{webDev: w.identity},
		Records: map[access.Principal]drift.Record{webDev: {Entry: w.live, Created: w.created}},
	}
	w.Reconsider(func(access.Principal) ledger.Allowance { return w.allowance() }, w.Controls.Revokes, w.Now)
	cases := w.Observe(w.Reading, ledger.Subject{
		Principal: webDev, Declared: w.declared, Want: w.declared, Granted: w.granted, Compared: !w.ignored, Pushed: w.pushed,
		Editor: &drift.Cause{Kind: drift.PushCause, By: "platform-admin"}, Allowance: w.allowance(),
	})
	w.verdicts = guard.Decide(guard.Situation{
		Run: w.Run, Live: w.Live, Desired: desired.State{Settings: w.Settings}, Bindings: w.Bindings(), Budget: guard.Budget{StackLimit: 10},
	}, cases)
	w.KeepVerdicts(w.verdicts)
	var lines []string
	for _, v := range w.verdicts {
		line, separator := fmt.Sprint(v.Kind, " ", v.Action), ": "
		if v.Guard != "" {
			line += " (" + string(v.Guard) + ")"
		}
		for _, step := range v.Steps {
			line, separator = line+separator+step.String(), "; "
		}
		lines = append(lines, line)
	}
	return lines
}

// repair reads, and makes the plan's first writes with these effects. It skips the rest.
func (w *world) repair(effects ...journal.Effect) {
	w.read()
	w.BeginRepairs(w.Run, access.Filter(w.verdicts, func(v guard.Verdict) bool { return v.Action == guard.Repair }))
	for i, step := range guard.Steps(w.verdicts) {
		if i >= len(effects) {
			w.SkipWrite(w.ID, step)
			continue
		}
		w.RecordWrite(prod, w.Run, step, journal.Outcome{Effect: effects[i], Error: "EKS said no"})
		if effects[i] == journal.Applied {
			w.live = step.Apply(w.live)
		}
	}
}

// finding returns the first open finding.
func (w *world) finding() *ledger.OpenFinding { return w.Findings()[0] }

// tell reads, and takes the alerts.
func (w *world) tell() []alert.Update {
	w.read()
	w.PageExposures(prod, w.Now)
	return w.TakeAlerts()
}

// alerts checks updates, each worded as "kind status severity", with "closes severity" where there is one.
func alerts(t *testing.T, updates []alert.Update, want ...string) {
	t.Helper()
	var got []string
	for _, u := range updates {
		line := fmt.Sprint(u.Kind, " ", u.Status, " ", u.Severity)
		if u.Closes != "" {
			line += ", closes " + string(u.Closes)
		}
		got = append(got, line)
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("alerts:\n got %q\nwant %q", got, want)
	}
}

func verdicts(t *testing.T, got []string, want ...string) {
	t.Helper()
	unit.Equal(t, "verdicts", got, want)
}

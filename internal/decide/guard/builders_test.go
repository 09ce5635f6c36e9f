package guard_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

const (
	prod access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"

	webDev        access.Principal = "arn:aws:iam::111122223333:role/web-dev"
	oncall        access.Principal = "arn:aws:iam::111122223333:role/oncall"
	platformAdmin access.Principal = "arn:aws:iam::111122223333:role/platform-admin"
	workers       access.Principal = "arn:aws:iam::111122223333:role/workers"

	view  access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
	edit  access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
	admin access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

type entries = []*access.Entry

var entry = unit.Entry

// editor returns web-dev's entry with the edit policy in one namespace.
func editor(namespace string) *access.Entry {
	return entry(webDev).WithScope(edit, access.Namespaces(namespace))
}

func pause(by, reason string, left time.Duration) control.Pause {
	return control.Pause{Signature: control.Signature{By: by, Reason: reason}, Until: noon.Add(left)}
}

// situation returns a run of the stack at noon in which nothing forbids a write, until given changes that.
func situation(declared, live entries, given func(*guard.Situation)) guard.Situation {
	s := guard.Situation{
		Run: control.Run{Actor: control.Stack(), Now: noon}, MaxMode: desired.Enforce, Budget: guard.Budget{StackLimit: 10},
		Bindings: map[access.Principal]drift.Binding{},
		Desired: desired.State{
			Settings: desired.Settings{Mode: desired.Enforce}, Entries: map[access.Principal]*access.Entry{},
			BreakGlass: map[access.Principal]bool{}, BaselineOnly: map[access.Principal]bool{},
		},
		Live: drift.Live{
			Cluster: drift.Cluster{ARN: prod, AuthMode: access.AuthAPI}, Records: map[access.Principal]drift.Record{},
			Ownership: drift.Ownership{Owners: map[access.Principal]drift.Owner{}}, Identities: map[access.Principal]drift.Identity{},
		},
	}
	for _, e := range declared {
		s.Desired.Entries[e.Principal], s.Live.Records[e.Principal] = e, drift.Record{}
	}
	for _, e := range live {
		s.Live.Records[e.Principal] = drift.Record{Entry: e, Created: noon.Add(-time.Hour)}
	}
	for p := range s.Live.Records {
		s.Live.Identities[p] = drift.Identity{Presence: drift.Present, ID: "first"}
	}
	if given != nil {
		given(&s)
	}
	return s
}

// row is one case of a guard: the differences between two sets of entries, and the verdicts on them.
type row struct {
	declared, live entries
	// wanted, in a case with one principal, takes the declaration's place in the comparison.
	wanted  *access.Entry
	trigger guard.Trigger
	delay   *guard.Delay
	given   func(*guard.Situation)
	// want has a line for each verdict, as brief words it.
	want []string
	// reason is a part of the last verdict's reason. severity and until are the last verdict's too.
	reason   string
	severity drift.Severity
	until    time.Time
}

func check(t *testing.T, rows map[string]row) {
	t.Helper()
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			s := situation(r.declared, r.live, r.given)
			var cases []guard.Case
			for _, p := range s.Live.Principals() {
				for _, f := range drift.Differences(cmp.Or(r.wanted, s.Desired.Entries[p]), s.Live.Entry(p)) {
					c := guard.NewCase(f, r.trigger)
					c.Delay, c.Occurrence = r.delay, guard.Occurrence(p.Name())
					cases = append(cases, c)
				}
			}
			var (
				got  []string
				last guard.Verdict
			)
			for _, v := range guard.Decide(s, cases) {
				got, last = append(got, brief(v)), v
			}
			unit.Equal(t, "verdicts", got, r.want)
			unit.Equal(t, "until", last.Until, r.until)
			unit.Equal(t, "severity", last.Severity, cmp.Or(r.severity, last.Severity))
			unit.Contains(t, last.Reason, r.reason)
		})
	}
}

// brief words a verdict as "action (guard): step; step".
func brief(v guard.Verdict) string {
	text, separator := string(v.Action), ": "
	if v.Guard != "" {
		text += " (" + string(v.Guard) + ")"
	}
	for _, step := range v.Steps {
		text, separator = text+separator+step.String(), "; "
	}
	return text
}

// refuses checks that an error says something, or that there is none if that is "".
func refuses(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

package storm_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/storm"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

type edit func(*storm.Finding)

func byActor(arn string) edit {
	return func(f *storm.Finding) { f.Cause = drift.CausedBy(&access.Change{Actor: access.Actor{ARN: arn}}) }
}

func bySession(account, session string) edit {
	return byActor("arn:aws:sts::" + account + ":assumed-role/" + session)
}

func byPush(author string) edit {
	return func(f *storm.Finding) { f.Cause = drift.Cause{Kind: drift.PushCause, By: author} }
}

func byGuard(name guard.Name) edit {
	return func(f *storm.Finding) { f.Cause, f.Guard = drift.CausedBy(nil), name }
}

func about(account, role string) edit {
	return func(f *storm.Finding) { f.Principal = access.Principal("arn:aws:iam::" + account + ":role/" + role) }
}

func ofKind(kind drift.Kind) edit {
	return func(f *storm.Finding) { f.Kind = kind }
}

func missing(f *storm.Finding)  { f.Kind = drift.MissingEntry }
func warning(f *storm.Finding)  { f.Severity = drift.Warning }
func repaired(f *storm.Finding) { f.Status = alert.Repaired }
func again(f *storm.Finding)    { f.First = false }
func another(f *storm.Finding)  { f.ID += "-another" }
func powerful(f *storm.Finding) {
	f.Before = unit.Entry(f.Principal, access.ClusterAdminPolicy.In("aws"))
}
func ended(f *storm.Finding) {
	f.Status, f.Severity, f.Closes, f.First = alert.Resolved, drift.Info, drift.Critical, false
}

// finding returns a critical, open finding that mallory has caused on a cluster.
func finding(cluster int, edits ...edit) storm.Finding {
	f := storm.Finding{
		Cluster: access.ClusterARN(fmt.Sprint("arn:aws:eks:eu-west-1:111122223333:cluster/prod-", cluster)), ID: alert.ID(fmt.Sprint(cluster)),
		Key: drift.Key{Kind: drift.UndeclaredEntry}, Status: alert.Open, Severity: drift.Critical, First: true,
	}
	for _, apply := range append([]edit{bySession("111122223333", "developer/mallory"), about("111122223333", "guest")}, edits...) {
		apply(&f)
	}
	return f
}

func TestWhatIsOneCause(t *testing.T) {
	const (
		here, there = "111122223333", "444455556666"
		sso         = "aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_"
		old, next   = "OnCall_0123456789abcdef", "OnCall_aaaaaaaaaaaaaaaa"
	)
	for name, c := range map[string]struct {
		a, b []edit
		same bool
	}{
		"a session in two accounts":     {b: []edit{bySession(there, "developer/mallory")}, same: true},
		"two people who share a role":   {b: []edit{bySession(here, "developer/trudy")}},
		"one session name in two roles": {b: []edit{bySession(here, "admin/mallory")}},
		"a person's permission set in two accounts": {
			[]edit{bySession(here, "AWSReservedSSO_"+old+"/ann")}, []edit{bySession(there, "AWSReservedSSO_"+next+"/ann")}, true,
		},
		"sessions that an SDK has named": {[]edit{bySession(here, "ci/aws-go-sdk-17")}, []edit{bySession(here, "ci/aws-go-sdk-18")}, true},
		"users of one name in two accounts": {
			a: []edit{byActor("arn:aws:iam::" + here + ":user/ann")}, b: []edit{byActor("arn:aws:iam::" + there + ":user/ann")},
		},
		"an actor under two guards":                             {b: []edit{func(f *storm.Finding) { f.Guard = guard.Paused }}, same: true},
		"one author's push":                                     {[]edit{byPush("ci")}, []edit{byPush("ci")}, true},
		"two authors' pushes":                                   {a: []edit{byPush("ci")}, b: []edit{byPush("ann")}},
		"a push and a call of one caller":                       {a: []edit{byPush("ci")}, b: []edit{byActor("ci")}},
		"one guard and nobody known":                            {[]edit{byGuard(guard.Mode)}, []edit{byGuard(guard.Mode)}, true},
		"two guards and nobody known":                           {a: []edit{byGuard(guard.Mode)}, b: []edit{byGuard(guard.Paused)}},
		"a principal's name in an account":                      {b: []edit{about(there, "teams/guest")}, same: true},
		"two principals":                                        {b: []edit{about(here, "other")}},
		"access that a read shows, and access that has gone":    {b: []edit{ofKind(alert.KindTransient)}, same: true},
		"access that a read shows, and access that is not read": {b: []edit{ofKind(alert.KindUnjudged)}, same: true},
		"access for a declared and an undeclared principal":     {b: []edit{ofKind(drift.ExtraAssociation)}, same: true},
		"two kinds": {b: []edit{missing}},
		"all that follows from a permission set's new role": {
			[]edit{about(here, sso+old), byGuard(guard.Manual)}, []edit{about(there, sso+next), byPush("ci"), missing}, true,
		},
		"two permission sets": {
			a: []edit{about(here, sso+old), byPush("ci")}, b: []edit{about(here, sso+"Admin_0123456789abcdef"), byPush("ci")},
		},
		"an actor's edit of a permission set's role": {a: []edit{about(here, sso+old), byPush("ci")}, b: []edit{about(here, sso+old)}},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := finding(1, c.a...), finding(2, c.b...)
			unit.Equal(t, "one cause", a.Origin() == b.Origin() && a.Subject() == b.Subject(), c.same)
		})
	}
}

// fleet keeps what the table would, and what the topics get.
type fleet struct {
	now     time.Time
	spreads map[storm.Origin]storm.Spreads
	folds   map[access.ClusterARN]storm.Folds
	told    []string
}

type step func(*fleet)

// on routes one finding on each of some clusters.
func on(clusters []int, edits ...edit) step {
	return func(f *fleet) {
		for _, cluster := range clusters {
			found := finding(cluster, edits...)
			routing := storm.Route(storm.Memory{Spreads: f.spreads, Folds: f.folds[found.Cluster]}, []storm.Finding{found}, f.now)
			maps.Copy(f.spreads, routing.Spreads)
			f.folds[found.Cluster] = routing.Folds
			if len(routing.Folded) == 0 {
				f.told = append(f.told, fmt.Sprint(cluster))
			}
			f.note(routing.Notices)
		}
	}
}

// after lets time pass, with its reviews.
func after(d time.Duration) step {
	return func(f *fleet) {
		for range d / storm.ReviewInterval {
			f.now = f.now.Add(storm.ReviewInterval)
			for origin, spreads := range f.spreads {
				var notices []storm.Notice
				f.spreads[origin], notices = storm.Review(spreads, f.folds, f.now)
				f.note(notices)
			}
		}
	}
}

func (f *fleet) note(notices []storm.Notice) {
	for _, n := range notices {
		f.told = append(f.told, strings.TrimSpace(fmt.Sprintf("%s %s of %d %s", n.Severity, n.Status, len(n.Clusters), n.Closes)))
	}
}

func TestWhatTheTopicsGet(t *testing.T) {
	const review, begun = storm.ReviewInterval, "1, 2, 3, critical open of 4"
	three, four, fourth, fifth := []int{1, 2, 3}, []int{1, 2, 3, 4}, []int{4}, []int{5}
	trickle := []step{on(four)}
	for range 48 {
		trickle = append(trickle, after(30*time.Minute), on(fourth, again))
	}
	for name, c := range map[string]struct {
		steps []step
		want  string
	}{
		"three clusters are told by themselves, however often": {[]step{on(three), on(three, another)}, "1, 2, 3, 1, 2, 3"},
		"the fourth cluster brings the one summary":            {[]step{on([]int{1, 2, 3, 4, 5, 6}), on(three, another)}, begun},
		"a cause that was quiet for an hour is counted anew":   {[]step{on(three), after(storm.Quiet), on(fourth)}, "1, 2, 3, 4"},
		"another actor is told in the middle":                  {[]step{on(four), on(fifth, byActor("trudy"))}, begun + ", 5"},
		"a warning does not cover a critical finding": {
			[]step{on(four, warning), on([]int{5, 6})}, "1, 2, 3, warning open of 4, critical open of 5",
		},
		"a critical summary covers a warning": {[]step{on(four), on(fifth, warning)}, begun},
		"repairs do not cover a finding that needs a person": {
			[]step{on(four, repaired), on([]int{5, 6})}, "1, 2, 3, critical noticed of 4, critical open of 5",
		},
		"harmless access does not cover powerful access": {[]step{on(four), on([]int{5, 6}, powerful)}, begun + ", critical open of 5"},
		"an update names the later clusters, and does not page": {
			[]step{on([]int{1, 2, 3, 4, 5, 6}), after(3 * time.Hour)}, begun + ", info open of 6",
		},
		"updates come ever more rarely": {
			[]step{on(four), after(4 * review), on(fifth), after(review), on([]int{6}), after(4 * review), on([]int{7}), after(review)},
			begun + ", info open of 5, info open of 7",
		},
		"the summary ends with its last finding": {
			[]step{on(four), on(four, ended), after(review)}, begun + ", 1, 2, 3, info resolved of 4 critical",
		},
		"the end closes the highest severity that was open": {
			[]step{on(four, warning), on(fifth, repaired), on(fourth, ended), after(review)},
			"1, 2, 3, warning open of 4, critical noticed of 5, info resolved of 5 warning",
		},
		"a summary ends however long its finding stays open": {
			[]step{on(four), after(72 * time.Hour), on(fourth, ended), after(review)}, begun + ", info resolved of 4 critical",
		},
		"after its end the cause is told again": {
			[]step{on(four), on(fourth, ended), after(review), on(fifth)}, begun + ", info resolved of 4 critical, 5",
		},
		"an open summary covers nothing new after a quiet hour": {[]step{on(four), after(storm.Quiet), on(fifth)}, begun + ", 5"},
		"a trickle is told again after a day":                   {trickle, begun + ", 4"},
		"a finding that was reported before the storm gets its own end": {
			[]step{on(four, again), on(fourth, ended), after(review)}, begun + ", 4, info resolved of 4 critical",
		},
		"a folded finding that another actor widens gets its own end, and ends the summary": {
			[]step{on(four), on(fourth, again, byActor("trudy")), on(fourth, ended), after(review)}, begun + ", 4, 4, info resolved of 4 critical",
		},
		"a folded finding that is told again stays folded to its end": {
			[]step{on(four), on(fourth, again), on(fourth, ended), after(review)}, begun + ", info resolved of 4 critical",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := &fleet{
				now: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC), spreads: map[storm.Origin]storm.Spreads{}, folds: map[access.ClusterARN]storm.Folds{},
			}
			for _, take := range c.steps {
				take(f)
			}
			unit.Equal(t, "told", strings.Join(f.told, ", "), c.want)
		})
	}
}

func TestAMessageOfManyActorsFitsInATransaction(t *testing.T) {
	var findings []storm.Finding
	for i := range 200 {
		findings = append(findings, finding(1, byActor(fmt.Sprint("actor-", i))))
	}
	routing := storm.Route(storm.Memory{}, findings, time.Time{})
	unit.Equal(t, "origins to store", len(routing.Spreads), 20)
	unit.Equal(t, "folded", len(routing.Folded), 0)
}

func TestUnreported(t *testing.T) {
	before := ledger.Ledger{
		Principals: map[access.Principal]*ledger.Memory{"": {Findings: []*ledger.OpenFinding{{ID: "told", Told: &ledger.Told{}}, {ID: "quiet"}}}},
		Outage:     &ledger.Outage{Outage: outage.Outage{ID: "outage", Told: true}},
	}
	updates := []alert.Update{{ID: "repair", Status: alert.Repaired}}
	for _, id := range []alert.ID{"told", "quiet", "outage", "new"} {
		updates = append(updates, alert.Update{ID: id, Status: alert.Open})
	}
	unit.Equal(t, "unreported", storm.Unreported(before, updates), []alert.ID{"quiet", "new"})
}

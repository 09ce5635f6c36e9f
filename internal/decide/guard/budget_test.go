package guard_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestRemovalLimits(t *testing.T) {
	const staging access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/staging"
	deleted, stopped := []string{"repair: delete the entry"}, []string{"alert (removal-limit)"}
	spent := func(n int, cluster access.ClusterARN, ago time.Duration) func(*guard.Situation) {
		return func(s *guard.Situation) {
			s.Budget.Spent = slices.Repeat(guard.Removals{{Cluster: cluster, At: noon.Add(-ago)}}, n)
		}
	}
	check(t, map[string]row{
		"three removals go ahead": {live: entries{entry(oncall), entry(webDev), entry(workers)}, want: slices.Repeat(deleted, 3)},
		"four removals are all stopped, and critical": {
			live: entries{entry(oncall), entry(platformAdmin), entry(webDev), entry(workers)}, want: slices.Repeat(stopped, 4),
			reason: "this cluster's maxRemovals of 3 an hour (4 due, 0 made or tried)", severity: drift.Critical,
		},
		"the last hour's removals count": {
			live: entries{entry(webDev)}, given: spent(3, prod, 59*time.Minute), want: stopped, reason: "(1 due, 3 made or tried)",
		},
		"removals of an hour ago do not count": {
			live: entries{entry(webDev)}, given: spent(3, prod, time.Hour), want: deleted,
		},
		"other clusters' removals do not count against maxRemovals": {live: entries{entry(webDev)}, given: spent(9, staging, 0), want: deleted},
		"other clusters' removals count against the stack's limit": {
			live: entries{entry(webDev)}, given: spent(10, staging, 0), want: stopped,
			reason: "the stack's limit of 10 an hour (1 due, 10 made or tried)",
		},
		"additions do not count": {
			declared: entries{entry(oncall), entry(platformAdmin), entry(webDev)}, live: entries{entry(workers)},
			want: slices.Concat(slices.Repeat([]string{"repair: create the entry"}, 3), deleted),
		},
		"a retry does not count again": {
			live: entries{entry(webDev)},
			given: func(s *guard.Situation) {
				s.Desired.Settings.MaxRemovals, s.Budget.Spent = new(1), guard.Removals{{Cluster: prod, Of: "web-dev", At: noon}}
			},
			want: deleted,
		},
		"a mass removal does not trickle through one event at a time": {
			live: entries{entry(webDev)}, given: func(s *guard.Situation) { s.Budget.Stopped = make([]guard.Verdict, 3) },
			want: stopped, reason: "(4 due, 0 made or tried)",
		},
		"lost access is still given back": {
			declared: entries{entry(oncall), editor("web")}, live: entries{editor("api")}, given: spent(3, prod, 0),
			want: []string{"repair: create the entry", "repair (removal-limit): associate AmazonEKSEditPolicy (namespaces api, web)"},
		},
		"a revocation is not limited": {live: entries{entry(webDev)}, trigger: guard.Revocation, given: spent(10, prod, 0), want: deleted},
		"an expiry is not limited":    {live: entries{entry(webDev)}, trigger: guard.Expiry, given: spent(10, prod, 0), want: deleted},
		"--over-limit lifts both limits": {
			live: entries{entry(webDev)}, given: func(s *guard.Situation) { s.Budget.Stopped, s.Actor.OverLimit = make([]guard.Verdict, 99), true },
			want: deleted,
		},
	})
}

func TestTheTallyDropsRemovalsThatNoLongerCount(t *testing.T) {
	old, recent := guard.Removal{Of: "old", At: noon.Add(-time.Hour)}, guard.Removal{Of: "recent", At: noon.Add(-time.Minute)}
	tally := guard.Removals{old, recent}.With(guard.Removal{At: noon})
	unit.Equal(t, "tally", tally, guard.Removals{recent, {At: noon}})
	unit.Equal(t, "the recent one is counted", tally.Counted("recent"), true)
	unit.Equal(t, "the old one is counted", tally.Counted("old"), false)
	unit.Equal(t, "one without a name is counted", tally.Counted(""), false)
}

func TestReversalsHaveAnAllowanceOfTheirOwn(t *testing.T) {
	const staging access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/staging"
	spent := func(n int, cluster access.ClusterARN, reversal bool) guard.Removals {
		return slices.Repeat(guard.Removals{{Cluster: cluster, At: noon, Reversal: reversal}}, n)
	}
	type outcome struct{ Removed, Reversed int }
	for name, c := range map[string]struct {
		removals, reversals int
		budget              guard.Budget
		want                outcome
		reason              string
	}{
		"three of each go ahead":             {removals: 3, reversals: 3, want: outcome{3, 3}},
		"too many decoys stop no reversal":   {removals: 4, reversals: 1, want: outcome{0, 1}, reason: "removals would pass"},
		"too many reversals stop no removal": {removals: 1, reversals: 4, want: outcome{1, 0}, reason: "reversals of powerful grants would"},
		"removed decoys stop no reversal":    {1, 1, guard.Budget{Spent: spent(3, prod, false)}, outcome{0, 1}, "this cluster's"},
		"the cluster's reversals run out":    {1, 1, guard.Budget{Spent: spent(3, prod, true)}, outcome{1, 0}, "this cluster's"},
		"the stack's removals stop none":     {1, 1, guard.Budget{Spent: spent(10, staging, false)}, outcome{0, 1}, "the stack's"},
		"the stack's reversals run out":      {1, 1, guard.Budget{Spent: spent(10, staging, true)}, outcome{1, 0}, "the stack's"},
		"stopped decoys stop no reversal":    {1, 1, guard.Budget{Stopped: make([]guard.Verdict, 3)}, outcome{0, 1}, "4 due"},
		"stopped reversals count as reversals": {
			1, 1, guard.Budget{Stopped: slices.Repeat([]guard.Verdict{{Reversal: true}}, 3)}, outcome{1, 0}, "4 due",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, got := situation(nil, nil, nil), outcome{}
			s.Budget.Spent, s.Budget.Stopped = c.budget.Spent, c.budget.Stopped
			var cases []guard.Case
			for i := range c.removals + c.reversals {
				p := access.Principal(fmt.Sprint(webDev, i))
				found := guard.NewCase(drift.Differences(nil, entry(p))[0], guard.Drift)
				found.Reversal = i < c.reversals
				cases = append(cases, found)
			}
			for _, v := range guard.Decide(s, cases) {
				switch {
				case !v.Removes():
					unit.Contains(t, v.Reason, c.reason)
				case v.Reversal:
					got.Reversed++
				default:
					got.Removed++
				}
			}
			unit.Equal(t, "outcome", got, c.want)
		})
	}
}

func TestARemovalIsCheckedAgainAgainstItsOwnAllowance(t *testing.T) {
	s := situation(nil, nil, nil)
	s.Budget.Spent = slices.Repeat(guard.Removals{{At: noon}}, 9)
	refuses(t, s.CheckRemoval(guard.Removal{}), "")
	s.Budget.Spent = s.Budget.Spent.With(guard.Removal{At: noon})
	refuses(t, s.CheckRemoval(guard.Removal{}), "the stack's limit of 10")
	refuses(t, s.CheckRemoval(guard.Removal{Reversal: true}), "")
}

package ledger_test

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

// yard is a ledger with one gate, which had the width 1 an hour before noon.
type yard struct {
	ledger.Ledger
	ledger.Reading
	unit.Gates
	live    drift.Value
	failure string
	calls   []access.Change
}

func newYard(want drift.Value) *yard {
	y := &yard{Gates: unit.Gates{Want: want}, live: "1", Reading: described()}
	y.at(-60)
	return y
}

// set has someone set the gate's width at a minute. The event arrives with the next run.
func (y *yard) set(by access.Principal, at time.Duration, width int) {
	call := onCluster(access.UpdateCluster, access.UpdateID(fmt.Sprint(at)), minute(at))[0]
	call.Actor.Principal, call.Sets = by, unit.SetGate(width)
	y.calls, y.live = append(y.calls, call), drift.Value(fmt.Sprint(width))
}

// at makes a run at a minute, on a ledger that has been through storage. It words each alert as "status before>after who (guard)".
func (y *yard) at(n time.Duration) (told []string) {
	y.Now = minute(n)
	survey := y.Survey(prod, y.live)
	if y.failure != "" {
		survey = y.Survey(prod, "")
		survey.Failure = y.failure
	}
	y.Live.Surveys = []drift.Survey{survey}
	known := ledger.Watching{Calls: y.calls, Trusts: trusted, LastPush: &drift.Cause{Kind: drift.PushCause, By: "push"}}
	y.KeepVerdicts(guard.Decide(guard.Situation{}, y.ObserveKinds(y.Reading, known)))
	for _, u := range y.TakeAlerts() {
		line := fmt.Sprint(u.Status, " ", u.Summary())
		if u.Setting != nil {
			line = fmt.Sprintf("%s %s>%s %s", u.Status, u.Setting.Before, u.Setting.Live, strings.TrimPrefix(path.Base("./"+u.Cause.Author()), "."))
		}
		if u.Guard != "" {
			line += " (" + string(u.Guard) + ")"
		}
		told = append(told, line)
	}
	y.calls, y.Ledger = nil, stored(y.Ledger)
	return told
}

// stored returns a ledger as it comes back from the table.
func stored(l ledger.Ledger) ledger.Ledger {
	entries, kinds := l.Split()
	back := throughJSON(entries)
	back.Join(throughJSON(kinds))
	return back
}

func throughJSON[T any](value T) (back T) {
	text, _ := json.Marshal(value)
	if err := json.Unmarshal(text, &back); err != nil {
		panic(err)
	}
	return back
}

func told(t *testing.T, got []string, want ...string) {
	t.Helper()
	unit.Equal(t, "told", got, want)
}

func TestWhenAWeakeningIsTold(t *testing.T) {
	const service access.Principal = "arn:aws:iam::111122223333:role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS"
	for name, c := range map[string]struct {
		by              access.Principal
		final           bool
		at              time.Duration
		notice, finding string
	}{
		"a stranger's at once":              {stranger, false, 0, "noticed 1>5 contractor", "open 1>5 contractor (manual)"},
		"a trusted writer's in 30 minutes":  {pipeline, false, 30, "noticed 1>5 terraform-ci", "open 1>5 terraform-ci (desired-state-behind)"},
		"one without an event after settle": {"", false, 5, "noticed 1>5 ", "open 1>5  (manual)"},
		"a service's after settle": {
			service, false, 5, "noticed 1>5 AWSServiceRoleForAmazonEKS", "open 1>5 AWSServiceRoleForAmazonEKS (manual)",
		},
		"anyone's at once, if it is final": {pipeline, true, 0, "noticed 1>5 terraform-ci", "open 1>5 terraform-ci (manual)"},
	} {
		for want, message := range map[drift.Value]string{"": c.notice, "1": c.finding} {
			t.Run(name+" with the declaration "+string(want), func(t *testing.T) {
				y := newYard(want)
				y.Final = c.final
				y.set(c.by, 0, 5)
				if c.by == "" {
					y.calls = nil
				}
				for n := range c.at {
					told(t, y.at(n))
				}
				if c.at > 1 {
					unit.Equal(t, "the next run", y.NextRun(), minute(c.at))
				}
				told(t, y.at(c.at), message)
				told(t, y.at(c.at+60))
				unit.Equal(t, "the next run in the end", y.NextRun(), never)
			})
		}
	}
}

func TestTheFirstReadAndATighteningTellNothing(t *testing.T) {
	y := &yard{live: "9", Reading: described()}
	told(t, y.at(0))
	y.set(stranger, 1, 2)
	told(t, y.at(2))
	told(t, y.at(60))
}

func TestALateEventNamesItsActor(t *testing.T) {
	for name, c := range map[string]struct {
		by          access.Principal
		arrives     time.Duration
		first, then []string
	}{
		"a stranger before settle":       {stranger, 2, nil, []string{"open 1>5 contractor (manual)"}},
		"a stranger after the page":      {stranger, 9, []string{"open 1>5  (manual)"}, []string{"open 1>5 contractor (manual)"}},
		"a trusted writer starts a hold": {pipeline, 2, nil, nil},
		"and does not page again":        {pipeline, 9, []string{"open 1>5  (manual)"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			y := newYard("1")
			y.live = "5"
			told(t, y.at(0))
			told(t, y.at(c.arrives-1), c.first...)
			y.set(c.by, -1, 5)
			told(t, y.at(c.arrives), c.then...)
			told(t, y.at(20))
		})
	}
}

func TestAnOpenFindingIsToldAgainOnlyWhenItIsWeakenedFurther(t *testing.T) {
	y := newYard("1")
	y.set(stranger, 0, 5)
	told(t, y.at(0), "open 1>5 contractor (manual)")
	y.set(oncall, 1, 3)
	told(t, y.at(2))
	unit.Equal(t, "who is named", y.Findings()[0].Cause.Author(), string(stranger))
	y.set(webDev, 3, 9)
	told(t, y.at(4), "open 3>9 web-dev (manual)")
	y.set(oncall, 5, 1)
	told(t, y.at(6), "resolved 3>9 web-dev")
}

func TestWhatAFindingDoesNotShowOfAWeakeningIsANotice(t *testing.T) {
	const finding, notice = "open 5>9 web-dev (manual)", "noticed 5>9 web-dev"
	for overlap, c := range map[drift.Overlap]struct {
		told  []string
		named access.Principal
	}{drift.Whole: {[]string{finding}, webDev}, drift.Part: {[]string{notice, finding}, webDev}, drift.None: {[]string{notice}, stranger}} {
		y := newYard("1")
		y.set(stranger, 0, 5)
		y.at(0)
		y.Overlap = overlap
		y.set(webDev, 1, 9)
		told(t, y.at(2), c.told...)
		unit.Equal(t, "who is named", y.Findings()[0].Cause.Author(), string(c.named))
	}
}

func TestWhatEndsAHoldOnAThing(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*yard)
		want []string
	}{
		"a push that declares the change": {func(y *yard) { y.Want = "5" }, nil},
		"a push that permits it":          {func(y *yard) { y.Want, y.Permitted = "", minute(1) }, nil},
		"or did so just before":           {func(y *yard) { y.Want, y.Permitted = "", minute(-29) }, nil},
		"but not long before": {
			func(y *yard) { y.Want, y.Permitted = "", minute(-30) }, []string{"noticed 1>5 terraform-ci"},
		},
		"an acceptance": {func(y *yard) { y.accept("5", minute(1), never) }, nil},
		"a push of something else does not excuse it": {
			func(y *yard) { y.Want = "2" }, []string{"open >5 push (manual)", "noticed 1>5 terraform-ci"},
		},
		"nor does taking it back": {func(y *yard) { y.set(pipeline, 1, 1) }, []string{"noticed 1>5 terraform-ci"}},
	} {
		t.Run(name, func(t *testing.T) {
			y := newYard("1")
			y.set(pipeline, 0, 5)
			told(t, y.at(0))
			c.then(y)
			told(t, append(append(y.at(2), y.at(10)...), y.at(30)...), c.want...)
		})
	}
}

func (y *yard) accept(value drift.Value, at, until time.Time) {
	y.Controls.AcceptThing(control.ThingOverride{
		Signature: control.Signature{By: "oncall", At: at}, Key: unit.GateKey, Watched: "gates", Value: value, Until: until,
	})
}

func TestAPushThatDiffersWaitsForSettleOrForTheApplyThatIsUnderWay(t *testing.T) {
	y := newYard("")
	y.Want = "3"
	told(t, y.at(0))
	told(t, y.at(5), "open >1 push (manual)")

	y = newYard("")
	y.Want = "3"
	y.set(pipeline, 0, 3)
	y.live = "1"
	y.RecordEvents(y.calls, trusted, noon)
	told(t, y.at(0))
	told(t, y.at(20))
	y.live = "3"
	told(t, y.at(21))
	unit.Equal(t, "findings", len(y.Findings()), 0)
}

func TestAFindingThatReturnsAfterAnAcceptanceNamesTheOrder(t *testing.T) {
	y := newYard("3")
	y.accept("1", minute(-59), minute(10))
	y.at(-59)
	told(t, y.at(10))
	told(t, y.at(15), "open >1 oncall (manual)")
}

func TestWhatANoticeSaysOfAChangeThatIsNoLongerTheLatest(t *testing.T) {
	for width, want := range map[int][]drift.Remedy{5: {{Command: "narrow from 5"}}, 3: {{Command: "narrow from 3"}}, 1: nil} {
		y := newYard("")
		y.set(stranger, 0, 5)
		y.set(oncall, 2, width)
		y.Now, y.Live.Surveys = minute(4), []drift.Survey{y.Survey(prod, y.live)}
		y.ObserveKinds(y.Reading, ledger.Watching{Calls: y.calls, Trusts: trusted})
		unit.Equal(t, fmt.Sprint("remedies at width ", width), y.TakeAlerts()[0].Setting.Remedies, want)
	}
}

func TestAKindThatCannotBeRead(t *testing.T) {
	const opened, ended = "open the cluster's gates cannot be read", "resolved the cluster's gates cannot be read"
	t.Run("is told only if it is declared and the failure lasts", func(t *testing.T) {
		y := newYard("")
		y.failure = "throttled"
		told(t, append(y.at(0), y.at(10)...))
		unit.Equal(t, "the next run", y.NextRun(), never)
		y.Want = "1"
		told(t, y.at(11), opened)
		unit.Equal(t, "quiet", y.Quiet(), false)
		unit.Equal(t, "the retry", y.NextRun(), minute(22))
		y.Want = ""
		told(t, y.at(12), ended)
	})
	t.Run("keeps its findings, and takes events at their word", func(t *testing.T) {
		y := newYard("1")
		y.set(stranger, 0, 5)
		y.at(0)
		y.failure = "throttled"
		told(t, y.at(1))
		y.set(webDev, 2, 9)
		told(t, y.at(6), "noticed 5>9 web-dev", opened)
		unit.Equal(t, "findings", len(y.Findings()), 1)
		y.failure = ""
		told(t, y.at(7), ended)
	})
	t.Run("is nothing to the stack if a person fails", func(t *testing.T) {
		y := newYard("1")
		y.Actor, y.failure = control.Person("oncall"), "denied"
		told(t, append(y.at(0), y.at(10)...))
		unit.Equal(t, "gap", y.Watches["gates"].Gap, nil)
	})
	for name, end := range map[string]func(*yard){
		"no longer managed": func(y *yard) { y.Managed = false }, "forgotten": func(y *yard) { y.Forget("gone"); y.Managed = false },
	} {
		t.Run("has its problems ended once the cluster is "+name, func(t *testing.T) {
			y := newYard("3")
			y.at(-50)
			y.failure = "throttled"
			told(t, append(y.at(0), y.at(5)...), opened)
			end(y)
			unit.Equal(t, "alerts", len(y.at(6)), 2)
			unit.Equal(t, "quiet", y.Quiet() && len(y.Watches) == 0, true)
		})
	}
}

func TestAnAuditAsksForTheKindsInWhichItFindsAChange(t *testing.T) {
	y := newYard("")
	before := y.Clone()
	y.at(0)
	unit.Equal(t, "without a change", before.ChangedKinds(y.Ledger), nil)
	y.live = "0"
	y.at(1)
	unit.Equal(t, "with a change", before.ChangedKinds(y.Ledger), []drift.Watched{"gates"})
	before, y.Want = y.Clone(), "3"
	y.at(2)
	unit.Equal(t, "with a new finding on the same value", before.ChangedKinds(y.Ledger), []drift.Watched{"gates"})
}

func TestAKindStaysDueFromARunThatCannotReadTheClusterUntilItIsRead(t *testing.T) {
	y := newYard("")
	for _, live := range []drift.Live{{}, y.Live} {
		reading := y.Reading
		reading.Live = live
		reading.Live.Surveys = []drift.Survey{y.Survey(prod, "")}
		y.ObserveKinds(reading, ledger.Watching{})
		y.Ledger = stored(y.Ledger)
		unit.Equal(t, "due while it is not read", y.DueKinds(noon), []drift.Watched{"gates"})
	}
	before := y.Clone()
	y.at(0)
	unit.Equal(t, "what an audit asks for", before.ChangedKinds(y.Ledger), []drift.Watched{"gates"})
	unit.Equal(t, "due after a read", y.DueKinds(noon), nil)
}

func TestANoticeAndAFindingOfOneRunHaveTheirOwnIDs(t *testing.T) {
	y := newYard("1")
	y.Overlap = drift.Part
	y.set(stranger, 0, 5)
	y.Now, y.Live.Surveys = noon, []drift.Survey{y.Survey(prod, y.live)}
	y.KeepVerdicts(guard.Decide(guard.Situation{}, y.ObserveKinds(y.Reading, ledger.Watching{Calls: y.calls, Trusts: trusted})))
	alerts := y.TakeAlerts()
	unit.Equal(t, "alerts", len(alerts), 2)
	unit.Equal(t, "the same id", alerts[0].ID == alerts[1].ID, false)
}

func TestAKindsFindingsAreStoredInItsOwnItem(t *testing.T) {
	y := newYard("3")
	entries, kinds := y.Split()
	unit.Equal(t, "findings with the entries, and with the kind", []int{len(entries.Findings()), len(kinds["gates"].Findings)}, []int{0, 1})
	unit.Equal(t, "findings of the ledger itself", len(y.Findings()), 1)

	successor := ledger.Ledger{Cluster: ledger.ClusterMemory{Created: noon}}
	successor.Join(kinds)
	unit.Equal(t, "what a successor takes of a predecessor's item", successor, ledger.Ledger{Cluster: ledger.ClusterMemory{Created: noon}})
}

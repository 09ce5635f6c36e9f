package timing_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestWhenToWrite(t *testing.T) {
	stranger := by(timing.Stranger)
	pushed := timing.Attribution{Author: timing.Operator, Cause: drift.Cause{Kind: drift.PushCause}}
	for name, c := range map[string]struct {
		facts timing.Case
		wait  timing.Wait
		until time.Time
	}{
		"a stranger's edit is repaired at once": {timing.Case{Attribution: stranger}, timing.NoWait, never},

		"a trusted writer's change waits for a push":  {timing.Case{Attribution: by(timing.TrustedWriter)}, timing.ForPush, never},
		"a held change waits even when a person runs": {timing.Case{Attribution: by(timing.TrustedWriter), Run: person}, timing.ForPush, never},

		"a new cluster is left alone": {timing.Case{Attribution: stranger, GraceEnds: minute(40)}, timing.ForNewCluster, minute(40)},
		"the grace ends at its time":  {timing.Case{Attribution: stranger, GraceEnds: noon}, timing.NoWait, never},

		"a change of unknown cause waits for settle": {timing.Case{}, timing.ForSettle, minute(5)},
		"a change that has settled is repaired":      {timing.Case{Ready: noon}, timing.NoWait, never},

		"a principal that was just declared waits 30 seconds for IAM": {
			timing.Case{Attribution: pushed, GoneFromIAM: true, Since: minute(-4)}, timing.ForIAM, noon.Add(30 * time.Second),
		},
		"IAM is given five minutes in all":        {timing.Case{Attribution: pushed, GoneFromIAM: true, Since: minute(-5)}, timing.NoWait, never},
		"only a push has IAM waited for":          {timing.Case{Attribution: stranger, GoneFromIAM: true, Since: noon}, timing.NoWait, never},
		"a push that IAM confirms is not delayed": {timing.Case{Attribution: pushed, Since: noon}, timing.NoWait, never},

		"a failed write waits for its retry": {
			timing.Case{Attribution: stranger, Failure: &timing.Failure{Retry: minute(2)}}, timing.ForRetry, minute(2),
		},
		"a failed write is retried at its time": {
			timing.Case{Attribution: stranger, Failure: &timing.Failure{Retry: noon}}, timing.NoWait, never,
		},
		"a person retries another run's failure at once": {
			timing.Case{Run: person, Failure: &timing.Failure{Run: "earlier-run", Retry: minute(2)}}, timing.NoWait, never,
		},
		"a person's run does not retry its own failure": {
			timing.Case{Run: person, Failure: &timing.Failure{Run: "this-run", Retry: minute(-1)}}, timing.ForRetry, minute(-1),
		},

		"a write is not repeated while reads may lag": {
			timing.Case{Attribution: stranger, Written: []timing.Write{{Visible: minute(-1)}, {Visible: minute(1)}}}, timing.ForReadBack, minute(1),
		},
		"a write that reads should show is repeated": {
			timing.Case{Attribution: stranger, Written: []timing.Write{{Visible: noon}}}, timing.NoWait, never,
		},
		"a person repeats another run's write at once": {
			timing.Case{Run: person, Written: []timing.Write{{Run: "earlier-run", Visible: minute(1)}}}, timing.NoWait, never,
		},
		"a person's run does not repeat its own write": {
			timing.Case{Run: person, Written: []timing.Write{{Run: "this-run", Visible: minute(1)}}}, timing.ForReadBack, minute(1),
		},

		"a fight holds the repair back": {timing.Case{Attribution: stranger, FightEnds: minute(10)}, timing.ForFight, minute(10)},
		"the back-off ends at its time": {timing.Case{Attribution: stranger, FightEnds: noon}, timing.NoWait, never},

		"a person waits for no grace, settle, IAM or fight": {
			timing.Case{Run: person, Attribution: timing.Attribution{Cause: pushed.Cause}, GraceEnds: minute(40), GoneFromIAM: true, Since: noon,
				FightEnds: minute(10)},
			timing.NoWait, never,
		},
		"a revocation waits for no grace, settle or fight": {
			timing.Case{Trigger: guard.Revocation, GraceEnds: minute(40), FightEnds: minute(10)}, timing.NoWait, never,
		},
		"an expiry waits for no grace, settle or fight": {
			timing.Case{Trigger: guard.Expiry, GraceEnds: minute(40), FightEnds: minute(10)}, timing.NoWait, never,
		},
		"a revocation that failed waits for its retry": {
			timing.Case{Trigger: guard.Revocation, Failure: &timing.Failure{Retry: minute(2)}}, timing.ForRetry, minute(2),
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := timing.WhenToWrite(atNoon(c.facts))
			unit.Equal(t, "wait", got.Wait, c.wait)
			unit.Equal(t, "until", got.Until, c.until)
		})
	}
}

func TestTheFirstWaitThatAppliesWins(t *testing.T) {
	// Every wait applies at first, and each step takes away the one that has just won.
	facts := atNoon(timing.Case{
		Attribution: timing.Attribution{Author: timing.TrustedWriter, Cause: drift.Cause{Kind: drift.PushCause}},
		GraceEnds:   minute(40), Ready: minute(3), GoneFromIAM: true, Since: noon,
		Failure: &timing.Failure{Retry: minute(2)}, Written: []timing.Write{{Visible: minute(1)}}, FightEnds: minute(10),
	})
	for _, step := range []struct {
		name string
		wait timing.Wait
		end  func()
	}{
		{"a hold comes first", timing.ForPush, func() { facts.Author = timing.Nobody }},
		{"then a new cluster", timing.ForNewCluster, func() { facts.GraceEnds = never }},
		{"then settle", timing.ForSettle, func() { facts.Ready = noon }},
		{"then IAM", timing.ForIAM, func() { facts.GoneFromIAM = false }},
		{"then a retry", timing.ForRetry, func() { facts.Failure = nil }},
		{"then a lagging read", timing.ForReadBack, func() { facts.Written = nil }},
		{"a fight comes last", timing.ForFight, func() {}},
	} {
		unit.Equal(t, step.name, timing.WhenToWrite(facts).Wait, step.wait)
		step.end()
	}
}

func TestWhenAFindingSettles(t *testing.T) {
	operator := by(timing.Operator)
	for name, c := range map[string]struct {
		facts timing.Case
		want  time.Time
	}{
		"a stranger's edit has settled, whatever was expected before": {
			timing.Case{Attribution: by(timing.Stranger), Settings: withPipeline, Ready: minute(3)}, noon,
		},
		"a held change settles anew with each run": {timing.Case{Attribution: by(timing.TrustedWriter), Ready: minute(-60)}, minute(5)},

		"beside a pipeline, a push's create waits": {
			timing.Case{Attribution: operator, Settings: withPipeline, Finding: kind(drift.MissingEntry)}, minute(5),
		},
		"beside a pipeline, a push's delete of an entry just made waits": {
			timing.Case{Attribution: operator, Settings: withPipeline, Finding: kind(drift.UndeclaredEntry), EntryCreated: minute(-4)}, minute(5),
		},
		"beside a pipeline, a push's delete of an older entry does not wait": {
			timing.Case{Attribution: operator, Settings: withPipeline, Finding: kind(drift.UndeclaredEntry), EntryCreated: minute(-5)}, noon,
		},
		"beside a pipeline, a push's change of a policy does not wait": {timing.Case{Attribution: operator, Settings: withPipeline}, noon},
		"without a pipeline, a push's create does not wait": {
			timing.Case{Attribution: operator, Finding: kind(drift.MissingEntry)}, noon,
		},

		"a stranger's edit elsewhere in the entry settles the rest": {timing.Case{StrangerEdited: true, Ready: minute(3)}, noon},
		"beside a pipeline, such an edit settles nothing":           {timing.Case{StrangerEdited: true, Settings: withPipeline}, minute(5)},
		"such an edit does not settle what IAM says": {
			timing.Case{StrangerEdited: true, Finding: kind(drift.PrincipalGone)}, minute(5),
		},
		"such an edit does not settle a service's change": {timing.Case{StrangerEdited: true, Attribution: by(timing.Service)}, minute(5)},

		"another edit restarts the time": {timing.Case{Since: minute(-3), Ready: minute(2), Settling: true, EditedAgain: true}, minute(5)},
		"edits restart the time for 30 minutes only": {
			timing.Case{Since: minute(-30), Ready: minute(2), Settling: true, EditedAgain: true}, minute(2),
		},
		"an edit restarts it once it has settled": {timing.Case{Since: minute(-90), Ready: minute(-85), EditedAgain: true}, minute(5)},
		"no edit restarts the time of powerful access": {
			timing.Case{Since: minute(-3), Ready: minute(2), Settling: true, EditedAgain: true, PageBy: minute(2)}, minute(2),
		},
		"time in which events were held up does not count": {
			timing.Case{Settings: withPipeline, Ready: minute(-6), Settling: true, Deaf: minute(-1)}, minute(4),
		},
		"a push waits for those events too, since an apply may have followed it": {
			timing.Case{Attribution: by(timing.Operator), Settings: withPipeline, Settling: true, Deaf: minute(-1)}, minute(4),
		},
		"without a pipeline there is no event to wait for": {timing.Case{Ready: minute(-6), Settling: true, Deaf: minute(-1)}, minute(-6)},

		"a later run does not restart the time":             {timing.Case{Ready: minute(2)}, minute(2)},
		"a change of unknown cause settles in five minutes": {timing.Case{}, minute(5)},
		"a service's change settles in five minutes":        {timing.Case{Attribution: by(timing.Service)}, minute(5)},
		"the cluster's own settle counts":                   {timing.Case{Settings: desired.Settings{Settle: new(time.Hour)}}, minute(60)},
		"a settle of zero is no wait":                       {timing.Case{Settings: desired.Settings{Settle: new(time.Duration(0))}}, noon},
	} {
		t.Run(name, func(t *testing.T) { unit.Equal(t, "ready", timing.WhenToWrite(atNoon(c.facts)).Ready, c.want) })
	}
}

package timing_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/sim/unit"
)

func TestWhenToPage(t *testing.T) {
	for author, want := range map[timing.Author]time.Time{
		timing.Stranger: noon, timing.TrustedWriter: minute(20), timing.Nobody: minute(5), timing.Service: minute(5), timing.Operator: minute(5),
	} {
		unit.Equal(t, "page by", timing.WhenToPage(author, minute(-10), noon, 5*time.Minute), want)
	}
}

func TestNoWaitPutsOffAPage(t *testing.T) {
	facts := atNoon(timing.Case{PageBy: minute(1), HeldSince: noon, Failure: &timing.Failure{Since: noon}, FoughtOver: true})
	for wait := timing.ForPush; wait <= timing.ForFight; wait++ {
		unit.Equal(t, "tell from", timing.WhenToTell(facts, wait), minute(1))
	}
}

func TestWhenToTell(t *testing.T) {
	for name, c := range map[string]struct {
		facts timing.Case
		wait  timing.Wait
		want  time.Time
	}{
		"a hold is told 30 minutes after it began": {timing.Case{HeldSince: minute(-10)}, timing.ForPush, minute(20)},
		"a denied write is told at once": {
			timing.Case{Failure: &timing.Failure{Since: minute(-1), Denied: true}}, timing.ForRetry, noon,
		},
		"a person's failed write is told at once": {timing.Case{Run: person, Failure: &timing.Failure{Since: minute(-1)}}, timing.ForRetry, noon},
		"any other failure is told five minutes after it began": {
			timing.Case{Failure: &timing.Failure{Since: minute(-1)}}, timing.ForRetry, minute(4),
		},
		"a new finding during a fight is told at once": {timing.Case{}, timing.ForFight, noon},
		"what the fight is over is not told again":     {timing.Case{FoughtOver: true}, timing.ForFight, never},
		"settle is quiet":                {timing.Case{}, timing.ForSettle, never},
		"a new cluster's grace is quiet": {timing.Case{}, timing.ForNewCluster, never},
		"the wait for IAM is quiet":      {timing.Case{}, timing.ForIAM, never},
		"a lagging read is quiet":        {timing.Case{}, timing.ForReadBack, never},
	} {
		t.Run(name, func(t *testing.T) { unit.Equal(t, "tell from", timing.WhenToTell(atNoon(c.facts), c.wait), c.want) })
	}
}

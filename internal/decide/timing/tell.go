package timing

import (
	"time"

	"eksdrift/internal/model/clock"
)

// WhenToPage returns by when on-call must be paged about powerful access that is not declared. given is the time of
// the call that gave the access, if that is known, and now is when eksdrift first learns of the access.
func WhenToPage(author Author, given, now time.Time, settle time.Duration) time.Time {
	switch author {
	case Stranger:
		return now
	case TrustedWriter:
		return given.Add(QuietHold)
	case Nobody, Service, Operator:
	}
	return now.Add(settle)
}

// WhenToTell returns from when on-call must know of a finding whose repair waits. The zero time
// means that the wait stays quiet until it ends. No wait puts off a page about powerful access.
func WhenToTell(c Case, wait Wait) time.Time {
	var tell time.Time
	switch {
	case wait == ForPush:
		tell = c.HeldSince.Add(QuietHold)
	case wait == ForRetry && (c.Failure.Denied || c.Run.Actor.IsPerson()):
		tell = c.Run.Now
	case wait == ForRetry:
		tell = c.Failure.Since.Add(Patience)
	case wait == ForFight && !c.FoughtOver:
		// The fight's own alert names only what has come back before.
		tell = c.Run.Now
	}
	return clock.Earliest(tell, c.PageBy)
}

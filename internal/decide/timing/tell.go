package timing

import "time"

// WhenToTell returns from when on-call must know of a finding whose repair waits. The zero time
// means that the wait stays quiet until it ends.
func WhenToTell(c Case, wait Wait) time.Time {
	switch {
	case wait == ForPush:
		return c.HeldSince.Add(QuietHold)
	case wait == ForRetry && (c.Failure.Denied || c.Run.Actor.IsPerson()):
		return c.Run.Now
	case wait == ForRetry:
		return c.Failure.Since.Add(Patience)
	case wait == ForFight && !c.FoughtOver:
		// The fight's own alert names only what has come back before.
		return c.Run.Now
	}
	return time.Time{}
}

package control

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
)

// Pause stops writes until it expires or its owner ends it. Detection and alerts go on.
type Pause struct {
	Signature
	Until time.Time `json:"until"`
}

// Pauses stack, so that one pipeline's resume does not end another's pause.
type Pauses []Pause

// Active returns the pauses in force, the first to expire first.
func (ps Pauses) Active(now time.Time) Pauses {
	active := access.Filter(ps, func(p Pause) bool { return p.Until.After(now) })
	slices.SortStableFunc(active, func(a, b Pause) int { return a.Until.Compare(b.Until) })
	return active
}

// Resume ends one of the caller's pauses, the first to expire. It ends only one because two
// runs of a pipeline may share a session name.
func (ps Pauses) Resume(caller string, now time.Time) (rest Pauses, ended bool) {
	rest = ps.Active(now)
	at := slices.IndexFunc(rest, func(p Pause) bool { return p.By == caller })
	if at < 0 {
		return rest, false
	}
	return slices.Delete(rest, at, at+1), true
}

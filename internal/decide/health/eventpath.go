package health

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
)

const (
	// brokenAfter is how many changes in a row must come without an event. One lost event is normal.
	brokenAfter = 3
	// eventDelay is how far apart a change's event and the read that finds the change may be.
	eventDelay = 15 * time.Minute
)

// Place is an account in a region, whose events take one path.
type Place struct {
	Account access.Account `json:"account,omitempty"`
	Region  access.Region  `json:"region,omitempty"`
}

var everywhere Place

// String words the place.
func (p Place) String() string {
	if p == everywhere {
		return "any account or region"
	}
	return fmt.Sprintf("account %s in %s", p.Account, p.Region)
}

// BrokenPath is a place from which no events come, and of which on-call has been told.
type BrokenPath struct {
	Place
	Since time.Time `json:"since"`
}

// Notice is what on-call has to be told about a place.
type Notice struct {
	Place
	Updates []alert.Update
}

// outage returns the broken path as an outage. Its id follows from the place and the time, which are all that is stored.
func (b BrokenPath) outage() (*outage.Outage, outage.Subject) {
	id := sha256.Sum256(fmt.Append(nil, b.Place, b.Since.UnixNano()))
	return &outage.Outage{ID: alert.ID(fmt.Sprintf("%x", id[:8])), Since: b.Since, Told: true},
		outage.Subject{Kind: alert.KindNoEvents, Place: b.String()}
}

// eventPaths gathers the evidence of each place that has a managed cluster, and of everywhere.
func (f Fleet) eventPaths() map[Place]ledger.EventPath {
	paths := map[Place]ledger.EventPath{}
	for _, c := range f.Clusters {
		if c.State == plan.Unmanaged {
			continue
		}
		for _, place := range []Place{everywhere, {Account: c.Cluster.Account(), Region: c.Cluster.Region()}} {
			path := paths[place]
			if c.EventPath.LastEvent.After(path.LastEvent) {
				path.LastEvent = c.EventPath.LastEvent
			}
			path.Missed = append(path.Missed, c.EventPath.Missed...)
			paths[place] = path
		}
	}
	return paths
}

// misses counts the changes since the last event whose own events can no longer be on their way.
func misses(path ledger.EventPath, now time.Time) int {
	overdue := func(at time.Time) bool { return at.Sub(path.LastEvent) >= eventDelay && now.Sub(at) >= eventDelay }
	return len(access.Filter(path.Missed, overdue))
}

// CheckEventPaths calls a path broken where changes keep coming without events, and mended where an
// event has come. While the path from everywhere is broken, no single place is reported.
func (m *Memory) CheckEventPaths(f Fleet) []Notice {
	var (
		notices []Notice
		broken  []BrokenPath
	)
	paths := f.eventPaths()
	for _, b := range m.BrokenPaths {
		o, subject := b.outage()
		switch path, managed := paths[b.Place]; {
		case !managed:
			notices = append(notices, Notice{b.Place, o.End(subject, "no cluster there is managed any more")})
		case path.LastEvent.After(b.Since):
			notices = append(notices, Notice{b.Place, o.End(subject, "an event has arrived")})
		default:
			broken = append(broken, b)
		}
	}

	// Everywhere sorts first.
	places := slices.SortedFunc(maps.Keys(paths), func(a, b Place) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region))
	})
	for _, place := range places {
		n := misses(paths[place], f.Now)
		told := slices.ContainsFunc(broken, func(b BrokenPath) bool { return b.Place == place || b.Place == everywhere })
		if n < brokenAfter || told || (place == everywhere && (len(broken) > 0 || !widespread(paths, f.Now))) {
			continue
		}
		b := BrokenPath{Place: place, Since: f.Now}
		o, subject := b.outage()
		const reason = "audits and sweeps found %d changes in a row for which no event came, so drift is found late and without its author"
		broken, notices = append(broken, b), append(notices, Notice{place, []alert.Update{o.Tell(subject, fmt.Sprintf(reason, n))}})
	}
	m.BrokenPaths = broken
	return notices
}

// widespread reports whether more than one place has missed events since the last event from anywhere.
func widespread(paths map[Place]ledger.EventPath, now time.Time) bool {
	silent := 0
	for place, path := range paths {
		path.LastEvent = paths[everywhere].LastEvent
		if place != everywhere && misses(path, now) > 0 {
			silent++
		}
	}
	return silent > 1
}

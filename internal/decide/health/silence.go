package health

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

const (
	// brokenAfter is how many changes in a row must come without an event. One lost event is normal.
	brokenAfter = 3
	// eventDelay is how far apart a change's event and the read that finds the change may be.
	eventDelay = 15 * time.Minute
)

// Place is an account in a region, whose events take one path. The zero Place is everywhere.
type Place struct {
	Account access.Account `json:"account,omitempty"`
	Region  access.Region  `json:"region,omitempty"`
}

// String words the place.
func (p Place) String() string {
	if p == (Place{}) {
		return "any account or region"
	}
	return fmt.Sprintf("account %s in %s", p.Account, p.Region)
}

// Silence is a place whose event path on-call has been told looks broken.
type Silence struct {
	Place
	Since time.Time `json:"since"`
}

// Notice is what on-call is owed about a place.
type Notice struct {
	Place
	Update ledger.Update
}

func (s Silence) notice(status ledger.Status, reason string) Notice {
	id := sha256.Sum256(fmt.Append(nil, s.Place, s.Since.UnixNano()))
	u := ledger.Update{
		ID: ledger.ID(fmt.Sprintf("%x", id[:8])), Status: status, Since: s.Since, Cause: ledger.Cause{Kind: ledger.Unknown}, Reason: reason,
		Finding: drift.Finding{Key: drift.Key{Kind: ledger.KindNoEvents}, Severity: drift.Warning, Detail: s.String()},
	}
	if status != ledger.Open {
		u.Severity, u.Closes = drift.Info, drift.Warning
	}
	return Notice{Place: s.Place, Update: u}
}

// hearings gathers the evidence of each place that has a managed cluster, and of everywhere.
func (f Fleet) hearings() map[Place]ledger.Hearing {
	places := map[Place]ledger.Hearing{}
	for _, c := range f.Clusters {
		if c.State == plan.Unmanaged {
			continue
		}
		for _, place := range []Place{{}, {Account: c.Cluster.Account(), Region: c.Cluster.Region()}} {
			h := places[place]
			if c.Hearing.Heard.After(h.Heard) {
				h.Heard = c.Hearing.Heard
			}
			h.Missed = append(h.Missed, c.Hearing.Missed...)
			places[place] = h
		}
	}
	return places
}

// misses counts the changes since the last event whose own events can no longer be on their way.
func misses(h ledger.Hearing, now time.Time) int {
	return len(slices.DeleteFunc(slices.Clone(h.Missed), func(at time.Time) bool {
		return at.Sub(h.Heard) < eventDelay || now.Sub(at) < eventDelay
	}))
}

// Listen opens a silence where changes keep coming without events, and ends those where an event
// has come. One silence everywhere stands for those of all places.
func (m *Memory) Listen(f Fleet) []Notice {
	var notices []Notice
	places := f.hearings()
	m.Silences = slices.DeleteFunc(m.Silences, func(s Silence) bool {
		switch h, managed := places[s.Place]; {
		case !managed:
			notices = append(notices, s.notice(ledger.Resolved, "no cluster there is managed any more"))
		case h.Heard.After(s.Since):
			notices = append(notices, s.notice(ledger.Resolved, "an event has arrived"))
		default:
			return false
		}
		return true
	})

	// Everywhere sorts first.
	order := slices.SortedFunc(maps.Keys(places), func(a, b Place) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region))
	})
	for _, place := range order {
		n := misses(places[place], f.Now)
		told := slices.ContainsFunc(m.Silences, func(s Silence) bool { return s.Place == place || s.Place == Place{} })
		if n < brokenAfter || told || (place == Place{} && (len(m.Silences) > 0 || !widespread(places, f.Now))) {
			continue
		}
		s := Silence{Place: place, Since: f.Now}
		m.Silences = append(m.Silences, s)
		notices = append(notices, s.notice(ledger.Open,
			fmt.Sprintf("audits and sweeps found %d changes in a row for which no event came, so drift is found late and without its author", n)))
	}
	return notices
}

// widespread reports whether more than one place has missed events since the last one from anywhere.
func widespread(places map[Place]ledger.Hearing, now time.Time) bool {
	silent := 0
	for place, h := range places {
		if h.Heard = places[Place{}].Heard; place != (Place{}) && misses(h, now) > 0 {
			silent++
		}
	}
	return silent > 1
}

package ledger

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
)

// Earliest returns the first of the times that are set, or the zero time.
func Earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// wake returns when the principal is next to be read, or the zero time.
func (m *Memory) wake() time.Time {
	wake := m.Recheck
	if m.Fight != nil {
		wake = Earliest(wake, m.Fight.end())
	}
	for _, record := range m.Findings {
		wake = Earliest(wake, record.Until)
		if record.Action == guard.Repair {
			// Allowed, but not yet written.
			wake = Earliest(wake, record.Since)
		}
	}
	return wake
}

// Wake returns when the ledger next wants a run, or the zero time.
func (l *Ledger) Wake() time.Time {
	var wake, tried time.Time
	if o := l.Outage; o != nil && !o.Retry.IsZero() {
		// What was due then could not be read, and waits. What falls due later does not.
		wake, tried = o.Retry, o.Tried
	}
	for _, m := range l.Principals {
		if due := m.wake(); due.After(tried) {
			wake = Earliest(wake, due)
		}
	}
	if len(l.Owed) > 0 {
		wake = Earliest(wake, l.Owed[0].Since)
	}
	return wake
}

// Due lists the principals that are to be read now: those whose time has come, and those
// whose declaration is not the one last seen.
func (l *Ledger) Due(declared map[access.Principal]*access.Entry, now time.Time) []access.Principal {
	var due []access.Principal
	for p, m := range l.Principals {
		wake := m.wake()
		if p != theCluster && ((!wake.IsZero() && !wake.After(now)) || m.Declared != declared[p].Digest()) {
			due = append(due, p)
		}
	}
	for p := range declared {
		if l.Principals[p] == nil {
			due = append(due, p)
		}
	}
	return access.Set(due)
}

// Suspect makes principals due, so that they are read even if the run at hand fails to.
func (l *Ledger) Suspect(principals []access.Principal, now time.Time) {
	for _, p := range principals {
		if m := l.memory(p); m.Recheck.IsZero() {
			m.Recheck = now
		}
	}
}

// Reconsider makes every principal with a finding due if the cluster's orders have changed,
// since a mode, a pause or a push can change any verdict. It reports whether they have.
func (l *Ledger) Reconsider(orders string, now time.Time) bool {
	if l.Cluster.Orders == orders {
		return false
	}
	l.Cluster.Orders = orders
	for _, record := range l.Records() {
		l.Suspect([]access.Principal{record.Principal}, now)
	}
	return true
}

// Postpone puts off everything that is due, for a cluster whose entries cannot be judged.
// The audit that follows its return picks it all up again.
func (l *Ledger) Postpone() {
	for _, p := range l.Known() {
		m := l.Principals[p]
		if m.Recheck = (time.Time{}); m.Fight != nil {
			l.closeFight(p, "the cluster's entries can no longer be judged")
		}
		for _, record := range m.Findings {
			record.Action, record.Until = guard.Wait, time.Time{}
		}
	}
}

// Clone returns a copy that shares nothing with the ledger, for a trial run.
func (l *Ledger) Clone() *Ledger {
	// One principal at a time, since all of a large ledger's JSON is megabytes.
	rest := *l
	rest.Principals = nil
	clone := deepCopy(&rest)
	for p, m := range l.Principals {
		*clone.memory(p) = *deepCopy(m)
	}
	return clone
}

func deepCopy[T Ledger | Memory](value *T) *T {
	var clone T
	encoded, _ := json.Marshal(value) // What can be stored can be encoded, and decoded again.
	_ = json.Unmarshal(encoded, &clone)
	return &clone
}

// Differences compares the ledger with what a trial run made of a copy. It lists the principals
// that a real run would have something to remember, write or tell about, and reports whether
// the same holds for the cluster as a whole.
func (l *Ledger) Differences(trial *Ledger) (principals []access.Principal, cluster bool) {
	differs := func(p access.Principal) bool {
		var a, b Memory
		if m := l.Principals[p]; m != nil {
			a = *m
		}
		if m := trial.Principals[p]; m != nil {
			b = *m
		}
		repairable := slices.ContainsFunc(b.Findings, func(r *Record) bool { return len(r.Steps) > 0 })
		return repairable || a.Declared != b.Declared || a.Binding.ID != b.Binding.ID || (a.Hold == nil) != (b.Hold == nil) ||
			!slices.EqualFunc(a.Findings, b.Findings, func(x, y *Record) bool {
				return x.Key == y.Key && x.Action == y.Action && x.Guard == y.Guard && x.Live.Equal(y.Live) && reflect.DeepEqual(x.Told, y.Told)
			})
	}
	for _, p := range slices.Sorted(maps.Keys(trial.Principals)) {
		if p != theCluster && differs(p) {
			principals = append(principals, p)
		}
	}
	a, b := l.Cluster, trial.Cluster
	return principals, differs(theCluster) || !reflect.DeepEqual(l.Learnt, trial.Learnt) || a.AuthMode != b.AuthMode || !a.Created.Equal(b.Created)
}

package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/timeline"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
)

// Watch is what is remembered of one kind of thing besides entries.
type Watch struct {
	// First is when the kind was first read. That read is the reference, and shows no change.
	First  time.Time `json:"first,omitzero"`
	Things []Thing   `json:"things,omitempty"`
	// Recheck is when the kind is to be read again.
	Recheck time.Time `json:"recheck,omitzero"`
	// Missed is set if a run could not read the cluster at all. Whatever brought that run, the next one reads the kind.
	Missed bool `json:"missed,omitempty"`
	Gap    *Gap `json:"gap,omitempty"`
}

// Gap is a kind that the stack cannot read. The other kinds are judged all the same.
type Gap struct {
	outage.Outage
	// Declared is set if desired state asks anything of the kind. Only then is the gap more than a note.
	Declared bool      `json:"declared,omitempty"`
	Retry    time.Time `json:"retry,omitzero"`
}

// Watching is what a run knows of the kinds besides its read.
type Watching struct {
	// Calls are the events that are new to the ledger, and Failed the updates that EKS says have failed.
	Calls  []access.Change
	Failed []access.UpdateID
	Trusts func(access.Principal) bool
	// LastPush is nil for documents that nobody has pushed.
	LastPush *drift.Cause
}

// ObserveKinds is Observe for every kind besides entries.
func (l *Ledger) ObserveKinds(r Reading, known Watching) (cases []guard.Case) {
	for _, survey := range r.Live.Surveys {
		look := kindLook{Ledger: l, Reading: r, Watching: known, Survey: survey}
		if r.Managed {
			cases = append(cases, look.observe()...)
		} else {
			look.forget("the cluster is no longer managed")
		}
	}
	return cases
}

// Knows reports whether the ledger holds a value of a thing.
func (l *Ledger) Knows(key drift.Key) bool {
	for _, w := range l.Watches {
		if at, found := slices.BinarySearchFunc(w.Things, key, func(t Thing, key drift.Key) int { return t.Compare(key) }); found {
			return w.Things[at].Value != ""
		}
	}
	return false
}

func (l *Ledger) setWatch(kind drift.Watched, w Watch) {
	if l.Watches == nil {
		l.Watches = map[drift.Watched]Watch{}
	}
	l.Watches[kind] = w
}

// kindLook is one run's look at one kind.
type kindLook struct {
	Ledger *Ledger
	Reading
	Watching
	drift.Survey
}

func (k kindLook) observe() (cases []guard.Case) {
	w := k.Ledger.Watches[k.Kind]
	k.noteGap(&w)
	things := k.withNews(w)
	blind := k.Ledger.Outage.Lasting(k.Now) || (w.Gap != nil && w.Gap.Lasting(k.Denied, k.Now))
	if k.Read && w.First.IsZero() {
		w.First = k.Now
	}
	w.Missed = !k.Read && k.Failure == "" && (w.Missed || !k.Live.Cluster.Running())
	w.Things, w.Recheck = nil, time.Time{}
	for _, t := range things {
		look := timeline.Look{Now: k.Now, Blind: blind && !k.Read, Apply: k.Apply}
		if k.Read {
			look.Live = new(k.Thing(t.Key).Value)
		}
		t.Follow(k.updateStatus, k.Now)
		c := k.observeThing(&t, t.Advance(look))
		next := t.nextRead(k.Now)
		if c != nil {
			cases, next = append(cases, *c), clock.Earliest(next, untilOf(c))
		}
		w.Recheck = clock.Earliest(w.Recheck, next)
		if t.Value != "" || c != nil || len(t.Calls) > 0 || !next.IsZero() {
			w.Things = append(w.Things, t)
		}
	}
	if w.Gap != nil && w.Gap.Declared {
		w.Recheck = clock.Earliest(w.Recheck, w.Gap.Retry)
	}
	k.Ledger.setWatch(k.Kind, w)
	return cases
}

func untilOf(c *guard.Case) time.Time {
	if c.Delay == nil {
		return time.Time{}
	}
	return c.Delay.Until
}

// withNews returns a copy of a watch's things, with those that the read or the calls name and with those calls.
func (k kindLook) withNews(w Watch) []Thing {
	things := slices.Clone(w.Things)
	index := func(key drift.Key) int {
		at, found := slices.BinarySearchFunc(things, key, func(t Thing, key drift.Key) int { return t.Compare(key) })
		if !found {
			things = slices.Insert(things, at, Thing{Key: key, Timeline: timeline.Timeline{First: w.First}})
		}
		return at
	}
	for _, read := range k.Things {
		if at := index(read.Key); w.First.IsZero() {
			things[at].Value, things[at].First = read.Value, k.Now
		}
	}
	for _, call := range k.Calls {
		for _, key := range k.About(call) {
			at := index(key)
			things[at].Add(call)
		}
	}
	return things
}

func (k kindLook) updateStatus(id access.UpdateID) access.UpdateStatus {
	switch {
	case slices.Contains(k.Failed, id):
		return access.UpdateFailed
	case slices.ContainsFunc(k.Ledger.Cluster.Following, func(f Followed) bool { return f.Update == id }):
		return access.UpdateUnderWay
	}
	return access.UpdateEnded
}

// noteGap remembers whether the stack could read the kind. A person's credentials say nothing of that.
func (k kindLook) noteGap(w *Watch) {
	switch {
	case !k.Actor.IsStack():
	case k.Read && k.Failure == "":
		k.endGap(w, "the kind can be read again")
	case k.Failure != "":
		key := drift.Key{Kind: alert.KindUnreadable, Name: string(k.Kind)}
		gap := Gap{Outage: outage.Outage{ID: alert.NewID(k.Cluster, key, k.Now), Since: k.Now}}
		if w.Gap != nil && w.Gap.Told && w.Gap.Declared && !k.Declared() {
			k.endGap(w, "nothing of that kind is declared any more")
		}
		if w.Gap != nil {
			gap = *w.Gap
		}
		gap.Reason, gap.Declared, gap.Retry = k.Failure, k.Declared(), timing.BackOff(gap.Since, k.Now)
		switch {
		case gap.Told:
		case k.Lost:
			k.Ledger.queueAlerts(gap.Tell(gapSubject(k.Kind), "audits used to read them, and see no change until they can again: "+k.Failure))
		case gap.Declared && gap.Lasting(k.Denied, k.Now):
			k.Ledger.queueAlerts(gap.Tell(gapSubject(k.Kind), "they are declared, so its state is unknown until a read succeeds: "+k.Failure))
		}
		w.Gap = &gap
	}
}

func gapSubject(kind drift.Watched) outage.Subject {
	return outage.Subject{Kind: alert.KindUnreadable, Watched: kind}
}

func (k kindLook) endGap(w *Watch, reason string) {
	if w.Gap != nil {
		k.Ledger.queueAlerts(w.Gap.End(gapSubject(k.Kind), reason)...)
	}
	w.Gap = nil
}

// forget ends all of a kind's problems.
func (k kindLook) forget(reason string) {
	w := k.Ledger.Watches[k.Kind]
	k.endGap(&w, reason)
	for _, t := range w.Things {
		k.closeFinding(t.Key, reason)
	}
	delete(k.Ledger.Watches, k.Kind)
}

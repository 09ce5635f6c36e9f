package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timeline"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
)

// Thing is what is remembered of one thing that is no entry. Its open finding is among those that concern no principal.
type Thing struct {
	drift.Key
	timeline.Timeline
	// Untold holds the weakenings that on-call has yet to hear of. They are to a thing what exposures are to an entry.
	Untold []Edit `json:"untold,omitempty"`
	// Blamed is the edit that the open finding is put down to. It is nil if the finding came without a change.
	Blamed *Edit `json:"blamed,omitempty"`
	// Entrusted is the weakening that the finding's next message is to tell of. A run can die before it stores that message.
	Entrusted *Edit `json:"entrusted,omitempty"`
}

// Edit is one change of a thing, with who made it.
type Edit struct {
	Before  drift.Value `json:"before,omitempty"`
	After   drift.Value `json:"after,omitempty"`
	Cause   drift.Cause `json:"cause"`
	Trusted bool        `json:"trusted,omitempty"`
	// Since is the time of the call, or else of the read that showed the edit. Due is timing.WhenToPage.
	Since time.Time `json:"since"`
	Due   time.Time `json:"due"`
	// Displaced is the first edit from which this one has taken over the blame for a finding.
	Displaced *Edit `json:"displaced,omitempty"`
}

func (e *Edit) author() timing.Author {
	switch {
	case e == nil, e.Cause.Change == nil:
		return timing.Nobody
	case e.Trusted:
		return timing.TrustedWriter
	case e.Cause.Change.Actor.IsAWS():
		return timing.Service
	}
	return timing.Stranger
}

// is reports whether there is an edit, and it is the same as another.
func (e *Edit) is(other Edit) bool {
	return e != nil && e.Before == other.Before && e.After == other.After && e.Since.Equal(other.Since)
}

// explainedBy reports whether the edit was read without an event, and a step is the late event of all or the first part of it.
func (e Edit) explainedBy(step timeline.Step) bool {
	return step.Repeat && e.Cause.Change == nil && e.After == step.Then
}

// after returns the part of the edit that such a step leaves unexplained.
func (e Edit) after(step timeline.Step) Edit {
	e.Before = step.After
	return e
}

func (t *Thing) nextRead(now time.Time) time.Time {
	next := t.NextRead(now)
	for _, edit := range t.Untold {
		next = clock.Earliest(next, edit.Due)
	}
	return next
}

// observeThing records a thing's steps, opens or closes its finding, and tells of the weakenings that are due.
// It returns the open finding with its timing, or nil.
func (k kindLook) observeThing(t *Thing, steps []timeline.Step) *guard.Case {
	if f := k.Ledger.Of(theCluster).Finding(t.Key); t.Entrusted != nil && f != nil && f.Told == nil {
		t.Untold = append(slices.Clip(t.Untold), *t.Entrusted)
	}
	t.Entrusted = nil
	for _, step := range steps {
		k.record(t, step)
	}
	t.Untold = access.Filter(t.Untold, func(e Edit) bool { return k.worthTelling(t.Key, e) })
	f := k.compare(t)
	var c *guard.Case
	if f != nil {
		c = new(k.schedule(t, f))
	}
	var untold []Edit
	for _, edit := range t.Untold {
		if k.Now.Before(edit.Due) {
			untold = append(untold, edit)
			continue
		}
		overlap := drift.None
		if f != nil && k.Read && t.Blamed.is(edit) {
			overlap = k.Weakened(t.Key, edit.Before, edit.After).Overlap
		}
		if overlap != drift.None {
			// The finding's own message tells of the edit, even if the finding was open before.
			f.tellAgain()
		}
		if overlap != drift.Whole || k.Weakened(t.Key, t.Value, edit.After) != nil {
			k.Ledger.queueAlerts(k.notice(t, edit))
		} else {
			t.Entrusted = &edit
		}
	}
	t.Untold = untold
	return c
}

// record notes a step as a weakening to tell of, as the cause of the thing's finding, or as both.
func (k kindLook) record(t *Thing, step timeline.Step) {
	edit := Edit{Before: k.reference(t, step), After: step.After, Cause: drift.CausedBy(step.Call), Since: k.Now}
	if step.Call != nil {
		edit.Since, edit.Trusted = step.Call.Time, k.Trusts(step.Call.Actor.Principal)
	}
	edit.Due = timing.WhenToPage(edit.author(), edit.Since, k.Now, k.Settings.SettleOrDefault())
	weakening := k.Weakened(t.Key, edit.Before, edit.After)
	if weakening != nil && weakening.Final {
		edit.Trusted, edit.Due = false, k.Now
	}
	switch at := slices.IndexFunc(t.Untold, func(e Edit) bool { return e.explainedBy(step) }); {
	case at >= 0:
		edit.Before = t.Untold[at].Before
		t.Untold = slices.Replace(slices.Clone(t.Untold), at, at+1, edit, t.Untold[at].after(step))
	case weakening == nil, weakening.Final && step.Past:
		// What cannot be taken back is told of when a read shows it.
	case !step.Repeat, edit.author() == timing.Stranger && !weakening.Final:
		// A stranger is named however late the event comes.
		t.Untold = append(slices.Clip(t.Untold), edit)
	}
	k.blame(t, step, edit, weakening)
}

// reference returns the value against which a step is judged. A step that ends a finding must not hide a weakening behind
// the tightening that began the finding, as by closing an endpoint that is declared public and opening it to everyone.
func (k kindLook) reference(t *Thing, step timeline.Step) drift.Value {
	if began := t.Blamed; began != nil && began.After == step.Before && !step.Repeat && !step.Past &&
		k.Compare(t.Key, "", step.Before) != nil && k.Compare(t.Key, "", step.After) == nil &&
		k.Weakened(t.Key, began.Before, began.After) == nil && k.Weakened(t.Key, step.Before, step.After) == nil {
		return began.Before
	}
	return step.Before
}

// worthTelling reports whether an edit is a weakening that neither a push nor an order has allowed. A push
// permits a trusted writer's edit from as long before the edit as it may come after.
func (k kindLook) worthTelling(key drift.Key, e Edit) bool {
	weakening := k.Weakened(key, e.Before, e.After)
	if weakening == nil || (e.Trusted && weakening.Permitted.After(e.Since.Add(-timing.QuietHold))) {
		return false
	}
	accepted, ok := k.Controls.AcceptedThing(key)
	return !ok || accepted.Value != e.After || e.Since.After(accepted.At)
}

// compare opens, updates or closes a thing's finding, and returns the open one or nil. Only a read opens a finding or changes its values.
func (k kindLook) compare(t *Thing) *OpenFinding {
	var before drift.Value
	if t.Blamed != nil && t.Blamed.After == t.Value {
		before = t.Blamed.Before
	}
	found, f := k.Compare(t.Key, before, t.Value), k.Ledger.Of(theCluster).Finding(t.Key)
	if k.tolerates(t.Key, t.Value) {
		found = nil
	}
	switch {
	case !k.Read && k.Declared():
		return f
	case found == nil:
		k.closeFinding(t.Key, "it is no longer found")
		t.Blamed = nil
		return nil
	case f == nil:
		f = &OpenFinding{ID: k.Ledger.unusedID(k.Cluster, t.Key, k.Now), Since: k.Now, Cause: drift.CausedBy(nil)}
		if k.LastPush != nil && k.Declared() {
			f.Cause = *k.LastPush
		}
		if accepted, was := k.Controls.AcceptedThing(t.Key); was {
			f.Cause = *accepted.Cause()
		}
		m := k.Ledger.edit(theCluster)
		m.Findings = append(m.Findings, f)
	case t.Blamed.author() == timing.TrustedWriter && k.LastPush != nil && !sameDeclaration(f.Finding, *found):
		// A push has followed the writer's change and still differs from it, which ends the hold.
		t.Blamed, f.Cause = nil, *k.LastPush
	}
	f.Finding = *found
	if t.Blamed != nil {
		f.Cause = t.Blamed.Cause
	}
	return f
}

// tolerates reports whether an acceptance covers a thing's value.
func (k kindLook) tolerates(key drift.Key, value drift.Value) bool {
	accepted, is := k.Controls.AcceptedThing(key)
	return is && accepted.Tolerates(k.Rules, value, k.Now)
}

func sameDeclaration(a, b drift.Finding) bool {
	x, _ := a.Sides()
	y, _ := b.Sides()
	return x == y
}

func (k kindLook) closeFinding(key drift.Key, reason string) {
	m := k.Ledger.edit(theCluster)
	if f := m.Finding(key); f != nil {
		k.Ledger.close(f, nil, reason)
		m.Findings = access.Filter(m.Findings, func(other *OpenFinding) bool { return other != f })
	}
}

// schedule asks package timing whether on-call is told of a thing's finding yet, as it is asked of an entry's.
func (k kindLook) schedule(t *Thing, f *OpenFinding) guard.Case {
	timed := timing.Case{
		Finding: f.Finding, Attribution: timing.Attribution{Author: t.Blamed.author(), Cause: f.Cause}, Run: k.Run, Settings: k.Settings,
		Since: f.Since, Ready: f.Ready, Settling: f.Action == "" || f.Guard == guard.Settling, Deaf: k.Deaf,
	}
	if t.Blamed != nil {
		timed.HeldSince = t.Blamed.Since
	}
	for _, call := range t.UnderWay() {
		// A push may come before its apply, which takes longer than `settle`.
		if t.Blamed == nil && f.Told == nil && k.Trusts(call.Actor.Principal) {
			timed.Attribution, timed.HeldSince = timing.Attribution{Author: timing.TrustedWriter, Cause: drift.CausedBy(&call.Change)}, f.Since
		}
	}
	if at := slices.IndexFunc(t.Untold, t.Blamed.is); at >= 0 {
		timed.PageBy = t.Untold[at].Due
		timed.Ready = clock.Earliest(timed.Ready, timed.PageBy)
	}
	when := timing.WhenToWrite(timed)
	f.Ready = when.Ready
	c := guard.NewCase(f.Finding, guard.Drift)
	c.Delay = timing.Delay(timed, when)
	return c
}

// notice tells of a weakening that no finding shows.
func (k kindLook) notice(t *Thing, edit Edit) alert.Update {
	weakening := k.Weakened(t.Key, edit.Before, edit.After)
	u := alert.Update{
		Finding: weakening.Finding, ID: k.Ledger.unusedID(k.Cluster, t.Key, k.Now), Status: alert.Noticed, Since: k.Now, Cause: edit.Cause,
		Reason: weakening.Reason,
	}
	switch left := k.Weakened(t.Key, edit.Before, t.Value); {
	case weakening.Final:
	case !k.Read:
		u.Reason = "the setting could not be read, so this rests on the event or on an earlier read"
	case left == nil && edit.Cause.Change != nil && edit.Cause.Change.Update == "":
		u.Reason = "the change has been undone since, or its update failed; the event names no update that could be followed"
		u.Finding = u.WithRemediesOf(nil)
	case left == nil:
		u.Reason = "the change has been undone since, but it may have been used meanwhile"
		u.Finding = u.WithRemediesOf(nil)
	case t.Value != edit.After:
		u.Reason = "the setting has changed again since, and is still weaker than before"
		u.Finding = u.WithRemediesOf(left.Setting)
	}
	return u
}

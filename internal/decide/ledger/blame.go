package ledger

import (
	"cmp"

	"eksdrift/internal/decide/timeline"
	"eksdrift/internal/model/drift"
)

// blame decides which edit a thing's finding is put down to after a step. An edit takes the blame for a finding that it
// begins. It takes over the blame only by weakening a declared key, and gives it back when that weakening is undone. A trusted
// writer's edit never takes over from someone else's, or the pipeline's next apply would put a stranger's edit on hold.
func (k kindLook) blame(t *Thing, step timeline.Step, edit Edit, weakening *drift.Weakening) {
	switch explains := t.Blamed != nil && t.Blamed.explainedBy(step); {
	case explains && step.After != step.Then && k.Compare(t.Key, "", step.After) == nil:
		t.Blamed = new(t.Blamed.after(step))
		return
	case explains:
		edit.Displaced = t.Blamed.Displaced
		t.Blamed = &edit
		return
	case step.Repeat, step.Past:
		return
	}
	begins := !k.drifts(t.Key, step.Before)
	switch undone := k.Read && k.drifts(t.Key, step.After) && k.takesBack(t, step); {
	case undone && k.drifts(t.Key, t.Blamed.Before):
		t.Blamed = t.Blamed.Displaced
		if f := k.Ledger.Of(theCluster).Finding(t.Key); f != nil {
			f.Cause = drift.CausedBy(nil)
		}
	case undone:
		k.closeFinding(t.Key, "the setting now differs in another way")
		begins = true
	}
	switch {
	case begins:
		t.Blamed = &edit
	case weakening == nil, weakening.Overlap == drift.None:
	case t.Blamed == nil:
		t.Blamed = &edit
	case !edit.Trusted || t.Blamed.Trusted:
		edit.Displaced = cmp.Or(t.Blamed.Displaced, t.Blamed)
		t.Blamed = &edit
	}
}

// drifts reports whether a value differs from what is declared, and is not accepted.
func (k kindLook) drifts(key drift.Key, value drift.Value) bool {
	return k.Compare(key, "", value) != nil && !k.tolerates(key, value)
}

// takesBack reports whether the edit that has the blame was a weakening, and a step leaves nothing of that.
func (k kindLook) takesBack(t *Thing, step timeline.Step) bool {
	e := t.Blamed
	return e != nil && k.Weakened(t.Key, e.Before, e.After) != nil && k.Weakened(t.Key, e.Before, step.After) == nil
}

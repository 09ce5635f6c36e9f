package reconcile

import (
	"context"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
)

// supersede ends the overrides that some events have overtaken. That is stored before anything
// is judged without them.
func (r *run) supersede(ctx context.Context, changes []access.Change) (err error) {
	controls := r.state.Controls.Clone()
	if !controls.Supersede(changes, r.basis.Desired.Settings.TrustedWriters) {
		return nil
	}
	tx := r.begin()
	tx.SetControls(controls)
	if err := tx.Commit(ctx); err != nil {
		return err
	}
	r.basis, err = r.state.Basis()
	return err
}

// tidyControls forgets the grants that are over and the overrides that the sources have caught
// up with. If someone else has changed the controls meanwhile, the next run does it.
func (r *run) tidyControls(ctx context.Context) {
	controls := r.state.Controls.Clone()
	controls.Grants = slices.DeleteFunc(controls.Grants, func(g control.Grant) bool { return r.basis.Lapsed(g, r.live, r.started) })
	if !controls.DropAgreed(r.basis.Declared) && len(controls.Grants) == len(r.state.Controls.Grants) {
		return
	}
	tx := r.begin()
	tx.SetControls(controls)
	if err := tx.Commit(ctx); err != nil {
		r.log.InfoContext(ctx, "ended orders are kept until the next run", "error", err)
		return
	}
	// A grant shields its principal's entry, so what is left of that is judged again.
	for _, grant := range r.basis.Controls.Grants {
		if len(controls.GrantsOf(grant.Principal)) == 0 && r.live.Entry(grant.Principal) != nil {
			r.state.Ledger.Expect(grant.Principal, r.Clock.Now())
		}
	}
	r.basis.Controls = controls
}

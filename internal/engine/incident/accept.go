package incident

import (
	"errors"
	"fmt"

	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// Accept returns the order that lets a principal's live entry, or its absence, override the
// sources until they agree with it. What is accepted is what was first shown: an entry that
// changes while the person reads the question is refused.
func (w Who) Accept(p access.Principal) reconcile.Order {
	var shown *drift.Record
	return w.order(func(f reconcile.Facts) (reconcile.Decision, error) {
		record := f.Live.Records[p]
		if shown != nil && !shown.Entry.Equal(record.Entry) {
			return reconcile.Decision{}, errors.New("the entry has changed since it was shown; nothing was accepted, so run it again")
		}
		shown = &record
		if err := errors.Join(notRevoked(f, p), acceptable(f, p)); err != nil {
			return reconcile.Decision{}, err
		}
		f.Controls.Accept(p, record.Entry, f.Declared.Entries[p] != nil, w.sign(f))
		f.Controls.DropAgreed(f.Declared)
		decision := reconcile.Decision{Controls: &f.Controls, Type: message.Accept, Severity: drift.Info, Summary: fmt.Sprintf("accepted %s as it is: %s", p.Name(), record.Entry)}
		if record.Entry.IsClusterAdmin() != f.Desired.Entries[p].IsClusterAdmin() {
			decision.Severity = drift.Warning
		}
		return decision, nil
	}, p)
}

func acceptable(f reconcile.Facts, p access.Principal) error {
	live := f.Live.Entry(p)
	switch {
	case !f.Judges(p) || p.IsServiceLinked():
		return fmt.Errorf("%s is not compared with desired state on this cluster, so there is nothing to accept", p)
	case len(f.Controls.GrantsOf(p)) > 0:
		return fmt.Errorf("%s has a temporary grant, which accepting would make permanent; end it first with `eksdrift grant --end`", p)
	case live == nil && f.Live.Implied(p) != nil:
		return fmt.Errorf("%s needs an entry for %s; remove that, or add the role to `ignore`", f.Live.Owners[p].Name, p)
	case live.Equal(f.Desired.Entries[p]):
		return fmt.Errorf("%s is as desired (%s), so there is nothing to accept; check the ARN's path against `eksdrift plan`", p, live)
	}
	return nil
}

// AcceptAuthMode returns the order that lets the live authentication mode override the declared one.
func (w Who) AcceptAuthMode() reconcile.Order {
	return w.order(func(f reconcile.Facts) (reconcile.Decision, error) {
		live := f.Live.Cluster.AuthMode
		if wanted := f.Desired.Settings.AuthenticationMode; wanted == "" || wanted == live {
			return reconcile.Decision{}, fmt.Errorf("the authentication mode, %s, is no finding, so there is nothing to accept", live)
		}
		f.Controls.AuthMode = &control.ModeOverride{Order: w.sign(f), Mode: live}
		f.Controls.DropAgreed(f.Declared)
		return reconcile.Decision{Controls: &f.Controls, Type: message.Accept, Severity: drift.Info, Summary: fmt.Sprintf("accepted the authentication mode %s", live)}, nil
	})
}

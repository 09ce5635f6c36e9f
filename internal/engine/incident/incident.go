// Package incident is what people order when something is wrong: pause, grant, revoke, accept,
// undo and replace. All but pauses are pure decisions, which the reconciler carries out.
package incident

import (
	"fmt"

	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
)

// Who is a person who gives an order about a cluster, and why.
type Who struct {
	Cluster    access.ClusterARN
	By, Reason string
}

func (w Who) order(decide func(reconcile.Facts) (reconcile.Decision, error), principals ...access.Principal) reconcile.Order {
	return reconcile.Order{Cluster: w.Cluster, By: w.By, Reason: w.Reason, Principals: principals, Decide: decide}
}

func (w Who) sign(f reconcile.Facts) control.Order {
	return control.Order{By: w.By, Reason: w.Reason, At: f.Now}
}

// notRevoked refuses to give anything to a principal that is kept out.
func notRevoked(f reconcile.Facts, p access.Principal) error {
	if order, revoked := f.Controls.Revocation(p); revoked {
		return fmt.Errorf("%s was revoked by %s; `eksdrift revoke --lift` ends that", p, order.By)
	}
	return nil
}

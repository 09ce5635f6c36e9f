package incident

import (
	"errors"
	"fmt"
	"slices"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// ErrNotRevoked refuses to lift a revocation that is not there.
var ErrNotRevoked = errors.New("not revoked; `eksdrift status` lists who is")

// Revoke returns the order that takes a principal's access away and keeps it away, under every
// spelling of its name: an ARN that was typed without its path must not leave the real entry
// standing. Force passes the last admin.
func (w Who) Revoke(p access.Principal, force bool) reconcile.Order {
	order := w.order(func(f reconcile.Facts) (reconcile.Decision, error) {
		f.Controls.Revoke(p, w.sign(f))
		decision := reconcile.Decision{
			Order: guard.Order{Urgent: true, Force: force}, Controls: &f.Controls, Type: message.Revoke, Severity: drift.Warning, Summary: "revoked " + p.Name(),
		}
		warn := func(applies bool, warning string) {
			if applies {
				decision.Warnings = append(decision.Warnings, warning)
			}
		}
		for _, spelling := range slices.DeleteFunc(f.Live.Principals(), func(other access.Principal) bool { return !other.SameName(p) }) {
			if f.Live.OwnedByAWS(spelling) {
				return decision, &guard.RefusedError{Guard: guard.Protected, Principal: spelling, Reason: "AWS manages this entry"}
			}
			live := f.Live.Entry(spelling)
			decision.Steps = append(decision.Steps, drift.Steps(live, nil)...)
			warn(live.IsNode(), "this is a node role: its machines lose the cluster, and an entry that is made again is reported but not deleted")
			warn(f.Desired.BreakGlass[spelling], "this is a break-glass entry: one that is made again is reported but not deleted")
		}
		warn(len(decision.Steps) == 0 && f.Live.Cluster.HasEntries(), "no entry has this name, so nothing is deleted now; check the ARN")
		if why := cannotRemove(f); why != "" {
			decision.Warnings = append(decision.Warnings, why+", so an entry that is made again will not be deleted by itself")
		}
		warn(f.Live.Cluster.Running() && f.Live.Cluster.AuthMode != access.AuthAPI, "aws-auth may still admit the principal: check `kubectl -n kube-system get configmap aws-auth`")
		return decision, nil
	}, p)
	order.AnySpelling = true
	return order
}

// Lift returns the order that ends a revocation. Declared access then comes back as the
// cluster's mode allows.
func (w Who) Lift(p access.Principal) reconcile.Order {
	order := w.order(func(f reconcile.Facts) (reconcile.Decision, error) {
		if !f.Controls.Lift(p) {
			return reconcile.Decision{}, fmt.Errorf("%s is %w", p, ErrNotRevoked)
		}
		return reconcile.Decision{Controls: &f.Controls, Type: message.Revoke, Severity: drift.Warning, Summary: "lifted the revocation of " + p.Name()}, nil
	}, p)
	order.AnySpelling = true
	return order
}

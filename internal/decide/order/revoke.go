package order

import (
	"errors"
	"fmt"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// ErrNotRevoked refuses to lift a revocation that is not there.
var ErrNotRevoked = errors.New("not revoked; `eksdrift status` lists who is")

// Revoke returns the order that takes a principal's access away and keeps it away, under every spelling of its
// name: an ARN that was typed without its path must not leave the real entry in place. force passes the last admin.
func (a Author) Revoke(p access.Principal, force bool) Order {
	return Order{Author: a, Principals: []access.Principal{p}, AnySpelling: true, rule: func(f Facts) (Decision, error) {
		f.Controls.Revoke(p, a.Sign(f.Now))
		d := Decision{Controls: &f.Controls, Type: alert.Revoke, Severity: drift.Warning, Summary: "revoked " + p.Name()}
		d.Urgent, d.Force = true, force
		for _, spelling := range access.Filter(f.Live.Principals(), p.SameName) {
			if f.Live.OwnedByAWS(spelling) {
				return d, &guard.RefusedError{Guard: guard.Protected, Principal: spelling, Reason: "AWS manages this entry"}
			}
			live := f.Live.Entry(spelling)
			d.Steps = append(d.Steps, drift.Steps(live, nil)...)
			d.warnIf(live.IsNode(),
				"this is a node role: its machines lose the cluster, and an entry that is made again is reported but not deleted")
			d.warnIf(f.Desired.BreakGlass[spelling], "this is a break-glass entry: one that is made again is reported but not deleted")
		}
		cluster, why := f.Live.Cluster, cannotRemove(f)
		row, mapped := f.Doors.For(cluster.Created).Admitting(p)
		d.Mapped = mapped && cluster.AuthMode != access.AuthAPI
		d.warnIf(len(d.Steps) == 0 && cluster.HasEntries() && !d.Mapped, "no entry has this name, so nothing is deleted now; check the ARN")
		d.warnIf(why != "", why+", so an entry that is made again will not be deleted by itself")
		d.warnIf(d.Mapped, row+" of aws-auth still admits the principal, as last read: `kubectl -n kube-system edit configmap aws-auth`")
		d.warnIf(cluster.Running() && cluster.AuthMode != access.AuthAPI && !d.Mapped,
			"aws-auth may still admit the principal: check `kubectl -n kube-system get configmap aws-auth`")
		for _, declared := range access.Filter(f.Declared.Principals(), p.SameName) {
			d.Warnings = append(d.Warnings, fmt.Sprintf("source %s still declares it: remove it there, or --lift brings its access back",
				access.List(f.Declared.Sources[declared])))
		}
		d.warnIf(f.Desired.Settings.TrustedWriters.Match(p), "it is in trustedWriters, and is not trusted on this cluster while it is revoked")
		d.Warnings = append(d.Warnings, "its IAM rights remain: if they let it edit access entries it can get back in, so take them away too")
		return d, nil
	}}
}

// Lift returns the order that ends a revocation. Declared access then comes back as the cluster's mode allows.
func (a Author) Lift(p access.Principal) Order {
	return Order{Author: a, Principals: []access.Principal{p}, AnySpelling: true, rule: func(f Facts) (Decision, error) {
		if !f.Controls.Lift(p) {
			return Decision{}, fmt.Errorf("%s is %w", p, ErrNotRevoked)
		}
		return Decision{Controls: &f.Controls, Type: alert.Revoke, Severity: drift.Warning, Summary: "lifted the revocation of " + p.Name()}, nil
	}}
}

package order_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

// grantOf asks for a policy on the whole cluster for web-dev, for two hours.
func grantOf(policy access.Policy) order.Grant {
	return order.Grant{Principal: webDev, Policy: policy, Scope: access.ClusterScope(), For: 2 * time.Hour}
}

func TestGrant(t *testing.T) {
	const givesEdit, givesAdmin = "associate AmazonEKSEditPolicy (cluster)", "associate AmazonEKSClusterAdminPolicy (cluster)"
	inNamespace := func(policy access.Policy, namespace string) order.Order {
		return oncall.Grant(order.Grant{Principal: webDev, Policy: policy, Scope: access.Namespaces(namespace), For: time.Hour})
	}
	editing, manual := oncall.Grant(grantOf(edit)), grantOf(edit)
	manual.ManualExpiry = true
	capped := func(f *order.Facts) { f.Stack.Settings.MaxMode = desired.Repair }

	check(t, map[string]row{
		"it makes the entry, without the declared policies": {
			order: editing, declared: entry(webDev, view), steps: []string{"create the entry", givesEdit}, severity: drift.Critical,
		},
		"it widens a scope, and takes nothing away": {
			order: inNamespace(edit, "web"), live: entry(webDev, view).WithScope(edit, access.Namespaces("api")),
			steps: []string{"associate AmazonEKSEditPolicy (namespaces api, web)"}, severity: drift.Warning,
		},
		"it writes nothing where the access is there": {order: editing, live: entry(webDev, edit), severity: drift.Critical},
		"it works while paused": {
			order: editing, live: entry(webDev), given: paused, steps: []string{givesEdit}, severity: drift.Critical,
		},
		"powerful access is critical": {
			order: oncall.Grant(grantOf(admin)), live: entry(webDev), steps: []string{givesAdmin}, severity: drift.Critical,
		},
		"admin of one namespace is not": {
			order: inNamespace(admin, "web"), live: entry(webDev),
			steps: []string{"associate AmazonEKSClusterAdminPolicy (namespaces web)"}, severity: drift.Warning,
		},
		"it warns that the only admin will not expire": {
			order: oncall.Grant(grantOf(admin)), live: entry(webDev), given: noOtherAdmin,
			steps: []string{givesAdmin}, severity: drift.Critical, warnings: []string{"no declared admin works"},
		},
		"it warns that a new entry masks aws-auth": {
			order: editing, given: func(f *order.Facts) { f.Live.Cluster.AuthMode = access.AuthAPIAndConfigMap },
			steps: []string{"create the entry", givesEdit}, severity: drift.Critical, warnings: []string{"masks any aws-auth mapping"},
		},

		"it is refused without a stack": {
			order: editing, given: func(f *order.Facts) { f.Stack.Settings = plan.Settings{} }, refusal: "no stack runs on this table",
		},
		"it is refused after ten minutes without a heartbeat": {
			order: editing, given: func(f *order.Facts) { f.Now = noon.Add(10 * time.Minute) }, refusal: "has not run for 10 minutes",
		},
		"it is refused below MaxMode enforce": {
			order: editing, given: capped, refusal: "MaxMode is repair, not enforce, so the grant would not expire",
		},
		"it is refused in a lasting outage": {
			order: editing, given: func(f *order.Facts) { f.Ledger.ReadFailed(prod, outage.Failure{Denied: true}, noon) },
			refusal: "the stack cannot read the cluster",
		},
		"it is not refused for a failure that may pass": {
			order: editing, live: entry(webDev), given: func(f *order.Facts) { f.Ledger.ReadFailed(prod, outage.Failure{}, noon) },
			steps: []string{givesEdit}, severity: drift.Critical,
		},
		"it is refused on an unmanaged cluster whose audit failed": {
			order: editing, given: func(f *order.Facts) { f.Stored.Documents, f.Audit.State = nil, plan.Unknown },
			refusal: "the stack cannot read the cluster",
		},
		"it works on an unmanaged cluster that audits can read": {
			order: editing, live: entry(webDev), given: func(f *order.Facts) { f.Stored.Documents, f.Audit.State = nil, plan.Unmanaged },
			steps: []string{givesEdit}, severity: drift.Critical,
		},
		"--manual-expiry grants all the same, with a warning": {
			order: oncall.Grant(manual), live: entry(webDev), given: capped,
			steps: []string{givesEdit}, severity: drift.Critical, warnings: []string{"someone must end this grant"},
		},

		"a revoked principal gets none":    {order: editing, given: revoked, refusal: "was revoked by platform-admin"},
		"a recreated principal gets none":  {order: editing, live: entry(webDev), given: recreated, refusal: "was recreated"},
		"a live node gets none":            {order: editing, live: node(), refusal: "is a node role"},
		"a declared node gets none":        {order: editing, declared: node(), refusal: "is a node role"},
		"a node group's role gets none":    {order: editing, given: ofNodeGroup, refusal: "is a node role"},
		"what EKS would refuse is refused": {order: inNamespace(edit, "Not A Namespace"), refusal: "Not A Namespace"},
	})
}

func TestAGrantIsRecordedWithWhatItsExpiryNeeds(t *testing.T) {
	asked := grantOf(edit)
	asked.ManualExpiry = true
	d := decide(t, oncall.Grant(asked), facts(entry(webDev), nil, ignored))
	unit.Equal(t, "grants", d.Controls.Grants, []control.Grant{{
		Signature: signature, Principal: webDev, Policy: edit, Scope: access.ClusterScope(), Until: noon.Add(2 * time.Hour),
		OwnsEntry: true, SoleAccess: true, ManualExpiry: true,
	}})
	unit.Equal(t, "withdrawn if EKS refuses", d.Tentative, true)
	unit.Equal(t, "type", d.Type, alert.Grant)
	unit.Equal(t, "summary", d.Summary, "granted AmazonEKSEditPolicy (cluster) to web-dev until 2026-03-02T14:00:00Z")
}

func TestAnEntryThatAGrantMakesHasItsDeclaredUsernameAndGroups(t *testing.T) {
	declared := entry(webDev, view).WithIdentity("dev:{{SessionName}}", []string{"developers"})
	unit.Equal(t, "created", decide(t, oncall.Grant(grantOf(edit)), facts(declared, nil, nil)).Steps[0].Entry, declared.Bare())
}

func TestEndGrants(t *testing.T) {
	end := oncall.EndGrants(webDev)
	check(t, map[string]row{
		"it takes away only what was granted, even while paused": {
			order: end, live: entry(webDev, view, edit), given: func(f *order.Facts) { grantedEdit(f); paused(f) },
			steps: []string{"disassociate AmazonEKSEditPolicy"}, severity: drift.Info,
		},
		"it leaves declared access": {
			order: end, declared: entry(webDev, edit), live: entry(webDev, edit), given: grantedEdit, severity: drift.Info,
		},
		"it is refused without a grant": {order: end, refusal: "has no grant"},
	})
	t.Run("the grant stays on record, as expired", func(t *testing.T) {
		unit.Equal(t, "until", decide(t, end, facts(nil, entry(webDev, edit), grantedEdit)).Controls.Grants[0].Until, noon)
	})
}

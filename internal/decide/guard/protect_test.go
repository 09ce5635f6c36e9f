package guard_test

import (
	"testing"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

func TestProtectedEntries(t *testing.T) {
	const (
		sso access.Principal = "arn:aws:iam::111122223333:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_OnCall_0123456789abcdef"
		// foreignSSO is the same permission set's role in another account.
		foreignSSO access.Principal = "arn:aws:iam::444455556666:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_OnCall_0123456789abcdef"
		misspelt   access.Principal = "arn:aws:iam::111122223333:role/teams/Web-Dev"
		backup     access.Policy    = "arn:aws:eks::aws:cluster-access-policy/AWSBackupFullAccessPolicyForBackup"
	)
	protected, deleted := []string{"alert (protected)"}, []string{"repair: delete the entry"}
	node := (&access.Entry{Principal: workers, Type: access.EC2}).Normal()
	breakGlass := func(s *guard.Situation) { s.Desired.BreakGlass[webDev] = true }
	granted := func(s *guard.Situation) { s.Grants = []control.Grant{{Principal: webDev}} }
	permissionSet := func(s *guard.Situation) { s.Desired.PermissionSets = []access.PermissionSet{"OnCall"} }

	check(t, map[string]row{
		"AWS's own entry is not even given access": {
			declared: entries{entry(webDev, view)}, live: entries{entry(webDev)},
			given: func(s *guard.Situation) { s.Live.Owners[webDev] = drift.Owner{Name: "capability argo"} },
			want:  protected, reason: "AWS manages this entry",
		},
		"a service-linked role's entry outlasts a revocation, which is critical": {
			live:    entries{entry("arn:aws:iam::111122223333:role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS")},
			trigger: guard.Revocation, want: protected, reason: "AWS manages this entry", severity: drift.Critical,
		},
		"nothing is taken from the undeclared role of a node group": {
			wanted: node, live: entries{node.WithScope(view, access.ClusterScope())},
			given: func(s *guard.Situation) {
				s.Live.Owners[workers] = drift.Owner{Name: "node group blue", NodeType: access.EC2}
			},
			want: protected, reason: "node group blue depends on this entry",
		},
		"a node entry is never deleted":      {live: entries{node}, want: protected, reason: "a node entry is never deleted"},
		"a node entry outlasts a revocation": {live: entries{node}, trigger: guard.Revocation, want: protected},
		"a declared node keeps a service's policy": {
			declared: entries{node}, live: entries{node.WithScope(backup, access.ClusterScope())},
			want: protected, reason: "nodes may depend on this",
		},
		"a declared node loses any other policy": {
			declared: entries{node}, live: entries{node.WithScope(view, access.ClusterScope())},
			want: []string{"repair: disassociate AmazonEKSViewPolicy"},
		},

		"a declared permission set's role stays": {live: entries{entry(sso)}, given: permissionSet, want: protected, reason: "permission set"},
		"such a role goes once IAM says that it is gone": {
			live: entries{entry(sso)},
			given: func(s *guard.Situation) {
				permissionSet(s)
				s.Live.Identities[sso] = drift.Identity{Presence: drift.Gone}
			},
			want: deleted,
		},
		"such a role can be revoked":               {live: entries{entry(sso)}, given: permissionSet, trigger: guard.Revocation, want: deleted},
		"such a role of another account goes":      {live: entries{entry(foreignSSO)}, given: permissionSet, want: deleted},
		"an undeclared permission set's role goes": {live: entries{entry(sso)}, want: deleted},

		"a break-glass entry is never deleted": {
			live: entries{entry(webDev)}, given: breakGlass, want: protected, reason: "a break-glass entry is never deleted",
		},
		"a break-glass entry outlasts a revocation": {
			live: entries{entry(webDev)}, given: breakGlass, trigger: guard.Revocation, want: protected,
		},
		"a break-glass entry that is no longer declared keeps its policies": {
			wanted: entry(webDev), live: entries{entry(webDev, view)}, given: breakGlass, want: protected, reason: "no longer declared",
		},
		"such an entry still loses what an expired grant gave": {
			wanted: entry(webDev), live: entries{entry(webDev, view)}, given: breakGlass, trigger: guard.Expiry,
			want: []string{"repair: disassociate AmazonEKSViewPolicy"},
		},
		"a declared break-glass entry loses an extra policy": {
			declared: entries{entry(webDev)}, live: entries{entry(webDev, view)}, given: breakGlass,
			want: []string{"repair: disassociate AmazonEKSViewPolicy"},
		},

		"an entry with only a service's policy stays":   {live: entries{entry(webDev, backup)}, want: protected, reason: "only an AWS service's"},
		"a service's policy does not shield others":     {live: entries{entry(webDev, backup, edit)}, want: deleted},
		"a service's policy does not stop a revocation": {live: entries{entry(webDev, backup)}, trigger: guard.Revocation, want: deleted},

		"an entry stays while its principal has a grant": {
			live: entries{entry(webDev)}, given: granted, want: protected, reason: "temporary grant",
		},
		"the grant does not stop its own expiry": {live: entries{entry(webDev)}, given: granted, trigger: guard.Expiry, want: deleted},

		"an entry that is declared under another path or case stays": {
			live: entries{entry(webDev)}, given: func(s *guard.Situation) { s.Desired.Entries[misspelt] = entry(misspelt) },
			want: protected, reason: "another path or case",
		},
		"another declared name is no misspelling": {
			declared: entries{entry(workers)}, live: entries{entry(workers), entry(webDev)}, want: deleted,
		},
		"the entry that a moved role left behind goes": {
			live: entries{entry(webDev)},
			given: func(s *guard.Situation) {
				s.Desired.Entries[misspelt], s.Live.Identities[webDev] = entry(misspelt), drift.Identity{Presence: drift.Gone}
			},
			want: deleted,
		},
	})
}

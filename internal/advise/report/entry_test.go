package report_test

import (
	"testing"
	"time"

	"eksdrift/internal/advise/report"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestPowerfulAccessIsMarkedWhateverItsLevel(t *testing.T) {
	everywhere, system, team := access.ClusterScope(), access.Namespaces("kube-system"), access.Namespaces("a")
	for _, c := range []struct {
		policy   access.PolicyName
		scope    access.Scope
		level    string
		powerful bool
	}{
		{access.ClusterAdminPolicy, everywhere, "cluster admin", true},
		{access.ClusterAdminPolicy, team, "admin", false},
		{"AmazonEKSEditPolicy", system, "edit", true},
		{"AmazonEKSAdminViewPolicy", everywhere, "admin view", true},
		{"AmazonEKSAdminViewPolicy", system, "admin view", true},
		{"AmazonEKSAdminViewPolicy", team, "view", false},
		{"AmazonEKSViewPolicy", everywhere, "view", false},
		{"AWSBackupFullAccessPolicyForRestore", everywhere, "other policy", true},
	} {
		t.Run(string(c.policy)+" on "+c.scope.String(), func(t *testing.T) {
			entry := report.OfReading(reading(t, holding(edit, "a").Bare().WithScope(c.policy.In("aws"), c.scope)), now()).Entries[0]
			unit.Equal(t, "levels", []string{entry.Level.String(), entry.Policies[0].Level.String()}, []string{c.level, c.level})
			unit.Equal(t, "powerful", []bool{entry.Powerful, entry.Policies[0].Powerful}, []bool{c.powerful, c.powerful})
		})
	}
}

func TestAServicesPolicyIsPowerfulIfAPersonAssociatedIt(t *testing.T) {
	policy := access.PolicyName("AmazonEKSComputePolicy").In("aws")
	r := reading(t, holding(edit, "a").WithScope(policy, access.ClusterScope()))
	unit.Equal(t, "without an event", report.OfReading(r, now()).Entries[0].Powerful, false)

	call := access.Change{Call: access.AssociatePolicy, Actor: access.Actor{ARN: "arn:aws:sts::111122223333:assumed-role/developer/alice"}}
	r.Input.Ledger.Principals = map[access.Principal]*ledger.Memory{
		web: {Exposures: []ledger.Exposure{{Policy: policy, Scope: access.ClusterScope(), Cause: drift.CausedBy(&call)}}},
	}
	entry := report.OfReading(r, now()).Entries[0]
	unit.Equal(t, "the entry", entry.Powerful, true)
	unit.Equal(t, "its compute and edit policies", []bool{entry.Policies[0].Powerful, entry.Policies[1].Powerful}, []bool{true, false})
}

func TestADeadPrincipalIsMarked(t *testing.T) {
	for name, c := range map[string]struct {
		identity drift.Identity
		finding  drift.Kind
		want     report.Death
	}{
		"IAM has it":                    {identity: drift.Identity{Presence: drift.Present}},
		"IAM could not be asked":        {finding: drift.ExtraAssociation},
		"IAM lacks it":                  {identity: drift.Identity{Presence: drift.Gone}, want: report.Deleted},
		"it is younger than its entry":  {identity: drift.Identity{Presence: drift.Present, Created: now()}, want: report.Recreated},
		"a finding says it is gone":     {finding: drift.PrincipalGone, want: report.Deleted},
		"a finding says it is replaced": {finding: drift.PrincipalRecreated, want: report.Recreated},
	} {
		t.Run(name, func(t *testing.T) {
			r := reading(t, holding(edit, "a"))
			r.Seen.Records[web] = drift.Record{Entry: holding(edit, "a"), Created: now().Add(-time.Hour)}
			r.Seen.Identities = map[access.Principal]drift.Identity{web: c.identity}
			if c.finding != "" {
				r.Plan.Findings = []guard.Verdict{{Finding: drift.Finding{Key: drift.Key{Kind: c.finding, Principal: web}}}}
			}
			unit.Equal(t, "death", report.OfReading(r, now()).Entries[0].Dead, c.want)
		})
	}
}

func TestOnlyARoleOfIdentityCenterGoesByAPermissionSet(t *testing.T) {
	const role = "AWSReservedSSO_Read_Only_0123456789abcdef"
	for resource, want := range map[access.Principal]report.Text{
		"role" + access.SSOPath + role:                "Read_Only (SSO)",
		"role" + access.SSOPath + "eu-west-1/" + role: "Read_Only (SSO)",
		"role/team/" + role:                           role,
		"user/people/alice":                           "alice",
		"root":                                        "root",
	} {
		r, p := reading(t, nil), "arn:aws:iam::111122223333:"+resource
		r.Seen.Records[p] = drift.Record{Entry: (&access.Entry{Principal: p}).Normal()}
		unit.Equal(t, string(resource), report.OfReading(r, now()).Entries[0].Name, want)
	}
}

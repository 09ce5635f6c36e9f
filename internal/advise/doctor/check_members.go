package doctor

import (
	"slices"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/members"
	"eksdrift/internal/model/plain"
)

// accounts checks that each account's clusters were listed. A stack without members gets a check only if its own
// listing failed.
func (f Facts) accounts() []Check {
	if f.Listings.Err != nil {
		return []Check{unchecked(CheckAccounts, f.Listings.Err)}
	}
	layout := f.Settings.Value.Layout
	var checks []Check
	for _, gap := range health.Gaps(layout, f.Listings.Value) {
		check := CheckAccounts.is(Fault, "%s", gap)
		switch {
		case gap.Since.IsZero():
			check = CheckAccounts.is(Unchecked, "%s", gap).fix("Run doctor again in a few minutes", "")
		case gap.Account == "":
			check = check.fix("Make the stack's account a delegated administrator of the organisation, or name the accounts in MemberAccounts", "")
		case layout.IsMember(gap.Account):
			check = check.fix("Deploy infra/member.yaml there with this stack's outputs. "+
				"If it is there, look for an SCP or a region that is not enabled", "")
		default:
			check = check.fix("Look for a policy, such as an SCP, that denies the stack's roles, or a region that is not enabled", "")
		}
		checks = append(checks, check)
	}
	if len(checks) > 0 || layout.Alone() {
		return checks
	}
	listed := access.Filter(f.Listings.Value, func(l health.Listing) bool { return l.Account != "" })
	return []Check{CheckAccounts.is(Passed, "the clusters of %s were listed", plain.Count(len(listed), "account", "accounts"))}
}

// forwarded checks the forwarding rule of a cluster in another account or region, as discovery last found the rule.
func (f Facts) forwarded(cluster access.ClusterARN) Check {
	account, region := cluster.Account(), cluster.Region()
	var found health.Region
	if i := slices.IndexFunc(f.Listings.Value, func(l health.Listing) bool { return l.Account == account }); i >= 0 {
		found = f.Listings.Value[i].Regions[region]
	}
	const silent = "account %s forwards no events from %s, so drift is found only by sweeps and audits: its rule %s is %s"
	switch check := CheckLocation.is(Fault, silent, account, region, members.ForwardRule, found.Forwarding); {
	case found.Failure != nil:
		return CheckLocation.is(Skipped, "needs its account to be listed")
	case found.Forwarding == health.Enabled:
		return CheckLocation.is(Passed, "account %s forwards the events of %s", account, region)
	case found.Forwarding == health.Missing:
		return check.fix("Deploy infra/member.yaml in that account and region. Discovery looks again within the hour", "")
	case found.Forwarding == health.Disabled:
		return check.fix("Enable the rule, with that account's credentials. Discovery looks again within the hour",
			Target{Region: region}.command("aws", "events", "enable-rule", "--name", members.ForwardRule))
	}
	return CheckLocation.is(Unchecked, "discovery has not seen whether account %s forwards the events of %s", account, region).
		fix("If this lasts, read the function's log", f.logs(auditLog))
}

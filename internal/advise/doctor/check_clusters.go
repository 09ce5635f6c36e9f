package doctor

import (
	"cmp"
	"fmt"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

func (f Facts) clusters() []Check {
	switch {
	case f.table() == "" || !f.Settings.known():
		return []Check{CheckClusters.is(Skipped, "needs the table")}
	case !f.Clusters.known():
		return []Check{unchecked(CheckClusters, f.Clusters.Err)}
	case len(f.Clusters.Value) == 0:
		return []Check{CheckClusters.is(Passed, "none is managed; `eksdrift push FILE` adds one")}
	}
	var checks []Check
	for _, c := range f.Clusters.Value {
		own := []Check{unchecked(CheckClusters, c.State.Err)}
		if state := c.State.Value; c.State.known() {
			own = []Check{f.location(c.ARN), f.readable(c.ARN, state), f.audited(state), f.authMode(c.ARN, state), f.mode(state)}
		}
		for _, check := range own {
			check.Cluster = c.ARN
			checks = append(checks, check)
		}
	}
	return checks
}

// onCluster returns an eksdrift command line for a cluster of this table.
func (f Facts) onCluster(command string, cluster access.ClusterARN) string {
	return f.command("eksdrift", command, "--cluster", string(cluster), "--table", f.table())
}

// location checks that a cluster's events reach the stack. The stack is in the caller's account, since it was looked
// up there.
func (f Facts) location(cluster access.ClusterARN) Check {
	if layout := f.Settings.Value.Layout; layout.Watches(cluster) && (cluster.Account() != layout.Hub || cluster.Region() != layout.Home) {
		return f.forwarded(cluster)
	}
	elsewhere := cluster.Region() != f.Region
	switch {
	case !elsewhere && !f.Account.known():
		return unchecked(CheckLocation, f.Account.Err)
	case !elsewhere && cluster.Account() == f.Account.Value:
		return CheckLocation.is(Passed, "it is in the stack's account and region")
	}
	return CheckLocation.is(Fault, "it is in account %s, region %s, whose events never reach the stack", cluster.Account(), cluster.Region()).
		fix("Add that account and region to the stack's MemberAccounts and Regions, and deploy infra/member.yaml there", "").
		fix("Or deploy a stack there and push the cluster to that one. Then forget it here", f.onCluster("forget", cluster))
}

func (f Facts) readable(cluster access.ClusterARN, state ClusterState) Check {
	switch {
	case state.Unreadable != "":
		check := CheckReadable.is(Fault, "the stack's last read failed: %s", state.Unreadable).
			fix("Read it with your own credentials. If that works, look for a policy, such as an SCP, that denies the stack's roles",
				f.onCluster("plan", cluster))
		if state.hasOnlyBaselines() {
			return check // It has no source to forget.
		}
		return check.fix("If the cluster is gone for good", f.onCluster("forget", cluster))
	case state.Audit.Started.IsZero():
		return CheckReadable.is(Skipped, "needs an audit")
	}
	return CheckReadable.is(Passed, "the stack's last read succeeded")
}

// audited checks the age of the last audit. It allows twice the interval, so that one late or failed audit is not a
// fault.
func (f Facts) audited(state ClusterState) Check {
	interval, last := f.Settings.Value.AuditInterval, state.Audit.Succeeded
	var (
		age     time.Duration
		summary string
	)
	switch {
	case !last.IsZero():
		age = f.Now.Sub(last)
		summary = fmt.Sprintf("it was last read whole %s ago", plain.Span(age))
	case state.hasOnlyBaselines():
		// A baseline may be far older than the cluster, so its age does not say how long the cluster has waited.
		summary = "it has only baselines, and has never been read whole"
	default:
		age = f.Now.Sub(state.Pushed)
		summary = fmt.Sprintf("it was pushed %s ago, and has never been read whole", plain.Span(age))
	}
	switch {
	case interval == 0:
		return CheckAudit.is(Skipped, "needs a heartbeat")
	case age > 2*interval:
		return CheckAudit.is(Fault, "%s; the interval is %s", summary, plain.Span(interval)).
			fix("Unless another fault explains it, read the function's log", f.logs(auditLog))
	case !last.IsZero():
		return CheckAudit.is(Passed, "%s", summary)
	case state.Unreadable != "":
		return CheckAudit.is(Skipped, "needs a read that succeeds")
	}
	return CheckAudit.is(Unchecked, "%s", summary).fix("Run doctor again after its first audit", "")
}

func (f Facts) authMode(cluster access.ClusterARN, state ClusterState) Check {
	switch {
	case state.Audit.State == plan.NotCovered:
		return CheckAuthMode.is(Fault, "in authentication mode CONFIG_MAP it has no access entries, so nothing can be declared or repaired").
			fix("Turn access entries on. That keeps aws-auth working, and cannot be taken back",
				f.commandIn(cluster.Region(), "aws", "eks", "update-cluster-config", "--name", cluster.Name(),
					"--access-config", "authenticationMode="+string(access.AuthAPIAndConfigMap)))
	case state.Audit.AuthMode == "":
		return CheckAuthMode.is(Skipped, "needs an audit")
	}
	return CheckAuthMode.is(Passed, "its authentication mode is %s", state.Audit.AuthMode)
}

// mode checks that MaxMode does not cap a cluster's mode. It prefers the table's MaxMode, because --table may name
// another stack's table.
func (f Facts) mode(state ClusterState) Check {
	switch limit := cmp.Or(f.Settings.Value.MaxMode, f.Deployed.Value.MaxMode); {
	case limit == "":
		return CheckMode.is(Skipped, "needs the stack's MaxMode")
	case !limit.Allows(state.Mode):
		return CheckMode.is(Fault, "its mode is %s, but MaxMode holds it to %s", state.Mode, limit).
			fix(fmt.Sprintf("Push it with mode %s, or set the stack's MaxMode to %s, as docs/rollout.md describes", limit, state.Mode), "")
	default:
		return CheckMode.is(Passed, "its mode, %s, is in effect", state.Mode)
	}
}

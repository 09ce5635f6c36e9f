package doctor

import (
	"context"
	"errors"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drill"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/model/plain"
)

// DrillReport is what became of a drill's calls.
type DrillReport struct {
	Cluster access.ClusterARN `json:"cluster"`
	Role    access.Principal  `json:"role"`
	Calls   []DrillCall       `json:"calls"`
	// TestMessage is the id of the message that the topics took, if they did.
	TestMessage journal.ID `json:"testMessage,omitempty"`
	Broken      drill.Hop  `json:"brokenHop,omitempty"`
}

// DrillRole returns the stack's role for drills, and whether a drill can be run on the stack.
func (f Facts) DrillRole() (access.Principal, bool) {
	return f.Deployed.Value.DrillRole, f.unfitForDrill() == nil
}

// unfitForDrill says why no drill can be run on the stack, or else returns nil.
func (f Facts) unfitForDrill() *Check {
	switch {
	case f.stack().Status != Passed:
		return new(CheckDrill.is(Skipped, "needs the stack"))
	case f.Deployed.Value.DrillRole == "":
		return new(CheckDrill.is(Unchecked, "the stack is of an earlier release, and has no role for drills").fix(upgradeTheStack, ""))
	}
	return nil
}

// drill judges a drill. The report is nil unless the drill ran to its end.
func (f Facts) drill() (Check, *DrillReport) {
	if unfit := f.unfitForDrill(); unfit != nil {
		return *unfit, nil
	}
	d := f.Drill
	if d.Err != nil {
		return f.unfinishedDrill(), nil
	}
	report := &DrillReport{Cluster: d.Cluster, Role: d.Drill.Role, Calls: d.calls(), TestMessage: d.testMessage()}
	i := slices.IndexFunc(report.Calls, func(c DrillCall) bool { return c.Broken != "" })
	if i < 0 {
		return CheckDrill.is(Passed, "every event was read rightly and served, and the topics took the test message"), report
	}
	hop, why := f.diagnose(report.Calls[i], slices.ContainsFunc(report.Calls, func(c DrillCall) bool { return c.Arrived }))
	report.Broken = hop
	check := CheckDrill.is(Fault, "the hop %q is broken: %s", hop, why.Summary)
	check.Fix = why.Fix
	return check, report
}

func (f Facts) unfinishedDrill() Check {
	d := f.Drill
	check := unchecked(CheckDrill, d.Err)
	switch {
	case errors.Is(d.Err, context.Canceled):
		check = CheckDrill.is(Unchecked, "the drill was interrupted")
	case len(check.Fix) == 0:
		check = check.fix("A drill needs a cluster that has access entries, and the writes of infra/operator-policy.json. "+
			"In a member account, the member's MaxMode must be enforce, and any AllowedPolicyArns must hold AmazonEKSViewPolicy", "")
	}
	if d.CleanupErr == nil {
		return check
	}
	check.Summary += "; its entry may still be there: " + d.CleanupErr.Error()
	return check.fix("Run the drill again, or delete the entry", f.commandIn(d.Cluster.Region(),
		"aws", "eks", "delete-access-entry", "--cluster-name", d.Cluster.Name(), "--principal-arn", string(d.Drill.Role)))
}

// diagnose names the hop at which a call's event was lost, with the reason and the fix.
func (f Facts) diagnose(call DrillCall, anyArrived bool) (drill.Hop, Check) {
	const deny = "Look for a permissions boundary, an SCP or a key policy that denies "
	failure, wait := CheckDrill.is(Fault, "for %s, %s", call.Call, call.Problem), plain.Span(f.Drill.Wait)
	switch hop := call.Broken; {
	case hop == drill.Record:
		return hop, failure.fix("Audits still find drift. For a bug report, print the records without their identities",
			f.command("eksdrift", "doctor", "--drill", "--show-records", "--cluster", string(f.Drill.Cluster), "--stack", f.Stack))
	case hop == drill.Queue:
		return hop, failure.fix(deny+"intake's role the repair queue. Until then events go through the table, a minute late", "")
	case hop == drill.Topic:
		return hop, failure.fix(deny+"reconcile's role the topics", "")
	case !call.awaited():
		return hop, failure.fix(deny+"reconcile's role its reads of EKS and IAM", "")
	case call.Arrived:
		return hop, CheckDrill.is(Fault, "intake queued the event of %s, but reconcile had not served it after %s", call.Call, wait).
			fix("Read the function's log", f.logs(reconcileLog))
	}
	silence := CheckDrill.is(Fault, "intake had not reported the event of %s after %s", call.Call, wait)
	if anyArrived {
		return drill.Intake, f.perhapsLate(silence)
	}
	return f.explainSilence(silence)
}

func (f Facts) perhapsLate(silence Check) Check {
	return silence.fix("AWS promises no time for an event, so try a longer --wait. Then read the function's log", f.logs(intakeLog))
}

// explainSilence looks among the other checks for the reason why no event reached intake.
func (f Facts) explainSilence(silence Check) (drill.Hop, Check) {
	cluster := f.Drill.Cluster
	atHome := cluster.Region() == f.Region && cluster.Account() == f.Account.Value
	switch location, trail, rule := f.location(cluster), f.trail(), f.rule(); {
	case location.Status == Fault:
		return drill.Forwarding, location
	case !atHome:
		return drill.Forwarding, silence.fix("In the cluster's account and region, see that a trail is logging, "+
			"and look into the forwarding rule's dead-letter queue. Here, see that the rule on the members' bus is enabled", "")
	case trail.Status == Fault:
		return drill.Trail, trail
	case rule.Status == Fault:
		return drill.Rule, rule
	}
	return drill.Intake, f.perhapsLate(silence)
}

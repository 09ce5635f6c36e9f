package guard

import (
	"fmt"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// pollAgain is how soon a verdict is looked at again when what stops it can end without an event.
const pollAgain = 2 * time.Minute

// awaitCause applies the delays in which a finding may yet turn out to be a pipeline's own work.
func awaitCause(_ Situation, c Case) Verdict {
	if c.Delay != nil && c.Delay.BeforeGuards {
		return c.delayed(*c.Delay)
	}
	return c.Verdict
}

// awaitTurn applies the other delays, which matter only to a repair that the guards would let through.
func awaitTurn(_ Situation, c Case) Verdict {
	if c.Delay != nil {
		return c.delayed(*c.Delay)
	}
	return c.Verdict
}

// leaveManualRepairs alerts on the findings that no automatic write can end.
func leaveManualRepairs(_ Situation, c Case) Verdict {
	reason := "eksdrift has no repair for this"
	switch c.Kind {
	case drift.TypeChanged:
		reason = "a type changes only by deleting and creating the entry, which takes `reconcile --replace`"
	case drift.PrincipalRecreated:
		reason = "giving its access to the new principal is a new grant, which takes `reconcile --replace`"
	case drift.PrincipalGone:
		reason = "only a person can tell whether to bring the principal back or stop declaring it"
	case drift.AuthenticationMode:
		reason = "eksdrift never changes the authentication mode by itself, since no change can be taken back"
	case drift.EndpointAccess, drift.Logging, drift.DeletionProtection, drift.OIDCProvider:
		reason = drift.NeverWritten
	case drift.AWSAuthAccess, drift.RBACAccess:
		reason = drift.KubernetesNeverWritten
	case drift.NoAdmin:
		reason = "only a person can choose an admin"
	case drift.MissingEntry, drift.MissingAssociation, drift.ExtraAssociation,
		drift.ScopeChanged, drift.IdentityChanged, drift.UndeclaredEntry:
	}
	if len(c.Steps) == 0 {
		return c.stopped(Manual, reason)
	}
	return c.Verdict
}

// checkIdentity never gives access to another principal than the one that the access was declared for.
func checkIdentity(s Situation, c Case) Verdict {
	guard, reason := s.identityProblem(c.Principal)
	if guard == "" || len(c.Restore()) == 0 {
		return c.Verdict
	}
	v := c.stopped(guard, reason)
	if guard == Unverified {
		v.Until = s.Now.Add(pollAgain)
	}
	return v
}

// identityProblem says why a principal may not be given access, if there is a reason.
func (s Situation) identityProblem(p access.Principal) (Name, string) {
	identity, bound, record := s.Live.Identities[p], s.Bindings[p], s.Live.Records[p]
	sameEntry := record.Entry != nil && record.Created.Equal(bound.Entry)
	switch {
	case identity.Presence == drift.Gone:
		return DeadIdentity, "the principal does not exist in IAM"
	case s.Live.Recreated(p, bound):
		return DeadIdentity, "the principal was recreated, and gets access only through `reconcile --replace`"
	case identity.Presence == drift.Unverified && bound.ID != "" && !sameEntry:
		// An entry admits only the principal that it was made for, but a new entry admits whoever has the name now.
		return Unverified, "IAM could not confirm that the principal was not recreated: " + identity.Detail
	}
	return "", ""
}

// applyMode lets mode alert write nothing, and mode repair take nothing away.
func applyMode(s Situation, c Case) Verdict {
	if c.Trigger != Drift {
		if s.Actor.IsStack() && s.MaxMode != desired.Enforce {
			return c.stopped(MaxMode, fmt.Sprintf("%s, but the stack's MaxMode is %s, so it cannot take access away", c.Reason, s.MaxMode))
		}
		return c.Verdict
	}
	mode, guard := s.Mode(), Mode
	subject := fmt.Sprintf("mode %s", mode)
	if declared := s.Desired.Settings.ModeOrDefault(); mode != declared {
		guard, subject = MaxMode, fmt.Sprintf("the stack's MaxMode caps mode %s at %s, which", declared, mode)
	}
	switch mode {
	case desired.Alert:
		return c.stopped(guard, subject+" writes nothing")
	case desired.Repair:
		return c.withoutRemovals(guard, subject+" takes no access away")
	case desired.Enforce:
	}
	return c.Verdict
}

// spareAWSAuth keeps a baseline from creating an entry on a cluster that nobody has looked at. The
// entry would mask the principal's aws-auth mapping, which may give more access.
func spareAWSAuth(s Situation, c Case) Verdict {
	if c.Kind == drift.MissingEntry && s.Desired.BaselineOnly[c.Principal] && !c.Want.IsClusterAdmin() &&
		s.Live.Cluster.AuthMode == access.AuthAPIAndConfigMap && s.Actor.IsStack() {
		return c.stopped(MasksAWSAuth, "only a baseline declares it, and an entry short of cluster admin could mask more access in aws-auth")
	}
	return c.Verdict
}

// applyPause stops every repair of drift while a pause is in force.
func applyPause(s Situation, c Case) Verdict {
	if len(s.Pauses) == 0 || c.Trigger != Drift {
		return c.Verdict
	}
	v := c.stopped(Paused, s.pauseReason())
	v.Until = clock.Earliest(s.Now.Add(pollAgain), s.Pauses[0].Until)
	return v
}

func (s Situation) pauseReason() string {
	last := s.Pauses[len(s.Pauses)-1]
	reason := fmt.Sprintf("%s paused writes until %s", last.By, last.Until.UTC().Format(time.RFC3339))
	if last.Reason != "" {
		reason += ": " + last.Reason
	}
	return reason
}

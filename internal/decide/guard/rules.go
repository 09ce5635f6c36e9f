package guard

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// pollAgain is how soon a verdict is looked at again when what stops it can end unannounced.
const pollAgain = 2 * time.Minute

// protect keeps eksdrift away from AWS's entries, and from deleting those that nodes, services
// and emergencies depend on.
func (s Situation) protect(v *Verdict) {
	p := v.Principal
	if s.Live.OwnedByAWS(p) {
		v.stop(Protected, "AWS manages this entry, so eksdrift never writes to it")
		return
	}
	switch undeclared := s.Desired.Entries[p] == nil && v.Mandate != Expiry; {
	case undeclared && s.Live.Implied(p) != nil:
		v.keep(Protected, fmt.Sprintf("%s depends on this entry, so nothing is taken from it automatically", s.Live.Owners[p].Name))
	case undeclared && v.Mandate == "" && s.ofDeclaredSet(p):
		v.keep(Protected, "it is the role of a declared permission set, and IAM has not shown that another has taken its place")
	case undeclared && s.Desired.BreakGlass[p] && v.Kind != drift.UndeclaredEntry:
		v.keep(Protected, "nothing is taken automatically from a break-glass entry that is no longer declared")
	case v.Live.IsNode() && v.Policy.IsServices():
		v.keep(Protected, "nodes may depend on this policy, so it is never taken away automatically")
	}
	if v.Kind != drift.UndeclaredEntry {
		return
	}
	switch {
	case v.Live.IsNode():
		v.stop(Protected, "a node entry is never deleted automatically, since machines may still use it")
	case s.Desired.BreakGlass[p]:
		v.stop(Protected, "a break-glass entry is never deleted automatically")
	case v.Mandate == "" && drift.OnlyServicePolicies(v.Live):
		v.stop(Protected, "it holds only an AWS service's policy, so that service probably made it")
	case v.Mandate == "" && slices.ContainsFunc(s.Grants, func(g control.Grant) bool { return g.Principal == p }):
		v.stop(Protected, "the entry is not deleted while the principal has a temporary grant")
	case v.Mandate == "" && s.misspelt(p):
		v.stop(Protected, "the same IAM name is declared with another path or case; correct the declaration")
	}
}

// ofDeclaredSet reports whether a principal may be the role that a declared permission set has
// now. The role that was last learnt can be out of date.
func (s Situation) ofDeclaredSet(p access.Principal) bool {
	set, ok := p.PermissionSet()
	return ok && p.Account() == s.Live.Cluster.ARN.Account() && slices.Contains(s.Desired.PermissionSets, set) && s.Live.Identities[p].Presence != drift.Gone
}

// misspelt reports whether a declaration that names nothing in IAM probably means p.
func (s Situation) misspelt(p access.Principal) bool {
	if s.Live.Identities[p].Presence == drift.Gone {
		return false
	}
	name := p.NameKey()
	for declared := range s.Desired.Entries {
		if len(declared.Name()) == len(p.Name()) && declared.NameKey() == name {
			return true
		}
	}
	return false
}

// checkIdentity never gives access to a principal other than the one it was declared for.
func (s Situation) checkIdentity(v *Verdict) {
	if len(v.Restore()) == 0 {
		return
	}
	guard, reason := s.doubt(v.Principal)
	if guard == "" || v.Action != Repair {
		return
	}
	v.stop(guard, reason)
	if guard == Unverified {
		v.Until = s.Now.Add(pollAgain)
	}
}

// doubt says why a principal may not be given access, if there is a reason.
func (s Situation) doubt(p access.Principal) (Name, string) {
	identity, bound, record := s.Live.Identities[p], s.Bindings[p], s.Live.Records[p]
	switch {
	case identity.Presence == drift.Gone:
		return DeadIdentity, "the principal does not exist in IAM"
	case s.Live.Recreated(p, bound):
		return DeadIdentity, "the principal was recreated, and gets access only through `reconcile --replace`"
	case identity.Presence == drift.Unverified && bound.ID != "" && (record.Entry == nil || !record.Created.Equal(bound.Entry)):
		return Unverified, "IAM could not confirm that the principal was not recreated: " + identity.Detail
	}
	return "", ""
}

func (s Situation) applyMode(v *Verdict) {
	if v.Mandate != "" {
		if !s.ByPerson && s.MaxMode != desired.Enforce {
			v.stop(MaxMode, fmt.Sprintf("%s, but the stack's MaxMode is %s, so it cannot take access away", v.Reason, s.MaxMode))
		}
		return
	}
	mode, guard := s.Mode(), Mode
	subject := fmt.Sprintf("mode %s", mode)
	if declared := s.Desired.Settings.ModeOrDefault(); mode != declared {
		guard, subject = MaxMode, fmt.Sprintf("the stack's MaxMode caps mode %s at %s, which", declared, mode)
	}
	switch mode {
	case desired.Alert:
		v.stop(guard, subject+" writes nothing")
	case desired.Repair:
		v.keep(guard, subject+" takes no access away")
	case desired.Enforce:
	}
}

// spareAWSAuth keeps a baseline from creating, on a cluster that nobody looked at, an entry that
// may give less than the aws-auth mapping that it would mask.
func (s Situation) spareAWSAuth(v *Verdict) {
	if v.Kind == drift.MissingEntry && s.Desired.BaselineOnly[v.Principal] && !v.Want.IsClusterAdmin() &&
		s.Live.Cluster.AuthMode == access.AuthAPIAndConfigMap && !s.ByPerson {
		v.stop(MasksAWSAuth, "only a baseline declares it, and an entry short of cluster admin could mask more access in aws-auth")
	}
}

func (s Situation) applyPause(v *Verdict) {
	if reason, paused := s.paused(); paused && v.Mandate == "" && v.Action == Repair {
		v.stop(Paused, reason)
		v.Until = slices.MinFunc([]time.Time{s.Now.Add(pollAgain), s.Pauses.Active(s.Now)[0].Until}, time.Time.Compare)
	}
}

func (s Situation) paused() (string, bool) {
	active := s.Pauses.Active(s.Now)
	if len(active) == 0 {
		return "", false
	}
	last := active[len(active)-1]
	reason := fmt.Sprintf("%s paused writes until %s", last.By, last.Until.UTC().Format(time.RFC3339))
	if last.Reason != "" {
		reason += ": " + last.Reason
	}
	return reason, true
}

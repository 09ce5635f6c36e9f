package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

// empowerment words the powerful groups and username that a finding's entry has and should not have. It is empty if there are none.
func (r Reading) empowerment(f drift.Finding) string {
	if f.Kind != drift.IdentityChanged && f.Kind != drift.UndeclaredEntry && f.Kind != drift.TypeChanged {
		return ""
	}
	var names []string
	for _, subject := range r.Doors.Empowering(f.Live, f.Want) {
		names = append(names, subject.Words())
	}
	if len(names) == 0 {
		return ""
	}
	return "RBAC gives powerful access to " + access.Join(names)
}

// outdateFor notes that on-call's word of a finding is out of date if its entry has gained a powerful group or username since.
func (f *OpenFinding) outdateFor(r Reading) {
	if f.Told == nil {
		return
	}
	unwanted := r.Doors.Empowering(f.Live, f.Want)
	if slices.ContainsFunc(r.Doors.Empowering(f.Live, f.Told.Live), func(s effective.Subject) bool { return slices.Contains(unwanted, s) }) {
		f.Told = new(*f.Told)
		f.Told.Outdated = true
	}
}

// NoticeGroup pages about a call that gave an entry a powerful group, unless a finding shows that group.
func (l *Ledger) NoticeGroup(cluster access.ClusterARN, call access.Change, group string, now time.Time) {
	shows := func(f *OpenFinding) bool {
		return f.Policy == "" && !f.Kind.FromIAM() && f.Live != nil && slices.Contains(f.Live.Groups, group)
	}
	if slices.ContainsFunc(l.Of(call.Principal).Findings, shows) {
		return
	}
	key := drift.Key{Kind: alert.KindUnjudged, Principal: call.Principal}
	l.queueAlerts(alert.Update{
		ID: l.unusedID(cluster, key, now), Status: alert.Noticed, Since: now, Cause: drift.CausedBy(&call),
		Finding: drift.Finding{Key: key, Severity: drift.Critical, Detail: "group " + group + ", to which RBAC gives powerful access"},
		Reason:  "no finding shows the group, so this rests on the event alone; the entry may have lost the group again, or not be compared",
	})
}

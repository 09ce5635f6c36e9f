package ledger

import (
	"slices"
	"strings"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// empowerment words the powerful groups and username that a finding's entry has and should not have. It is empty if there are none.
func (r Reading) empowerment(f drift.Finding) string {
	if f.Kind != drift.IdentityChanged && f.Kind != drift.UndeclaredEntry && f.Kind != drift.TypeChanged {
		return ""
	}
	var names []string
	for _, subject := range r.Doors.Empowering(f.Live, f.Want) {
		names = append(names, strings.ToLower(string(subject.Kind))+" "+subject.Name)
	}
	if len(names) == 0 {
		return ""
	}
	return "RBAC gives powerful access to " + access.Join(names)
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

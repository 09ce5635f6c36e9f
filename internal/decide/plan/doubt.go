package plan

import (
	"cmp"
	"time"
)

// Doubt says why what was last read of a cluster cannot be taken for its access now. It is empty if the last
// audit succeeded and is recent. Unlike a cluster's state, it does not depend on what is declared or was found.
func (in Input) Doubt(audit Audit, now time.Time) string {
	if in.failure(audit) == "" && now.Sub(audit.Started) > auditGrace+2*cmp.Or(in.Stack.Settings.AuditInterval, time.Hour) {
		return "not audited since " + audit.Started.UTC().Format(time.RFC3339)
	}
	return in.failure(audit)
}

// failure says why there is no good read of a cluster, or why its last read was not one. It is empty otherwise.
func (in Input) failure(audit Audit) string {
	switch {
	case audit.Started.IsZero():
		return "not yet audited"
	case audit.State == Unknown:
		return cmp.Or(audit.Reason, "the last audit failed")
	case in.Ledger.Outage != nil:
		return cmp.Or(in.Ledger.Outage.Reason, "the last read failed")
	}
	return ""
}

package controlplane

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// without returns, sorted, the types that are not among others.
func without(types, others []access.LogType) []access.LogType {
	return access.Filter(access.Set(types), func(t access.LogType) bool { return !slices.Contains(others, t) })
}

func showLogs(types []access.LogType) string { return cmp.Or(access.Join(types), "no logs") }

// loggingDifference is about some logs that are off and should be on.
func loggingDifference(want, off []access.LogType) difference {
	types, _ := json.Marshal(off) // Strings always encode.
	logs := fmt.Sprintf("the %s log", off[0])
	d := difference{severity: drift.Warning, summary: logs + " is off"}
	if len(off) > 1 {
		logs = fmt.Sprintf("the %s and %s logs", access.Join(off[:len(off)-1]), off[len(off)-1])
		d.summary = logs + " are off"
	}
	d.remedy, d.flags = "turn "+logs+" on", []string{"--logging", fmt.Sprintf(`{"clusterLogging":[{"types":%s,"enabled":true}]}`, types)}
	if slices.Contains(off, access.AuditLog) || slices.Contains(off, access.AuthenticatorLog) {
		d.severity = drift.Critical
	}
	if len(want) > 0 {
		d.desired = "at least " + access.Join(want)
	}
	return d
}

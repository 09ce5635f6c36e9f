package message

import (
	"fmt"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
)

// Record returns the history record of an alert about findings.
func Record(cluster access.ClusterARN, title string, updates []alert.Update, now time.Time) journal.Record {
	record := journal.Record{ID: journal.NewID(now), Kind: journal.Findings, Time: now, Cluster: cluster, By: journal.Stack, Summary: title}
	for _, u := range updates {
		line := fmt.Sprintf("%s: %s; %s", u.Status, u.Summary(), u.Reason)
		if u.Principal != "" {
			line = fmt.Sprintf("%s %s", u.Principal, line)
			record.Principals = append(record.Principals, u.Principal)
		}
		record.Details = append(record.Details, line)
	}
	record.Principals = access.Set(record.Principals)
	return record
}

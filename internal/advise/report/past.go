package report

import (
	"fmt"
	"time"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

// Past takes the place of a cluster's standing in a report about the past. Only access is on record, and no verdict on it.
const Past health.Standing = "past"

// OfPast describes a cluster by the record of its access at some moment, with the calls whose effect that may lack.
func OfPast(s effective.Snapshot, unfollowed []access.Change) Cluster {
	read := s.Reads[effective.EntriesPart]
	c := Cluster{ARN: s.Cluster, Standing: Past, AuthMode: s.AuthMode, Read: read.At, Paths: paths(s), Doors: doors(s)}
	c.Reason = Text(s.WhyUnread(effective.EntriesPart))
	if s.Entries == nil {
		c.Evidence = Absent
		return c
	}
	if c.Reason != "" {
		c.Evidence = Stale
	}
	seen := drift.Live{Records: map[access.Principal]drift.Record{}}
	for _, entry := range s.Entries.List {
		seen.Records[entry.Principal] = drift.Record{Entry: entry}
	}
	c.Entries = Reading{Seen: seen, At: read.At, past: true}.entries(read.At)
	c.Notes = append(c.Notes, Text("entries: "+read.Exactness()))
	for _, call := range unfollowed {
		c.Notes = append(c.Notes, Text(fmt.Sprintf("this may lack the effect of %s on %s at %s, which no read had followed",
			call.Call, call.Principal, call.Time.UTC().Format(time.RFC3339))))
	}
	return c
}

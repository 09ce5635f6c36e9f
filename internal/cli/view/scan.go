package view

import (
	"errors"
	"fmt"
	"time"

	"eksdrift/internal/advise/whocan"
	"eksdrift/internal/decide/doors"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/plain"
	"eksdrift/internal/watch/kubernetes"
)

// Scan is what a scan has stored of one cluster.
type Scan struct {
	Cluster access.ClusterARN `json:"cluster"`
	ReadAt  time.Time         `json:"readAt,omitzero"`
	Stored  []effective.Part  `json:"stored"`
	whocan.Gaps
	// Reference lists the parts of which this is the first read.
	Reference []effective.Part `json:"reference,omitempty"`
	Managed   bool             `json:"managed"`
	Findings  []drift.Finding  `json:"findings"`

	content effective.Content
}

var errOvertaken = errors.New("a later read is on record already, so this one is not; scan again, and check this machine's clock")

// OfScan describes a read, by where the cluster's record stood before and stands after it.
func OfScan(read effective.Snapshot, before, after doors.State, managed bool) Scan {
	for _, part := range access.Filter(effective.Parts(), read.Whole) {
		if after.Tracks[part].Span.Last.After(read.Reads[part].At) {
			read = read.Take(part, effective.Unreadable(read.Cluster, errOvertaken))
		}
	}
	s := Scan{
		Cluster: read.Cluster, ReadAt: read.ReadAt(), Stored: append([]effective.Part{}, access.Filter(effective.Parts(), read.Whole)...),
		Gaps: whocan.GapsOf(read, read.Unread()), Managed: managed, Findings: kubernetes.Findings(read.Cluster, after), content: read.Content,
	}
	s.Reference = access.Filter(s.Stored, func(part effective.Part) bool {
		return part != effective.EntriesPart && before.Tracks[part].Digest == ""
	})
	return s
}

// Scan writes what a scan has stored and found.
func (p Printer) Scan(s Scan) {
	p.heading(s.Cluster)
	for _, part := range s.Stored {
		p.Line(Plain, "  Stored (%s): %s", part, size(s.content, part))
	}
	p.gaps(s.Gaps)
	for _, f := range s.Findings {
		p.marked(2, flagged, "%s  [%s, %s]", f.Summary(), f.Kind, f.Severity)
		p.Line(Plain, "      %s", f.Setting.Live)
	}
	switch {
	case len(s.Findings) > 0:
		p.Line(Plain, "  `eksdrift accept --kubernetes` keeps what is meant.")
	case len(s.Unread) > 0:
	case !s.Managed:
		p.Line(Plain, "  The cluster is unmanaged, so no change in it alerts.")
	case len(s.Reference) > 0:
		p.Line(Plain, "  This read is the reference for later ones. `eksdrift who-can get secrets` shows whom it lets in.")
	default:
		p.Line(Green, "  Nobody has gained powerful access by aws-auth or RBAC.")
	}
}

func size(c effective.Content, part effective.Part) string {
	switch part {
	case effective.RBACPart:
		return fmt.Sprintf("%s and %s", plain.Count(len(c.RBAC.Roles), "role", "roles"), plain.Count(len(c.RBAC.Bindings), "binding", "bindings"))
	case effective.AWSAuthPart:
		return plain.Count(len(c.AWSAuth.Mappings), "mapping", "mappings")
	case effective.EntriesPart:
	}
	return plain.Count(len(c.Entries.List), "entry", "entries")
}

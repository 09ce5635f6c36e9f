package view

import (
	"strconv"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/plain"
)

// Source is a revision of one of a cluster's sources.
type Source struct {
	Cluster access.ClusterARN `json:"cluster"`
	desired.Revision
	Current bool `json:"current"`
}

// Contents says what a document declares.
func Contents(entries int, plane []desired.PlaneKey) string {
	count := plain.Count(entries, "entry", "entries")
	if len(plane) > 0 {
		return count + " and a control plane"
	}
	return count
}

// Sources writes a table of revisions for each cluster. With all, it marks the current ones.
func (p Printer) Sources(sources []Source, all bool) {
	if len(sources) == 0 {
		p.Line(Plain, "No source is stored. `eksdrift push FILE` stores one.")
	}
	var rows [][]cell
	for i, s := range sources {
		if rows == nil {
			if i > 0 {
				p.Gap()
			}
			p.heading(s.Cluster)
			rows = [][]cell{cells(Faint, "  SOURCE", "REVISION", "ENTRIES", "CREATED", "BY")}
		}
		name, number := string(s.Source), strconv.Itoa(s.Number)
		if s.Origin != "" {
			name += " (from " + string(s.Origin) + ")"
		}
		if all && s.Current {
			number += " (current)"
		}
		entries := strconv.Itoa(s.Entries)
		if len(s.ControlPlane) > 0 {
			entries += " + control plane"
		}
		rows = append(rows, cells(Plain, "  "+name, number, entries, Time(s.Created), s.Author))
		if i == len(sources)-1 || sources[i+1].Cluster != s.Cluster {
			p.table(rows)
			rows = nil
		}
	}
}

package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"time"

	"eksdrift/internal/model/access"
)

// CSV writes a row for each principal and policy, admins first. An entry without a policy has one
// row, and so has a cluster without entries: leaving it out would pass for "nobody has access".
func (r Report) CSV(w io.Writer) error {
	records := [][]string{{
		"cluster", "cluster_arn", "cluster_state", "principal", "level", "policy", "scope", "origin", "origin_detail", "expires",
		"type", "username", "groups", "entry_origin", "read_at", "note",
	}}
	for _, row := range r.rows() {
		associations := row.Policies
		if len(associations) == 0 {
			associations = []Association{{Origin: row.Origin}}
		}
		for _, association := range associations {
			records = append(records, record(r.Clusters[row.cluster], *row.Entry, association))
		}
	}
	for _, c := range r.Clusters {
		if len(c.Entries) == 0 {
			records = append(records, record(c, Entry{Read: c.Read}, Association{}))
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

func record(c Cluster, e Entry, a Association) []string {
	level, note := Text(e.Level.String()), c.Caveat()
	if e.Principal == "" {
		level, note = "", cmp.Or(note, "no access entries")
	}
	if e.PoliciesHidden {
		note = cmp.Or(note, "EKS does not list this entry's policies")
	}
	if c.Reason != "" && note != "" {
		note += " (" + c.Reason + ")"
	}
	return cells(
		Text(c.ARN.Name()), Text(c.ARN), Text(c.State), Text(e.Principal), level, a.Policy, a.Scope,
		Text(a.Origin.Kind), a.Origin.Detail, stamp(a.Origin.Until),
		e.Type, e.Username, Text(access.Join(e.Groups)), Text(e.Origin.Kind), stamp(e.Read), note,
	)
}

// formula matches where a spreadsheet could begin to read a formula: at the start of a cell, or after a semicolon, at
// which spreadsheets split cells in many locales.
var formula = regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])`)

func cells(values ...Text) []string {
	record := make([]string, len(values))
	for i, value := range values {
		record[i] = formula.ReplaceAllString(value.String(), "$1'$2")
	}
	return record
}

func stamp(t time.Time) Text {
	if t.IsZero() {
		return ""
	}
	return Text(t.UTC().Format(time.RFC3339))
}

package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// CSV writes a row for each principal and policy, admins first. An entry without a policy has one row, and so
// have a cluster without entries and an unlisted account: leaving either out would pass for "nobody has access".
// Where Kubernetes was read, a row for each path through aws-auth or RBAC follows.
func (r Report) CSV(w io.Writer) error {
	records := [][]string{{
		"cluster", "cluster_arn", "cluster_state", "principal", "level", "policy", "scope", "origin", "origin_detail", "expires",
		"type", "username", "groups", "entry_origin", "read_at", "note",
		"powerful", "policy_level", "dead_principal", "permission_set", "cluster_standing",
		"subject_kind", "door", "via", "can", "condition", "unread",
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
	for _, c := range r.Clusters {
		for _, path := range access.Filter(c.Paths, func(p Path) bool { return p.Door != effective.PolicyDoor }) {
			records = append(records, pathRecord(c, path))
		}
	}
	for _, gap := range r.Unlisted {
		unlisted := Cluster{State: plan.Unknown, Standing: health.Unknown, Evidence: Absent, Reason: Text(gap.String())}
		records = append(records, record(unlisted, Entry{}, Association{}))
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
	if c.OnlyBaselines && cmp.Or(a.Origin.Kind, e.Origin.Kind) == Unmanaged {
		note = cmp.Or(note, "not judged: the cluster has only baselines, and none names this principal")
	}
	var powerful, policyLevel, kind, door Text
	if e.Principal != "" {
		kind = Text(effective.IAM)
	}
	if a.Policy != "" {
		powerful, policyLevel, door = Text(strconv.FormatBool(a.Powerful)), Text(a.Level.String()), Text(effective.PolicyDoor)
	}
	if c.Reason != "" && note != "" {
		note += " (" + c.Reason + ")"
	}
	note = c.withExactness(note, c.Notes...)
	return cells(
		Text(c.ARN.Name()), Text(c.ARN), Text(c.State), Text(e.Principal), level, a.Policy, a.Scope,
		Text(a.Origin.Kind), a.Origin.Detail, stamp(a.Origin.Until),
		e.Type, e.Username, Text(access.Join(e.Groups)), Text(e.Origin.Kind), stamp(e.Read), note,
		powerful, policyLevel, Text(e.Dead), permissionSetOf(e.Principal), Text(c.Standing),
		kind, door, "", Text(access.Join(a.Can)), "", Text(access.Join(c.Unread())),
	)
}

func pathRecord(c Cluster, p Path) []string {
	level := Text(RBACOnly.String())
	if slices.Contains(p.Can, Administer) {
		level = Text(ClusterAdmin.String())
	}
	var read Door
	for _, door := range c.Doors {
		if string(door.Part) == string(p.Door) {
			read = door
		}
	}
	return cells(
		Text(c.ARN.Name()), Text(c.ARN), Text(c.State), Text(p.Label()), level, "", p.Scope,
		"", "", "",
		"", "", "", "", stamp(read.At), c.withExactness(read.Doubt, Text(read.Exactness())),
		Text(strconv.FormatBool(p.Powerful)), level, "", permissionSetOf(access.Principal(p.Name)), Text(c.Standing),
		Text(p.Kind), Text(p.Door), p.Route, Text(access.Join(p.Can)), p.Condition, Text(access.Join(c.Unread())),
	)
}

// withExactness adds to a row's note how exact the row is, if it is about the past.
func (c Cluster) withExactness(note Text, exactness ...Text) Text {
	if c.Standing != Past {
		return note
	}
	for _, more := range exactness {
		note += "; " + more
	}
	return Text(strings.TrimPrefix(string(note), "; "))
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

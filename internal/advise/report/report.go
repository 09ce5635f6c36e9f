// Package report describes a fleet's real access for a review, and writes that as one
// self-contained page or as CSV. It reads nothing itself.
package report

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/model/plain"
)

// Text is a string that users may have chosen. However it is printed or encoded, its control and
// bidirectional characters come out as visible escapes.
type Text string

func (t Text) String() string { return plain.Text(string(t)) }

// MarshalText gives JSON what String gives a template.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// Report is a fleet at one moment.
type Report struct {
	Made time.Time
	// Live is set when the clusters were read for the report, and there is no table behind it.
	Live     bool
	Clusters []Cluster
	// Pauses are those of the whole stack.
	Pauses control.Pauses
	// History holds the records since Since, in any order.
	History []journal.Record
	Since   time.Time
	// Gaps says why the report may be incomplete or out of date.
	Gaps []Text
}

// Cluster is one cluster's part of a report.
type Cluster struct {
	ARN      access.ClusterARN
	State    plan.State
	Reason   Text
	Mode     desired.Mode
	AuthMode access.AuthMode
	// Read is when the cluster was last read with any success; zero if no read is on record.
	Read time.Time
	// Stale is set when that read may be out of date, whether or not the cluster is managed.
	Stale    bool
	Entries  []Entry
	Findings []Finding
	Orders   []Order
	Notes    []Text
}

// Reading is what is known of a cluster: its desired state, its plan, and the entries that were seen at a time.
type Reading struct {
	Input plan.Input
	Plan  plan.Plan
	Seen  drift.Live
	At    time.Time
	// Audit is the stack's last attempt to read the cluster, if there is a stack.
	Audit plan.Audit
}

// OfReading describes a cluster.
func OfReading(r Reading, now time.Time) Cluster {
	c := Cluster{
		ARN: r.Plan.Cluster, State: r.Plan.State, Reason: Text(r.Plan.Reason), AuthMode: cmp.Or(r.Plan.AuthMode, r.Seen.Cluster.AuthMode),
		Read: r.At, Entries: r.entries(now), Findings: r.findings(), Orders: r.orders(now),
	}
	c.Stale = c.State == plan.Unknown || r.Audit.State == plan.Unknown
	if c.State != plan.Unmanaged {
		c.Mode = r.Plan.Mode
	} else if c.Stale {
		c.Reason = Text(r.Audit.Reason)
	}
	if c.State == plan.Drift && len(c.Findings) == 0 {
		c.Reason = "the last audit saw differences that are yet to be confirmed"
	}
	for _, note := range r.Plan.Notes {
		switch note.Kind {
		case drift.AWSAuthUnchecked: // The page says that once for all clusters.
		case drift.PrincipalUnverified:
			c.Notes = append(c.Notes, Text(string(note.Principal)+" "+note.Message))
		case drift.SingleAdmin:
			c.Notes = append(c.Notes, Text(note.Message))
		}
	}
	return c
}

// OfFailure describes a cluster of which nothing could be learnt.
func OfFailure(cluster access.ClusterARN, err error) Cluster {
	return Cluster{ARN: cluster, State: plan.Unknown, Reason: Text(err.Error())}
}

// Caveat says why the cluster's entries cannot be taken for all of its access as it is now. It is
// empty for a cluster that was read whole at the last attempt.
func (c Cluster) Caveat() Text {
	switch {
	case c.AuthMode == access.AuthConfigMap && !c.Stale:
		return "no access entries: aws-auth alone decides, and is not read"
	case c.Read.IsZero() && len(c.Entries) > 0:
		return "never read whole, so entries may be missing"
	case c.Read.IsZero():
		return "no read on record, so its access is not known"
	case c.Stale:
		return "from the last good read; access may differ now"
	}
	return ""
}

// Admins lists the entries that hold cluster admin.
func (c Cluster) Admins() []Entry {
	return access.Filter(c.Entries, func(e Entry) bool { return e.Level == ClusterAdmin })
}

// row is an entry with its cluster, which is given by its place in the report.
type row struct {
	*Entry
	cluster int
}

// rows lists every entry of the fleet, admins first.
func (r Report) rows() []row {
	var rows []row
	for i, c := range r.Clusters {
		for j := range c.Entries {
			rows = append(rows, row{&c.Entries[j], i})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Principal.Name(), b.Principal.Name()), cmp.Compare(a.Principal, b.Principal))
	})
	return rows
}

func texts[T ~string](values []T) []Text {
	var list []Text
	for _, value := range values {
		list = append(list, Text(value))
	}
	return list
}

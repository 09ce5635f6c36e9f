// Package report describes a fleet's real access for a review, and writes that as one
// self-contained page or as CSV. It reads nothing itself.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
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
	// At is the moment that the report is about. It is zero if that is now.
	At time.Time
	// Live is set when the clusters were read for the report, and there is no table behind it.
	Live     bool
	Clusters []Cluster
	// Unlisted holds the accounts that may have clusters which the report lacks.
	Unlisted []health.Gap
	// Pauses are those of the whole stack.
	Pauses control.Pauses
	// History holds the records since Since, in any order.
	History []journal.Record
	Since   time.Time
	// Gaps says why else the report may be incomplete or out of date.
	Gaps []Text
}

// Coverage counts the report's clusters.
func (r Report) Coverage() health.Coverage {
	return health.Count(r.Clusters, func(c Cluster) health.Standing { return c.Standing })
}

// Unread counts the clusters whose entries are not known whole, or not as they are now.
func (r Report) Unread() int {
	return len(access.Filter(r.Clusters, func(c Cluster) bool { return c.Evidence != Current }))
}

// UnreadDoors says on which clusters aws-auth or RBAC is not known for certain, and why. It is nil if there are none.
func (r Report) UnreadDoors() (err error) {
	for _, c := range r.Clusters {
		for _, door := range access.Filter(c.Doors, func(d Door) bool { return d.Doubt != "" }) {
			err = errors.Join(err, fmt.Errorf("%s of %s: %s", door.Part, c.ARN, door.Doubt))
		}
	}
	return err
}

// row is an entry with its cluster, which is given by its place in the report.
type row struct {
	*Entry
	cluster int
}

// rows lists every entry of the fleet: cluster admins, then others with powerful access, then the rest.
func (r Report) rows() []row {
	var rows []row
	for i, c := range r.Clusters {
		for j := range c.Entries {
			rows = append(rows, row{&c.Entries[j], i})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		if a.Powerful != b.Powerful {
			if a.Powerful {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Principal, b.Principal))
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

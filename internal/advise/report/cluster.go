package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

// Evidence is the kind of read that a cluster's entries come from. Its value is the label of their rows.
type Evidence string

// The kinds of evidence.
const (
	// Current is a whole read, by the last attempt, that is recent.
	Current Evidence = ""
	// Stale is a whole read that may be out of date.
	Stale Evidence = "last good read"
	// Partial is some entries without a whole read.
	Partial Evidence = "partial read"
	Absent  Evidence = "never read"
)

// Cluster is one cluster's part of a report.
type Cluster struct {
	ARN      access.ClusterARN
	State    plan.State
	Standing health.Standing
	Reason   Text
	Mode     desired.Mode
	AuthMode access.AuthMode
	// Read is when the cluster was last read with any success; zero if no read is on record.
	Read     time.Time
	Evidence Evidence
	// OnlyBaselines is set if the principals that no baseline names were not judged.
	OnlyBaselines bool
	Entries       []Entry
	// Paths holds effective access by every door that was read, and Doors says how well those besides entries are known.
	Paths []Path
	Doors []Door
	// Plane is nil if the control plane has not been read.
	Plane    *Plane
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
	// Partial is set if the read that gave Seen failed for some entries.
	Partial bool
	// Doubt says why a stored read may be out of date.
	Doubt string
	// past is set if Seen is from the record of some moment, for which desired state and orders are not known.
	past bool
}

// OfStored describes a cluster by what the table holds, which includes its last whole read.
func OfStored(input plan.Input, audit plan.Audit, seen drift.Live, at, now time.Time) Cluster {
	status := health.Of(input, audit, now)
	return OfReading(Reading{Input: input, Plan: status.Plan, Seen: seen, At: at, Doubt: status.Doubt}, now)
}

// OfLive describes a cluster by a read that was just made, and may have failed wholly or in part.
func OfLive(input plan.Input, result plan.Plan, live drift.Live, now time.Time) Cluster {
	r := Reading{Input: input, Plan: result, Seen: live, At: now, Partial: result.WithoutGaps().State == plan.Unknown}
	if r.Partial && len(input.LastRead(live, now)) == 0 {
		r.At = time.Time{}
	}
	return OfReading(r, now)
}

// OfReading describes a cluster.
func OfReading(r Reading, now time.Time) Cluster {
	c := Cluster{
		ARN: r.Plan.Cluster, State: r.Plan.State, Standing: health.StandingOf(r.Plan, r.Doubt), Reason: Text(cmp.Or(r.Plan.Reason, r.Doubt)),
		AuthMode: cmp.Or(r.Plan.AuthMode, r.Seen.Cluster.AuthMode), OnlyBaselines: health.HasOnlyBaselines(r.Plan),
		Read: r.At, Entries: r.entries(now), Plane: r.plane(), Findings: r.findings(), Orders: r.orders(now),
	}
	c.Evidence = r.evidence(len(c.Entries) > 0)
	known := r.snapshot(c.AuthMode)
	c.Paths, c.Doors = paths(known), doors(known)
	if c.State != plan.Unmanaged {
		c.Mode = r.Plan.Mode
	}
	if c.State == plan.Drift && len(c.Findings) == 0 {
		c.Reason = "the last audit saw differences that are yet to be confirmed"
	}
	for _, note := range r.Plan.Notes {
		switch note.Kind {
		case drift.AWSAuthUnchecked, drift.PowerfulDoor: // The page has a section for these.
		case drift.PrincipalUnverified, drift.EntryInDoubt:
			c.Notes = append(c.Notes, Text(string(note.Principal)+" "+note.Message))
		case drift.SingleAdmin, drift.BaselineOnly, drift.NotChecked, drift.Scanned, drift.OwnersUnknown, drift.FilesOnly:
			c.Notes = append(c.Notes, Text(note.Message))
		}
	}
	return c
}

// snapshot returns the entries as the report lists them, with whatever is known of aws-auth and RBAC.
func (r Reading) snapshot(mode access.AuthMode) effective.Snapshot {
	s := effective.Snapshot{Cluster: r.Plan.Cluster}
	if k := r.Seen.Kubernetes; k != nil {
		s.Content, s.Reads = k.Content, k.Reads
	}
	s.AuthMode, s.Entries = mode, &effective.Entries{Dead: slices.Sorted(maps.Keys(r.deaths()))}
	known := r.Input.LastRead(r.Seen, r.At)
	for _, p := range slices.Sorted(maps.Keys(known)) {
		s.Entries.List = append(s.Entries.List, known[p].Entry)
	}
	return s
}

func (r Reading) evidence(hasEntries bool) Evidence {
	switch {
	case r.At.IsZero() && !hasEntries:
		return Absent
	case r.At.IsZero(), r.Partial:
		return Partial
	case r.Plan.WithoutGaps().State == plan.Unknown, r.Doubt != "":
		return Stale
	}
	return Current
}

// OfFailure describes a cluster of which nothing could be learnt.
func OfFailure(cluster access.ClusterARN, err error) Cluster {
	return Cluster{ARN: cluster, State: plan.Unknown, Standing: health.Unknown, Evidence: Absent, Reason: Text(err.Error())}
}

// Caveat says why the cluster's entries cannot be taken for all of its access as it is now. It is
// empty for a cluster that was read whole at the last attempt.
func (c Cluster) Caveat() Text {
	switch {
	case c.Evidence == Absent:
		return "no read on record, so its access is not known"
	case c.Evidence == Partial:
		return "read only in part, so entries may be missing"
	case c.Evidence == Stale:
		return "from the last good read; access may differ now"
	case c.AuthMode == access.AuthConfigMap && slices.Contains(c.Unread(), effective.AWSAuthPart):
		return "no access entries: aws-auth alone decides, and is not read"
	case c.AuthMode == access.AuthConfigMap:
		return "no access entries: aws-auth decides, and the cluster's creator is an admin that nothing lists"
	}
	return ""
}

// Admins lists the entries that hold cluster admin.
func (c Cluster) Admins() []Entry {
	return access.Filter(c.Entries, func(e Entry) bool { return e.Level == ClusterAdmin })
}

// Powerful lists the entries that hold powerful access, cluster admins among them.
func (c Cluster) Powerful() []Entry {
	return access.Filter(c.Entries, func(e Entry) bool { return e.Powerful })
}

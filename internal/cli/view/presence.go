package view

import (
	"time"

	"eksdrift/internal/advise/explain"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/plain"
)

// Presences writes what a principal has on each cluster. Clusters on which it is known to have nothing share one line.
func (p Printer) Presences(f explain.Fleet) {
	for _, principal := range f.Principals {
		p.Line(Bold, "%s", principal)
	}
	var (
		absent, revoked int
		oldest          time.Time
	)
	for _, c := range f.Clusters {
		if c.SignsIn || len(c.Unread) > 0 || (len(c.DeclaredBy) > 0 && c.Revoked == nil) {
			p.Gap()
			p.presence(c)
		}
		if c.SignsIn || len(c.Unread) > 0 {
			continue
		}
		absent++
		if c.Revoked != nil {
			revoked++
		}
		oldest = clock.Earliest(oldest, c.Reads[effective.AWSAuthPart].At)
	}
	p.Gap()
	for _, gap := range f.Unlisted {
		p.Line(Red, "%s", gap)
	}
	present, unknown := f.Count()
	p.Line(Bold, "Of %s, it can sign in to %d and cannot to %d (revoked on %d of those); for %d that is not known.",
		plain.Count(len(f.Clusters), "cluster", "clusters"), present, absent, revoked, unknown)
	if !oldest.IsZero() {
		p.Line(Faint, "Where it cannot, the oldest read of aws-auth was %s.", p.relative(oldest))
	}
	p.Line(Faint, "Not seen: other roles that it may assume, its rights in IAM, and service account tokens that it may have kept.")
}

func (p Printer) presence(c explain.Presence) {
	p.heading(c.Cluster)
	for _, id := range c.Identities {
		door := "its access entry"
		if id.Row != "" {
			door = id.Row + " of aws-auth"
		}
		p.Line(Yellow, "  signs in by %s%s", door, map[bool]string{true: ", and has powerful access"}[c.Powerful])
		p.Line(Plain, "    username: %s", id.Username)
		if len(id.Groups) > 0 {
			p.Line(Plain, "    groups: %s", access.Join(id.Groups))
		}
	}
	for _, via := range c.Via {
		p.Line(Plain, "    %s", via)
	}
	if c.Masked != "" {
		p.Line(Yellow, "  Deleting the entry would revive %s of aws-auth.", c.Masked)
	}
	switch {
	case c.Revoked != nil:
		p.Line(Plain, "  %s revoked it at %s.", c.Revoked.By, Time(c.Revoked.At))
	case len(c.DeclaredBy) > 0:
		p.Line(Plain, "  Source %s declares it.", access.List(c.DeclaredBy))
	}
	p.gaps(c.Gaps)
	p.reads(c.Reads, time.Time{})
}

package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// sectionLimit keeps one long section of a digest from crowding out the others.
const sectionLimit = 50

// Hour is the hour of the day, in UTC, at which the digest is made.
type Hour int

// Never switches the digest off.
const Never Hour = -1

// ParseHour reads an hour, or "off".
func ParseHour(s string) (Hour, error) {
	if s == "off" {
		return Never, nil
	}
	n, err := strconv.Atoi(s)
	if err != nil || n < 0 || n > 23 {
		return Never, fmt.Errorf("%q is neither an hour from 0 to 23 nor off", s)
	}
	return Hour(n), nil
}

// TakeDigest reports whether the hour has come round since the last digest, and notes that one is
// made. A new stack waits for the hour.
func (m *Memory) TakeDigest(hour Hour, now time.Time) bool {
	if m.Digested.IsZero() {
		m.Digested = now
	}
	offset := time.Duration(hour) * time.Hour
	if turn := now.Add(-offset).Truncate(24 * time.Hour).Add(offset); hour == Never || !turn.After(m.Digested) {
		return false
	}
	m.Digested = now
	return true
}

// Digest is the day's summary, as lines of text.
type Digest struct {
	Title string
	Lines []string
}

// Digest words coverage, what is still open, and what is in force.
func (f Fleet) Digest(broken []BrokenPath) Digest {
	var unwatched, unread, baselineOnly, fights, holds, grants, revocations, overrides []string
	for _, gap := range f.Unlisted {
		unwatched = append(unwatched, gap.String())
	}
	for _, s := range broken {
		unwatched = append(unwatched, fmt.Sprintf("no events from %s, reported %s", s.Place, stamp(s.Since)))
	}
	pauses := pauseLines("every cluster", f.Pauses.Active(f.Now))
	for _, c := range f.Clusters {
		name := label(c.Cluster)
		switch c.Standing() {
		case Unknown:
			unwatched = append(unwatched, fmt.Sprintf("%s is unknown: %s", name, c.Reason))
		case UnknownUnmanaged:
			unread = append(unread, fmt.Sprintf("%s is %s: %s", name, UnknownUnmanaged.Words(), c.Doubt))
		case NotCovered:
			unwatched = append(unwatched, name+" uses only aws-auth")
		case Clean, BaselineOnly, Drift, Unmanaged:
		}
		if c.State != plan.Unknown {
			for _, note := range c.NotChecked() {
				unread = append(unread, name+": "+note.Message)
			}
		}
		if HasOnlyBaselines(c.Plan) {
			baselineOnly = append(baselineOnly, name)
		}
		pauses = append(pauses, pauseLines(name, c.Controls.Pauses.Active(f.Now))...)
		for _, p := range slices.Sorted(maps.Keys(c.Fights)) {
			fights = append(fights, fmt.Sprintf("%s: %s, since %s", name, p.Name(), stamp(c.Fights[p].Since)))
		}
		for _, p := range slices.Sorted(maps.Keys(c.Holds)) {
			holds = append(holds, fmt.Sprintf("%s: %s, as %s left it at %s", name, p.Name(), c.Holds[p].Cause.Author(), stamp(c.Holds[p].Made)))
		}
		for _, g := range c.Controls.Grants {
			end := "until " + stamp(g.Until)
			if g.Expired(f.Now) {
				end = "expired " + stamp(g.Until) + " and not yet seen to be gone"
			}
			grants = append(grants, fmt.Sprintf("%s: %s (%s) for %s, %s, %s",
				name, g.Policy.Name(), g.Scope, g.Principal.Name(), end, by(g.Signature)))
		}
		for _, p := range slices.Sorted(maps.Keys(c.Controls.Revocations)) {
			revocations = append(revocations, fmt.Sprintf("%s: %s, %s", name, p.Name(), by(c.Controls.Revocations[p])))
		}
		for _, p := range slices.Sorted(maps.Keys(c.Controls.Overrides)) {
			o := c.Controls.Overrides[p]
			overrides = append(overrides, fmt.Sprintf("%s: %s, %s%s", name, p.Name(), ending(o.Until, f.Now), by(o.Signature)))
		}
		if mode := c.Controls.AuthMode; mode != nil {
			overrides = append(overrides, fmt.Sprintf("%s: authentication mode %s, %s", name, mode.Mode, by(mode.Signature)))
		}
		for _, o := range c.Controls.Things {
			overrides = append(overrides, fmt.Sprintf("%s: %s, %s%s", name, o, ending(o.Until, f.Now), by(o.Signature)))
		}
	}
	open, coverage := f.openLines(), f.Coverage()
	d := Digest{
		Title: fmt.Sprintf("daily digest: %d open, %d of %d managed clusters clean", len(open)+len(fights), coverage[Clean], coverage.Managed()),
		Lines: []string{"Clusters: " + cmp.Or(coverage.String(), "none")},
	}
	if n := coverage[BaselineOnly]; n > 0 {
		d.Title += fmt.Sprintf(", %d %s", n, BaselineOnly.Words())
	}
	if len(f.Unlisted) > 0 {
		d.Title += ", and there may be more"
	}
	d.section("Not fully watched", slices.Concat(unwatched, unread))
	d.section("Open findings", open)
	d.section("Fights with another writer", fights)
	d.section("Pauses", pauses)
	d.section("Grants", grants)
	d.section("Revocations", revocations)
	d.section("Held until desired state is pushed", holds)
	d.section("Accepted until desired state agrees", overrides)
	d.section("Judged only on the principals of baselines", baselineOnly)
	return d
}

func (d *Digest) section(heading string, lines []string) {
	if len(lines) == 0 {
		return
	}
	d.Lines = append(d.Lines, "", fmt.Sprintf("%s (%d)", heading, len(lines)))
	for _, line := range lines[:min(len(lines), sectionLimit)] {
		d.Lines = append(d.Lines, "- "+line)
	}
	if len(lines) > sectionLimit {
		d.Lines = append(d.Lines, fmt.Sprintf("- and %d more, which `eksdrift status` shows", len(lines)-sectionLimit))
	}
}

// openLines words the fleet's findings, the most severe first.
func (f Fleet) openLines() []string {
	bySeverity := map[drift.Severity][]string{}
	for _, c := range f.Clusters {
		for _, v := range c.Findings {
			bySeverity[v.Severity] = append(bySeverity[v.Severity], fmt.Sprintf("%s, %s: %s", v.Severity, label(c.Cluster), gist(v)))
		}
	}
	return slices.Concat(bySeverity[drift.Critical], bySeverity[drift.Warning], bySeverity[drift.Info], bySeverity[""])
}

func gist(v guard.Verdict) string {
	text := v.Summary()
	if v.Principal != "" {
		text = v.Principal.Name() + ": " + text
	}
	if v.Guard != "" {
		text += fmt.Sprintf(" (%s)", v.Guard)
	}
	return text
}

func pauseLines(name string, pauses control.Pauses) []string {
	var lines []string
	for _, pause := range pauses {
		lines = append(lines, fmt.Sprintf("%s: until %s, %s", name, stamp(pause.Until), by(pause.Signature)))
	}
	return lines
}

// ending is empty for an accepted change that has no time, and otherwise a clause that ends in a comma.
func ending(until, now time.Time) string {
	switch {
	case until.IsZero():
		return ""
	case !until.After(now):
		return "ended " + stamp(until) + ", "
	}
	return "ends " + stamp(until) + ", "
}

func by(o control.Signature) string {
	if o.Reason == "" {
		return "by " + o.By
	}
	return fmt.Sprintf("by %s: %.200s", o.By, o.Reason)
}

func label(c access.ClusterARN) string {
	return fmt.Sprintf("%s (%s, %s)", c.Name(), c.Account(), c.Region())
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04Z") }

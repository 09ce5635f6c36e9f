package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/advise/whocan"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/plain"
)

// WhoCan is the result of who-can.
type WhoCan struct {
	Request access.Request `json:"request"`
	// At is zero if the question is about now.
	At       time.Time       `json:"at,omitzero"`
	Clusters []whocan.Answer `json:"clusters"`
	Unlisted []health.Gap    `json:"unlisted,omitempty"`
	// Stored is set if the answers come from the table.
	Stored bool `json:"-"`
}

var kindHeadings = map[effective.Kind]string{
	effective.IAM: "IAM principals", effective.User: "Users", effective.Group: "Groups", effective.ServiceAccount: "Service accounts",
}

// WhoCan writes who may make a request on each cluster.
func (p Printer) WhoCan(result WhoCan) {
	if result.At.IsZero() {
		p.Line(Bold, "Who can %s", result.Request)
	} else {
		p.Line(Bold, "Who could %s, at %s", result.Request, Time(result.At))
	}
	incomplete := 0
	for _, a := range result.Clusters {
		p.Gap()
		p.heading(a.Cluster)
		if result.Stored {
			p.reads(a.Reads, result.At)
		}
		for _, call := range a.Unfollowed {
			p.Line(Yellow, "  This may lack the effect of %s on %s at %s, which no read had followed.", call.Call, call.Principal, Time(call.Time))
		}
		p.holders(a)
		p.gaps(a.Gaps)
		for _, note := range a.Notes {
			p.Line(Faint, "  Left out: %s.", note)
		}
		incomplete += min(len(a.Unread), 1)
	}
	p.Gap()
	for _, gap := range result.Unlisted {
		p.Line(Red, "%s", gap)
	}
	if incomplete > 0 {
		p.Line(Red, "The answer is incomplete for %d of %s: others may have this access too.",
			incomplete, plain.Count(len(result.Clusters), "cluster", "clusters"))
	}
	p.Line(Faint, "No answer says who may assume a role, who holds a service account's token, or what a node may read for its own pods.")
}

func (p Printer) holders(a whocan.Answer) {
	var (
		controllers []string
		kind        effective.Kind
	)
	for _, h := range a.Subjects {
		if h.IsController() {
			controllers = append(controllers, strings.TrimPrefix(h.Name, "kube-system/"))
			continue
		}
		if h.Kind != kind {
			kind = h.Kind
			p.Line(Plain, "  %s:", kindHeadings[kind])
		}
		p.Line(Bold, "    %s%s", h.Name, map[bool]string{true: "  (conditional)"}[h.Conditional])
		for _, via := range h.Via {
			p.Line(Plain, "      %s", via)
		}
	}
	if len(controllers) > 0 {
		const few = 3
		names := strings.Join(controllers[:min(len(controllers), few)], ", ")
		if len(controllers) > few {
			names += fmt.Sprintf(" and %d more, which -o json lists", len(controllers)-few)
		}
		p.Line(Faint, "  Kubernetes's own controllers: %s", names)
	}
	if len(a.Unread) == 0 && !slices.ContainsFunc(a.Subjects, func(h effective.Holder) bool { return h.Kind == effective.IAM }) {
		p.Line(Plain, "  No IAM principal that can be listed has this access.")
	}
}

func (p Printer) gaps(g whocan.Gaps) {
	for _, what := range g.Unread {
		p.Line(Red, "  Not read (%s): %s", what, g.Reasons[what])
	}
}

// reads says when each part was read and, for a moment in the past, how exact that makes the answer.
func (p Printer) reads(reads map[effective.Part]effective.Read, at time.Time) {
	for _, part := range effective.Parts() {
		switch read := reads[part]; {
		case read.At.IsZero():
		case at.IsZero():
			p.Line(Faint, "  %s: read %s", part, p.relative(read.At))
		default:
			p.Line(Faint, "  %s: %s", part, read.Exactness())
		}
	}
}

package view

import (
	"cmp"
	"fmt"
	"strings"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
)

// History writes records in the order given.
func (p Printer) History(records []journal.Record) {
	for i, r := range records {
		if i > 0 {
			p.Gap()
		}
		where := "every cluster"
		if r.Cluster != "" {
			where = fmt.Sprintf("%s (%s, %s)", r.Cluster.Name(), r.Cluster.Account(), r.Cluster.Region())
		}
		what := fmt.Sprintf("%s: %s", r.Kind, r.Summary)
		fmt.Fprintf(p.Out, "%s  %s  %s\n", Time(r.Time), p.Colours.Paint(Faint, where), p.Colours.Paint(Bold, what))
		p.record(r)
	}
}

func (p Printer) record(r journal.Record) {
	field := func(name, value string) {
		if value != "" {
			p.Line(Plain, "    %-10s %s", name+":", value)
		}
	}
	if len(r.Details) == 0 || (len(r.Principals) == 1 && !strings.Contains(access.Join(r.Details), string(r.Principals[0]))) {
		field("principal", access.Join(r.Principals))
	}
	if r.Kind != journal.Findings {
		field("by", r.By)
	}
	field("reason", r.Reason)
	if c := r.Change; c != nil {
		field("from", cmp.Or(c.Actor.SourceIP, c.Actor.Service))
		field("event", string(c.ID))
	}
	if w := r.Write; w != nil {
		field("run", string(w.Run))
		field("before", w.Before.String())
		field("after", w.After.String())
		field("outcome", outcomeText(w.Outcome))
	}
	for _, line := range r.Details {
		p.Line(Plain, "    %s", line)
	}
}

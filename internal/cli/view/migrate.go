package view

import (
	"eksdrift/internal/advise/migrate"
	"eksdrift/internal/model/plain"
)

// Migration writes each mapping's access before and after, and what stands in the way of mode API.
func (p Printer) Migration(plan migrate.Plan) {
	p.heading(plan.Cluster)
	p.Line(Plain, "  authentication mode: %s", plan.AuthMode)
	markers := map[migrate.Action]marker{migrate.Create: added, migrate.Extend: changed, migrate.Drop: removed, migrate.Blocked: flagged}
	for _, row := range plan.Rows {
		if m, differs := markers[row.Action]; differs {
			p.marked(2, m, "%s: %s", row.Principal, row.Action)
		} else {
			p.Line(Plain, "  = %s: %s", row.Principal, row.Action)
		}
		for _, before := range row.Before {
			p.Line(Plain, "      before: %s", before)
		}
		if row.Action == migrate.Extend {
			p.Line(Plain, "      entry:  %s", row.Live)
		}
		p.Line(Plain, "      after:  %s", row.After)
		if row.Reason != "" {
			p.Line(Plain, "      why:    %s", row.Reason)
		}
		for _, note := range row.Notes {
			p.Line(Faint, "      note:   %s", note)
		}
	}
	for _, entry := range plan.OtherAdmins {
		p.Line(Plain, "  = %s: an admin without a mapping", entry.Principal)
	}
	if len(plan.Blockers) > 0 {
		p.Line(Yellow, "  %s in the way of mode API.", plain.Count(len(plan.Blockers), "thing stands", "things stand"))
	}
	p.Gap()
}

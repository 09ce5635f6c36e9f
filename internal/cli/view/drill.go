package view

import (
	"encoding/json"
	"fmt"

	"eksdrift/internal/advise/doctor"
	"eksdrift/internal/model/access"
)

// drill shows what became of each of a drill's calls, and then any records that the report holds.
func (p Printer) drill(report doctor.DrillReport) {
	p.Line(Bold, "Drill on %s", report.Cluster)
	rows := [][]cell{cells(Faint, "CALL", "ARRIVED", "SERVED", "READ RIGHTLY", "MISREAD")}
	for _, call := range report.Calls {
		colour := Plain
		if call.Broken != "" {
			colour = Red
		}
		rows = append(rows, cells(colour, string(call.Call), arrival(call), yesOrNo(call.Served), fields(call.Read), fields(call.Misread)))
	}
	p.table(rows)
	if report.TestMessage == "" {
		p.Line(Red, "The topics did not all get a test message.")
	} else {
		p.Line(Plain, "The topics took the test message %s; see that it arrives.", report.TestMessage)
	}
	for _, call := range report.Calls {
		if record, err := json.MarshalIndent(call.Record, "", "  "); err == nil && call.Record != nil {
			p.Gap()
			p.Line(Bold, "The event of %s, without its identities:", call.Call)
			p.Source(string(record))
		}
	}
}

func arrival(call doctor.DrillCall) string {
	if call.Seconds == nil {
		return yesOrNo(call.Arrived)
	}
	return fmt.Sprintf("after %ds", *call.Seconds)
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

func fields(names []doctor.Field) string {
	if len(names) == 0 {
		return "-"
	}
	return access.Join(names)
}

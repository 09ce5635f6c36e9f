package view

import (
	"fmt"

	"eksdrift/internal/advise/doctor"
	"eksdrift/internal/model/access"
)

// drill shows what became of each of a drill's calls.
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
		p.Line(Red, "No test message was seen to reach the topics.")
	} else {
		p.Line(Plain, "The topics took the test message %s; see that it arrives.", report.TestMessage)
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

package relay_test

import (
	"fmt"
	"testing"
	"time"

	"eksdrift/internal/decide/storm"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/bench"
	"eksdrift/internal/sim/rig"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/unit"
)

// subscribe returns what delivers all that a stack's pager topic has had since the last delivery.
func (p *pager) subscribe(r *rig.Rig) (deliver func()) {
	delivered := 0
	return func() {
		p.t.Helper()
		for _, m := range r.SNS.MessagesTo(r.Stack.Outputs["PagerTopicArn"])[delivered:] {
			delivered++
			if left := p.deliver(m.For("sqs")); len(left) > 0 {
				p.t.Fatalf("%q is left in the queue:\n%s", m.Subject, p.log.String())
			}
		}
	}
}

func TestOneCauseOnTwentyClustersMakesFourIncidentsThatAllEnd(t *testing.T) {
	f, p := bench.New(t, bench.Size{Clusters: 20, Entries: 2}), newPager(t)
	deliver, developer := p.subscribe(f.Rig), f.Entries[1].Principal
	for i := range f.Clusters {
		doc := f.Document(i)
		doc.Settings.Mode = desired.Alert
		must(t, f.PushDocument(t.Context(), doc))
	}
	f.Pass(2 * time.Minute)

	for i := range f.Clusters {
		must(t, f.Console(f.ARN(i)).Associate(t.Context(), developer, Admin))
	}
	f.Pass(2 * storm.ReviewInterval)
	deliver()
	unit.Equal(t, "open incidents", p.open(), 4)

	for i := range f.Clusters {
		must(t, f.Console(f.ARN(i)).Disassociate(t.Context(), developer, Admin))
	}
	f.Pass(2 * storm.ReviewInterval)
	deliver()
	unit.Equal(t, "incidents in all", len(p.Incidents()), 4)
	unit.Equal(t, "open incidents at the end", p.open(), 0)
}

func TestAPageIsResolvedThoughItsFindingWasLastToldAsAWarning(t *testing.T) {
	s, p := New(t, In(desired.Alert)), newPager(t)
	deliver := p.subscribe(s.Rig)
	setLog := func(log access.LogType, on bool) {
		s.Must(s.Console.SetLogging(s.Ctx, on, log))
		s.Must(s.Clock.Sleep(s.Ctx, 10*time.Minute))
	}
	s.Must(s.Console.SetLogging(s.Ctx, true, "api", access.AuditLog))
	s.Pass(10 * time.Minute)
	plane := access.ControlPlane{Logging: []access.LogType{"api", access.AuditLog}}
	s.Must(s.PushDocument(s.Ctx, desired.Document{Cluster: Prod, Source: desired.DefaultSource, ControlPlane: plane, Entries: Baseline()}))
	s.Pass(time.Minute)
	s.Alerts()

	setLog(access.AuditLog, false)
	s.Pass(time.Minute)
	s.Told("critical open logging (manual)")
	setLog("api", false)
	setLog(access.AuditLog, true)
	s.Pass(time.Minute)
	s.Told("warning noticed logging", "warning open logging (manual)")
	deliver()
	unit.Equal(t, "open incidents", p.open(), 1)

	setLog("api", true)
	s.Pass(time.Minute)
	deliver()
	unit.Equal(t, "open incidents at the end", p.open(), 0)
}

func TestAPageIsResolvedThoughItsEndComesWithMoreFindingsThanFit(t *testing.T) {
	s, p := New(t, In(desired.Alert)), newPager(t)
	deliver := p.subscribe(s.Rig)
	for i := range 400 {
		role := Role(fmt.Sprintf("a-%03d", i))
		s.IAM.Ensure(string(role))
		s.Seed(Holding(role, View, "web"))
	}
	s.Seed(Holding(Stranger, Admin))
	s.Audit()
	s.Pass(10 * time.Minute)
	deliver()
	unit.Equal(t, "open incidents", p.open(), 1)

	s.Forget()
	s.Pass(10 * time.Minute)
	deliver()
	unit.Equal(t, "open incidents at the end", p.open(), 0)
}

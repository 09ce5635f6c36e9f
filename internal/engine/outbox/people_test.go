package outbox_test

import (
	"os"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/unit"
)

// holder returns a person whose role has only one of the policies in infra.
func (f *fleet) holder(name string) rig.Person {
	f.t.Helper()
	text, err := os.ReadFile("../../../infra/" + name + "-policy.json")
	f.must(err)
	values := map[string]string{
		"ACCOUNT": f.Account, "REGION": f.Region, "STACK": sandbox.StackName, "TABLE": f.Table, "CLUSTER_ACCOUNT": f.Account,
	}
	policy, err := iamcheck.Parse([]byte(os.Expand(string(text), func(name string) string { return values[name] })))
	f.must(err)
	caller := f.Session(name, "test")
	f.Policies.Attach(caller.ARN, policy)
	return f.PersonWith(caller.Identity(), f.Config(caller))
}

func TestAStormNeedsNoMoreThanThePoliciesForPeople(t *testing.T) {
	const size = 5
	f, ctx := newFleet(t, size, desired.Enforce, ""), t.Context()
	ci, operator := f.holder("ci"), f.holder("operator")
	for i := range size {
		doc := f.Document(i)
		doc.Entries = doc.Entries[:1]
		f.must(ci.PushDocument(ctx, doc))
		approved, err := operator.Reconciler.Plan(ctx, f.ARN(i), control.Person(operator.Name))
		f.must(err)
		_, err = operator.Reconciler.Run(ctx, approved, control.Person(operator.Name))
		f.must(err)
	}
	f.Pass(2 * time.Minute)
	alerts, err := f.NewAlerts()
	f.must(err)
	unit.Equal(t, "announced pushes", len(access.Filter(alerts, func(a rig.Alert) bool { return a.Type == alert.Push })), size)
	unit.Equal(t, "messages about findings", len(access.Filter(alerts, func(a rig.Alert) bool { return a.Type == alert.Findings })), 4)
	unit.Equal(t, "summaries", len(access.Filter(alerts, rig.Alert.IsSummary)), 1)
	unit.Equal(t, "clusters on the bus", f.onTheBus(drift.UndeclaredEntry), size)
	if denials := f.Policies.Denials(); len(denials) > 0 {
		t.Errorf("got the denials %v", denials)
	}
}

package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

// conflicting returns two sources that give web-dev different usernames.
func conflicting() []desired.Document {
	a, b := document(enforce, entry(webDev).WithIdentity("a", nil)), document(enforce, entry(webDev).WithIdentity("b", nil))
	b.Source = "team"
	return []desired.Document{a, b}
}

func TestTheStackIsAliveForTenMinutesAfterItsHeartbeat(t *testing.T) {
	unit.Equal(t, "alive just before", plan.Settings{Heartbeat: noon}.Alive(minute(10).Add(-time.Second)), true)
	unit.Equal(t, "alive after ten minutes", plan.Settings{Heartbeat: noon}.Alive(minute(10)), false)
}

func TestControlsChangeWhatIsDesiredAndNotWhatIsDeclared(t *testing.T) {
	in := input(own(enforce, entry(oncall), entry(webDev)), revoking(webDev), ledger.Ledger{})
	unit.Equal(t, "declared", in.Declared.Principals(), principals{oncall, webDev})
	unit.Equal(t, "desired", in.Desired.Principals(), principals{oncall})
}

func TestOfDocumentsTakesOnlyWhatIsForTheCluster(t *testing.T) {
	in := must(plan.OfDocuments(prod, map[access.ClusterARN][]desired.Document{
		prod:                           {document(enforce, entry(webDev))},
		fleet:                          {document(enforce, entry(oncall))},
		prod + "-eu":                   {document(enforce, entry(stranger))},
		"arn:aws:eks:*:*:cluster/dev*": {document(enforce, entry(pipeline))},
	}, noon))
	unit.Equal(t, "desired", in.Desired.Principals(), principals{oncall, webDev})
}

func TestAConflictBetweenSourcesSaysWhereItIs(t *testing.T) {
	stored := desired.Stored{Cluster: prod, Documents: conflicting()}
	pushed := func(target access.ClusterARN) (plan.Input, error) {
		return plan.OfDocuments(prod, map[access.ClusterARN][]desired.Document{target: conflicting()}, noon)
	}
	for name, c := range map[string]struct {
		load func() (plan.Input, error)
		want string
	}{
		"in what is stored": {
			func() (plan.Input, error) {
				return plan.NewInput(stored, control.Controls{}, plan.Stack{}, ledger.Ledger{})
			},
			"desired state of " + string(prod),
		},
		"in what is merged anew": {
			func() (plan.Input, error) {
				return plan.Input{Stored: stored}.WithRoles(map[access.PermissionSet]access.Principal{"OnCall": ""})
			},
			"desired state of " + string(prod),
		},
		"in a cluster's documents":  {func() (plan.Input, error) { return pushed(prod) }, "desired state of " + string(prod)},
		"in a baseline's documents": {func() (plan.Input, error) { return pushed(fleet) }, "baseline " + string(fleet)},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := c.load(); !strings.HasPrefix(fmt.Sprint(err), c.want+": sources default and team conflict") {
				t.Errorf("got %v, want a conflict in %s", err, c.want)
			}
		})
	}
}

func TestWithRolesDeclaresThePermissionSetsRole(t *testing.T) {
	const role access.Principal = "arn:aws:iam::111122223333:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_OnCall_0123456789abcdef"
	roles := map[access.PermissionSet]access.Principal{"OnCall": role}
	in := input(own(enforce, entry(access.PermissionSet("OnCall").Role("aws"), view)), control.Controls{}, ledger.Ledger{})
	in = must(in.WithRoles(roles))
	unit.Equal(t, "desired", in.Desired.Entries, map[access.Principal]*access.Entry{role: entry(role, view)})
	unit.Equal(t, "with the same roles again", must(in.WithRoles(roles)), in)
	unit.Equal(t, "learnt", plan.Decide(in, nil, read(), stackAt(noon)).Ledger.Learnt.Roles, roles)
}

func TestTheGuardsSeeTheStackAsWellAsTheCluster(t *testing.T) {
	stopped := func(p access.Principal, by guard.Name) *ledger.Memory {
		return &ledger.Memory{
			Findings: []*ledger.OpenFinding{{Verdict: guard.Verdict{Finding: drift.Finding{Key: drift.Key{Principal: p}}, Guard: by}}},
		}
	}
	in := input(own(enforce), control.Controls{Pauses: control.Pauses{{Until: minute(5)}, {Until: noon}}}, ledger.Ledger{
		Principals: map[access.Principal]*ledger.Memory{
			webDev: stopped(webDev, guard.RemovalLimit), oncall: stopped(oncall, guard.RemovalLimit), stranger: stopped(stranger, guard.Mode),
		},
	})
	in.Stack = plan.Stack{
		Settings: plan.Settings{MaxMode: desired.Repair}, Controls: control.Controls{Pauses: control.Pauses{{Until: minute(9)}}},
	}
	s := in.Situation(read(entry(webDev)), stackAt(noon))
	unit.Equal(t, "the input's mode", in.Mode(), desired.Repair)
	unit.Equal(t, "the guards' mode", s.Mode(), desired.Repair)
	unit.Equal(t, "pauses", s.Pauses, control.Pauses{{Until: minute(5)}, {Until: minute(9)}})
	// Only oncall is stopped by the limit and was not read.
	unit.Equal(t, "limit and stopped removals", []int{s.Budget.StackLimit, len(s.Budget.Stopped)}, []int{10, 1})
	in.Stack.Settings.MaxRemovals = 25
	unit.Equal(t, "the stack's own limit", in.Situation(read(), stackAt(noon)).Budget.StackLimit, 25)
}

package doctor_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"eksdrift/internal/advise/doctor"
	"eksdrift/internal/aws/notify"
	"eksdrift/internal/aws/trail"
	"eksdrift/internal/decide/plan"
)

func TestEvaluate(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	good := trail.Trail{Logging: true, SelectsEKSWrites: true}
	stopped, unread := trail.Trail{SelectsEKSWrites: true}, trail.Trail{SelectsEKSWrites: true, LoggingErr: errors.New("denied")}
	trails := func(trails ...trail.Trail) func(*doctor.Facts) {
		return func(f *doctor.Facts) { f.Trails.Value = trails }
	}
	stackIs := func(status string) func(*doctor.Facts) {
		return func(f *doctor.Facts) { f.Deployed.Value.Status = status }
	}
	state := func(f *doctor.Facts) *doctor.ClusterState { return &f.Clusters.Value[0].State.Value }
	audited := func(ago time.Duration) func(*doctor.Facts) {
		return func(f *doctor.Facts) { state(f).Audit.Succeeded = now.Add(-ago) }
	}
	for _, c := range []struct {
		name   string
		change func(*doctor.Facts)
		check  doctor.Name
		want   doctor.Status
	}{
		{"one good trail is enough", trails(stopped, unread, good), doctor.CheckTrail, doctor.Passed},
		{"a trail that cannot be read may be the good one", trails(stopped, unread), doctor.CheckTrail, doctor.Unchecked},
		{"an update that was rolled back leaves a working stack", stackIs("UPDATE_ROLLBACK_COMPLETE"), doctor.CheckStack, doctor.Passed},
		{"a creation that was rolled back does not", stackIs("ROLLBACK_COMPLETE"), doctor.CheckStack, doctor.Fault},
		{"nor does a rollback that failed", stackIs("UPDATE_ROLLBACK_FAILED"), doctor.CheckStack, doctor.Fault},
		{"someone else's stack is a fault", func(f *doctor.Facts) { f.Deployed.Value.Rule = "" }, doctor.CheckStack, doctor.Fault},
		{"a deleted rule is a fault", func(f *doctor.Facts) { f.Rule.Absent = true }, doctor.CheckRule, doctor.Fault},
		{"an audit may be two intervals old", audited(2 * time.Hour), doctor.CheckAudit, doctor.Passed},
		{"and no older", audited(2*time.Hour + time.Second), doctor.CheckAudit, doctor.Fault},
		{
			"a first audit that never comes is a fault", func(f *doctor.Facts) { state(f).Pushed = now.Add(-3 * time.Hour) },
			doctor.CheckAudit, doctor.Fault,
		},
		{
			"a cluster with only baselines has no push to be late after", func(f *doctor.Facts) { state(f).Pushed = time.Time{} },
			doctor.CheckAudit, doctor.Unchecked,
		},
		{
			"an unknown account is not the cluster's", func(f *doctor.Facts) { f.Account.Err = errors.New("timeout") },
			doctor.CheckLocation, doctor.Unchecked,
		},
		{
			"a cluster that cannot be loaded is not left out",
			func(f *doctor.Facts) { f.Clusters.Value[0].State.Err = errors.New("newer format") }, doctor.CheckClusters, doctor.Unchecked,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			facts := doctor.Facts{Target: doctor.Target{Region: "eu-west-1", Stack: "eksdrift"}, Now: now}
			facts.Deployed.Value = doctor.Stack{
				Status: "CREATE_COMPLETE", Table: "table", Topics: notify.Topics{notify.Alerts: "topic"}, Rule: "rule",
			}
			facts.Settings.Value = plan.Settings{AuditInterval: time.Hour, Heartbeat: now}
			facts.Clusters.Value = []doctor.Cluster{{ARN: "arn:aws:eks:eu-west-1:111122223333:cluster/prod"}}
			c.change(&facts)
			checks := doctor.Evaluate(facts).Checks
			i := slices.IndexFunc(checks, func(got doctor.Check) bool { return got.Name == c.check })
			if i < 0 || checks[i].Status != c.want {
				t.Fatalf("got %+v, want %s to be %s", checks, c.check, c.want)
			}
			if c.want == doctor.Fault && len(checks[i].Fix) == 0 {
				t.Errorf("%q names no fix", checks[i].Summary)
			}
		})
	}
}

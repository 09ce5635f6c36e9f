package intake_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"eksdrift/internal/aws/queue"
	"eksdrift/internal/engine/intake"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drill"
)

const (
	samplesDir                   = "../../../events"
	prod       access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	webDev     access.Principal  = "arn:aws:iam::111122223333:role/web-dev"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// samples returns the sample events, by the names of their files.
func samples(t testing.TB) map[string][]byte {
	t.Helper()
	files, err := os.ReadDir(samplesDir)
	ok(t, err)
	events := map[string][]byte{}
	for _, file := range files {
		events[strings.TrimSuffix(file.Name(), ".json")], err = os.ReadFile(filepath.Join(samplesDir, file.Name()))
		ok(t, err)
	}
	return events
}

type repairQueue struct {
	requests []queue.Request
	keys     []string
	err      error
}

func (q *repairQueue) Send(_ context.Context, request queue.Request, deduplicationID string) error {
	q.requests, q.keys = append(q.requests, request), append(q.keys, deduplicationID)
	return q.err
}

// Keep fails whenever Send does.
func (q *repairQueue) Keep(context.Context, queue.Request) error { return q.err }

func (q *repairQueue) handle(t *testing.T, payload []byte) error {
	in := intake.Intake{
		Repairs: q, Inbox: q, OwnRole: "arn:aws:iam::111122223333:role/eksdrift-ReconcileRole", Log: slog.New(slog.DiscardHandler),
	}
	return in.Handle(t.Context(), payload)
}

func TestEachSampleEventHasItsOutcome(t *testing.T) {
	const edit = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
	cluster := access.ClusterScope()
	console := access.Actor{
		ARN: "arn:aws:sts::111122223333:assumed-role/developer/web-team", Principal: "arn:aws:iam::111122223333:role/teams/developer",
		SourceIP: "203.0.113.10", UserAgent: "Mozilla/5.0", Console: true,
	}
	pipeline := access.Actor{
		ARN: "arn:aws:sts::111122223333:assumed-role/terraform-ci/run-4711", Principal: "arn:aws:iam::111122223333:role/terraform-ci",
		SourceIP: "203.0.113.10", UserAgent: "APN/1.0 HashiCorp/1.0 Terraform/1.9.8",
	}
	user := access.Actor{
		ARN: "arn:aws:iam::111122223333:user/oncall", Principal: "arn:aws:iam::111122223333:user/oncall",
		SourceIP: "203.0.113.10", UserAgent: "aws-cli/2.27.0",
	}
	update := func(call access.Call, sets access.Update) access.Change {
		return access.Change{Call: call, Actor: user, Update: "5d1f0c52-7a0e-4c36-9b57-2f4a8e6c1d90", Sets: &sets}
	}
	corp := access.Provider{Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks", Claims: access.Claims{GroupsClaim: "groups"}}
	// The zero change stands for nothing queued.
	outcomes := map[string]access.Change{
		"create-access-entry":        {Call: access.CreateEntry, Actor: pipeline, Principal: webDev},
		"delete-access-entry":        {Call: access.DeleteEntry, Actor: console, Principal: webDev},
		"update-access-entry":        {Call: access.UpdateEntry, Actor: user, Principal: webDev, Groups: []string{"developers"}},
		"associate-access-policy":    {Call: access.AssociatePolicy, Actor: console, Principal: webDev, Policy: edit, Scope: cluster},
		"disassociate-access-policy": {Call: access.DisassociatePolicy, Actor: console, Principal: webDev, Policy: edit},
		"update-cluster-config":      update(access.UpdateCluster, access.Update{AuthMode: access.AuthAPI}),
		"create-cluster":             {Call: access.CreateCluster, Actor: pipeline},
		"delete-cluster":             {Call: access.DeleteCluster, Actor: pipeline},
		"server-error":               {Call: access.DeleteEntry, Actor: user, Principal: webDev},
		"refused":                    {},
		"read-only":                  {},
		"own-call":                   {},
		"malformed":                  {},

		"update-endpoint": update(access.UpdateCluster, access.Update{Endpoint: access.NewEndpoint(true, true, nil).Spec()}),
		"update-logging": update(access.UpdateCluster, access.Update{
			LogsOn: []access.LogType{"api"}, LogsOff: []access.LogType{access.AuditLog, access.AuthenticatorLog},
		}),
		"update-deletion-protection":            update(access.UpdateCluster, access.Update{DeletionProtection: new(false)}),
		"associate-identity-provider-config":    update(access.AssociateProvider, access.Update{Associated: &corp}),
		"disassociate-identity-provider-config": update(access.DisassociateProvider, access.Update{Disassociated: "corp"}),
	}
	events := samples(t)
	loosely := cmp.Options{cmpopts.IgnoreFields(access.Change{}, "ID", "Request"), cmpopts.EquateEmpty()}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(outcomes)), slices.Sorted(maps.Keys(events))); diff != "" {
		t.Fatalf("-outcomes +samples:\n%s", diff)
	}
	for name, change := range outcomes {
		t.Run(name, func(t *testing.T) {
			var q repairQueue
			if err := q.handle(t, events[name]); (err != nil) != (name == "malformed") {
				t.Fatalf("got the error %v", err)
			}
			var want []queue.Request
			if change.Call != "" {
				change.Time = time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
				want = []queue.Request{{Cluster: prod, Changes: []access.Change{change}}}
			}
			if diff := cmp.Diff(want, q.requests, loosely); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			for _, deduplicationID := range q.keys {
				if !bytes.Contains(events[name], []byte(`"eventID": "`+deduplicationID+`"`)) {
					t.Errorf("the request is deduplicated by %q, not by CloudTrail's event id", deduplicationID)
				}
			}
		})
	}
}

// edited returns the sample of a deleted entry with some text replaced.
func edited(t *testing.T, old, replacement string) []byte {
	t.Helper()
	sample := string(samples(t)["delete-access-entry"])
	if !strings.Contains(sample, old) {
		t.Fatalf("the sample has no %s", old)
	}
	return []byte(strings.ReplaceAll(sample, old, replacement))
}

func TestAnUnreadableEventIsAnErrorThatSaysWhy(t *testing.T) {
	for want, payload := range map[string][]byte{
		"unexpected end of JSON": samples(t)["delete-access-entry"][:400],
		`its source is "aws.s3"`: edited(t, "aws.eks", "aws.s3"),
		"no detail.eventName":    edited(t, `"eventName"`, `"other"`),
		"names no cluster":       edited(t, `"name"`, `"other"`),
		"cannot be acted on":     edited(t, `"prod"`, `"prod/../test"`),
		"parsing time":           edited(t, "2026-03-02T09:00:00Z", "yesterday"),
	} {
		var q repairQueue
		if err := q.handle(t, payload); err == nil || !strings.Contains(err.Error(), want) || len(q.requests) > 0 {
			t.Errorf("got %v and %d requests, want %q and none", err, len(q.requests), want)
		}
	}
}

func TestWhatIsQueuedForAnUnusualEvent(t *testing.T) {
	for name, c := range map[string]struct {
		payload   []byte
		principal access.Principal
	}{
		"the envelope's account outranks the record's": {
			edited(t, `"recipientAccountId": "111122223333"`, `"recipientAccountId": "444455556666"`), webDev,
		},
		"a user agent does not make a call eksdrift's": {edited(t, "Mozilla/5.0", "eksdrift"), webDev},
		"nor does a namesake role in another account": {
			edited(t, "111122223333:role/teams/developer", "444455556666:role/eksdrift-ReconcileRole"), webDev,
		},
		"an unreadable principal still gets a look": {edited(t, "arn%3Aaws%3Aiam", "nonsense"), ""},
		"a percent sign in a plain ARN's path is kept": {
			edited(t, "arn%3Aaws%3Aiam%3A%3A111122223333%3Arole%2F", "arn:aws:iam::111122223333:role/a%2Fb/"),
			"arn:aws:iam::111122223333:role/a%2Fb/web-dev",
		},
		"a record without an id takes its envelope's":  {edited(t, `"eventID"`, `"other"`), webDev},
		"a record without a time takes its envelope's": {edited(t, `"eventTime"`, `"other"`), webDev},
	} {
		t.Run(name, func(t *testing.T) {
			var q repairQueue
			ok(t, q.handle(t, c.payload))
			if len(q.requests) != 1 || q.requests[0].Cluster != prod || q.requests[0].Changes[0].Principal != c.principal {
				t.Errorf("got %+v, want one request about %q", q.requests, c.principal)
			}
		})
	}
}

func TestAnEventThatCanBeNeitherQueuedNorKeptFails(t *testing.T) {
	q := repairQueue{err: errors.New("throttled")}
	if err := q.handle(t, samples(t)["delete-access-entry"]); !errors.Is(err, q.err) {
		t.Errorf("got %v, want the queue's error", err)
	}
}

func FuzzOnlySoundRequestsAreQueued(f *testing.F) {
	for _, event := range samples(f) {
		f.Add(event)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		var q repairQueue
		if err := q.handle(t, payload); err != nil && len(q.requests) > 0 {
			t.Fatalf("a request was queued despite %v", err)
		}
		for _, request := range q.requests {
			_, err := access.ParseClusterARN(string(request.Cluster))
			ok(t, err)
			change := request.Changes[0]
			if change.ID == "" || change.Time.IsZero() || !slices.Contains(access.Calls(), change.Call) {
				t.Fatalf("got the change %+v", change)
			}
			if change.Principal != "" {
				_, err = access.ParsePrincipal(string(change.Principal))
				ok(t, err)
			}
		}
	})
}

type traces struct{ err error }

func (t traces) SaveTrace(context.Context, drill.Trace) error { return t.err }

func TestAnUnreadableEventThatMentionsTheDrillsRoleIsNeverLost(t *testing.T) {
	var log strings.Builder
	in := intake.Intake{DrillRole: "eksdrift-DrillRole", Traces: traces{}, Log: slog.New(slog.NewTextHandler(&log, nil))}
	event := []byte(`{"id": "odd-event", "by": "eksdrift-DrillRole"}`)
	if err := in.Handle(t.Context(), event); err != nil || !strings.Contains(log.String(), "odd-event") {
		t.Errorf("got %v and the log %q, want the event in the log and no dead letter", err, &log)
	}
	in.Traces = traces{errors.New("denied")}
	if in.Handle(t.Context(), event) == nil {
		t.Error("without its trace, the event must become a dead letter")
	}
}

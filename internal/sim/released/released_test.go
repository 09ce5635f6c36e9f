// Package released_test opens what the released version stored, with today's code, and runs today's code under
// that version's policies. The files in testdata are ec527eb's or were written by it, and must never be edited.
package released_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/aws/queue"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/iamsim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/simclock"
)

type item struct {
	PK      string `dynamodbav:"pk"`
	SK      string `dynamodbav:"sk"`
	Format  int    `dynamodbav:"format"`
	Token   string `dynamodbav:"token"`
	GPK     string `dynamodbav:"gpk,omitempty"`
	GSK     string `dynamodbav:"gsk,omitempty"`
	Expires int64  `dynamodbav:"expires,omitempty"`
	JSON    string `dynamodbav:"json,omitempty"`
	Gzip    []byte `dynamodbav:"gzip,omitempty"`
	Parts   int    `dynamodbav:"parts,omitempty"`
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gunzip(data []byte) []byte { return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(data))))) }

func fixture[T any](name string) (value T) {
	data := must(os.ReadFile("testdata/format1/" + name))
	if strings.HasSuffix(name, ".gz") {
		data = gunzip(data)
	}
	return must(value, json.Unmarshal(data, &value))
}

// canonical returns a value's JSON with sorted keys.
func canonical(value any) string {
	var generic any
	err := json.Unmarshal(must(json.Marshal(value)), &generic)
	return string(must(json.Marshal(must(generic, err))))
}

// open returns today's stack on the released table, with EKS, IAM and the clock as they were then.
func open(t *testing.T) (*rig.Rig, []item) {
	world := fixture[struct {
		Now        time.Time
		Cluster    ekssim.Spec
		Entries    []ekssim.Entry
		Principals []iamsim.Principal
	}]("aws.json")
	clock := simclock.New()
	clock.Add(world.Now.Sub(clock.Now()))
	parameters := map[string]string{"MaxMode": "enforce", "DigestHour": "off"}
	r := must(rig.New(t.Context(), sandbox.Options{InMemory: true, Clock: clock, Parameters: parameters}))
	r.IAM.Put(world.Principals...)
	r.EKS.AddCluster(world.Cluster).PutEntry(world.Entries...)
	items, db := fixture[[]item]("table.json.gz"), dynamodb.NewFromConfig(r.Config(r.Operator))
	for _, it := range items {
		must(db.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &r.Table, Item: must(attributevalue.MarshalMap(it))}))
	}
	return r, items
}

// readEverything returns the JSON of each value that the store can read.
func readEverything(t *testing.T, r *rig.Rig) map[string]bool {
	ctx, store, read := t.Context(), r.Store, map[string]bool{}
	note := func(values ...any) {
		for _, value := range values {
			read[canonical(value)] = true
		}
	}
	stack := must(store.LoadStack(ctx))
	note(stack.Settings, stack.Controls, stack.Removals, stack.Baselines, must(store.LoadHealth(ctx)))
	for _, listing := range must(store.Listings(ctx)) {
		note(listing)
	}
	dues := must(store.Due(ctx, r.Clock.Now().AddDate(1, 0, 0)))
	for minute := range time.Duration(5) {
		dues = append(dues, must(store.Sweeps(ctx, r.Clock.Now().Add(minute*time.Minute)))...)
	}
	for _, due := range dues {
		note(due)
	}
	clusters := append(must(store.Clusters(ctx)), Prod+"-large", "")
	for _, cluster := range append(clusters, stack.Baselines...) {
		for _, record := range must(store.History(ctx, cluster, time.Time{})) {
			note(record)
		}
		if cluster == "" {
			continue
		}
		state := must(store.Load(ctx, cluster))
		note(cluster, state.Stored.Pointer, state.Controls, state.Ledger, state.Audit)
		note(must(store.Seen(ctx, cluster)), must(store.Progress(ctx, cluster, time.Time{})))
		for _, revision := range must(store.Revisions(ctx, cluster)) {
			doc := must(store.Document(ctx, cluster, revision))
			note(revision, struct {
				Settings *desired.Settings     `json:"settings,omitempty"`
				Entries  []desired.Declaration `json:"entries"`
			}{doc.Settings, doc.Entries})
		}
	}
	return read
}

func TestEveryItemReadsBack(t *testing.T) {
	r, items := open(t)
	read, parts := readEverything(t, r), map[string][]byte{}
	for _, it := range items {
		parts[it.SK] = it.Gzip
	}
	for _, it := range items {
		if it.SK == "LEASE" || strings.HasPrefix(it.SK, "PART#") {
			continue
		}
		for n := range it.Parts {
			it.Gzip = append(it.Gzip, parts[fmt.Sprintf("PART#%s#%04d", it.Token, n)]...)
		}
		if it.JSON == "" {
			it.JSON = string(gunzip(it.Gzip))
		}
		if !read[canonical(json.RawMessage(it.JSON))] {
			t.Errorf("item %s %s does not read back as %.300s", it.PK, it.SK, it.JSON)
		}
	}
	if !must(r.Store.Leased(t.Context(), Prod+"-large")) {
		t.Error("the released version's lease is not respected")
	}
}

func TestEveryFieldKeepsItsName(t *testing.T) {
	stored := fixture[map[string]json.RawMessage]("fields.json")
	for name, value := range map[string]any{
		"ledger": &ledger.Ledger{}, "controls": &control.Controls{}, "listing": &health.Listing{}, "health": &health.Memory{},
		"due": &table.Due{}, "record": &journal.Record{}, "audit": &plan.Audit{}, "pointer": &desired.Pointer{},
		"seen": &table.Seen{}, "settings": &plan.Settings{},
	} {
		if err := json.Unmarshal(stored[name], value); err != nil {
			t.Fatal(name, err)
		}
		if diff := cmp.Diff(canonical(stored[name]), canonical(value)); diff != "" {
			t.Errorf("%s changes when it is read and stored again:\n%s", name, diff)
		}
	}
}

func TestEveryMessageReadsBack(t *testing.T) {
	for name, body := range fixture[map[string]json.RawMessage]("messages.json") {
		request, err := queue.ParseAudit(string(body))
		again := struct {
			Version int `json:"version"`
			queue.Request
		}{1, request}
		if err != nil || canonical(again) != canonical(body) {
			t.Errorf("%s: got %s, %v; want %s", name, canonical(again), err, canonical(body))
		}
	}
}

func TestTheFirstRunsChangeNothing(t *testing.T) {
	r, _ := open(t)
	findings := func() map[string]string {
		found := map[string]string{}
		for _, record := range must(r.Store.Load(t.Context(), Prod)).Ledger.Findings() {
			found[string(record.ID)] = fmt.Sprint(record.Key, record.Severity, record.Action, record.Guard, record.Cause.Kind)
		}
		return found
	}
	before := findings()
	unsent := must(r.Store.History(t.Context(), "", time.Time{}))[0].ID

	// The reconciler reads every principal, and then the schedule brings audits, sweeps and rechecks.
	whole := queue.Request{Cluster: Prod, Audit: &plan.AuditReport{Started: r.Clock.Now(), Whole: true}}
	body := strings.Replace(canonical(whole), "{", `{"version":1,`, 1)
	event := fmt.Appendf(nil, `{"Records":[{"messageId":"1","body":%q}]}`, body)
	if invocation := must(r.Invoke(t.Context(), "reconcile", event)); invocation.Err != nil {
		t.Fatal(invocation.Err)
	}
	if alerts := must(r.NewAlerts()); len(alerts) > 0 {
		t.Errorf("the first run sent %+v", alerts)
	}
	if err := r.Advance(t.Context(), 6*time.Minute); err != nil {
		t.Fatal(err)
	}

	if diff := cmp.Diff(before, findings()); diff != "" || len(before) != 5 {
		t.Errorf("the %d findings changed:\n%s", len(before), diff)
	}
	if writes := r.EKS.Writes(); len(writes) > 0 {
		t.Errorf("the stack wrote %+v", writes)
	}
	if alerts := must(r.NewAlerts()); len(alerts) != 1 || alerts[0].ID != unsent {
		t.Errorf("the stack sent %+v, want only the unsent alert %s", alerts, unsent)
	}
	if failures := r.Failures(); len(failures) > 0 {
		t.Errorf("an invocation failed: %v", failures[0].Err)
	}
}

// A digest that differed would make every principal look just pushed after an upgrade.
func TestDeclarationsKeepTheirDigests(t *testing.T) {
	r, _ := open(t)
	state := must(r.Store.Load(t.Context(), Prod))
	entries := state.Controls.ApplyTo(must(state.Stored.State())).Entries
	stored, computed := map[access.Principal]string{}, map[access.Principal]string{}
	for p, entry := range entries {
		stored[p], computed[p] = state.Ledger.Principals[p].Declared, entry.Digest()
	}
	if diff := cmp.Diff(stored, computed); diff != "" || len(entries) != 10 {
		t.Errorf("the digests of %d declarations:\n%s", len(entries), diff)
	}
}

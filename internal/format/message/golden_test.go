package message_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/decide/storm"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/sandbox"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/watch"
	"eksdrift/internal/watch/controlplane"
)

var rewrite = flag.Bool("update", false, "rewrite the golden files")

const hostile = "<!channel> @here *bold* _it_ `id` $(id) 'q' [x](https://evil.example) <https://evil.example|x>\nWho  root\x1b[2J\u202e"

func now() time.Time { return time.Date(2026, 3, 2, 9, 10, 0, 0, time.UTC) }

func entry(p access.Principal, policy access.PolicyName, namespaces ...string) *access.Entry {
	return new(Holding(p, policy, namespaces...).Entry).Normal()
}

// opened is what on-call is told of a change that a developer made in the console.
func opened(want, live *access.Entry) alert.Update {
	f := drift.Differences(want, live)[0]
	actor := access.Actor{ARN: "arn:aws:sts::111122223333:assumed-role/developer/web-team", SourceIP: "203.0.113.10", Console: true}
	return alert.Update{
		Finding: f, ID: "6d532809f5a55ba0", Status: alert.Open, Since: now(),
		After: live, Guard: guard.Mode, Reason: "mode alert writes nothing",
		Cause: drift.Cause{Kind: drift.EventCause, Change: &access.Change{ID: "e46df2db", Time: now(), Call: f.Fix()[0].Call, Actor: actor}},
	}
}

func repaired(want, live *access.Entry) alert.Update {
	u := opened(want, live)
	u.Status, u.After, u.Done, u.Run = alert.Repaired, want, u.Fix(), "20260302-091000-j45dk5"
	u.Guard, u.Reason = "", "mode enforce repairs all drift"
	u.Cause.Change.Call = drift.Steps(want, live)[0].Call
	return u
}

func unrepaired(want, live *access.Entry) alert.Update {
	u := opened(want, live)
	u.Cause.Change.Call = drift.Steps(want, live)[0].Call
	return u
}

func resolved(u alert.Update) alert.Update {
	u.Status, u.Closes, u.Severity, u.After, u.Guard, u.Reason = alert.Resolved, u.Severity, drift.Info, u.Want, "", "it is no longer found"
	return u
}

func of(updates ...alert.Update) message.Message {
	return message.OfUpdates(drift.Cluster{ARN: Prod, AuthMode: access.AuthAPI}, updates, now())
}

// openedEndpoint is what on-call is told when a developer opens an endpoint that is declared private.
func openedEndpoint() message.Message {
	private, open := access.NewEndpoint(false, true, nil), access.NewEndpoint(true, true, nil)
	declared := desired.State{ControlPlane: access.ControlPlane{Endpoint: private.Spec()}}
	u := opened(entry(Dev, Edit), nil)
	u.Finding = *controlplane.New(plan.Input{Stored: desired.Stored{Cluster: Prod}, Desired: declared}).Compare(
		drift.Key{Kind: drift.EndpointAccess},
		watch.Encode(&controlplane.State{Endpoint: &private}), watch.Encode(&controlplane.State{Endpoint: &open}))
	u.Guard, u.Reason, u.Cause.Change.Call = guard.Manual, drift.NeverWritten, access.UpdateCluster
	u.Cause.Change.Sets = &access.Update{Endpoint: open.Spec()}
	return of(u)
}

func hostileRun() message.Message {
	p := Role("_ops_@here,evil.example")
	u := unrepaired(entry(p, View).WithIdentity(hostile, []string{hostile}), entry(p, View))
	u.Cause.Change.Actor, u.Reason = access.Actor{ARN: hostile, UserAgent: hostile}, hostile
	return of(u)
}

func oversizedRun() message.Message {
	updates := []alert.Update{unrepaired(nil, entry(Stranger, Admin))}
	for i := range access.MaxEntries - 1 {
		updates = append(updates, unrepaired(nil, entry(Role(fmt.Sprint("team-", i)), View)))
	}
	return of(updates...)
}

// summary is the last that the topics get when one person makes the same admin on four clusters.
func summary() message.Message {
	var routing storm.Routing
	for _, cluster := range []access.ClusterARN{Prod, Prod + "-2", Prod + "-3", Prod + "-4"} {
		u := unrepaired(nil, entry(Stranger, Admin))
		m := message.OfUpdates(drift.Cluster{ARN: cluster, AuthMode: access.AuthAPI}, []alert.Update{u}, now())
		routing = storm.Route(storm.Memory{Spreads: routing.Spreads}, m.ForStorms([]alert.ID{u.ID}), now())
	}
	return message.OfStorms(routing.Notices, now())
}

func digest() message.Message {
	order := control.Signature{By: "arn:aws:sts::111122223333:assumed-role/operator/oncall", Reason: "incident 42"}
	prod := health.Cluster{
		Plan:   plan.Without(Prod, plan.Drift, ""),
		Holds:  map[access.Principal]*ledger.Hold{Dev: {Cause: drift.Cause{By: string(Terraform)}, Made: now().Add(-time.Hour)}},
		Fights: map[access.Principal]*ledger.Fight{Role("teleport"): {Since: now().Add(-2 * time.Hour)}},
		Controls: control.Controls{
			AuthMode: &control.ModeOverride{Signature: order, Mode: access.AuthAPI},
			Grants: []control.Grant{
				{Signature: order, Principal: Role("oncall"), Policy: Admin.In("aws"), Scope: access.Scope{Cluster: true}, Until: now().Add(time.Hour)},
			},
			Revocations: map[access.Principal]control.Signature{Role("contractor"): order},
		},
	}
	prod.Findings = []guard.Verdict{
		{Finding: opened(entry(Dev, Edit), nil).Finding, Guard: guard.Behind},
		{Finding: opened(nil, entry(Stranger, Admin)).Finding, Guard: guard.Mode},
	}
	d := health.Fleet{
		Now: now(), Pauses: control.Pauses{{Signature: order, Until: now().Add(time.Hour)}, {Signature: order, Until: now()}},
		Unlisted: []health.Gap{{Account: "444455556666", Reason: "access was denied"}},
		Clusters: []health.Cluster{
			prod, {Plan: plan.Without(Prod+"-2", plan.Clean, "")}, {Plan: plan.Without(Prod+"-3", plan.Unknown, "not yet audited")},
		},
	}.Digest(nil)
	return message.OfDigest(d.Title, d.Lines, now())
}

// deliver sends a message through the SDK, and returns what each kind of subscriber gets.
func deliver(t *testing.T, m message.Message) map[string]string {
	t.Helper()
	s, err := sandbox.New(t.Context(), sandbox.Options{InMemory: true, Parameters: map[string]string{"ChatAlerts": "on"}})
	must(t, err)
	outputs := s.Stack.Outputs
	topics := notify.Topics{
		notify.Alerts: outputs["AlertTopicArn"], notify.Pager: outputs["PagerTopicArn"], notify.Chat: outputs["ChatTopicArn"],
	}
	m.ID = "20260302-091000-deeron"
	must(t, notify.NewSender(s.Config(s.Operator), topics, "default").Send(t.Context(), &notify.Delivery{Message: m}))

	mail, page := s.SNS.MessagesTo(topics[notify.Alerts])[0], s.SNS.MessagesTo(topics[notify.Pager])[0]
	onTheBus := "none\n"
	if events := s.Bus.Events(notify.EventSource); len(events) > 0 {
		onTheBus = fmt.Sprintf("%d of %q, the first:\n%s\n", len(events), events[0].DetailType, events[0].Detail)
	}
	if !strings.Contains(page.Body, `"omitted"`) && mail.For("sqs") != page.Body {
		t.Errorf("the topics' JSON differs:\n%s\n%s", mail.For("sqs"), page.Body)
	}
	attributes, err := json.Marshal(page.Attributes)
	must(t, err)
	return map[string]string{
		"1 subject": mail.Subject + "\n", "2 email": mail.For("email"), "3 chat": indent(t, s.SNS.MessagesTo(topics[notify.Chat])[0].Body),
		"4 attributes": indent(t, string(attributes)), "5 json": indent(t, page.Body),
		"6 eventbridge": onTheBus,
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func indent(t *testing.T, body string) string {
	t.Helper()
	var out bytes.Buffer
	must(t, json.Indent(&out, []byte(body), "", "  "))
	return out.String() + "\n"
}

// abridge keeps both ends of a long text.
func abridge(text string) string {
	const head, tail = 30, 10
	lines := slices.Collect(strings.Lines(text))
	if len(lines) < 200 {
		return text
	}
	return fmt.Sprintf("%s[%d lines]\n%s", strings.Join(lines[:head], ""), len(lines)-head-tail, strings.Join(lines[len(lines)-tail:], ""))
}

func TestEveryFormatIsAsItsGoldenFile(t *testing.T) {
	admin, node := unrepaired(nil, entry(Stranger, Admin)), (&access.Entry{Principal: Role("nodes"), Type: access.EC2Linux}).Normal()
	for name, message := range map[string]message.Message{
		"repaired":      of(repaired(entry(Dev, Edit, "web"), entry(Dev, Edit).Bare())),
		"new-admin":     of(admin),
		"endpoint":      openedEndpoint(),
		"resolved":      of(resolved(admin)),
		"node-restored": of(repaired(node, nil)),
		"hostile":       hostileRun(),
		"hostile-order": message.OfOrder(alert.Pause, drift.Warning, journal.Record{
			Cluster: Prod, Time: now(), Summary: hostile, By: hostile, Reason: hostile, Details: []string{hostile},
		}),
		"oversized": oversizedRun(),
		"digest":    digest(),
		"summary":   summary(),
	} {
		t.Run(name, func(t *testing.T) {
			var got strings.Builder
			formats := deliver(t, message)
			for _, format := range slices.Sorted(maps.Keys(formats)) {
				fmt.Fprintf(&got, "-- %s --\n%s", format, abridge(formats[format]))
			}
			path := filepath.Join("testdata", name+".golden")
			if *rewrite {
				must(t, os.WriteFile(path, []byte(got.String()), 0o644))
			}
			want, err := os.ReadFile(path)
			must(t, err)
			if diff := cmp.Diff(string(want), got.String()); diff != "" {
				t.Errorf("-want +got; if that is meant, run the test with -update:\n%s", diff)
			}
		})
	}
}

type chat struct {
	Content struct {
		Title, Description string
		NextSteps          []string
	}
	Metadata struct{ ThreadID, Summary string }
}

func chatOf(t *testing.T, m message.Message) (c chat) {
	t.Helper()
	must(t, json.Unmarshal([]byte(deliver(t, m)["3 chat"]), &c))
	return c
}

func TestUsersTextIsInertInChat(t *testing.T) {
	c := chatOf(t, hostileRun())
	shown := fmt.Sprint(c.Content, c.Metadata.Summary)
	for _, markup := range []string{"<", "@", "*bold", "_it_", "_ops", "`id", "](", "://", "evil.example", "\nWho  root", "\x1b", "\u202e"} {
		if strings.Contains(shown, markup) {
			t.Errorf("%q reaches chat:\n%s", markup, shown)
		}
	}
}

func TestAnEndJoinsTheThreadOfTheMessageThatOpenedSeveral(t *testing.T) {
	first, second := unrepaired(nil, entry(Stranger, Admin)), unrepaired(entry(Dev, Edit), nil)
	later := second
	later.Since = now().Add(time.Hour)
	thread := func(updates ...alert.Update) string { return chatOf(t, of(updates...)).Metadata.ThreadID }
	if opening, end, other := thread(first, second), thread(resolved(second)), thread(later); opening != end || other == opening {
		t.Errorf("the opening has thread %s, the end %s and a later finding %s", opening, end, other)
	}
}

func TestUndoIsNotSuggestedForARunThatRestoredAnAdmin(t *testing.T) {
	if text := of(repaired(entry(Platform, Admin), nil), repaired(entry(Dev, Edit), nil)).Text(); strings.Contains(text, "undo") {
		t.Errorf("the email suggests an undo:\n%s", text)
	}
}

func TestAnEndWithoutAChangeOfTheEntrySaysSo(t *testing.T) {
	accepted := resolved(unrepaired(nil, entry(Stranger, Admin)))
	accepted.After = accepted.Live
	if text := of(accepted).Text(); strings.Contains(text, "Desired") ||
		!strings.Contains(text, "AmazonEKSClusterAdminPolicy (cluster) (unchanged)") {
		t.Errorf("got:\n%s", text)
	}
}

func TestChatKeepsTheSignsOfAPushAndShowsNoEmoji(t *testing.T) {
	record := journal.Record{
		Cluster: Prod, Time: now(), Reason: ":white_check_mark: approved", Details: []string{"+ " + string(Dev), "- " + string(Stranger)},
	}
	got := chatOf(t, message.OfOrder(alert.Push, drift.Info, record)).Content.Description
	if want := fmt.Sprintf("∶white_check_mark: approved\n＋ %s\n− %s", Dev, Stranger); !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestChatHidesNeitherACaveatNorTheRestOfARepair(t *testing.T) {
	want := entry(Dev, Edit, "web").WithScope(View.In("aws"), access.ClusterScope()).
		WithScope(access.AdminPolicy.In("aws"), access.Namespaces("dev"))
	cluster := drift.Cluster{ARN: Prod, AuthMode: access.AuthAPIAndConfigMap}
	c := chatOf(t, message.OfUpdates(cluster, []alert.Update{unrepaired(want, nil)}, now())).Content
	if !strings.Contains(c.Description, "aws-auth") || c.NextSteps[len(c.NextSteps)-1] != "More steps are in the email" {
		t.Errorf("got %+v", c)
	}
}

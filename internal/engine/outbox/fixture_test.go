package outbox_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/bench"
	"eksdrift/internal/sim/rig"
	. "eksdrift/internal/sim/scene"
)

var clusters = flag.Int("clusters", 14, "how many clusters a storm reaches; more than the stack's ten removals an hour")

// fleet is some clusters that each declare an admin and a developer.
type fleet struct {
	*bench.Fleet
	t *testing.T
	// all holds every message that told has returned.
	all []rig.Alert
}

// newFleet returns a fleet whose clusters also hold some entries, which a baseline declares.
func newFleet(t *testing.T, size int, mode desired.Mode, baseline string, held ...desired.Declaration) *fleet {
	f := &fleet{Fleet: bench.New(t, bench.Size{Clusters: size, Entries: 2}), t: t}
	f.IAM.Ensure(string(Stranger))
	if baseline != "" {
		f.pushBaseline(baseline)
	}
	for i, cluster := range f.Clusters {
		(&Scene{Cluster: cluster}).Seed(held...)
		doc := f.Document(i)
		doc.Settings.Mode = mode
		f.must(f.PushDocument(t.Context(), doc))
	}
	f.Pass(2 * time.Minute)
	f.told()
	return f
}

func (f *fleet) must(errs ...error) {
	f.t.Helper()
	for _, err := range errs {
		if err != nil {
			f.t.Fatal(err)
		}
	}
}

func (f *fleet) pushBaseline(entries string) {
	f.t.Helper()
	f.must(f.Push(f.t.Context(), "apiVersion: eksdrift/v1\ncluster: arn:aws:eks:*:*:cluster/prod*\nentries: ["+entries+"]"))
}

// grant makes the developer an admin of some clusters, as a person in the console.
func (f *fleet) grant(by string, clusters ...int) {
	f.t.Helper()
	for _, i := range clusters {
		f.must(f.Editor(f.ARN(i), f.Session("developer", by)).Associate(f.t.Context(), f.developer(), Admin))
	}
}

func (f *fleet) developer() access.Principal { return f.Entries[1].Principal }

func (f *fleet) react() {
	f.t.Helper()
	f.must(f.Settle(f.t.Context()))
}

// told returns the messages about findings since it was last called, without repeats.
func (f *fleet) told() (news []rig.Alert) {
	f.t.Helper()
	alerts, err := f.NewAlerts()
	f.must(err)
	for _, a := range alerts {
		if a.Type == alert.Findings && !slices.ContainsFunc(f.all, func(b rig.Alert) bool { return a.ID == b.ID }) {
			news, f.all = append(news, a), append(f.all, a)
		}
	}
	return news
}

// wantTold checks the new messages. Each reads "SEVERITY STATUS", and a summary's also "of CLUSTERS".
func (f *fleet) wantTold(want ...string) []rig.Alert {
	f.t.Helper()
	var got []string
	alerts := f.told()
	for _, a := range alerts {
		line := fmt.Sprint(a.Severity, " ", a.Findings[0].Status)
		if a.IsSummary() {
			line += fmt.Sprint(" of ", len(a.Details))
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("on-call was told %q, want %q\n%s", got, want, subjects(alerts))
	}
	return alerts
}

// wantFew checks that the new messages hold a summary and at most five pages, and counts them by severity.
func (f *fleet) wantFew() map[drift.Severity]int {
	f.t.Helper()
	alerts, count := f.told(), map[drift.Severity]int{}
	for _, a := range alerts {
		count[a.Severity]++
	}
	f.t.Logf("%v:\n%s", count, subjects(alerts))
	if count[drift.Critical] > 5 || !slices.ContainsFunc(alerts, rig.Alert.IsSummary) {
		f.t.Error("want a summary, and at most five critical messages")
	}
	return count
}

// wantAnUnrelatedGrantToPage makes an admin on the last cluster while a storm lasts, and returns what the run for that event told.
func (f *fleet) wantAnUnrelatedGrantToPage() message.Item {
	f.t.Helper()
	if review, err := f.Store.Review(f.t.Context()); review == nil {
		f.t.Fatalf("the storm is over: %v", err)
	}
	last := len(f.Clusters) - 1
	f.grant("mallory", last)
	f.react()
	alerts := f.told()
	if len(alerts) != 1 || alerts[0].Severity != drift.Critical || alerts[0].Cluster != f.ARN(last) {
		f.t.Fatalf("an unrelated grant in the middle of the storm told\n%s", subjects(alerts))
	}
	return alerts[0].Findings[0]
}

// wantAllEnded checks that a pager has no incident left, and got no end of one that it never had.
func (f *fleet) wantAllEnded() {
	f.t.Helper()
	f.told()
	open := map[alert.ID]drift.Severity{}
	for _, a := range f.all {
		for _, item := range a.Findings {
			if item.Status == alert.Open {
				open[item.ID] = slices.MaxFunc([]drift.Severity{open[item.ID], item.Severity}, drift.Severity.Compare)
				continue
			}
			if opened := open[item.ID]; item.Closes.Compare(opened) < 0 || (opened == "" && item.Closes != "") {
				f.t.Errorf("%q closes %q of what was opened as %q", a.Subject, item.Closes, open[item.ID])
			}
			delete(open, item.ID)
		}
	}
	if len(open) > 0 {
		f.t.Errorf("%v never ended:\n%s", open, subjects(f.all))
	}
}

// onTheBus counts the clusters of which EventBridge has had a finding of a kind.
func (f *fleet) onTheBus(kind drift.Kind) int {
	var clusters []string
	for _, e := range f.Bus.Events("eksdrift") {
		if strings.Contains(string(e.Detail), fmt.Sprintf(`"kind":%q`, kind)) {
			clusters = append(clusters, strings.Join(e.Resources, ""))
		}
	}
	return len(access.Set(clusters))
}

func subjects(alerts []rig.Alert) (lines string) {
	for _, a := range alerts {
		lines += fmt.Sprintln(a.Time.Format("15:04"), a.Severity, a.Cluster.Name(), a.Title)
	}
	return lines
}

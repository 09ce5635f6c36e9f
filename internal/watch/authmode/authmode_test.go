package authmode_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
	"eksdrift/internal/watch"
	"eksdrift/internal/watch/authmode"
	"eksdrift/internal/watch/entries"
)

const prod access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// described is a cluster of which only the description is read.
type described struct {
	entries.Cluster
	entries.Directory
	mode access.AuthMode
}

func (d described) Describe(context.Context) (drift.Cluster, error) {
	return drift.Cluster{ARN: prod, Status: drift.Active, AuthMode: d.mode, Created: noon.Add(-10 * time.Hour)}, nil
}

func (described) Lookup(context.Context, []access.Principal) map[access.Principal]drift.Identity {
	return nil
}

// Each case starts from a ledger as the first release stores it.
func TestAChangeOfTheAuthenticationMode(t *testing.T) {
	const both, api = access.AuthAPIAndConfigMap, access.AuthAPI
	const noticed = "noticed warning: the authentication mode changed from API_AND_CONFIG_MAP to API"
	call := access.Change{ID: "1", Call: access.UpdateCluster, Time: noon.Add(-time.Minute), Update: "1", Actor: access.Actor{ARN: "ann"}}
	withSets := call
	withSets.Sets = &access.Update{AuthMode: api}
	for name, c := range map[string]struct {
		before, live, declared access.AuthMode
		events                 []access.Change
		underWay               *access.Change
		want, named            string
	}{
		"the first read is no change":    {live: api},
		"the same mode is no change":     {before: api, live: api},
		"a change is noticed at once":    {before: both, live: api, want: noticed},
		"a read that goes back is stale": {before: api, live: both, declared: api},
		"its update is its cause": {
			before: both, live: api, events: []access.Change{withSets}, want: noticed, named: "ann",
		},
		"so is one that the first release queued":        {before: both, live: api, events: []access.Change{call}, want: noticed, named: "ann"},
		"so is one that the first release was following": {before: both, live: api, underWay: &call, want: noticed, named: "ann"},
		"a change past the declared mode is one open finding, without a wait": {
			before: both, live: api, declared: both, events: []access.Change{withSets},
			want: "open warning: the authentication mode is API, not API_AND_CONFIG_MAP", named: "ann",
		},
	} {
		t.Run(name, func(t *testing.T) {
			document := desired.Document{Source: "default", Settings: &desired.Settings{AuthenticationMode: c.declared}}
			in, err := plan.OfDocuments(prod, map[access.ClusterARN][]desired.Document{prod: {document}}, noon)
			unit.Equal(t, "error", err, nil)
			in.Ledger.Cluster = ledger.ClusterMemory{AuthMode: c.before, Created: noon.Add(-10 * time.Hour), Updated: c.underWay}
			if c.underWay != nil {
				in.Ledger.Cluster.Following = []ledger.Followed{{Update: "1", Until: noon.Add(time.Hour)}}
			}
			in.Ledger.Join(nil)
			cluster := described{mode: c.live}
			live, err := watch.Reader{
				Reader: entries.Reader{Cluster: cluster, Directory: cluster},
				Kinds:  func(in plan.Input) []watch.AnyKind { return []watch.AnyKind{authmode.New(in)} },
			}.Part(t.Context(), in, entries.Target{}, plan.KindReads{})
			unit.Equal(t, "error", err, nil)

			next := plan.Decide(in, &plan.Events{Changes: c.events}, live, control.Run{Actor: control.Stack(), Now: noon}).Ledger
			var told string
			for _, u := range next.TakeAlerts() {
				told += fmt.Sprintf("%s %s: %s", u.Status, u.Severity, u.Summary())
				unit.Equal(t, "who is named", u.Cause.Author(), c.named)
				const releasedID alert.ID = "46560f16d35339be"
				unit.Equal(t, "id", u.ID, releasedID)
			}
			unit.Equal(t, "told", told, c.want)
			stored, _ := next.Split()
			unit.Equal(t, "the mode where the first release reads it", stored.Cluster.AuthMode, api)
			unit.Equal(t, "findings where the first release reads them", len(stored.Findings()), len(next.Findings()))
		})
	}
}

package alert_test

import (
	"reflect"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

func TestNewID(t *testing.T) {
	type problem struct {
		cluster access.ClusterARN
		key     drift.Key
		since   time.Time
	}
	for name, c := range map[string]struct {
		change func(*problem)
		same   bool
	}{
		"the same problem has the same id":          {func(*problem) {}, true},
		"the time zone does not matter":             {func(p *problem) { p.since = p.since.In(time.FixedZone("east", 3600)) }, true},
		"another cluster has another id":            {func(p *problem) { p.cluster = "staging" }, false},
		"another kind has another id":               {func(p *problem) { p.key.Kind = drift.ScopeChanged }, false},
		"another principal has another id":          {func(p *problem) { p.key.Principal = "oncall" }, false},
		"another policy has another id":             {func(p *problem) { p.key.Policy = "edit" }, false},
		"a problem that began later has another id": {func(p *problem) { p.since = p.since.Add(time.Nanosecond) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := problem{"prod", drift.Key{Kind: drift.ExtraAssociation, Principal: "web-dev", Policy: "view"}, time.Unix(1e9, 0).UTC()}
			before := alert.NewID(p.cluster, p.key, p.since)
			c.change(&p)
			if after := alert.NewID(p.cluster, p.key, p.since); (after == before) != c.same || len(after) != 16 {
				t.Errorf("the id was %q and is %q", before, after)
			}
		})
	}
}

func TestTheEndOfAProblemIsInfoAndSaysWhatItCloses(t *testing.T) {
	key := drift.Key{Kind: alert.KindFight, Principal: "web-dev"}
	open := alert.Update{ID: "1", Status: alert.Open, Reason: "it goes on", Finding: drift.Finding{Key: key, Severity: drift.Critical}}
	want := alert.Update{
		ID: "1", Status: alert.Resolved, Reason: "it is over", Closes: drift.Critical, Finding: drift.Finding{Key: key, Severity: drift.Info},
	}
	if got := open.Resolve("it is over"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSummary(t *testing.T) {
	about := func(kind drift.Kind, detail string) alert.Update {
		return alert.Update{Finding: drift.Finding{Key: drift.Key{Kind: kind}, Detail: detail}}
	}
	mode := func(status alert.Status, want, live access.AuthMode) alert.Update {
		return alert.Update{
			Status: status, Finding: drift.Finding{Key: drift.Key{Kind: drift.AuthenticationMode}, WantMode: want, LiveMode: live},
		}
	}
	for name, c := range map[string]struct {
		update alert.Update
		want   string
	}{
		"a fight adds its detail":       {about(alert.KindFight, "against web-dev"), "another writer keeps undoing repairs (against web-dev)"},
		"an unreadable cluster says so": {about(alert.KindUnreadable, ""), "the cluster cannot be read"},
		"a deleted cluster says so":     {about(alert.KindDeleted, ""), "the cluster was deleted"},
		"an unlisted account is named":  {about(alert.KindUnlisted, "account 111122223333"), "account 111122223333 cannot be listed"},
		"a silent place is named":       {about(alert.KindNoEvents, "eu-west-1"), "the event path looks broken: no events from eu-west-1"},
		"a noticed mode is a change": {
			mode(alert.Noticed, access.AuthAPIAndConfigMap, access.AuthAPI), "the authentication mode changed from API_AND_CONFIG_MAP to API",
		},
		"an open mode is a difference": {
			mode(alert.Open, access.AuthAPIAndConfigMap, access.AuthAPI), "the authentication mode is API, not API_AND_CONFIG_MAP",
		},
		"a finding words itself, with its detail once": {
			about(drift.PrincipalGone, "a user has the name"), "the principal does not exist in IAM (a user has the name)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.update.Summary(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

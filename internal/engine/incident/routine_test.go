package incident_test

import (
	"bytes"
	"testing"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/engine/incident"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/eventsim"
	. "eksdrift/internal/sim/scene"
)

func TestAnApplyThatChangesNoAccessTellsNoPerson(t *testing.T) {
	const pipeline, person = "arn:aws:sts::111122223333:assumed-role/terraform/run-1", "arn:aws:sts::111122223333:assumed-role/stranger/eve"
	const repaired = "info repaired missing-association web-dev"
	all := []string{"info pause", "info push", "info resume"}
	for name, c := range map[string]struct {
		caller   string
		pause    time.Duration
		declares desired.Declaration
		everyone bool
		want     []string
	}{
		"a trusted writer": {caller: pipeline, pause: time.Hour, declares: Holding(Platform, Admin)},
		"anyone else":      {caller: person, pause: time.Hour, declares: Holding(Platform, Admin), want: all},
		"a change of access is told": {
			caller: pipeline, pause: time.Hour, declares: Holding(Dev, View), want: []string{"info push", repaired},
		},
		"so is a long pause, with its end": {
			caller: pipeline, pause: 3 * time.Hour, declares: Holding(Platform, Admin), want: []string{all[0], all[2]},
		},
		"so is the end of another's pause": {
			caller: pipeline, pause: time.Hour, declares: Holding(Platform, Admin), everyone: true, want: []string{all[0], all[2]},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(t, BesideTerraform(desired.Enforce))
			pauser, author := incident.Pauser{Store: s.Store, Clock: s.Clock}, order.Author{Cluster: Prod, By: c.caller}
			if c.everyone {
				_, err := pauser.Pause(s.Ctx, order.Author{Cluster: Prod, By: person}, time.Hour)
				s.Must(err)
			}
			since := s.Clock.Now()
			_, err := pauser.Pause(s.Ctx, author, c.pause)
			s.Must(err)
			doc := desired.Document{Cluster: Prod, Source: "applied", Entries: []desired.Declaration{c.declares}}
			prepared, err := s.Pusher.Prepare(s.Ctx, push.Request{Cluster: Prod, Author: c.caller, Documents: []desired.Document{doc}})
			s.Must(err)
			_, err = s.Pusher.Commit(s.Ctx, prepared)
			s.Must(err)
			_, _, err = pauser.Resume(s.Ctx, author, c.everyone)
			s.Must(err)
			records, err := s.Store.History(s.Ctx, Prod, since)
			s.Must(err)
			s.Pass(2 * time.Minute)
			s.Told(c.want...)
			if orders := ordersOnTheBus(s); len(records) != 3 || orders < 3 {
				t.Errorf("history has %d records and the bus %d orders, want 3 of each", len(records), orders)
			}
		})
	}
}

func ordersOnTheBus(s *Scene) int {
	return len(access.Filter(s.Bus.Events("eksdrift"), func(e eventsim.Event) bool {
		return e.DetailType == "eksdrift Order" && !bytes.Contains(e.Detail, []byte("/operator/"))
	}))
}

package table_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/aws/queue"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/engine/outbox"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
)

func (f *fixture) schedule(cluster access.ClusterARN, task table.Task, at time.Time) {
	f.t.Helper()
	f.commit(cluster, func(tx *table.Tx) { tx.Schedule(task, at) })
}

// wantDue checks what is due now, and returns it.
func (f *fixture) wantDue(want ...table.Task) []*table.Due {
	f.t.Helper()
	dues, err := f.Due(f.t.Context(), f.clock.Now())
	check(f.t, err)
	var got []table.Task
	for _, due := range dues {
		got = append(got, due.Task)
	}
	equal(f.t, "due", got, want)
	if f.t.Failed() {
		f.t.FailNow()
	}
	return dues
}

func (f *fixture) postpone(due *table.Due, d time.Duration) bool {
	f.t.Helper()
	claimed, err := f.Postpone(f.t.Context(), due, f.clock.Now().Add(d))
	check(f.t, err)
	return claimed
}

func TestDue(t *testing.T) {
	t.Run("oldest first, over all clusters and time zones, and nothing early", func(t *testing.T) {
		f := newFixture(t)
		now := f.clock.Now().Truncate(time.Second)
		f.schedule(prod, table.TaskAudit, now.Add(-time.Second/2))
		f.schedule(staging, table.TaskRecheck, now.Add(-time.Second))
		f.schedule(prod, table.TaskOrders, now.Add(-time.Hour).In(time.FixedZone("east", 9*3600)))
		f.schedule(staging, table.TaskAudit, now.Add(time.Minute))
		f.wantDue(table.TaskOrders, table.TaskRecheck, table.TaskAudit)
	})

	t.Run("a task is moved or cancelled, never doubled", func(t *testing.T) {
		f := newFixture(t)
		f.schedule(prod, table.TaskAudit, f.clock.Now())
		f.schedule(prod, table.TaskAudit, f.clock.Now())
		f.wantDue(table.TaskAudit)
		f.schedule(prod, table.TaskAudit, time.Time{})
		f.wantDue()
	})

	t.Run("every retry is kept with its request", func(t *testing.T) {
		f := newFixture(t)
		request := queue.Request{Cluster: prod, Suspects: []access.Principal{principal("web-dev")}}
		check(t, f.Retry(t.Context(), request, f.clock.Now()))
		check(t, f.Retry(t.Context(), request, f.clock.Now()))
		equal(t, "request", *f.wantDue(table.TaskRetry, table.TaskRetry)[1].Request, request)
	})

	t.Run("one of two readers claims it, until it is due again", func(t *testing.T) {
		f := newFixture(t)
		f.schedule(prod, table.TaskAudit, f.clock.Now())
		first, second := f.wantDue(table.TaskAudit)[0], f.wantDue(table.TaskAudit)[0]
		equal(t, "claims", []bool{f.postpone(first, time.Minute), f.postpone(second, time.Minute)}, []bool{true, false})
		f.wantDue()
		f.clock.Add(time.Minute)
		equal(t, "same deduplication id", f.wantDue(table.TaskAudit)[0].DeduplicationID() == second.DeduplicationID(), false)
	})

	t.Run("finished work is not brought back by a late claim", func(t *testing.T) {
		f := newFixture(t)
		f.schedule(prod, table.TaskOrders, f.clock.Now())
		due := f.wantDue(table.TaskOrders)[0]
		check(t, f.Finish(t.Context(), due))
		equal(t, "claimed", f.postpone(due, 0), false)
		f.wantDue()
	})

	t.Run("work that was asked for anew outlives the old claim and finish", func(t *testing.T) {
		f := newFixture(t)
		at := f.clock.Now()
		f.schedule(prod, table.TaskOrders, at)
		old := f.wantDue(table.TaskOrders)[0]
		f.schedule(prod, table.TaskOrders, at)
		equal(t, "claimed", f.postpone(old, time.Hour), false)
		check(t, f.Finish(t.Context(), old))
		f.wantDue(table.TaskOrders)
	})

	t.Run("an unreadable item holds up no other", func(t *testing.T) {
		f := newFixture(t)
		f.schedule(prod, table.TaskAudit, f.clock.Now())
		f.schedule(prod, table.TaskOrders, f.clock.Now())
		f.rewrite("DUE#audit", toNewerFormat)
		dues, err := f.Due(t.Context(), f.clock.Now())
		wantError(t, err, table.ErrNewerFormat)
		equal(t, "readable items", len(dues), 1)
	})
}

type sender func(*notify.Delivery) error

func (s sender) Send(_ context.Context, delivery *notify.Delivery) error { return s(delivery) }

// alert stores an alert, and returns it as it is stored.
func (f *fixture) alert(m message.Message) *table.Due {
	f.commit(prod, func(tx *table.Tx) { tx.Alert(m) })
	alerts, err := f.Alerts(f.t.Context(), prod)
	check(f.t, err)
	return alerts[0]
}

func (f *fixture) deliver(due *table.Due, s sender) error {
	return (&outbox.Outbox{Store: f.Store, Sender: s, Clock: f.clock}).Deliver(f.t.Context(), due)
}

func TestDeliver(t *testing.T) {
	errRefused := errors.New("refused")
	confirm := sender(func(*notify.Delivery) error { return nil })
	halfway := sender(func(d *notify.Delivery) error {
		d.Published, d.Put = true, []int{0}
		return errRefused
	})

	for name, reason := range map[string]string{"a short alert": "short", "an alert larger than an item": noise(overAnItem)} {
		t.Run(name+" stays, with its progress, until all is confirmed", func(t *testing.T) {
			f := newFixture(t)
			message := message.Message{ID: "first", Cluster: prod, Reason: reason, Time: f.clock.Now().Add(time.Minute).UTC()}
			due := f.alert(message)
			f.wantDue()
			wantError(t, f.deliver(due, halfway), errRefused)

			f.clock.Add(24 * time.Hour)
			due = f.wantDue(table.TaskAlert)[0]
			equal(t, "delivery", *due.Delivery, notify.Delivery{Message: message, Published: true, Put: []int{0}})
			f.items()
			check(t, f.deliver(due, confirm))
			f.wantDue()
		})
	}

	t.Run("a failed send does not bring back what another has confirmed", func(t *testing.T) {
		f := newFixture(t)
		due := f.alert(message.Message{ID: "first", Cluster: prod})
		check(t, f.deliver(f.wantDue(table.TaskAlert)[0], confirm))
		wantError(t, f.deliver(due, halfway), errRefused)
		f.wantDue()
	})
}

func TestWorkAboutAnotherPartitionsClusterIsRefused(t *testing.T) {
	f := newFixture(t)
	f.schedule(staging, table.TaskOrders, f.clock.Now())
	f.commit(prod, func(tx *table.Tx) { tx.Alert(message.Message{ID: "forged", Cluster: staging}) })
	dues, err := f.Due(t.Context(), f.clock.Now())
	if err == nil || len(dues) != 1 || dues[0].Task != table.TaskOrders {
		t.Errorf("got %+v, %v; want an error and the other cluster's work", dues, err)
	}
}

func TestAlertThatWaitsItsTurnIsKeptWithoutAnError(t *testing.T) {
	f := newFixture(t)
	due := f.alert(message.Message{ID: "second", Cluster: prod})
	due.Delivery.Behind = []notify.Channel{notify.Pager}
	check(t, f.deliver(due, sender(func(d *notify.Delivery) error {
		d.Published, d.Chatted = true, true
		return nil
	})))
	f.wantDue(table.TaskAlert)
}

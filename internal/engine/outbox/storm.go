package outbox

import (
	"context"
	"errors"
	"maps"
	"slices"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/storm"
	"eksdrift/internal/format/message"
)

// route decides, once, which of a claimed alert's findings the topics get. The answer is stored together with any
// summary that takes their place, so a crash loses neither. It reports whether it stored a summary.
func (o *Outbox) route(ctx context.Context, due *table.Due) (summarized bool, err error) {
	d := due.Delivery
	if d.Routed || d.Published || d.Paged || d.Chatted || due.Cluster == "" || len(d.Message.Findings) == 0 {
		return false, nil
	}
	findings := d.Message.ForStorms(d.First)
	origins := storm.Origins(findings)
	err = o.Store.Contend(ctx, table.ErrStale, func(bool) error {
		loaded, err := o.Store.LoadStorms(ctx, due.Cluster, origins)
		if err != nil {
			return err
		}
		now := o.Clock.Now() // After the read, so that a summary is younger than those that it follows.
		routing := storm.Route(storm.Memory{Spreads: loaded.Spreads, Folds: loaded.Folds[due.Cluster]}, findings, now)
		tx := o.Store.BeginStack(table.Stack{})
		tx.SaveRouted(due, routing.Folded)
		tx.SaveFolds(loaded, due.Cluster, routing.Folds)
		for origin, spreads := range routing.Spreads {
			tx.SaveSpreads(loaded, origin, spreads)
		}
		summarized = len(routing.Notices) > 0
		if summarized {
			tx.Alert(message.OfStorms(routing.Notices, now))
			tx.ScheduleReview(storm.NextReview(now))
		}
		return tx.Commit(ctx)
	})
	return summarized && err == nil, err
}

// review stores the updates and ends of storms, if it is time to. Reviews go on for as long as there is a storm.
func (o *Outbox) review(ctx context.Context) error {
	now := o.Clock.Now()
	due, err := o.Store.Review(ctx)
	if due == nil || !due.HasCome(now) {
		return err
	}
	if claimed, err := o.Store.Postpone(ctx, due, storm.NextReview(now)); !claimed {
		return err
	}
	loaded, err := o.Store.LoadAllStorms(ctx)
	if err != nil {
		return err
	}
	storming := false
	for _, origin := range slices.Sorted(maps.Keys(loaded.Spreads)) {
		if !loaded.Spreads[origin].Storming() {
			continue
		}
		next, notices := storm.Review(loaded.Spreads[origin], loaded.Folds, now)
		tx := o.Store.BeginStack(table.Stack{})
		tx.SaveSpreads(loaded, origin, next)
		if len(notices) > 0 {
			tx.Alert(message.OfStorms(notices, o.Clock.Now()))
		}
		failure := tx.Commit(ctx)
		storming = storming || next.Storming() || failure != nil
		if !errors.Is(failure, table.ErrStale) { // A storm that a finding has just joined is left to the next review.
			err = errors.Join(err, failure)
		}
	}
	if storming {
		return err
	}
	return o.Store.Finish(ctx, due)
}

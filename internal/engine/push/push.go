// Package push changes a cluster's desired state. It is what `push`, `forget` and `rollback`
// share: work out the change, hold it against the guards, and store it with its announcement.
package push

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch"
)

// Clusters reaches clusters for reading. A push works without, only less well informed, since
// a CI role may have no access to EKS.
type Clusters interface {
	Reader(cluster access.ClusterARN) watch.Reader
}

// Pusher changes desired state.
type Pusher struct {
	Store    *table.Store
	Clusters Clusters
	Clock    clock.Clock
}

// Request is a change to one cluster's sources.
type Request struct {
	Cluster   access.ClusterARN
	Documents []desired.Document
	Forget    []desired.SourceName
	// ForgetAll forgets whatever sources there are.
	ForgetAll bool
	// Rollback is set if the documents are earlier revisions.
	Rollback bool
	Author   string
	Reason   string
	// Force passes the guard against a push that looks like an accident.
	Force bool
}

// Prepared is a push that the guards allow, ready to be shown and committed.
type Prepared struct {
	desired.Change
	Request Request
	State   *table.State
	// Absent is set on a first push if EKS says that there is no such cluster.
	Absent bool
	// Kept holds the principals that the push drops, and that keep their access.
	Kept []plan.Kept
	// Covered holds, for a baseline, what the push means for each known cluster that fits it.
	Covered []Prepared

	// crowded is the part of Kept that follows from the removals on other clusters.
	crowded []plan.Kept
}

// Mode returns the mode that will be in effect.
func (p Prepared) Mode() desired.Mode {
	return p.After.Settings.ModeOrDefault().Cap(p.State.Stack.Settings.MaxMode)
}

// StartsEnforcing reports whether this is the push that sets the cluster to enforce. Under a
// baseline that enforces, that is the cluster's first, which has every entry compared.
func (p Prepared) StartsEnforcing() bool {
	enforced := p.Before.Settings.Mode == desired.Enforce && (p.State.Stored.HasOwnSource() || !p.Next.HasOwnSource())
	return !p.Request.Cluster.IsPattern() && p.After.Settings.Mode == desired.Enforce && !enforced
}

// Yielded returns the principals that the snapshot gives up with this push, or names in vain.
func (p Prepared) Yielded() []access.Principal {
	before := slices.Concat(p.State.Stored.Pointer.Yielded, p.Before.Learnt.Yielded)
	return access.Filter(access.Set(slices.Concat(p.Next.Pointer.Yielded, p.After.Learnt.Yielded)), func(principal access.Principal) bool {
		pushedAgain := func(d desired.Document) bool { return d.Source == desired.SnapshotSource && d.Names(principal) }
		return !slices.Contains(before, principal) || slices.ContainsFunc(p.Revised, pushedAgain)
	})
}

// Prepare works out what a push would change. It stores nothing.
func (p *Pusher) Prepare(ctx context.Context, request Request) (Prepared, error) {
	all, err := p.PrepareAll(ctx, []Request{request})
	if err != nil {
		return Prepared{}, err
	}
	return all[0], nil
}

// prepare works out one request of a push, as under some baselines that are to be stored before it.
func (p *Pusher) prepare(ctx context.Context, request Request, baselines []desired.Stored) (Prepared, error) {
	state, err := p.Store.Load(ctx, request.Cluster)
	if err != nil {
		return Prepared{}, err
	}
	state.Stored = state.Stored.WithBaselines(baselines...)
	push := desired.Push{Documents: request.Documents, Forget: request.Forget, Rollback: request.Rollback}
	push.Author, push.Time = request.Author, p.Clock.Now()
	if request.ForgetAll {
		for _, doc := range state.Stored.Documents {
			push.Forget = append(push.Forget, doc.Source)
		}
	}
	change, err := state.Stored.Apply(push)
	if err == nil {
		err = state.Stack.CheckFormat(change.Revised)
	}
	if err == nil {
		err = check(change, request.Force)
	}
	prepared := p.prepared(change, request, state)
	if err == nil && request.Cluster.IsPattern() {
		prepared.Covered, err = p.covered(ctx, prepared, baselines)
	} else if err == nil && !state.Stored.HasOwnSource() && change.Next.HasOwnSource() {
		prepared.Absent = p.absent(ctx, request.Cluster)
	}
	if err != nil {
		return Prepared{}, fmt.Errorf("%s: %w", request.Cluster, err)
	}
	return prepared, nil
}

func (p *Pusher) prepared(change desired.Change, request Request, state *table.State) Prepared {
	prepared := Prepared{Change: change, Request: request, State: state}
	if !request.Cluster.IsPattern() {
		prepared.Kept = prepared.keptUnder(state.Stack.Stack, p.Clock.Now())
	}
	return prepared
}

// check holds a change against the guards that judge one cluster.
func check(change desired.Change, force bool) error {
	if err := guard.CheckWriters(change); err != nil || force {
		return err
	}
	return guard.CheckPush(change)
}

// absent reports whether EKS, if it can be asked quickly, says that a cluster does not exist.
func (p *Pusher) absent(ctx context.Context, arn access.ClusterARN) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_, err := p.Clusters.Reader(arn).Cluster.Describe(ctx)
	return errors.Is(err, eks.ErrNotFound)
}

// Removals reads the cluster, and returns what enforce would take away after the push, as if
// no cap, limit or pause stood in its way.
func (p *Pusher) Removals(ctx context.Context, prepared Prepared) ([]guard.Verdict, error) {
	controls := prepared.State.Controls
	controls.Pauses = nil
	in, err := plan.NewInput(prepared.Next, controls, plan.Stack{}, prepared.State.Ledger)
	if err != nil {
		return nil, err
	}
	actor := control.Person(prepared.Request.Author)
	actor.OverLimit = true
	result := reconcile.Try(ctx, p.Clusters.Reader(prepared.Request.Cluster), in, actor, p.Clock.Now()).Plan
	if result.State == plan.Unknown {
		return nil, errors.New(result.Reason)
	}
	return append([]guard.Verdict{}, access.Filter(result.Findings, guard.Verdict.Removes)...), nil
}

// Commit stores a push, and returns it as it was stored. If another push came first it starts
// over, unless that one changed the same source, or this one would then drop anyone else, change
// another setting or meet another mode than was shown.
func (p *Pusher) Commit(ctx context.Context, shown Prepared) (prepared Prepared, err error) {
	err = p.Store.Contend(ctx, table.ErrStale, func(bool) (err error) {
		// Prepared anew even at first, since the answer to a question may have taken a while.
		prepared, err = p.prepare(ctx, shown.Request, nil)
		if err != nil {
			return err
		}
		if prepared.departsFrom(shown) {
			return fmt.Errorf("%s: another push came first and changes what this one would do; "+
				"nothing was stored, so run it again", shown.Request.Cluster)
		}
		prepared.crowd(shown.crowded)
		return p.store(ctx, prepared)
	})
	return prepared, err
}

func (p Prepared) departsFrom(shown Prepared) bool {
	overwrites := func(doc desired.Document) bool {
		return p.State.Stored.Pointer.Sources[doc.Source].Number != shown.State.Stored.Pointer.Sources[doc.Source].Number
	}
	resets := !access.Subset(p.Settings(), shown.Settings())
	return p.Mode() != shown.Mode() || resets || slices.ContainsFunc(p.Revised, overwrites) || len(p.Forgotten) > len(shown.Forgotten) ||
		p.dropsMoreThan(shown)
}

// dropsMoreThan reports whether the push drops anyone that it was not shown to, on a cluster on which it was shown.
func (p Prepared) dropsMoreThan(shown Prepared) bool {
	dropped := map[access.ClusterARN][]access.Principal{}
	for _, effect := range shown.effects() {
		dropped[effect.Request.Cluster] = effect.Dropped()
	}
	return slices.ContainsFunc(p.effects(), func(effect Prepared) bool {
		before, wasShown := dropped[effect.Request.Cluster]
		return wasShown && slices.ContainsFunc(effect.Dropped(), func(one access.Principal) bool { return !slices.Contains(before, one) })
	})
}

// effects returns what the push means for each cluster that it covers, and then the push itself.
func (p Prepared) effects() []Prepared { return append(slices.Clone(p.Covered), p) }

func (p *Pusher) store(ctx context.Context, prepared Prepared) error {
	now, tx := p.Clock.Now(), p.Store.Begin(prepared.State)
	tx.Push(prepared.Change)
	// Even a push that changes nothing ends holds.
	tx.Schedule(table.TaskOrders, now)
	if controls, changed := plan.ControlsAfter(prepared.Change, prepared.State.Controls); changed {
		tx.SetControls(controls)
	}
	switch {
	case prepared.IsEmpty():
	case prepared.isRoutine():
		tx.AnnounceQuietly(alert.Push, prepared.record(now))
	default:
		tx.Announce(alert.Push, prepared.severity(), prepared.record(now))
	}
	if !prepared.Request.Cluster.IsPattern() {
		tx.Register()
		if !prepared.IsEmpty() {
			tx.Schedule(table.TaskAudit, now)
		}
	}
	return tx.Commit(ctx)
}

func (p Prepared) record(now time.Time) journal.Record {
	var did []string
	for _, doc := range p.Revised {
		did = append(did, "pushed source "+string(doc.Source))
	}
	for _, name := range p.Forgotten {
		did = append(did, "forgot source "+string(name))
	}
	record := journal.Record{
		ID: journal.NewID(now), Kind: journal.Order, Time: now, Cluster: p.Request.Cluster,
		By: p.Request.Author, Reason: p.Request.Reason, Summary: strings.Join(did, ", "), Details: p.Lines(),
	}
	for _, change := range p.Entries {
		record.Principals = append(record.Principals, change.Principal)
	}
	return record
}

// isRoutine reports whether no person needs to hear of the push. Stored sources that conflict trust nobody.
func (p Prepared) isRoutine() bool {
	in, err := p.State.Input()
	return err == nil && in.IsRoutinePush(p.Request.Author, p.Change)
}

// severity raises the announcement of a push that gives powerful access, or changes what is watched.
func (p Prepared) severity() drift.Severity {
	empowers := slices.ContainsFunc(p.Entries, func(c desired.EntryChange) bool { return len(c.NewlyPowerful()) > 0 })
	if empowers || !p.Next.Managed() || len(p.Settings()) > 0 {
		return drift.Warning
	}
	return drift.Info
}

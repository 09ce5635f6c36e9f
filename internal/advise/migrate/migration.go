package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

const (
	pollEvery = 10 * time.Second
	// updateTimeout is how long an update of the cluster is waited for.
	updateTimeout = time.Hour
	// readLag is how long reads may take to show the entries that were written.
	readLag = time.Minute
)

// ErrBlocked means that the plan has blockers, so the last step was refused.
var ErrBlocked = errors.New("mode API would take access away")

// Cluster is the part of EKS that changes the authentication mode.
type Cluster interface {
	Describe(ctx context.Context) (drift.Cluster, error)
	// StartAuthMode returns no id while another update is in flight.
	StartAuthMode(ctx context.Context, mode access.AuthMode) (access.UpdateID, error)
	CheckUpdate(ctx context.Context, id access.UpdateID) error
}

// Operator is the person who runs a migration.
type Operator interface {
	Show(plan Plan)
	ShowWrites(writes []journal.Written)
	Tell(format string, args ...any)
	// Confirm returns nil if the answer is yes.
	Confirm(question string) error
}

// Migration takes a cluster to mode API. It keeps no state: each step follows from a fresh
// read, so it can be stopped and run again at any point.
type Migration struct {
	Source   Source
	Read     func(ctx context.Context) (Facts, error)
	Cluster  Cluster
	Recorder Recorder
	Operator Operator
	Clock    clock.Clock

	// Plan is from the latest read, and zero before the first.
	Plan Plan
}

// ShowPlan shows the plan, and changes nothing.
func (m *Migration) ShowPlan(ctx context.Context) error {
	if err := m.replan(ctx); err != nil {
		return err
	}
	m.Operator.Show(m.Plan)
	return nil
}

func (m *Migration) replan(ctx context.Context) error {
	facts, err := m.Read(ctx)
	if err == nil {
		m.Plan = Make(m.Source, facts)
	}
	return err
}

// Run shows the plan and takes the steps that are left, each once it is confirmed.
func (m *Migration) Run(ctx context.Context) error {
	steps := []func(context.Context) error{m.awaitUpdate, m.ShowPlan, m.showBlockers, m.enableEntries, m.writeEntries, m.endAWSAuth}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitUpdate waits for an update in flight, which may be an earlier run's.
func (m *Migration) awaitUpdate(ctx context.Context) error {
	return m.await(ctx, "the cluster's update in flight", updateTimeout, func() (bool, error) {
		cluster, err := m.Cluster.Describe(ctx)
		return cluster.Status != drift.Updating, err
	})
}

// showBlockers says what will stop the last step, before the person agrees to an earlier one.
func (m *Migration) showBlockers(context.Context) error {
	if m.Plan.AuthMode == access.AuthConfigMap || len(m.Plan.Pending()) > 0 {
		for _, blocker := range m.Plan.Blockers {
			m.Operator.Tell("In the way of step 3: %s", blocker)
		}
	}
	return nil
}

func (m *Migration) enableEntries(ctx context.Context) error {
	if m.Plan.AuthMode != access.AuthConfigMap {
		return nil
	}
	m.Operator.Tell("Step 1 of 3: mode API_AND_CONFIG_MAP. aws-auth keeps working, but the cluster can never go back to CONFIG_MAP.")
	if err := m.Operator.Confirm(fmt.Sprintf("Switch %s to API_AND_CONFIG_MAP?", m.Plan.Cluster.Name())); err != nil {
		return err
	}
	if err := m.setMode(ctx, access.AuthAPIAndConfigMap, func() error { return nil }); err != nil {
		return err
	}
	// EKS makes some entries itself when the mode changes, so the plan is read again.
	if err := m.ShowPlan(ctx); err != nil {
		return err
	}
	return m.hold(ctx)
}

// hold keeps the stack from changing the adopted entries. It follows each confirmed step, since a run may take only
// one step.
func (m *Migration) hold(ctx context.Context) error { return m.Recorder.Hold(ctx, m.Plan.Kept()) }

func (m *Migration) writeEntries(ctx context.Context) error {
	rows := m.Plan.Pending()
	if len(rows) == 0 {
		return nil
	}
	m.Operator.Tell("Step 2 of 3: the entries marked + and ~. From then on, each masks its principal's mapping.")
	if err := m.Operator.Confirm(fmt.Sprintf("Write them to %s?", m.Plan.Cluster.Name())); err != nil {
		return err
	}
	if err := m.hold(ctx); err != nil {
		return err
	}
	if err := m.Recorder.WriteEntries(ctx, rows); err != nil {
		err = fmt.Errorf("%w\nan entry that is half made masks its mapping, so run this again soon, within the hour", err)
		// The plan must show what was written, for its import blocks.
		return errors.Join(err, m.replan(ctx))
	}
	return m.await(ctx, "reads to show the entries", readLag, func() (bool, error) {
		err := m.replan(ctx)
		return len(m.Plan.Pending()) == 0, err
	})
}

func (m *Migration) endAWSAuth(ctx context.Context) error {
	if err := m.ready(); err != nil || m.Plan.AuthMode == access.AuthAPI {
		return err
	}
	m.Operator.Tell("Step 3 of 3: mode API. The cluster ignores aws-auth from then on, and this cannot be undone.")
	m.Operator.Tell("First check that people, pipelines and new nodes get in, and that the file is the ConfigMap as it is now.")
	if err := m.Operator.Confirm(fmt.Sprintf("Switch %s to API for good?", m.Plan.Cluster.Name())); err != nil {
		return err
	}
	// The cluster may have changed while the question or another update was pending, so the plan is checked again.
	err := m.setMode(ctx, access.AuthAPI, func() error {
		if err := m.replan(ctx); err != nil {
			return err
		}
		if err := m.ready(); err != nil {
			return err
		}
		return m.hold(ctx)
	})
	if err == nil {
		m.Plan.AuthMode = access.AuthAPI
	}
	return err
}

// ready refuses mode API while it would take access away.
func (m *Migration) ready() error {
	if pending := m.Plan.Pending(); len(pending) > 0 {
		return fmt.Errorf("the entry of %s no longer gives its mapping's access; run this again", pending[0].Principal)
	}
	if len(m.Plan.Blockers) > 0 {
		return ErrBlocked
	}
	return nil
}

// setMode starts the update as soon as EKS is free and check passes, and waits for the new mode.
func (m *Migration) setMode(ctx context.Context, mode access.AuthMode, check func() error) error {
	var (
		update   access.UpdateID
		recorded bool
	)
	return m.await(ctx, "mode "+string(mode), updateTimeout, func() (bool, error) {
		cluster, err := m.Cluster.Describe(ctx)
		switch {
		case err != nil:
			return false, err
		case cluster.AuthMode.StepsTo(mode) <= 0:
			return cluster.Status != drift.Updating, nil
		case update != "":
			return false, m.Cluster.CheckUpdate(ctx, update)
		case cluster.Status == drift.Updating:
			return false, nil
		}
		err = check()
		if err == nil && !recorded {
			recorded, err = true, m.Recorder.RecordMode(ctx, cluster.AuthMode, mode)
		}
		if err == nil {
			update, err = m.Cluster.StartAuthMode(ctx, mode)
		}
		return false, err
	})
}

// await polls until done says so, and tells the person once a minute that it still waits.
func (m *Migration) await(ctx context.Context, what string, limit time.Duration, done func() (bool, error)) error {
	start := m.Clock.Now()
	for told := time.Duration(0); ; {
		if finished, err := done(); finished || err != nil {
			return err
		}
		waited := m.Clock.Now().Sub(start)
		if waited >= limit {
			return fmt.Errorf("gave up waiting for %s after %s; run this again to go on", what, limit)
		}
		if waited >= told {
			m.Operator.Tell("Waiting for %s (%s so far; it is safe to stop and run this again).", what, waited.Round(time.Second))
			told += time.Minute
		}
		if err := m.Clock.Sleep(ctx, pollEvery); err != nil {
			return fmt.Errorf("stopped waiting for %s; run this again to go on: %w", what, err)
		}
	}
}

package ledger

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

const (
	// fightRepairs of one principal within an hour make a fight.
	fightRepairs = 3
	firstBackOff = 10 * time.Minute
)

// Fight is another writer undoing eksdrift's repairs. Repairs go on, ever less often, until an hour
// passes in which a repair was allowed and none was needed.
type Fight struct {
	ID    alert.ID  `json:"id"`
	Since time.Time `json:"since"`
	// Over holds the findings that have come back during the fight.
	Over    []drift.Key   `json:"over"`
	BackOff time.Duration `json:"backOff"`
	// Next is when the next repair is allowed.
	Next time.Time `json:"next"`
}

func (f *Fight) end() time.Time { return f.Next.Add(time.Hour) }

func (f *Fight) covers(key drift.Key) bool { return f != nil && slices.Contains(f.Over, key) }

func (f *Fight) update(p access.Principal) alert.Update {
	return alert.Update{
		ID: f.ID, Status: alert.Open, Since: f.Since, Cause: drift.CausedBy(nil),
		Finding: drift.Finding{Key: drift.Key{Kind: alert.KindFight, Principal: p}, Severity: drift.Critical},
	}
}

// countRepair counts a run as one repair of a principal, however many writes the run makes.
func (l *Ledger) countRepair(cluster access.ClusterARN, run control.Run, f *OpenFinding) {
	m := l.edit(f.Principal)
	if m.Recent.LastRun != run.ID {
		m.Recent.LastRun = run.ID
		m.Recent.Repairs = keepLast(m.Recent.Repairs, run.Now, fightRepairs)
		switch {
		case m.Fight != nil:
			m.Fight.BackOff = min(2*m.Fight.BackOff, time.Hour)
			m.Fight.Next = run.Now.Add(m.Fight.BackOff)
		case len(m.Recent.Repairs) == fightRepairs && run.Now.Sub(m.Recent.Repairs[0]) < time.Hour:
			m.Fight = l.startFight(cluster, f, run.Now)
		}
	}
	if m.Fight != nil && !m.Fight.covers(f.Key) {
		m.Fight.Over = append(m.Fight.Over, f.Key)
	}
}

func (l *Ledger) startFight(cluster access.ClusterARN, f *OpenFinding, now time.Time) *Fight {
	id := alert.NewID(cluster, drift.Key{Kind: alert.KindFight, Principal: f.Principal}, now)
	fight := &Fight{ID: id, Since: now, BackOff: firstBackOff, Next: now.Add(firstBackOff)}
	rival := "a writer whose events have not arrived"
	if f.Cause.Change != nil {
		rival = f.Cause.Author()
	}
	u := fight.update(f.Principal)
	u.Cause, u.Guard, u.Detail = f.Cause, guard.Fight, fmt.Sprintf("repaired %d times in an hour, against %s", fightRepairs, rival)
	u.Reason = "repairs now wait 10 minutes, doubling up to an hour, for as long as this goes on"
	if f.Trigger != guard.Drift {
		u.Reason = "the principal may not have this access, so repairs go on without delay"
	}
	l.queueAlerts(u)
	return fight
}

// endQuietFight ends a fight whose quiet hour has passed, unless a repair is still waiting for the back-off.
func (l *Ledger) endQuietFight(p access.Principal, now time.Time) {
	m := l.edit(p)
	waits := slices.ContainsFunc(m.Findings, func(f *OpenFinding) bool { return m.Fight.covers(f.Key) && f.Guard == guard.Fight })
	if m.Fight != nil && !now.Before(m.Fight.end()) && !waits {
		l.endFight(p, "no repair has been needed for an hour")
	}
}

func (l *Ledger) endFight(p access.Principal, reason string) {
	if m := l.edit(p); m.Fight != nil {
		l.queueAlerts(m.Fight.update(p).Resolve(reason))
		m.Fight = nil
	}
}

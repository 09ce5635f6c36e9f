package ledger

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

const (
	// fightRepairs of one principal within an hour make a fight.
	fightRepairs = 3
	firstBackOff = 10 * time.Minute
)

// Fight is another writer undoing eksdrift's repairs. Repairs go on, ever less often, until
// an hour passes in which one was allowed and none was needed.
type Fight struct {
	ID    ID        `json:"id"`
	Since time.Time `json:"since"`
	// Over holds the findings fought over, whose return is no news.
	Over    []drift.Key   `json:"over"`
	BackOff time.Duration `json:"backOff"`
	Next    time.Time     `json:"next"`
}

func (f *Fight) end() time.Time { return f.Next.Add(time.Hour) }

func (f *Fight) covers(key drift.Key) bool { return f != nil && slices.Contains(f.Over, key) }

func (f *Fight) delay(key drift.Key, now time.Time) *guard.Delay {
	if f == nil || !now.Before(f.Next) {
		return nil
	}
	delay := wait(guard.Fight, f.Next, fmt.Sprintf("another writer keeps changing this principal, so the next repair waits until %s", f.Next.UTC().Format(time.RFC3339)))
	if !f.covers(key) {
		delay.Action = guard.Alert
	}
	return delay
}

// countRepair counts a run as one repair of a principal, however many writes it makes.
func (l *Ledger) countRepair(r Reading, record *Record) {
	m := l.memory(record.Principal)
	if m.Recent.LastRun != r.Run {
		m.Recent.LastRun = r.Run
		m.Recent.Repairs = keepLast(m.Recent.Repairs, r.Now, fightRepairs)
		switch {
		case m.Fight != nil:
			m.Fight.BackOff = min(2*m.Fight.BackOff, time.Hour)
			m.Fight.Next = r.Now.Add(m.Fight.BackOff)
		case len(m.Recent.Repairs) == fightRepairs && r.Now.Sub(m.Recent.Repairs[0]) < time.Hour:
			m.Fight = l.startFight(r, record)
		}
	}
	if m.Fight != nil && !m.Fight.covers(record.Key) {
		m.Fight.Over = append(m.Fight.Over, record.Key)
	}
}

func (l *Ledger) startFight(r Reading, record *Record) *Fight {
	key := drift.Key{Kind: KindFight, Principal: record.Principal}
	fight := &Fight{ID: newID(r.Live.Cluster.ARN, key, r.Now), Since: r.Now, BackOff: firstBackOff, Next: r.Now.Add(firstBackOff)}
	rival := "a writer whose events have not arrived"
	if change := record.Cause.Change; change != nil {
		rival = change.Actor.String()
	}
	reason := "repairs now wait 10 minutes, doubling up to an hour, for as long as this goes on"
	if record.Mandate != "" {
		reason = "the principal may not have this access, so repairs go on without delay"
	}
	l.Owed = append(l.Owed, Update{
		ID: fight.ID, Status: Open, Since: r.Now, Cause: record.Cause, Guard: guard.Fight, Reason: reason,
		Finding: drift.Finding{Key: key, Severity: drift.Critical, Detail: fmt.Sprintf("repaired %d times in an hour, against %s", fightRepairs, rival)},
	})
	return fight
}

func (l *Ledger) endFight(p access.Principal, now time.Time) {
	if m := l.memory(p); m.Fight != nil && !now.Before(m.Fight.end()) && !slices.ContainsFunc(m.Findings, func(r *Record) bool { return m.Fight.covers(r.Key) && r.Guard == guard.Fight }) {
		l.closeFight(p, "no repair has been needed for an hour")
	}
}

func (l *Ledger) closeFight(p access.Principal, reason string) {
	m := l.memory(p)
	l.Owed = append(l.Owed, Update{
		ID: m.Fight.ID, Status: Resolved, Since: m.Fight.Since, Closes: drift.Critical, Reason: reason, Cause: Cause{Kind: Unknown},
		Finding: drift.Finding{Key: drift.Key{Kind: KindFight, Principal: p}, Severity: drift.Info},
	})
	m.Fight = nil
}

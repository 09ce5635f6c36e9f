package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/sim/unit"
)

func TestWhenAnOutageIsTold(t *testing.T) {
	const opens = "cluster-unreadable open warning"
	for name, c := range map[string]struct {
		failure outage.Failure
		// The read fails at noon, and again after this time.
		again time.Duration
		want  []string
	}{
		"a failure that may pass is not told":          {outage.Failure{}, 5*time.Minute - time.Second, nil},
		"a failure of five minutes is told":            {outage.Failure{}, 5 * time.Minute, []string{opens}},
		"a denial is told at once, and only once":      {outage.Failure{Denied: true}, time.Second, []string{opens}},
		"the account's alert stands for the cluster's": {outage.Failure{Denied: true, AccountAlerts: true}, time.Hour, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var l ledger.Ledger
			l.ReadFailed(prod, c.failure, noon)
			l.ReadFailed(prod, c.failure, noon.Add(c.again))
			alerts(t, l.TakeAlerts(), c.want...)
		})
	}
}

func TestWhenARecoveredReadAsksForAnAudit(t *testing.T) {
	part, whole := outage.Failure{}, outage.Failure{Whole: true}
	for name, c := range map[string]struct {
		failures []outage.Failure
		asks     bool
	}{
		"not if the read ends the outage":                    {[]outage.Failure{part}, false},
		"not if only audits fail, which have another role":   {[]outage.Failure{whole}, false},
		"if both had failed, since only an audit can end it": {[]outage.Failure{whole, part}, true},
	} {
		t.Run(name, func(t *testing.T) {
			var l ledger.Ledger
			for _, failure := range c.failures {
				l.ReadFailed(prod, failure, noon)
			}
			unit.Equal(t, "the first read asks", l.ReadSucceeded(false), c.asks)
			unit.Equal(t, "the second read asks", l.ReadSucceeded(false), false)
		})
	}
}

func TestWhatEndsAnOutage(t *testing.T) {
	part, whole := outage.Failure{Denied: true}, outage.Failure{Denied: true, Whole: true}
	readPart, readWhole := func(l *ledger.Ledger) { l.ReadSucceeded(false) }, func(l *ledger.Ledger) { l.ReadSucceeded(true) }
	audit := (*ledger.Ledger).AuditSucceeded
	for name, c := range map[string]struct {
		failures []outage.Failure
		then     func(*ledger.Ledger)
		ends     bool
	}{
		"any read ends the failure of a partial read":         {[]outage.Failure{part}, readPart, true},
		"a partial read does not end the failure of an audit": {[]outage.Failure{whole, part}, readPart, false},
		"a whole read ends the failure of an audit":           {[]outage.Failure{whole}, readWhole, true},
		"an audit ends the failure of an audit":               {[]outage.Failure{whole}, audit, true},
		"an audit does not speak for the reconciler's role":   {[]outage.Failure{whole, part}, audit, false},
		"an audit and a partial read end both failures": {
			[]outage.Failure{whole, part}, func(l *ledger.Ledger) { audit(l); readPart(l) }, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var l ledger.Ledger
			for _, failure := range c.failures {
				l.ReadFailed(prod, failure, noon)
			}
			c.then(&l)
			want := []string{"cluster-unreadable open warning"}
			if c.ends {
				want = append(want, "cluster-unreadable resolved info, closes warning")
			}
			alerts(t, l.TakeAlerts(), want...)
			unit.Equal(t, "ended", l.Outage == nil, c.ends)
		})
	}
	t.Run("a read without an outage changes nothing", func(t *testing.T) {
		var l ledger.Ledger
		l.AuditSucceeded()
		unit.Equal(t, "ledger", l, ledger.Ledger{})
	})
}

func TestOnlyTheReconcilersOwnReadIsRetried(t *testing.T) {
	var l ledger.Ledger
	l.ReadFailed(prod, outage.Failure{Whole: true}, noon)
	unit.Equal(t, "next run after a failed audit", l.NextRun(), never)
	l.ReadFailed(prod, outage.Failure{}, minute(1))
	unit.Equal(t, "next run after a failed read", l.NextRun(), minute(1).Add(30*time.Second))
}

func TestAnOverdueGrantMakesALastingOutageCritical(t *testing.T) {
	var l ledger.Ledger
	l.ExpiryBlocked(oncall, noon)
	l.ReadFailed(prod, outage.Failure{Reason: "timed out"}, noon)
	l.ExpiryBlocked(oncall, minute(4))
	alerts(t, l.TakeAlerts())

	// The page takes the place of the warning that has yet to be sent.
	l.ReadFailed(prod, outage.Failure{Reason: "timed out"}, minute(5))
	l.ExpiryBlocked(oncall, minute(5))
	updates := l.TakeAlerts()
	alerts(t, updates, "cluster-unreadable open critical")
	unit.Equal(t, "trigger", updates[0].Trigger, guard.Expiry)
	unit.Contains(t, updates[0].Reason, "the grants of "+string(oncall)+" are due")

	l.ExpiryBlocked(oncall, minute(6))
	alerts(t, l.TakeAlerts())
	l.ExpiryBlocked(webDev, minute(7))
	alerts(t, l.TakeAlerts(), "cluster-unreadable open critical")
	l.ReadSucceeded(true)
	alerts(t, l.TakeAlerts(), "cluster-unreadable resolved info, closes critical")
}

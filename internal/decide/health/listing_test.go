package health_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/members"
	"eksdrift/internal/sim/unit"
)

type regions = map[access.Region]health.Region

func TestTheOutageOfAnAccount(t *testing.T) {
	listed, slow := health.Region{}, health.Region{Failure: &outage.Failure{Reason: "timed out"}}
	denied := func(by string) health.Region {
		return health.Region{Failure: &outage.Failure{Reason: by, Denied: true}}
	}
	const opens = "outage 0 open: its clusters are unknown until it can be listed: "
	for name, c := range map[string]struct {
		// Attempts are five minutes apart. An outage has the number of the attempt with which it began.
		attempts []regions
		want     []string
		retryIn  time.Duration
		// reported and alertsFor are about a cluster in eu-west-1.
		reported, alertsFor bool
	}{
		"a first failure is not told, but will stand for its clusters": {
			attempts: []regions{{west: slow}}, retryIn: 5 * time.Minute, alertsFor: true,
		},
		"a failure that passes is never told": {attempts: []regions{{west: slow}, {west: listed}}},
		"a failure of five minutes is told once": {
			[]regions{{west: slow}, {west: slow}, {west: slow}}, []string{opens + "timed out"}, 15 * time.Minute, true, true,
		},
		"a denial is told at once, and once": {
			[]regions{{west: denied("an SCP")}, {west: denied("an SCP")}}, []string{opens + "an SCP"}, 15 * time.Minute, true, true,
		},
		"another region's denial is told again": {
			[]regions{{west: denied("an SCP")}, {west: denied("an SCP"), east: denied("no role")}},
			[]string{opens + "an SCP", opens + "no role"}, 15 * time.Minute, true, true,
		},
		"a region that has mended no longer stands for its clusters": {
			[]regions{{west: denied("an SCP"), east: denied("no role")}, {west: listed, east: denied("no role")}},
			[]string{opens + "an SCP"}, 15 * time.Minute, false, false,
		},
		"a region that fails after the alert does not stand for its clusters": {
			[]regions{{west: listed, east: denied("no role")}, {west: slow, east: denied("no role")}},
			[]string{opens + "no role"}, 15 * time.Minute, false, false,
		},
		"the outage ends when every region is listed": {
			attempts: []regions{{west: denied("an SCP")}, {west: listed}},
			want:     []string{opens + "an SCP", "outage 0 resolved: it can be listed again"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			listing := health.Listing{Account: "111122223333"}
			for i, attempt := range c.attempts {
				ended := listing.Record(attempt, alert.ID(fmt.Sprint(i)), minute(5*time.Duration(i)))
				for _, u := range slices.Concat(ended, listing.Tell()) {
					unit.Equal(t, "summary", u.Summary(), "account 111122223333 cannot be listed")
					got = append(got, fmt.Sprintf("outage %s %s: %s", u.ID, u.Status, u.Reason))
				}
			}
			var retry time.Time
			if c.retryIn > 0 {
				retry = listing.At.Add(c.retryIn)
			}
			unit.Equal(t, "alerts", got, c.want)
			unit.Equal(t, "retry", listing.Retry(), retry)
			unit.Equal(t, "has reported the cluster", listing.HasReported(prod), c.reported)
			unit.Equal(t, "alerts for the cluster", listing.AlertsFor(prod), c.alertsFor)
		})
	}
}

func TestGaps(t *testing.T) {
	const member access.Account = "444455556666"
	const awaited = "account 444455556666 is not listed: discovery has yet to reach it"
	named, organisation := members.Layout{Accounts: []access.Account{member}}, members.Layout{Organization: "o-abcdefghij"}
	failing := &health.Outage{Outage: outage.Outage{Reason: "denied"}}
	for name, c := range map[string]struct {
		layout   members.Layout
		listings []health.Listing
		want     []string
	}{
		"a listed account is no gap":                     {named, []health.Listing{{Account: member, At: noon()}}, nil},
		"an account that was never tried is a gap, once": {named, []health.Listing{{Account: member}}, []string{awaited}},
		"so is one that has no listing yet":              {named, nil, []string{awaited}},
		"a failing account gives its reason": {
			named, []health.Listing{{Account: member, At: noon(), Outage: failing}}, []string{"account 444455556666 is not listed: denied"},
		},
		"an organisation that was never tried is a gap": {
			organisation, nil, []string{"the organisation is not listed: discovery has yet to reach it"},
		},
		"an account that the organisation has shown is awaited": {
			organisation, []health.Listing{{At: noon()}, {Account: member}}, []string{awaited},
		},
		"a stack that watches only itself awaits nobody": {members.Layout{}, []health.Listing{{Account: member}}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, gap := range health.Gaps(c.layout, c.listings) {
				got = append(got, gap.String())
			}
			unit.Equal(t, "gaps", got, c.want)
		})
	}
}

package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/members"
)

// retryTold is how often an account is tried once on-call knows that it is broken.
const retryTold = 15 * time.Minute

// Listing is the last attempt to list an account's clusters. The one without an account is the
// attempt to list the organisation's accounts.
type Listing struct {
	Account access.Account           `json:"account,omitempty"`
	At      time.Time                `json:"at"`
	Regions map[access.Region]Region `json:"regions,omitempty"`
	Outage  *Outage                  `json:"outage,omitempty"`
}

// Region is what was found of an account in one region.
type Region struct {
	// Failure is nil if its clusters were listed.
	Failure *ledger.ReadFailure `json:"failure,omitempty"`
	// Forwarding is empty if it was not asked, or the question failed.
	Forwarding Forwarding `json:"forwarding,omitempty"`
}

// Forwarding is the state of the rule that sends a region's events to the hub.
type Forwarding string

// The states of that rule.
const (
	Enabled  Forwarding = "enabled"
	Disabled Forwarding = "disabled"
	Missing  Forwarding = "missing"
)

// Outage lasts for as long as any region of an account cannot be listed.
type Outage struct {
	ID     ledger.ID `json:"id"`
	Since  time.Time `json:"since"`
	Reason string    `json:"reason"`
	Told   bool      `json:"told,omitempty"`
	// Reported holds the regions that were failing when on-call was last told, and still are.
	Reported []access.Region `json:"reported,omitempty"`
	// Denied holds those of them that were denying access.
	Denied []access.Region `json:"denied,omitempty"`
}

// Subject names what was listed.
func (l Listing) Subject() string {
	if l.Account == "" {
		return "the organisation"
	}
	return "account " + string(l.Account)
}

// Explains reports whether on-call has been told of the outage that keeps a cluster from being read.
func (l Listing) Explains(cluster access.ClusterARN) bool {
	return l.Outage != nil && slices.Contains(l.Outage.Reported, cluster.Region())
}

// SpeaksFor reports whether that is so, or is about to be unless the outage passes. The cluster
// then raises no alert of its own.
func (l Listing) SpeaksFor(cluster access.ClusterARN) bool {
	return l.Explains(cluster) || (l.Outage != nil && !l.Outage.Told && l.Regions[cluster.Region()].Failure != nil)
}

// Record notes an attempt. An outage that begins with it gets the id.
func (l *Listing) Record(regions map[access.Region]Region, id ledger.ID, now time.Time) (ended *ledger.Update) {
	l.At, l.Regions = now, regions
	failing := l.failing()
	if len(failing) == 0 {
		return l.Close("it can be listed again")
	}
	l.Outage = cmp.Or(l.Outage, &Outage{ID: id, Since: now})
	l.Outage.Reason = regions[failing[0]].Failure.Reason
	recovered := func(r access.Region) bool { return !slices.Contains(failing, r) }
	l.Outage.Reported, l.Outage.Denied = slices.DeleteFunc(l.Outage.Reported, recovered), slices.DeleteFunc(l.Outage.Denied, recovered)
	return nil
}

func (l Listing) failing() []access.Region {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.Regions)), func(r access.Region) bool { return l.Regions[r].Failure == nil })
}

// Tell returns what on-call is owed of an outage, once: at once if access was denied, and
// otherwise if it lasts. They hear of it again if another region comes to deny access.
func (l *Listing) Tell() *ledger.Update {
	o := l.Outage
	if o == nil {
		return nil
	}
	failing, reason := l.failing(), o.Reason
	denied := slices.IndexFunc(failing, func(r access.Region) bool { return l.Regions[r].Failure.Denied && !slices.Contains(o.Denied, r) })
	switch {
	case denied >= 0:
		reason = l.Regions[failing[denied]].Failure.Reason
	case o.Told, l.At.Sub(o.Since) < ledger.Patience:
		return nil
	}
	o.Told, o.Reported = true, failing
	o.Denied = slices.DeleteFunc(slices.Clone(failing), func(r access.Region) bool { return !l.Regions[r].Failure.Denied && !slices.Contains(o.Denied, r) })
	return l.update(ledger.Open, drift.Warning, "its clusters are unknown until it can be listed: "+reason)
}

// Close ends the outage, and returns the closing message if on-call had heard of it.
func (l *Listing) Close(reason string) (ended *ledger.Update) {
	if l.Outage != nil && l.Outage.Told {
		ended = l.update(ledger.Resolved, drift.Info, reason)
		ended.Closes = drift.Warning
	}
	l.Outage = nil
	return ended
}

func (l *Listing) update(status ledger.Status, severity drift.Severity, reason string) *ledger.Update {
	return &ledger.Update{
		ID: l.Outage.ID, Status: status, Since: l.Outage.Since, Cause: ledger.Cause{Kind: ledger.Unknown}, Reason: reason,
		Finding: drift.Finding{Key: drift.Key{Kind: ledger.KindUnlisted}, Severity: severity, Detail: l.Subject()},
	}
}

// Retry returns when to try again ahead of the next round, or the zero time.
func (l Listing) Retry() time.Time {
	switch {
	case l.Outage == nil:
		return time.Time{}
	case l.Outage.Told:
		return l.At.Add(retryTold)
	}
	return l.At.Add(ledger.Patience)
}

// Gap is an account, or the organisation, that may hold clusters of which the table knows nothing.
type Gap struct {
	// Account is empty for the organisation.
	Account access.Account `json:"account,omitempty"`
	// Since is zero if no attempt has been made yet.
	Since  time.Time `json:"since,omitzero"`
	Reason string    `json:"reason"`
}

// String words the gap.
func (g Gap) String() string {
	return fmt.Sprintf("%s is not listed: %s", Listing{Account: g.Account}.Subject(), g.Reason)
}

// Gaps returns what keeps the list of clusters from being complete.
func Gaps(l members.Layout, listings []Listing) []Gap {
	const pending = "discovery has yet to reach it"
	awaited := slices.Clone(l.Accounts)
	if l.Organization != "" {
		awaited = append(awaited, "")
	}
	var gaps []Gap
	for _, listing := range listings {
		awaited = slices.DeleteFunc(awaited, func(a access.Account) bool { return a == listing.Account && !listing.At.IsZero() })
		if o := listing.Outage; o != nil {
			gaps = append(gaps, Gap{Account: listing.Account, Since: o.Since, Reason: o.Reason})
		} else if listing.At.IsZero() && !l.Alone() {
			awaited = append(awaited, listing.Account)
		}
	}
	for _, account := range access.Set(awaited) {
		gaps = append(gaps, Gap{Account: account, Reason: pending})
	}
	return gaps
}

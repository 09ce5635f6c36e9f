package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/members"
)

// retryTold is how often an account is tried once on-call knows that it is broken.
const retryTold = 15 * time.Minute

// Listing is the last attempt to list an account's clusters. The listing without an account is the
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
	Failure *outage.Failure `json:"failure,omitempty"`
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
	outage.Outage
	// Reported holds the regions that were failing when on-call was last told, and still are.
	Reported []access.Region `json:"reported,omitempty"`
	// Denied holds the reported regions that were denying access.
	Denied []access.Region `json:"denied,omitempty"`
}

func (l Listing) subject() outage.Subject {
	if l.Account == "" {
		return outage.Subject{Kind: alert.KindUnlisted, Place: "the organisation"}
	}
	return outage.Subject{Kind: alert.KindUnlisted, Place: "account " + string(l.Account)}
}

// HasReported reports whether on-call has been told of the outage that keeps a cluster from being read.
func (l Listing) HasReported(cluster access.ClusterARN) bool {
	return l.Outage != nil && slices.Contains(l.Outage.Reported, cluster.Region())
}

// AlertsFor reports whether the account's alert covers a cluster that cannot be read, or will if the
// outage lasts. The cluster then raises no alert of its own.
func (l Listing) AlertsFor(cluster access.ClusterARN) bool {
	return l.HasReported(cluster) || (l.Outage != nil && !l.Outage.Told && l.Regions[cluster.Region()].Failure != nil)
}

// Record notes an attempt, and returns the end of an outage that on-call knew of. An outage that
// begins with this attempt gets the id.
func (l *Listing) Record(regions map[access.Region]Region, id alert.ID, now time.Time) []alert.Update {
	l.At, l.Regions = now, regions
	failing := l.failing()
	if len(failing) == 0 {
		return l.EndOutage("it can be listed again")
	}
	l.Outage = cmp.Or(l.Outage, &Outage{Outage: outage.Outage{ID: id, Since: now}})
	l.Outage.Reason = regions[failing[0]].Failure.Reason
	fails := func(r access.Region) bool { return slices.Contains(failing, r) }
	l.Outage.Reported, l.Outage.Denied = access.Filter(l.Outage.Reported, fails), access.Filter(l.Outage.Denied, fails)
	return nil
}

func (l Listing) failing() []access.Region {
	return access.Filter(slices.Sorted(maps.Keys(l.Regions)), func(r access.Region) bool { return l.Regions[r].Failure != nil })
}

// Tell returns the update that reports a lasting outage. On-call is told once, and again if another
// region comes to deny access.
func (l *Listing) Tell() []alert.Update {
	o, failing := l.Outage, l.failing()
	if o == nil {
		return nil
	}
	reason := o.Reason
	denied := access.Filter(failing, func(r access.Region) bool { return l.Regions[r].Failure.Denied && !slices.Contains(o.Denied, r) })
	if len(denied) > 0 {
		reason = l.Regions[denied[0]].Failure.Reason
	} else if o.Told || !o.Lasting(false, l.At) {
		return nil
	}
	o.Reported, o.Denied = failing, access.Set(slices.Concat(o.Denied, denied))
	return []alert.Update{o.Tell(l.subject(), "its clusters are unknown until it can be listed: "+reason)}
}

// EndOutage ends the outage, and returns the update that says so if on-call knew of the outage.
func (l *Listing) EndOutage(reason string) (ended []alert.Update) {
	if l.Outage != nil {
		ended = l.Outage.End(l.subject(), reason)
	}
	l.Outage = nil
	return ended
}

// Retry returns when to try again ahead of the next round, or the zero time.
func (l Listing) Retry() time.Time {
	switch {
	case l.Outage == nil:
		return time.Time{}
	case l.Outage.Told:
		return l.At.Add(retryTold)
	}
	return l.At.Add(timing.Patience)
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
	return fmt.Sprintf("%s is not listed: %s", Listing{Account: g.Account}.subject().Place, g.Reason)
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

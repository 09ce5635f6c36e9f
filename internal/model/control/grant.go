package control

import (
	"cmp"
	"time"

	"eksdrift/internal/model/access"
)

// Grant is emergency access. It stays in the controls after it expires, until a read shows
// that the access is gone.
type Grant struct {
	Signature
	Principal access.Principal `json:"principal"`
	Policy    access.Policy    `json:"policy"`
	Scope     access.Scope     `json:"scope"`
	Until     time.Time        `json:"until"`
	// Prior is where the principal held the policy without its being declared or granted.
	Prior access.Scope `json:"prior,omitzero"`
	// OwnsEntry is set when a grant made the entry.
	OwnsEntry bool `json:"ownsEntry,omitempty"`
	// SoleAccess is set when the principal was ignored, or the deletion of its entry was held, at the
	// time of the grant. The expiry then takes declared access away too, as the principal had none before.
	SoleAccess bool `json:"alone,omitempty"`
	// ManualExpiry is set when the stack was known to be unable to remove the access.
	ManualExpiry bool `json:"manualExpiry,omitempty"`
}

// Expired reports whether the grant's time is up.
func (g Grant) Expired(now time.Time) bool { return !g.Until.After(now) }

// AddGrant records a grant, with what its expiry must leave in place. A grant that overlaps
// an earlier grant keeps the earlier grant's record of what was there before.
func (c *Controls) AddGrant(grant Grant, declared, live *access.Entry) {
	grant.OwnsEntry = live == nil
	if held := live.Scope(grant.Policy); !declared.Scope(grant.Policy).Covers(held) {
		grant.Prior = held
	}
	for _, other := range c.GrantsOf(grant.Principal) {
		grant.OwnsEntry = other.OwnsEntry
		if other.Policy == grant.Policy {
			grant.Prior = other.Prior
		}
	}
	c.Grants = append(c.Grants, grant)
}

// GrantsOf returns a principal's grants, expired or not.
func (c Controls) GrantsOf(p access.Principal) []Grant {
	return access.Filter(c.Grants, func(g Grant) bool { return g.Principal == p })
}

// EndGrants lets a principal's grants expire now, and reports whether it has any.
func (c *Controls) EndGrants(p access.Principal, now time.Time) bool {
	for i, grant := range c.Grants {
		if grant.Principal == p && !grant.Expired(now) {
			c.Grants[i].Until = now
		}
	}
	return len(c.GrantsOf(p)) > 0
}

// WithGrants returns an entry with the principal's unexpired grants added.
func (c Controls) WithGrants(p access.Principal, entry *access.Entry, now time.Time) *access.Entry {
	for _, grant := range c.GrantsOf(p) {
		if !grant.Expired(now) {
			entry = cmp.Or(entry, &access.Entry{Principal: p})
			entry = entry.WithScope(grant.Policy, entry.Scope(grant.Policy).Union(grant.Scope))
		}
	}
	return entry
}

// AfterExpiry returns the live entry without what expired grants gave it. Declared access,
// other grants and whatever was there before stay.
func (c Controls) AfterExpiry(p access.Principal, declared, live *access.Entry, now time.Time) *access.Entry {
	keep := c.WithGrants(p, declared, now)
	for _, grant := range c.GrantsOf(p) {
		if !grant.Expired(now) || live == nil {
			continue
		}
		live = live.WithScope(grant.Policy, live.Scope(grant.Policy).Intersect(keep.Scope(grant.Policy).Union(grant.Prior)))
		// An entry that has been given more since is someone else's to answer for.
		if grant.OwnsEntry && keep == nil && live.Equal((&access.Entry{Principal: p}).Normal()) {
			live = nil
		}
	}
	return live
}

// EndGrantsBeyond lets those of a principal's grants expire now that give more than an entry
// has, and reports whether there were any.
func (c *Controls) EndGrantsBeyond(p access.Principal, entry *access.Entry, now time.Time) (ended bool) {
	for i, grant := range c.Grants {
		if grant.Principal == p && !grant.Expired(now) && !entry.Scope(grant.Policy).Covers(grant.Scope) {
			c.Grants[i].Until, ended = now, true
		}
	}
	return ended
}

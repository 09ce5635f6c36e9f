package campaign

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/desired"
)

// noteRetirement checks a change of sources that no push made. A source that was pushed between the cluster's last
// audit and its deletion may go or stay, so the record then follows the table.
func (c *cluster) noteRetirement() {
	defer c.beginChange()()
	pointer, own, d := c.stored().Stored.Pointer, &c.orders.own, c.deletion
	c.say("  %s is retired, and keeps %v", c, slices.Sorted(maps.Keys(pointer.Sources)))
	c.require(RetiresRightly, d != nil, "sources were retired, though the cluster was not deleted")
	var lastRetired time.Time
	for _, name := range slices.Sorted(maps.Keys(own.byName)) {
		source := own.byName[name]
		_, stays := pointer.Sources[name]
		if d != nil {
			c.require(RetiresRightly, stays || source.pushed.Before(d.at), "%s was pushed for the successor, and was retired", name)
			c.require(RetiresRightly, !stays || source.pushed.After(d.lastAudited), "%s was the predecessor's, and stays", name)
		}
		if !stays {
			delete(own.byName, name)
			lastRetired = latest(lastRetired, source.pushed)
		}
	}
	if mode := pointer.Settings.ModeOrDefault(); !lastRetired.IsZero() && !own.settingsPushed.After(lastRetired) {
		c.require(RetiresRightly, mode == desired.Alert, "the retired sources' mode %s stays", mode)
	}
	own.settings, c.deletion, c.orders.grants, c.past.surveyed = pointer.Settings, nil, nil, time.Time{}
	clear(c.orders.accepted)
	c.plane.forgetCluster(c.clock.Now())
}

// checkSuccessor checks that a predecessor's sources cause no write to a new cluster of the same name.
func (c *cluster) checkSuccessor(a attempt) {
	if d := c.deletion; d != nil && a.automatic() && !c.orders.revoked(a.principal) {
		c.require(RetiresRightly, c.past.since.Before(d.at), "%s, under the sources of the cluster's predecessor", a)
	}
}

// checkRetired checks, once the faults have stopped, that no deletion has gone unnoticed.
func (c *cluster) checkRetired() {
	c.require(RetiresRightly, c.deletion == nil, "the deleted cluster's sources were never retired")
}

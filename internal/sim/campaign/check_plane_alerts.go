package campaign

import (
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/ekssim"
)

// checkPlaneAlerts checks that each alert about a control plane has a reason, and claims no more than happened.
func (c *cluster) checkPlaneAlerts() {
	for _, s := range settings() {
		for _, item := range c.toldOf(s) {
			if c.blamesRepeater(item) {
				continue
			}
			stamp := item.decided.Format(time.TimeOnly)
			c.require(PlaneAlertsTrue, c.blamesRightly(item), "the alert of %s on %s blames %s", stamp, s, item.Cause.Author())
			if item.Status == alert.Noticed {
				gained := c.mayHaveGained(item)
				c.require(PlaneAlertsTrue, len(gained) > 0, "the notice of %s says %q, and nobody whom it names weakened that", stamp, item.Summary)
				c.require(PlaneAlertsTrue, len(gained) == 0 || gained.critical() || item.Severity != drift.Critical,
					"the notice of %s is critical for %v", stamp, gained)
			} else {
				declared := slices.ContainsFunc(c.plane.termsBetween(item.Since, item.decided), func(t terms) bool { return t.compares(s) })
				c.require(PlaneAlertsTrue, declared, "a finding on %s is open at %s, and nothing declares that", s, stamp)
			}
		}
	}
}

// blamesRepeater reports whether an alert names someone who set what an earlier edit had set, before any read showed that.
// The stack cannot tell which of the two calls made the change.
func (c *cluster) blamesRepeater(item planeItem) bool {
	return slices.ContainsFunc(c.plane.idle, func(e edit) bool {
		e.setting = settingOf(item.Key)
		earlier, found := c.plane.before(e)
		return item.blames(e) && found && !c.plane.readBetween(e.setting, c.settled(earlier), e.at)
	})
}

// blamesRightly reports whether the call that an alert names, if any, was that actor's edit of that setting. A writer
// who has been trusted throughout gets its time to push.
func (c *cluster) blamesRightly(item planeItem) bool {
	return item.Cause.Change == nil || slices.ContainsFunc(c.plane.editsOf(settingOf(item.Key)), func(e edit) bool {
		distrusted := slices.ContainsFunc(c.plane.termsBetween(e.at, item.decided), func(t terms) bool { return !t.trustsPipeline })
		early := item.Status == alert.Noticed && item.decided.Before(e.at.Truncate(time.Second).Add(pushAwaited))
		return item.blames(e) && (!early || distrusted || e.caller.ARN != string(terraform))
	})
}

// mayHaveGained returns the openings of which a notice may rightly tell.
func (c *cluster) mayHaveGained(item planeItem) (gained openings) {
	s := settingOf(item.Key)
	for _, e := range c.plane.editsOf(s) {
		if !e.at.Before(item.decided) || (item.Cause.Change != nil && !item.blames(e)) {
			continue
		}
		// EKS may show an update that then fails, and lists a provider while it is being added.
		shown := c.quirks.UpdatesShowAtOnce || s.Kind == providerKind
		blind := slices.ContainsFunc(c.hindrances, func(h hindrance) bool { return h.until.After(e.at) && h.from.Before(item.decided) })
		for _, t := range c.plane.termsBetween(e.at, item.decided) {
			if e.Fails && item.Cause.Change == nil && (shown || blind) {
				gained = append(gained, t.weakening(s, e.After, e.Before)...)
			}
			for _, before := range c.mayHavePreceded(e) {
				// An update whose event has no id cannot be followed, and so is not known to have failed.
				if !e.Fails || shown || blind || c.quirks.NoResponseElements {
					gained = append(gained, t.weakening(s, before, e.After)...)
				}
			}
		}
	}
	return gained
}

// mayHavePreceded returns the states that the stack may take for the one before an edit. There are several if it had
// neither read what earlier edits did nor been handed their events.
func (c *cluster) mayHavePreceded(e edit) []ekssim.Plane {
	states := []ekssim.Plane{e.Before}
	for _, earlier := range slices.Backward(c.plane.editsOf(e.setting)) {
		served := c.log.lastServed[earlier.request]
		switch {
		case !earlier.at.Before(e.at):
		case earlier.Fails && c.quirks.NoResponseElements:
			// No read tells an update that has failed from one that is under way.
			states = append(states, earlier.Before, earlier.After)
		case c.plane.readBetween(e.setting, c.settled(earlier), e.at):
			return states
		case earlier.Fails || served.IsZero() || served.After(c.log.served[e.request]):
			states = append(states, earlier.Before, earlier.After)
		}
	}
	return states
}

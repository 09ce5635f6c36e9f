package campaign

import (
	"slices"

	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/ekssim"
)

// checkPlaneClean checks that a session which calls the cluster clean may have read every setting as declared or accepted.
func (c *cluster) checkPlaneClean(v *visit) {
	declared, now := c.declaredPlane(), c.clock.Now()
	if c.orders.changed.After(v.started) || c.deletion != nil {
		return
	}
	for _, s := range settings() {
		matches := slices.ContainsFunc(c.readablePlanes(v.started), func(plane ekssim.Plane) bool {
			return !declared.differs(s, plane) || c.plane.mayAccept(s, plane, v.started, now)
		})
		c.require(CleanMeansRead, matches, "%s #%d says clean, but %s is not as in %s", v.name, v.number, s, declared)
	}
}

// checkPlaneFindings checks, once the faults have stopped, that each declared difference has one open finding, unless it is accepted.
func (c *cluster) checkPlaneFindings() {
	if c.status() == gone {
		return
	}
	declared, live, now := c.declaredPlane(), c.simulated().Plane(), c.clock.Now()
	for _, s := range settings() {
		open := access.Filter(c.openFindings(), func(item message.Item) bool { return settingOf(item.Key) == s })
		switch {
		case !declared.differs(s, live):
			// checkAlerts requires that such a finding has ended.
		case c.surelyAccepted(s):
			c.require(NoAlertLost, len(open) == 0, "%s is accepted, and its finding has not ended", s)
		case len(open) == 0:
			c.require(NoAlertLost, c.plane.mayAccept(s, live, now, now), "%s has %v against %s, and no finding is open", s, s.in(live), declared)
		default:
			c.require(NoAlertLost, len(open) == 1, "%s has %d open findings", s, len(open))
			c.require(NoAlertLost, !declared.forbids(s, live).critical() || c.wasCritical(open[0]),
				"%s has %v against %s, and its finding was never critical", s, s.in(live), declared)
		}
	}
}

func (c *cluster) wasCritical(finding message.Item) bool {
	return slices.ContainsFunc(c.toldOf(settingOf(finding.Key)), func(item planeItem) bool {
		return item.ID == finding.ID && item.Severity == drift.Critical
	})
}

// surelyAccepted reports whether a setting was last accepted for good, and nothing has happened since that could end that.
func (c *cluster) surelyAccepted(s setting) bool {
	accepted := access.Filter(c.plane.accepted, func(a planeAcceptance) bool { return a.kind == s.Kind })
	if len(accepted) == 0 {
		return false
	}
	last := accepted[len(accepted)-1]
	return last.until.IsZero() && last.began.After(c.plane.since) &&
		!slices.ContainsFunc(c.plane.editsOf(s), func(e edit) bool { return c.settled(e).After(last.began) }) &&
		!slices.ContainsFunc(c.plane.termsBetween(last.began, c.clock.Now()), func(t terms) bool { return !t.differs(s, c.simulated().Plane()) })
}

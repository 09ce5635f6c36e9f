package campaign

import (
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// planeItem is a finding or a notice about a setting, with the time of its message.
type planeItem struct {
	message.Item
	decided time.Time
}

func (item planeItem) blames(e edit) bool {
	change := item.Cause.Change
	return change != nil && change.Request == e.request && change.Actor.ARN == e.caller.Identity()
}

// toldOf returns all that on-call was told of a setting, apart from the ends of findings.
func (c *cluster) toldOf(s setting) (items []planeItem) {
	for _, m := range c.told() {
		for _, item := range m.Findings {
			if settingOf(item.Key) == s && item.Status != alert.Resolved {
				items = append(items, planeItem{Item: item, decided: m.Time})
			}
		}
	}
	return items
}

// checkWeakeningsTold checks, once the faults have stopped, that on-call has heard of every weakening that the stack could know of.
func (c *cluster) checkWeakeningsTold() {
	for _, e := range c.plane.edits {
		owed := c.owed(e)
		if len(owed) == 0 {
			continue
		}
		served := c.log.lastServed[e.request]
		told := slices.ContainsFunc(c.toldOf(e.setting), func(item planeItem) bool {
			// A stranger is named however late the event comes, and anyone else if a run had been handed the event.
			nameless := c.log.heard[e.request].IsZero() || c.blurred(e) ||
				(!c.byStranger(e) && (served.IsZero() || served.After(item.decided)))
			return item.decided.After(e.at) && (item.Severity == drift.Critical || !owed.critical()) && (nameless || item.blames(e))
		})
		c.require(WeakeningsTold, told, "%s (event heard: %t), and no alert says so with that actor and severity", e, !served.IsZero())
	}
}

// blurred reports whether the stack cannot tell an edit from the one before. That is so if it has neither read the
// earlier one's result nor been handed its event. Without ids it needs the read, and cannot see an update fail.
func (c *cluster) blurred(e edit) bool {
	earlier, found := c.plane.before(e)
	if !found {
		return false
	}
	unread := !c.plane.readBetween(e.setting, c.settled(earlier), e.at)
	if c.quirks.NoResponseElements {
		return unread || earlier.Fails
	}
	return unread && c.log.served[earlier.request].IsZero()
}

// byStranger reports whether an edit's caller is a person whom nothing has trusted since.
func (c *cluster) byStranger(e edit) bool {
	return e.caller.InvokedBy != cloudFormation && !c.mayBeTrusted(e)
}

func (c *cluster) mayBeTrusted(e edit) bool {
	return e.caller.ARN == string(terraform) &&
		slices.ContainsFunc(c.plane.termsBetween(e.at, c.clock.Now()), func(t terms) bool { return t.trustsPipeline })
}

// owed returns the openings that an edit gained, and of which on-call must be told.
func (c *cluster) owed(e edit) openings {
	s, now := e.setting, c.clock.Now()
	if e.Fails || c.plane.acceptedSince(e) || !c.plane.readBetween(s, c.plane.since, e.at) {
		return nil
	}
	gained := s.in(e.After).without(s.in(e.Before))
	for _, t := range c.plane.termsBetween(e.at, now) {
		if c.mayBeTrusted(e) && t.permitsPipeline(e) {
			return nil
		}
		gained = gained.without(s.in(t.over(e.Before)))
	}
	return access.Filter(gained, func(o opening) bool { return c.knewClosed(o, e) && c.couldLearn(o, e) })
}

// knewClosed reports whether the stack could know that an opening was not there before an edit. It can if whatever
// closed the opening was read, or was heard of with an update to follow.
func (c *cluster) knewClosed(o opening, e edit) bool {
	for _, earlier := range slices.Backward(c.plane.editsOf(e.setting)) {
		if earlier.at.Before(e.at) && (c.closes(earlier, o) || (earlier.Fails && slices.Contains(e.setting.in(earlier.After), o))) {
			return c.plane.readBetween(e.setting, c.settled(earlier), e.at) ||
				(!earlier.Fails && !c.quirks.NoResponseElements && !c.log.heard[earlier.request].IsZero() && !c.log.heard[e.request].IsZero())
		}
	}
	return true
}

// couldLearn reports whether an edit's event reached the stack, or its opening was read or has stayed.
func (c *cluster) couldLearn(o opening, e edit) bool {
	for _, later := range c.plane.editsOf(e.setting) {
		if later.at.After(e.at) && c.closes(later, o) {
			return !c.log.heard[e.request].IsZero() || c.plane.readBetween(e.setting, c.settled(e), later.at)
		}
	}
	return true
}

func (c *cluster) closes(e edit, o opening) bool {
	return !e.Fails && slices.Contains(e.setting.in(e.Before).without(e.setting.in(e.After)), o)
}

package campaign

import (
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
)

// told returns the messages about findings that on-call got, without repeats, in the order in which they were decided.
func (c *cluster) told() []message.Message {
	var messages []message.Message
	for _, sent := range c.log.sends {
		if sent.Cluster == c.arn && !slices.ContainsFunc(messages, func(m message.Message) bool { return m.ID == sent.ID }) {
			messages = append(messages, sent.Message)
		}
	}
	slices.SortFunc(messages, func(a, b message.Message) int { return a.Time.Compare(b.Time) })
	return messages
}

// openFindings returns the last word on each finding that on-call believes to be open.
func (c *cluster) openFindings() []message.Item {
	var open []message.Item
	for _, m := range c.told() {
		for _, item := range m.Findings {
			open = slices.DeleteFunc(open, func(earlier message.Item) bool { return earlier.ID == item.ID })
			if item.Status == alert.Open {
				open = append(open, item)
			}
		}
	}
	return open
}

// checkAlerts checks, once the faults have stopped, that no alert is lost.
func (c *cluster) checkAlerts() {
	messages := c.told()
	c.checkAnnounced(messages)
	c.checkRepairsTold(messages)

	ended := map[alert.ID]bool{}
	for _, message := range messages {
		for _, item := range message.Findings {
			c.require(NoAlertLost, !ended[item.ID], "%s of %s is %s after its end", item.Kind, item.Principal.Name(), item.Status)
			ended[item.ID] = item.Status == alert.Repaired || item.Status == alert.Resolved
		}
	}
	reported := map[access.Principal]bool{}
	for _, item := range c.openFindings() {
		reported[item.Principal] = true
		c.require(NoAlertLost, c.stillWrong(item), "%s of %q is over, and on-call was not told", item.Kind, item.Principal.Name())
	}
	for _, p := range everyone() {
		if c.status() != gone && c.compares(p) && c.drifted(p) {
			c.require(NoAlertLost, reported[p], "%s has %v, and on-call was not told", p.Name(), c.live(p))
		}
	}
}

func (c *cluster) drifted(p access.Principal) bool {
	return !slices.Equal(c.live(p), c.wanted(p, c.clock.Now()))
}

func (c *cluster) stillWrong(item message.Item) bool {
	switch p := item.Principal; {
	case item.Kind == alert.KindFight:
		return false
	case item.Kind == alert.KindUnreadable:
		return c.awaited()
	case item.Kind == alert.KindNoEvents:
		// Only an event ends this finding, and none arrives once the faults have stopped.
		return true
	case slices.Contains(settings(), settingOf(item.Key)):
		return c.status() != gone && c.declaredPlane().differs(settingOf(item.Key), c.simulated().Plane())
	case c.status() == gone, p != "" && !c.compares(p) && !c.orders.forcedRemoval(p, c.clock.Now()):
		return false
	case p == "":
		return !slices.ContainsFunc(append(everyone(), capability), func(p access.Principal) bool {
			return c.works(p) && c.live(p).has(clusterAdmin)
		})
	case item.Kind.FromIAM():
		return c.recreated(p)
	case item.Policy != "":
		name := string(item.Policy.Name())
		return !slices.Equal(c.live(p).about(name), c.wanted(p, c.clock.Now()).about(name))
	default:
		return c.drifted(p)
	}
}

// checkAnnounced requires a message for each order and each batch of findings in history.
func (c *cluster) checkAnnounced(messages []message.Message) {
	history, err := c.Store.History(c.ctx, c.arn, time.Time{}.Add(time.Hour))
	c.must(err)
	for _, record := range history {
		if record.Kind == journal.Order || record.Kind == journal.Findings {
			sent := slices.ContainsFunc(messages, func(m message.Message) bool { return m.Time.Equal(record.Time) })
			c.require(NoAlertLost, sent, "%q is in history, and was never sent", record.Summary)
		}
	}
}

// checkRepairsTold requires that every repair in EKS's log is followed by a message which says
// that eksdrift wrote to that principal.
func (c *cluster) checkRepairsTold(messages []message.Message) {
	for _, write := range c.EKS.Writes() {
		by := c.past.writers[write.RequestID]
		if by == nil || by.ordered != nil || slices.Equal(rightsOf(write.Before), rightsOf(write.After)) {
			continue
		}
		told := slices.ContainsFunc(messages, func(m message.Message) bool {
			return m.Time.After(write.Time) && slices.ContainsFunc(m.Findings, func(item message.Item) bool {
				return string(item.Principal) == write.Principal && item.Run != ""
			})
		})
		c.require(NoAlertLost, told, "%s #%d called %s on %s, and on-call was not told",
			by.name, by.number, write.Action, access.Principal(write.Principal).Name())
	}
}

package campaign

import (
	"encoding/json"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/gateway"
)

// send is a message that SNS has taken.
type send struct {
	message.Message
	by *session
}

// noteSend checks that a message is repeated only after a fault.
func (w *world) noteSend(s *session, c *gateway.Call) {
	var (
		variants struct{ Default string }
		message  message.Message
	)
	w.must(json.Unmarshal([]byte(c.Params.Get("Message")), &variants))
	w.must(json.Unmarshal([]byte(variants.Default), &message))
	w.say("  #%d tells %s: %s", s.number, message.Type, message.Title)
	for _, item := range message.Findings {
		w.say("    %s %s %s %s %s (%s) %v: %s",
			item.ID, item.Status, item.Kind, item.Principal.Name(), item.Policy.Name(), item.Guard, item.Done, item.Reason)
	}
	for _, earlier := range slices.Backward(w.past.sends) {
		if earlier.ID == message.ID {
			// A fault in either sender may have kept the first send's success from being stored in time.
			w.require(NoAlertLost, earlier.by.faults+s.faults > 0, "%q was sent again after a confirmed send", message.Title)
			break
		}
	}
	w.past.sends = append(w.past.sends, send{Message: message, by: s})
}

// told returns the messages about findings that on-call got, without repeats, in the order in which they were decided.
func (w *world) told() []message.Message {
	var messages []message.Message
	for _, sent := range w.past.sends {
		if !slices.ContainsFunc(messages, func(m message.Message) bool { return m.ID == sent.ID }) {
			messages = append(messages, sent.Message)
		}
	}
	slices.SortFunc(messages, func(a, b message.Message) int { return a.Time.Compare(b.Time) })
	return messages
}

// checkAlerts checks, once the faults have stopped, that no alert is lost.
func (w *world) checkAlerts() {
	messages := w.told()
	w.checkAnnounced(messages)
	w.checkRepairsTold(messages)

	open, ended := map[alert.ID]message.Item{}, map[alert.ID]bool{}
	for _, message := range messages {
		for _, item := range message.Findings {
			w.require(NoAlertLost, !ended[item.ID], "%s of %s is %s after its end", item.Kind, item.Principal.Name(), item.Status)
			open[item.ID] = item
			if item.Status != alert.Open {
				ended[item.ID] = true
				delete(open, item.ID)
			}
		}
	}
	reported := map[access.Principal]bool{}
	for _, item := range open {
		reported[item.Principal] = true
		w.require(NoAlertLost, w.stillWrong(item), "%s of %q is over, and on-call was not told", item.Kind, item.Principal.Name())
	}
	for _, p := range everyone() {
		if w.drifted(p) {
			w.require(NoAlertLost, reported[p], "%s has %v, and on-call was not told", p.Name(), w.live(p))
		}
	}
}

func (w *world) drifted(p access.Principal) bool {
	return !slices.Equal(w.live(p), w.wanted(p, w.clock.Now()))
}

func (w *world) stillWrong(item message.Item) bool {
	switch p := item.Principal; {
	case item.Kind == alert.KindFight, item.Kind == alert.KindUnreadable:
		return false
	case item.Kind == alert.KindNoEvents:
		// Only an event ends this finding, and none arrives once the faults have stopped.
		return true
	case p == "":
		return !slices.ContainsFunc(append(people(), capability), func(p access.Principal) bool {
			return w.works(p) && w.live(p).has(clusterAdmin)
		})
	case item.Kind.FromIAM():
		return w.recreated(p)
	case w.orders.grantedAlone(p) && w.orders.forcedRemoval(p, w.clock.Now()):
		// The grant's end is overdue, whatever the sources still declare.
		return w.live(p) != nil
	case item.Policy != "":
		name := string(item.Policy.Name())
		return !slices.Equal(w.live(p).about(name), w.wanted(p, w.clock.Now()).about(name))
	default:
		return w.drifted(p)
	}
}

// checkAnnounced requires a message for each order and each batch of findings in history.
func (w *world) checkAnnounced(messages []message.Message) {
	history, err := w.Store.History(w.ctx, prod, time.Time{}.Add(time.Hour))
	w.must(err)
	for _, record := range history {
		if record.Kind == journal.Order || record.Kind == journal.Findings {
			sent := slices.ContainsFunc(messages, func(m message.Message) bool { return m.Time.Equal(record.Time) })
			w.require(NoAlertLost, sent, "%q is in history, and was never sent", record.Summary)
		}
	}
}

// checkRepairsTold requires that every repair in EKS's log is followed by a message which says
// that eksdrift wrote to that principal.
func (w *world) checkRepairsTold(messages []message.Message) {
	for _, write := range w.EKS.Writes() {
		by := w.past.writers[write.RequestID]
		if by == nil || by.ordered != nil || slices.Equal(rightsOf(write.Before), rightsOf(write.After)) {
			continue
		}
		told := slices.ContainsFunc(messages, func(m message.Message) bool {
			return m.Time.After(write.Time) && slices.ContainsFunc(m.Findings, func(item message.Item) bool {
				return string(item.Principal) == write.Principal && item.Run != ""
			})
		})
		w.require(NoAlertLost, told, "%s #%d called %s on %s, and on-call was not told",
			by.name, by.number, write.Action, access.Principal(write.Principal).Name())
	}
}

// Package outage is the life of a period in which eksdrift is blind: a cluster cannot be read, an
// account cannot be listed, or events do not arrive. On-call is told once that an outage has begun
// and once that it has ended, and is told nothing of an outage that passes quickly.
package outage

import (
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/drift"
)

// Failure is a read that did not succeed.
type Failure struct {
	Reason string `json:"reason"`
	// Denied is set when waiting will not help.
	Denied bool `json:"denied,omitempty"`
	// Whole is set when a read of a whole cluster failed. Only another such read ends that outage.
	Whole bool `json:"whole,omitempty"`
	// AccountAlerts is set when an alert about the cluster's whole account reports this failure too.
	AccountAlerts bool `json:"-"`
}

// Outage is a run of failures that has not ended.
type Outage struct {
	ID    alert.ID  `json:"id"`
	Since time.Time `json:"since"`
	// Reason is that of the latest failure.
	Reason string `json:"reason"`
	Told   bool   `json:"told,omitempty"`
}

// Subject is what is out of reach.
type Subject struct {
	Kind drift.Kind
	// Place names an account, or the place from which no events arrive.
	Place string
	// Watched is set if only that kind of a cluster's things is out of reach.
	Watched drift.Watched
}

// Lasting reports whether the outage will not pass soon: access is denied, or retries have not helped.
func (o Outage) Lasting(denied bool, now time.Time) bool {
	return denied || now.Sub(o.Since) >= timing.Patience
}

// Tell notes that on-call is told of the outage, and returns the update that tells them.
func (o *Outage) Tell(subject Subject, reason string) alert.Update {
	o.Told = true
	return o.update(subject, reason)
}

// End returns the update that ends the outage. There is none if on-call was never told.
func (o Outage) End(subject Subject, reason string) []alert.Update {
	if !o.Told {
		return nil
	}
	return []alert.Update{o.update(subject, "").Resolve(reason)}
}

func (o Outage) update(subject Subject, reason string) alert.Update {
	return alert.Update{
		ID: o.ID, Status: alert.Open, Since: o.Since, Cause: drift.CausedBy(nil), Reason: reason,
		Finding: drift.Finding{Key: drift.Key{Kind: subject.Kind, Name: string(subject.Watched)}, Severity: drift.Warning, Detail: subject.Place},
	}
}

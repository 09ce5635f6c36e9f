package drift

import "eksdrift/internal/model/access"

// CauseKind says how a finding came about.
type CauseKind string

// The kinds of cause.
const (
	// UnknownCause is the cause of what a read found without an event to explain it.
	UnknownCause CauseKind = "unknown"
	EventCause   CauseKind = "event"
	PushCause    CauseKind = "push"
	OrderCause   CauseKind = "order"
)

// Cause is how a finding came about.
type Cause struct {
	Kind   CauseKind      `json:"kind"`
	Change *access.Change `json:"change,omitempty"`
	// By is who pushed, or who gave the order.
	By string `json:"by,omitempty"`
}

// CausedBy returns the cause that an event names. Without an event, the cause is unknown.
func CausedBy(change *access.Change) Cause {
	if change == nil {
		return Cause{Kind: UnknownCause}
	}
	return Cause{Kind: EventCause, Change: change}
}

// Author returns who made the call, pushed, or gave the order.
func (c Cause) Author() string {
	if c.Change != nil {
		return c.Change.Actor.String()
	}
	return c.By
}

// IsRequest reports whether a person asked eksdrift for the change, with a push or an order.
func (c Cause) IsRequest() bool { return c.Kind == PushCause || c.Kind == OrderCause }

// Share is one party's part in a finding.
type Share struct {
	Part access.Part `json:"part"`
	Cause
}

package journal

import "eksdrift/internal/model/access"

// RunID names one run of the reconciler, in history and for undo.
type RunID string

// Effect is what became of a write.
type Effect string

// The effects.
const (
	Applied Effect = "applied"
	// Overtaken means that EKS refused because the entry was no longer as it had been read.
	Overtaken Effect = "overtaken"
	// Premature means that EKS refused to create an entry, as it does until IAM has caught up
	// with a new principal.
	Premature Effect = "premature"
	Refused   Effect = "refused"
	Denied    Effect = "denied"
	// Unconfirmed means that the call may or may not have taken effect.
	Unconfirmed Effect = "unconfirmed"
)

// Outcome is a write and what became of it.
type Outcome struct {
	Effect Effect `json:"effect"`
	// Requests holds the id of each try, since the SDK retries.
	Requests []access.RequestID `json:"requests,omitempty"`
	Error    string             `json:"error,omitempty"`
}

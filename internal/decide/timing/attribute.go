package timing

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Author is the kind of party that caused a finding, as far as one run can tell.
type Author int

// The authors.
const (
	// Nobody means that this run has learnt nothing about who caused the finding.
	Nobody Author = iota
	// TrustedWriter is a principal in trustedWriters, or a person whose undo or migration is held.
	TrustedWriter
	// Stranger is anyone who is not trusted.
	Stranger
	// Service is an AWS service that acts for its own ends.
	Service
	// Operator is a person whose push or order asks for the repair.
	Operator
)

// Attribution says who caused a finding.
type Attribution struct {
	Author Author
	Cause  drift.Cause
}

// Evidence is what is known of how one finding came about. A cause that does not apply is nil.
type Evidence struct {
	// Hold is the cause of the held change that the finding is part of.
	Hold *drift.Cause
	// Order is a person's order to replace the entry, which may have been cut short.
	Order *drift.Cause
	// Push is the push that has just changed what the finding is about.
	Push *drift.Cause
	// Earlier is the cause that earlier runs found. It is unknown for a new finding, and after another edit.
	Earlier drift.Cause
	// Calls are the recent untrusted calls on the principal's entry, oldest first.
	Calls []access.Change
	// NotBefore is the earliest time at which a call can have caused the finding.
	NotBefore time.Time
}

// Attribute says who caused a finding. The first row that applies wins.
func Attribute(f drift.Finding, e Evidence) Attribution {
	switch call := e.lastCall(f); {
	case e.Hold != nil:
		return Attribution{TrustedWriter, *e.Hold}
	case call != nil && call.Actor.IsAWS():
		return Attribution{Service, drift.CausedBy(call)}
	case call != nil:
		return Attribution{Stranger, drift.CausedBy(call)}
	case e.Order != nil:
		return Attribution{Operator, *e.Order}
	case e.Push != nil:
		return Attribution{Operator, *e.Push}
	}
	return Attribution{Nobody, e.Earlier}
}

// lastCall returns the newest call that can have caused a finding, or nil.
func (e Evidence) lastCall(f drift.Finding) *access.Change {
	for _, call := range slices.Backward(e.Calls) {
		if CanCause(call, f) && !call.Time.Add(EventPrecision).Before(e.NotBefore) {
			return &call
		}
	}
	return nil
}

// CanCause reports whether a call changes the part of an entry that a finding is about.
func CanCause(call access.Change, f drift.Finding) bool {
	switch call.Call {
	case access.DeleteEntry:
		return f.Kind == drift.MissingEntry
	case access.CreateEntry:
		return f.Kind != drift.MissingEntry && !f.Kind.FromIAM()
	case access.UpdateEntry:
		return f.Kind == drift.IdentityChanged || f.Kind == drift.UndeclaredEntry
	case access.AssociatePolicy, access.DisassociatePolicy:
		// An event whose policy could not be read may be about any policy.
		return f.Kind == drift.UndeclaredEntry || (f.Policy != "" && (call.Policy == f.Policy || call.Policy == ""))
	case access.CreateCluster, access.UpdateCluster, access.DeleteCluster:
	}
	return false
}

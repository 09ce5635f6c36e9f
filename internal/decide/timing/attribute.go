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
	// TrustedCalls are the same of trusted writers. They are left out where a writer's call cannot be drift.
	TrustedCalls []access.Change
	// NotBefore is the earliest time at which a call can have caused the finding.
	NotBefore time.Time
}

// Attribute says who caused a finding. The first row that applies wins.
func Attribute(f drift.Finding, e Evidence) Attribution {
	switch call, trusted := e.lastCall(e.Calls, f), e.lastCall(e.TrustedCalls, f); {
	case e.Hold != nil && e.Hold.Kind == drift.EventCause && trusted != nil:
		return Attribution{TrustedWriter, drift.CausedBy(trusted)}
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

// lastCall returns the newest of some calls that can have caused a finding, or nil.
func (e Evidence) lastCall(calls []access.Change, f drift.Finding) *access.Change {
	for _, call := range slices.Backward(calls) {
		if e.explains(call, f) {
			return &call
		}
	}
	return nil
}

func (e Evidence) explains(call access.Change, f drift.Finding) bool {
	return CanCause(call, f) && !call.Time.Add(EventPrecision).Before(e.NotBefore)
}

// Shares says who gave each part of an undeclared entry, the entry's maker first. earlier is what the last run knew
// of the parts that have not changed since. Any other finding is about one part, which Attribute accounts for.
func Shares(f drift.Finding, earlier []drift.Share, e Evidence) []drift.Share {
	if f.Kind != drift.UndeclaredEntry {
		return nil
	}
	newest := map[access.Part]drift.Cause{}
	for _, share := range earlier {
		newest[share.Part] = share.Cause
	}
	for _, call := range slices.Concat(e.Calls, e.TrustedCalls) {
		if known := newest[call.Part()].Change; e.explains(call, f) && (known == nil || !call.Time.Before(known.Time)) {
			newest[call.Part()] = drift.CausedBy(&call)
		}
	}
	parts := []access.Part{access.EntryPart, access.IdentityPart}
	for _, policy := range f.Live.PolicyList() {
		parts = append(parts, access.Part(policy.Name()))
	}
	var shares []drift.Share
	for _, part := range parts {
		if cause, known := newest[part]; known {
			shares = append(shares, drift.Share{Part: part, Cause: cause})
		}
	}
	return shares
}

// CanCause reports whether a call brings about what a finding is about. Whoever takes a policy
// from an undeclared entry has touched that entry, and has not caused it.
func CanCause(call access.Change, f drift.Finding) bool {
	// An event whose policy could not be read may be about any policy.
	samePolicy := f.Policy != "" && (call.Policy == f.Policy || call.Policy == "")
	switch call.Call {
	case access.DeleteEntry:
		return f.Kind == drift.MissingEntry
	case access.CreateEntry:
		return f.Kind != drift.MissingEntry && !f.Kind.FromIAM()
	case access.UpdateEntry:
		return f.Kind == drift.IdentityChanged || f.Kind == drift.UndeclaredEntry
	case access.AssociatePolicy:
		stillHeld := call.Policy == "" || !f.Live.Scope(call.Policy).IsZero()
		return (f.Kind == drift.UndeclaredEntry && stillHeld) || (samePolicy && f.Kind != drift.MissingAssociation)
	case access.DisassociatePolicy:
		return samePolicy && f.Kind == drift.MissingAssociation
	case access.CreateCluster, access.UpdateCluster, access.DeleteCluster, access.AssociateProvider, access.DisassociateProvider:
	}
	return false
}

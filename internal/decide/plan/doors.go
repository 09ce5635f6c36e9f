package plan

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/doors"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

// DoorRules returns what a judgement of aws-auth and RBAC takes from desired state and the ledger.
func (in Input) DoorRules() doors.Rules {
	return doors.Rules{
		Managed: in.Stored.Managed(), Ignored: in.Desired.Settings.Ignore.Match, Revoked: in.Controls.Revokes, TakenUp: in.Ledger.Knows,
	}
}

// WithRead returns the input as it would be if an audit had recorded a read.
func (in Input) WithRead(fresh effective.Snapshot) Input {
	in.Doors, _ = in.Doors.After(doors.Read{Fresh: fresh}, in.DoorRules())
	return in
}

// Unmasks reports whether a read shows that an entry has gone which masked a mapping. Only an audit judges what that mapping gives.
func (in Input) Unmasks(live drift.Live) bool {
	return len(in.Doors.Masked) > 0 && slices.ContainsFunc(live.Principals(), func(p access.Principal) bool {
		return live.Entry(p) == nil && in.Doors.Masked[p.NameKey()] != ""
	})
}

// withDoorNotes returns some notes, corrected for what is known of aws-auth and RBAC.
func (in Input) withDoorNotes(notes []drift.Note) []drift.Note {
	if in.Doors.Tracks[effective.AWSAuthPart].Digest != "" {
		notes = slices.DeleteFunc(notes, func(n drift.Note) bool { return n.Kind == drift.AWSAuthUnchecked })
	}
	notes = slices.DeleteFunc(notes, func(n drift.Note) bool { return n.Kind == drift.Scanned })
	if track := in.Doors.Tracks[effective.RBACPart]; track.Digest != "" && !track.Audited {
		const message = "Kubernetes was last read at %s, and audits do not read it; `eksdrift scan` reads it again"
		notes = append(notes, drift.Note{Kind: drift.Scanned, Message: fmt.Sprintf(message, track.Span.Last.UTC().Format(time.RFC3339))})
	}
	return notes
}

// powerNotes names everyone to whom aws-auth or a binding gives powerful access in a read, whether that is new or not.
// Service accounts and the cluster's own users are left to `who-can`.
func powerNotes(read effective.Snapshot) (notes []drift.Note) {
	for _, path := range read.Paths(effective.Powerful) {
		ownGroup := path.Subject == effective.Subject{Kind: effective.Group, Name: effective.Masters}
		if path.Door == effective.PolicyDoor || path.Kind == effective.ServiceAccount || path.IsReserved() || ownGroup {
			continue
		}
		notes = append(notes, drift.Note{Kind: drift.PowerfulDoor, Message: fmt.Sprintf("%s can %s: %s",
			path.Label(), path.Powers().String(), path.Via)})
	}
	return notes
}

// noticeGroups pages for each stranger's call that gives an entry a powerful group which the entry may not have, unless a
// finding shows that group.
func (in Input) noticeGroups(next *ledger.Ledger, calls []access.Change, now time.Time) {
	for _, call := range calls {
		allowance := in.allowance(call.Principal, call.Time)
		if call.Principal == "" || allowance.Exempt || in.Trusts(call.Actor.Principal) || call.Actor.IsAWS() {
			continue
		}
		for _, subject := range in.Doors.Empowering(&access.Entry{Principal: call.Principal, Groups: call.Groups}, allowance.Allowed) {
			if subject.Kind == effective.Group && slices.Contains(call.Groups, subject.Name) {
				next.NoticeGroup(in.Stored.Cluster, call, subject.Name, now)
			}
		}
	}
}

package reconcile_test

import (
	"fmt"
	"slices"
	"testing"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	. "eksdrift/internal/sim/scene"
)

func TestDecoysDoNotProtectTheAdminAfterThem(t *testing.T) {
	decoys := func(s *Scene, count int, policies ...access.PolicyName) {
		for i := range count {
			decoy := Role(fmt.Sprint("decoy-", i))
			s.IAM.Ensure(string(decoy))
			s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: decoy}))
			for _, policy := range policies {
				s.Must(s.Console.Associate(s.Ctx, decoy, policy))
			}
		}
	}
	for name, c := range map[string]struct {
		before func(*Scene)
		// stays is set if the admin is left to a person.
		stays bool
	}{
		"three that were removed":            {before: func(s *Scene) { decoys(s, 3); s.React() }},
		"three that come with the admin":     {before: func(s *Scene) { decoys(s, 3) }},
		"five that the limit has stopped":    {before: func(s *Scene) { decoys(s, 5); s.React() }},
		"but three admins use the allowance": {before: func(s *Scene) { decoys(s, 3, Admin); s.React() }, stays: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(t, In(desired.Enforce))
			c.before(s)
			s.Alerts()
			makeAdmin(s, s.Console)
			s.React()
			if _, stays := s.Cluster.Entry(string(Stranger)); stays != c.stays {
				t.Errorf("the admin stays: %t, want %t", stays, c.stays)
			}
			var told []message.Item
			for _, a := range s.Alerts() {
				told = append(told, access.Filter(a.Findings, func(i message.Item) bool { return i.Principal == Stranger })...)
			}
			if len(told) != 1 || !slices.ContainsFunc(told, func(i message.Item) bool {
				return i.Severity == drift.Critical && (i.Status == alert.Repaired) != c.stays && (i.Guard == guard.RemovalLimit) == c.stays
			}) {
				t.Errorf("on-call was told %+v, want one page", told)
			}
		})
	}
	t.Run("nor an entry that the limit had stopped before it became an admin", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		decoys(s, 3)
		s.React()
		s.Alerts()
		s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}))
		s.React()
		s.Told("critical open undeclared-entry stranger (removal-limit)")
		s.Must(s.Console.Associate(s.Ctx, Stranger, Admin))
		s.React()
		s.Told("critical repaired undeclared-entry stranger")
	})
}

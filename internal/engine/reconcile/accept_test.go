package reconcile_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/desired"
	. "eksdrift/internal/sim/scene"
)

// withAcceptedAdmin returns a scene in mode enforce in which web-dev's cluster admin is accepted.
func withAcceptedAdmin(t *testing.T, lasts time.Duration) *Scene {
	s := New(t, In(desired.Enforce))
	s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
	giveOrder(s, func(a order.Author) order.Order { return a.AcceptFor(Dev, lasts) })
	s.Pass(2 * time.Minute)
	s.Wrote()
	s.Told("warning accept")
	return s
}

func TestAcceptedAccessIsNeverGivenBack(t *testing.T) {
	for name, lost := range map[string]bool{"with an event": false, "without an event": true} {
		t.Run("when it is taken away "+name+", the acceptance ends", func(t *testing.T) {
			s := withAcceptedAdmin(t, 0)
			s.Must(s.Console.Disassociate(s.Ctx, Dev, Admin))
			if lost {
				s.TakeEvents()
			}
			s.Quiet(plan.Clean)
			s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
			s.React()
			s.Told("critical repaired extra-association web-dev")
		})
	}
	t.Run("whoever gives it again is paged for, before the removal's event has come", func(t *testing.T) {
		s := withAcceptedAdmin(t, 0)
		s.Must(s.Console.Disassociate(s.Ctx, Dev, Admin))
		s.TakeEvents()
		s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
		s.React()
		s.Told("critical repaired extra-association web-dev")
	})
	t.Run("a deleted entry comes back as it is declared", func(t *testing.T) {
		s := withAcceptedAdmin(t, 0)
		s.Must(s.Console.Delete(s.Ctx, Dev))
		s.React()
		s.Has(Dev, Baseline()[1].String())
	})
	t.Run("declared access is still restored beside it", func(t *testing.T) {
		s := withAcceptedAdmin(t, 0)
		s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
		s.Pass(10 * time.Minute)
		s.Wrote("AssociateAccessPolicy web-dev")
	})
}

func TestAnAcceptanceEnds(t *testing.T) {
	t.Run("when its time is up", func(t *testing.T) {
		s := withAcceptedAdmin(t, 10*time.Minute)
		s.Pass(7 * time.Minute)
		s.Wrote()
		s.Pass(2 * time.Minute)
		s.Wrote("DisassociateAccessPolicy web-dev")
		names(t, s.Told("info repaired extra-association web-dev"), s.Name)
		s.Quiet(plan.Clean)
	})
	t.Run("when a person ends it", func(t *testing.T) {
		s := withAcceptedAdmin(t, 0)
		giveOrder(s, func(a order.Author) order.Order { return a.EndAcceptance(Dev) })
		s.Pass(time.Minute)
		s.Wrote("DisassociateAccessPolicy web-dev")
		s.Told("info accept", "info repaired extra-association web-dev")
		s.Quiet(plan.Clean)
	})
}

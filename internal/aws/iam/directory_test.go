package iam_test

import (
	"fmt"
	"testing"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestLookup(t *testing.T) {
	const user = access.Principal("arn:aws:iam::111122223333:user/ops/deploy")
	s := New(t, Setup{})
	s.IAM.Ensure(string(user))
	want := map[access.Principal]drift.Presence{
		Dev: drift.Present, user: drift.Present, "arn:aws:iam::111122223333:root": drift.Present,
		Dev.WithoutPath(): drift.Gone, Role("nobody"): drift.Gone,
		"arn:aws:iam::444455556666:role/platform-admin": drift.Unverified,
	}
	var principals []access.Principal
	for p := range want {
		principals = append(principals, p)
	}
	for p, identity := range s.Fleet.Directory(Prod).Lookup(s.Ctx, principals) {
		if identity.Presence != want[p] {
			t.Errorf("%s: got %+v, want presence %d", p, identity, want[p])
		}
	}
}

func TestManyRoles(t *testing.T) {
	lookup := func(t *testing.T, fault func(*gateway.Call) error, actions ...string) (present, calls int) {
		s := New(t, Setup{})
		var principals []access.Principal
		for i := range 200 {
			principals = append(principals, access.Principal(s.IAM.Ensure(string(Role(fmt.Sprint("r", i)))).ARN))
		}
		s.Fail(fault, actions...)
		s.Gateway.ResetCounts()
		for _, identity := range s.Fleet.Directory(Prod).Lookup(s.Ctx, principals) {
			if identity.Presence == drift.Gone {
				t.Fatal("a role that exists was called gone")
			}
			if identity.Presence == drift.Present {
				present++
			}
		}
		return present, s.Gateway.Count(gateway.Tally{Service: "iam"})
	}
	t.Run("are listed", func(t *testing.T) {
		if present, calls := lookup(t, nil); present != 200 || calls != 1 {
			t.Errorf("%d found in %d calls", present, calls)
		}
	})
	t.Run("are asked for one by one where listing is denied", func(t *testing.T) {
		if present, _ := lookup(t, gateway.Denied, "ListRoles"); present != 200 {
			t.Errorf("%d found", present)
		}
	})
	t.Run("are given up on when IAM throttles", func(t *testing.T) {
		if present, calls := lookup(t, gateway.Throttled, "ListRoles", "GetRole"); present != 0 || calls > 100 {
			t.Errorf("%d found in %d calls", present, calls)
		}
	})
}

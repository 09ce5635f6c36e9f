package reconcile_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/unit"
)

// update is long enough for the simulator to end any update, and for a run to see that.
const update = 10 * time.Minute

var (
	private  = access.EndpointSpec{Public: new(false), Private: new(true)}
	corp     = access.Provider{Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks"}
	hardened = access.ControlPlane{
		Endpoint: private, Logging: []access.LogType{access.AuditLog}, DeletionProtection: new(true), Providers: []access.Provider{},
	}
)

func publicFrom(blocks ...string) access.EndpointSpec {
	spec := access.EndpointSpec{Public: new(true)}
	for _, block := range blocks {
		spec.Blocks = append(spec.Blocks, netip.MustParsePrefix(block))
	}
	return spec
}

// hardenedScene returns a scene whose cluster is private, logged and protected, and declares some of that.
func hardenedScene(t *testing.T, declared access.ControlPlane) *Scene {
	s := New(t, BesideTerraform(desired.Enforce))
	s.Must(s.Console.SetEndpoint(s.Ctx, private))
	s.Pass(update)
	s.Must(s.Console.SetLogging(s.Ctx, true, "api", access.AuditLog))
	s.Pass(update)
	s.Must(s.Console.SetDeletionProtection(s.Ctx, true))
	s.Pass(update)
	s.Told()
	declarePlane(s, declared)
	s.Quiet(plan.Clean)
	return s
}

func declarePlane(s *Scene, plane access.ControlPlane) {
	s.Must(s.PushDocument(s.Ctx, desired.Document{Cluster: Prod, Source: desired.DefaultSource, ControlPlane: plane, Entries: Baseline()}))
	s.Pass(time.Minute)
	s.Alerts()
}

func as(s *Scene, name string) rig.Editor {
	return s.Editor(Prod, gateway.Caller{ARN: string(Role("developers")), Session: name})
}

func blames(t *testing.T, item message.Item, who string) {
	t.Helper()
	if !strings.HasSuffix(item.Cause.Author(), who) {
		t.Errorf("%s names %q, want %s", item.Kind, item.Cause.Author(), who)
	}
}

func TestAWeakeningAlertsWhetherOrNotAnythingIsDeclared(t *testing.T) {
	for kind, c := range map[string]struct {
		severity, command string
		weaken, putBack   func(*Scene, rig.Editor) error
	}{
		"endpoint-access": {
			"critical", "update-cluster-config --name prod --resources-vpc-config 'endpointPublicAccess=false,endpointPrivateAccess=true'",
			func(s *Scene, e rig.Editor) error { return e.SetEndpoint(s.Ctx, publicFrom("0.0.0.0/0")) },
			func(s *Scene, e rig.Editor) error { return e.SetEndpoint(s.Ctx, private) },
		},
		"logging": {
			"critical", `update-cluster-config --name prod --logging '{"clusterLogging":[{"types":["audit"],"enabled":true}]}'`,
			func(s *Scene, e rig.Editor) error { return e.SetLogging(s.Ctx, false, access.AuditLog, "scheduler") },
			func(s *Scene, e rig.Editor) error { return e.SetLogging(s.Ctx, true, access.AuditLog) },
		},
		"deletion-protection": {
			"warning", "update-cluster-config --name prod --deletion-protection",
			func(s *Scene, e rig.Editor) error { return e.SetDeletionProtection(s.Ctx, false) },
			func(s *Scene, e rig.Editor) error { return e.SetDeletionProtection(s.Ctx, true) },
		},
		"oidc-provider": {
			"critical", `disassociate-identity-provider-config --cluster-name prod --identity-provider-config '{"type":"oidc","name":"corp"}'`,
			func(s *Scene, e rig.Editor) error { return e.AssociateProvider(s.Ctx, corp) },
			func(s *Scene, e rig.Editor) error { return e.DisassociateProvider(s.Ctx, corp.Name) },
		},
	} {
		weakened := func(t *testing.T, s *Scene, want string) {
			s.Must(c.weaken(s, as(s, "mallory")))
			s.Pass(2 * update)
			item := s.Told(want)[0].Findings[0]
			blames(t, item, "mallory")
			unit.Equal(t, "command", item.Next[0].Command, "aws eks "+c.command+" --region eu-west-1")
			if item.Setting.Before == "" && kind != "oidc-provider" || item.Setting.Live == item.Setting.Before {
				t.Errorf("before and after are %+v", item.Setting)
			}
		}
		t.Run(kind+" with nothing declared", func(t *testing.T) {
			s := hardenedScene(t, access.ControlPlane{})
			weakened(t, s, c.severity+" noticed "+kind)
			s.Quiet(plan.Clean)
			s.Must(c.putBack(s, s.Console))
			s.Quiet(plan.Clean)
		})
		t.Run(kind+" against a declaration", func(t *testing.T) {
			s := hardenedScene(t, hardened)
			weakened(t, s, c.severity+" open "+kind+" (manual)")
			s.Quiet(plan.Drift)
			s.Must(c.putBack(s, s.Console))
			s.Pass(2 * update)
			s.Told("info resolved " + kind)
			s.Quiet(plan.Clean)
		})
		t.Run(kind+" whose event is lost", func(t *testing.T) {
			s := hardenedScene(t, access.ControlPlane{})
			s.Must(c.weaken(s, s.Console))
			s.TakeEvents()
			s.Pass(80 * time.Minute)
			unit.Equal(t, "cause", s.Told(c.severity + " noticed " + kind)[0].Findings[0].Cause.Kind, drift.UnknownCause)
		})
		t.Run(kind+" that is undone before any event arrives", func(t *testing.T) {
			s := hardenedScene(t, hardened)
			s.Must(c.weaken(s, as(s, "mallory")), s.Clock.Sleep(s.Ctx, 2*update), c.putBack(s, as(s, "bob")), s.Clock.Sleep(s.Ctx, 2*update))
			s.React()
			item := s.Told(c.severity + " noticed " + kind)[0].Findings[0]
			blames(t, item, "mallory")
			unit.Equal(t, "the only command", item.Next[0].Purpose, "See what happened")
			s.Quiet(plan.Clean)
		})
	}
}

func TestTwoUpdatesInARowHaveTheirOwnActors(t *testing.T) {
	s := hardenedScene(t, hardened)
	s.Must(as(s, "alice").SetEndpoint(s.Ctx, publicFrom("198.51.100.0/24")), s.Clock.Sleep(s.Ctx, update))
	s.Must(as(s, "bob").SetEndpoint(s.Ctx, publicFrom("0.0.0.0/1", "128.0.0.0/1")), s.Clock.Sleep(s.Ctx, update))
	s.Must(as(s, "carol").SetLogging(s.Ctx, false, access.AuditLog), s.Clock.Sleep(s.Ctx, update))
	s.React()
	items := s.Told("critical noticed endpoint-access", "critical open endpoint-access (manual)", "critical open logging (manual)")[0].Findings
	for i, who := range []string{"alice", "bob", "carol"} {
		blames(t, items[i], who)
	}
	unit.Equal(t, "summary", items[1].Summary, "the endpoint is open to the whole internet")
}

func TestEndingAFindingHidesNoWeakening(t *testing.T) {
	t.Run("an endpoint that is declared public is closed, and opened to everyone", func(t *testing.T) {
		s := hardenedScene(t, access.ControlPlane{})
		declarePlane(s, access.ControlPlane{Endpoint: publicFrom()})
		for _, spec := range []access.EndpointSpec{publicFrom("198.51.100.0/24"), private} {
			s.Must(s.Console.SetEndpoint(s.Ctx, spec))
			s.Pass(update)
		}
		s.Alerts()
		s.Must(as(s, "mallory").SetEndpoint(s.Ctx, publicFrom("0.0.0.0/0")))
		s.Pass(update)
		blames(t, s.Told("critical noticed endpoint-access", "info resolved endpoint-access")[0].Findings[0], "mallory")
	})
	t.Run("a declared provider is removed, and added with other claims", func(t *testing.T) {
		s := hardenedScene(t, access.ControlPlane{})
		declarePlane(s, access.ControlPlane{Providers: []access.Provider{corp}})
		s.Must(s.Console.AssociateProvider(s.Ctx, corp))
		s.Pass(2 * update)
		s.Must(s.Console.DisassociateProvider(s.Ctx, corp.Name))
		s.Pass(2 * update)
		s.Alerts()
		loose := corp
		loose.Claims.GroupsClaim = "groups"
		s.Must(as(s, "mallory").AssociateProvider(s.Ctx, loose))
		s.Pass(2 * update)
		blames(t, s.Told("critical noticed oidc-provider", "info resolved oidc-provider")[0].Findings[0], "mallory")
	})
}

func TestAFailedUpdateTellsNothing(t *testing.T) {
	s := hardenedScene(t, hardened)
	s.Cluster.FailNextUpdate()
	s.Must(s.Console.SetEndpoint(s.Ctx, publicFrom("0.0.0.0/0")))
	s.Pass(2 * update)
	s.Quiet(plan.Clean)
}

func TestATrustedWritersChangeOfTheControlPlane(t *testing.T) {
	office := publicFrom("198.51.100.0/24")
	t.Run("is held, and a push ends it without a page", func(t *testing.T) {
		s := hardenedScene(t, hardened)
		s.Must(s.Pipeline.SetEndpoint(s.Ctx, office))
		s.Pass(20 * time.Minute)
		s.Told()
		unit.Equal(t, "guard", string(s.Status().Findings[0].Guard), "held")
		declarePlane(s, access.ControlPlane{Endpoint: office})
		s.Pass(time.Hour)
		s.Quiet(plan.Clean)
	})
	t.Run("may follow its push, and take longer than settle", func(t *testing.T) {
		s := hardenedScene(t, hardened)
		declarePlane(s, access.ControlPlane{Endpoint: office})
		s.Pass(3 * time.Minute)
		s.Must(s.Pipeline.SetEndpoint(s.Ctx, office))
		s.Pass(time.Hour)
		s.Quiet(plan.Clean)
	})
	for declared, want := range map[*access.ControlPlane]string{
		&hardened: "critical open endpoint-access (desired-state-behind)", {}: "critical noticed endpoint-access",
	} {
		t.Run("pages after 30 minutes, whatever else is pushed: "+want, func(t *testing.T) {
			s := hardenedScene(t, *declared)
			s.Must(s.Pipeline.SetEndpoint(s.Ctx, office))
			s.Pass(20 * time.Minute)
			s.Declare("team")
			s.Pass(9 * time.Minute)
			s.Told("info push")
			s.Pass(2 * time.Minute)
			blames(t, s.Told(want)[0].Findings[0], "apply")
		})
	}
	t.Run("may turn a log off only beside a push of the list that leaves it out", func(t *testing.T) {
		s := hardenedScene(t, access.ControlPlane{Logging: []access.LogType{}})
		s.Must(s.Pipeline.SetLogging(s.Ctx, false, "api"))
		s.Pass(time.Hour)
		s.Told()
		s.Must(s.Pipeline.SetLogging(s.Ctx, false, access.AuditLog))
		s.Pass(31 * time.Minute)
		blames(t, s.Told("critical noticed logging")[0].Findings[0], "apply")
	})
	t.Run("does not put a stranger's on hold", func(t *testing.T) {
		s := hardenedScene(t, hardened)
		s.Must(as(s, "mallory").SetEndpoint(s.Ctx, office), s.Clock.Sleep(s.Ctx, update))
		s.Must(s.Pipeline.SetEndpoint(s.Ctx, publicFrom("198.51.100.0/24", "192.0.2.0/24")), s.Clock.Sleep(s.Ctx, update))
		s.React()
		blames(t, s.Told("critical open endpoint-access (manual)")[0].Findings[0], "mallory")
	})
}

func TestAnAcceptedSettingIsToleratedUntilItChanges(t *testing.T) {
	s := hardenedScene(t, hardened)
	accept := func(o func(order.Author) order.Order) {
		preview, err := s.Reconciler.Preview(s.Ctx, o(order.Author{Cluster: Prod, By: s.Name}))
		s.Must(err)
		_, err = s.Reconciler.Execute(s.Ctx, preview)
		s.Must(err)
		s.Pass(2 * time.Minute)
	}
	set := func(spec access.EndpointSpec) {
		s.Must(s.Console.SetEndpoint(s.Ctx, spec))
		s.Pass(update)
	}
	const open, resolved = "critical open endpoint-access (manual)", "info resolved endpoint-access"
	set(publicFrom("198.51.100.0/24"))
	accept(func(a order.Author) order.Order { return a.AcceptThings(drift.PlaneKinds(), 0) })
	s.Told(open, "warning accept", resolved)
	s.Quiet(plan.Clean)

	set(private)
	set(publicFrom("198.51.100.0/24"))
	s.Told(open)

	accept(func(a order.Author) order.Order { return a.AcceptThings(drift.PlaneKinds(), 20*time.Minute) })
	s.Told("warning accept", resolved)
	s.Pass(25 * time.Minute)
	unit.Equal(t, "cause", s.Told(open)[0].Findings[0].Cause.Kind, drift.OrderCause)
}

func TestAnotherDifferenceIsPutDownToWhoeverMadeIt(t *testing.T) {
	const open, resolved = "critical open endpoint-access (manual)", "info resolved endpoint-access"
	openedToAll := func(t *testing.T) *Scene {
		s := hardenedScene(t, access.ControlPlane{})
		s.Must(s.Console.SetEndpoint(s.Ctx, publicFrom("198.51.100.0/24")))
		s.Pass(update)
		declarePlane(s, access.ControlPlane{Endpoint: publicFrom("198.51.100.0/24")})
		s.Must(as(s, "ann").SetEndpoint(s.Ctx, publicFrom("0.0.0.0/0")))
		s.Pass(update)
		s.Told(open)
		return s
	}
	t.Run("in place of an accepted one", func(t *testing.T) {
		s := openedToAll(t)
		giveOrder(s, func(a order.Author) order.Order { return a.AcceptThings(drift.PlaneKinds(), 0) })
		s.Pass(2 * time.Minute)
		s.Told("warning accept", resolved)
		s.Must(as(s, "bob").SetEndpoint(s.Ctx, publicFrom("192.0.2.0/24")))
		s.Pass(update)
		blames(t, s.Told(open)[0].Findings[0], "bob")
	})
	t.Run("in place of an open one", func(t *testing.T) {
		s := openedToAll(t)
		s.Must(as(s, "bob").SetEndpoint(s.Ctx, private))
		s.Pass(update)
		blames(t, s.Told("warning open endpoint-access (manual)", resolved)[0].Findings[0], "bob")
	})
}

func TestALogThatIsOffForAWhileHidesBehindNoOpenFinding(t *testing.T) {
	s := hardenedScene(t, access.ControlPlane{Logging: []access.LogType{"api", access.AuditLog}})
	s.Must(as(s, "ann").SetLogging(s.Ctx, false, "api"))
	s.Pass(update)
	s.Told("warning open logging (manual)")

	for _, on := range []bool{false, true} {
		s.Must(as(s, "bob").SetLogging(s.Ctx, on, access.AuditLog))
		s.Must(s.Clock.Sleep(s.Ctx, update))
	}
	s.Pass(update)
	blames(t, s.Told("critical noticed logging")[0].Findings[0], "bob")

	s.Must(s.Console.SetLogging(s.Ctx, true, "api"))
	s.Pass(update)
	blames(t, s.Told("info resolved logging")[0].Findings[0], "ann")
}

func TestOneUnreadableKindBlindsNoOther(t *testing.T) {
	t.Run("undeclared providers are a note", func(t *testing.T) {
		s := hardenedScene(t, access.ControlPlane{Endpoint: private})
		s.Fail(gateway.Denied, "ListIdentityProviderConfigs")
		s.Quiet(plan.Clean)
		unit.Equal(t, "notes in status and in plan", []int{len(s.Status().NotChecked()), len(s.Plan().NotChecked())}, []int{1, 1})
	})
	t.Run("declared providers make the cluster unknown, and entries are still repaired", func(t *testing.T) {
		s := hardenedScene(t, hardened)
		s.Fail(gateway.Denied, "ListIdentityProviderConfigs")
		s.Audit()
		s.Told("warning open cluster-unreadable")
		s.Quiet(plan.Unknown)
		s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
		s.TakeEvents()
		s.Pass(70 * time.Minute)
		s.Wrote("AssociateAccessPolicy web-dev")
		s.Told("warning repaired missing-association web-dev")
		s.Heal()
		s.Audit()
		s.Told("info resolved cluster-unreadable")
		s.Quiet(plan.Clean)
	})
	t.Run("unreadable entries do not hide an opened endpoint", func(t *testing.T) {
		s := hardenedScene(t, hardened)
		s.Fail(gateway.Denied, "ListAccessEntries")
		s.Must(s.Console.SetEndpoint(s.Ctx, publicFrom("0.0.0.0/0")))
		s.TakeEvents()
		s.Pass(update)
		s.Audit()
		s.Pass(2 * update)
		s.Told("warning open cluster-unreadable", "critical open endpoint-access (manual)")
	})
	t.Run("on an unreadable cluster the event is enough", func(t *testing.T) {
		s := hardenedScene(t, hardened)
		s.Must(s.Console.SetEndpoint(s.Ctx, publicFrom("0.0.0.0/0")))
		denyStack(s, "eks", gateway.Denied)
		s.Pass(2 * time.Minute)
		s.Told("warning open cluster-unreadable", "critical noticed endpoint-access")
	})
}

func TestAnAuditMakesOneCallForProvidersAndOneForEach(t *testing.T) {
	s := hardenedScene(t, access.ControlPlane{})
	calls := func() int {
		s.Gateway.ResetCounts()
		s.Audit()
		return s.Gateway.Count(gateway.Tally{Service: "eks"})
	}
	without := calls()
	unit.Equal(t, "listings", s.Gateway.Count(gateway.Tally{Action: "ListIdentityProviderConfigs"}), 1)
	unit.Equal(t, "descriptions", s.Gateway.Count(gateway.Tally{Action: "DescribeCluster"}), 1)
	s.Must(s.Console.AssociateProvider(s.Ctx, corp))
	s.Pass(3 * update)
	unit.Equal(t, "calls with a provider", calls(), without+1)
}

func TestAWeakeningIsToldThoughTheRunThatFoundItDiedAndItWasUndone(t *testing.T) {
	s := hardenedScene(t, hardened)
	s.Must(as(s, "eve").SetEndpoint(s.Ctx, publicFrom("0.0.0.0/0")))
	s.Must(s.Clock.Sleep(s.Ctx, update))
	// The repair stores the ledger before it writes, and the run dies before it stores its message.
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.Once("AssociateAccessPolicy", CrashBefore)
	s.React()
	s.Must(s.Console.SetEndpoint(s.Ctx, private))
	s.Must(s.Clock.Sleep(s.Ctx, update))
	s.Pass(update)
	for _, a := range s.Alerts() {
		for _, item := range a.Findings {
			if item.Kind == drift.EndpointAccess && item.Severity == drift.Critical {
				blames(t, item, "eve")
				return
			}
		}
	}
	t.Error("on-call never heard that the endpoint was opened")
}

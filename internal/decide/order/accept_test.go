package order_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestAccept(t *testing.T) {
	const serviceLinked access.Principal = "arn:aws:iam::111122223333:role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS"
	accept := oncall.Accept(webDev)
	check(t, map[string]row{
		"it writes nothing, and works while paused": {order: accept, live: entry(webDev, view), given: paused, severity: drift.Info},
		"gained cluster admin is a warning":         {order: accept, live: entry(webDev, admin), severity: drift.Warning},
		"lost cluster admin is a warning":           {order: accept, declared: entry(webDev, admin), severity: drift.Warning},
		"it is refused without a difference":        {order: accept, declared: entry(webDev), live: entry(webDev), refusal: "is as desired"},
		"it is refused for a revoked principal": {
			order: accept, live: entry(webDev), given: revoked, refusal: "was revoked by platform-admin",
		},
		"it is refused for an ignored principal":  {order: accept, live: entry(webDev), given: ignored, refusal: "is not compared"},
		"it is refused for a service-linked role": {order: oncall.Accept(serviceLinked), live: entry(serviceLinked), refusal: "is not compared"},
		"it does not make a grant permanent": {
			order: accept, live: entry(webDev, edit), given: grantedEdit, refusal: "has a temporary grant",
		},
		"it does not leave nodes without an entry": {order: accept, given: ofNodeGroup, refusal: "node group blue needs an entry"},
	})
}

func TestWhatAnAcceptanceRecords(t *testing.T) {
	type overrides = map[access.Principal]control.Override
	for name, c := range map[string]struct {
		declared, live *access.Entry
		given          func(*order.Facts)
		want           overrides
	}{
		"an undeclared entry is kept as it is": {
			nil, entry(webDev, view), nil, overrides{webDev: {Signature: signature, Entry: entry(webDev, view)}},
		},
		"an absence is kept too": {entry(webDev), nil, nil, overrides{webDev: {Signature: signature, Declared: true}}},
		"accepting what is declared ends an accepted absence": {
			entry(webDev), entry(webDev), func(f *order.Facts) { f.Controls.Accept(webDev, control.Override{Declared: true}) }, overrides{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "overrides", decide(t, oncall.Accept(webDev), facts(c.declared, c.live, c.given)).Controls.Overrides, c.want)
		})
	}
}

func TestAnAcceptanceEnds(t *testing.T) {
	accepted := func(f *order.Facts) { f.Controls.Accept(webDev, control.Override{Entry: entry(webDev, view)}) }
	until := func(o order.Order) time.Time {
		return decide(t, o, facts(nil, entry(webDev, view), accepted)).Controls.Overrides[webDev].Until
	}
	unit.Equal(t, "with --for", until(oncall.AcceptFor(webDev, time.Hour)), noon.Add(time.Hour))
	unit.Equal(t, "with --end", until(oncall.EndAcceptance(webDev)), noon)
	acceptedMode := func(f *order.Facts) { f.Controls.AuthMode = &control.ModeOverride{Mode: access.AuthAPI} }
	unit.Equal(t, "the accepted mode", decide(t, oncall.EndAuthModeAcceptance(), facts(nil, nil, acceptedMode)).Controls.AuthMode, nil)
	check(t, map[string]row{
		"--end is refused where nothing is accepted": {order: oncall.EndAcceptance(webDev), refusal: "is accepted"},
		"and where no mode is accepted":              {order: oncall.EndAuthModeAcceptance(), refusal: "no authentication mode is accepted"},
	})
}

// In each case the cluster is in mode API.
func TestAcceptAuthMode(t *testing.T) {
	declares := func(mode access.AuthMode) func(*order.Facts) {
		return func(f *order.Facts) { f.Declared.Settings.AuthenticationMode = mode }
	}
	check(t, map[string]row{
		"it is refused where no mode is declared": {order: oncall.AcceptAuthMode(), refusal: "API, is no finding"},
		"it is refused where the mode is declared": {
			order: oncall.AcceptAuthMode(), given: declares(access.AuthAPI), refusal: "API, is no finding",
		},
	})
	t.Run("the live mode overrides another that is declared", func(t *testing.T) {
		d := decide(t, oncall.AcceptAuthMode(), facts(nil, nil, declares(access.AuthAPIAndConfigMap)))
		unit.Equal(t, "override", d.Controls.AuthMode, &control.ModeOverride{Signature: signature, Mode: access.AuthAPI})
	})
}

package controlplane_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
	"eksdrift/internal/watch"
	"eksdrift/internal/watch/controlplane"
)

func kind(want access.ControlPlane) drift.Rules {
	stored := desired.Stored{Cluster: "arn:aws:eks:eu-west-1:111122223333:cluster/prod"}
	return controlplane.New(plan.Input{Stored: stored, Desired: desired.State{ControlPlane: want}})
}

// spec reads words such as "public !private 192.0.2.0/24".
func spec(text string) (s access.EndpointSpec) {
	for word := range strings.FieldsSeq(text) {
		switch strings.TrimPrefix(word, "!") {
		case "public":
			s.Public = new(word == "public")
		case "private":
			s.Private = new(word == "private")
		default:
			s.Blocks = access.NewBlocks(append(s.Blocks, netip.MustParsePrefix(word))...)
		}
	}
	return s
}

func endpoint(text string) drift.Value {
	if text == "" {
		return ""
	}
	return watch.Encode(&controlplane.State{Endpoint: new(spec(text).Over(access.Endpoint{}))})
}

func logs(types ...access.LogType) drift.Value {
	return watch.Encode(&controlplane.State{Logging: types})
}

func protection(on bool) drift.Value {
	return watch.Encode(&controlplane.State{DeletionProtection: &on})
}

func words(f *drift.Finding) string {
	if f == nil {
		return ""
	}
	return string(f.Severity) + ": " + f.Summary()
}

func weakening(w *drift.Weakening) string {
	if w == nil {
		return ""
	}
	return words(&w.Finding)
}

var endpointKey = drift.Key{Kind: drift.EndpointAccess}

func TestHowAnEndpointDiffersFromItsDeclaration(t *testing.T) {
	for name, c := range map[string]struct{ want, before, live, finding, sets, warns string }{
		"nothing is declared":                      {"", "", "public", "", "", ""},
		"order is no drift":                        {"192.0.2.0/24 198.51.100.0/24", "", "public 198.51.100.0/24 192.0.2.0/24", "", "", ""},
		"two halves are the whole":                 {"0.0.0.0/0", "", "public 128.0.0.0/1 0.0.0.0/1", "", "", ""},
		"blocks count only while public is on":     {"192.0.2.0/24", "", "private", "", "", ""},
		"public without blocks allows any of them": {"public", "", "public 192.0.2.0/24", "", "", ""},
		"a private cluster is public": {
			"!public", "", "public private 192.0.2.0/24", "critical: the endpoint is public",
			"endpointPublicAccess=false,endpointPrivateAccess=true", "everyone outside the VPC",
		},
		"closing the only way in opens the other": {
			"!public", "", "public", "critical: the endpoint is open to the whole internet, and has private access off",
			"endpointPublicAccess=false,endpointPrivateAccess=true", "port 443",
		},
		"turning private off where it is the only way in opens the declared blocks": {
			"!private 192.0.2.0/24", "", "private", "warning: the endpoint is not public, and has private access on",
			"endpointPublicAccess=true,endpointPrivateAccess=false,publicAccessCidrs=192.0.2.0/24", "NAT address",
		},
		"a block is added": {
			"192.0.2.0/24", "", "public 192.0.2.0/24 198.51.100.7/32", "critical: the endpoint is also open to 198.51.100.7/32",
			"endpointPublicAccess=true,endpointPrivateAccess=false,publicAccessCidrs=192.0.2.0/24", "NAT address",
		},
		"a block is widened": {
			"192.0.2.0/24", "", "public private 192.0.0.0/16", "critical: the endpoint is also open to 192.0.0.0/23, 192.0.3.0/24 and 6 more blocks",
			"endpointPublicAccess=true,endpointPrivateAccess=true,publicAccessCidrs=192.0.2.0/24", "addresses that it takes out",
		},
		"all of IPv6 is added": {
			"0.0.0.0/0", "", "public 0.0.0.0/0 ::/0", "critical: the endpoint is also open to ::/0",
			"endpointPublicAccess=true,endpointPrivateAccess=false,publicAccessCidrs=0.0.0.0/0", "addresses that it takes out",
		},
		"a block is missing": {
			"192.0.2.0/24 198.51.100.0/24", "", "public 192.0.2.0/24", "warning: the endpoint is closed to 198.51.100.0/24",
			"endpointPublicAccess=true,endpointPrivateAccess=false,publicAccessCidrs=192.0.2.0/24,198.51.100.0/24", "",
		},
		"what is not declared is no part of the finding": {
			"private", "private", "public 192.0.2.0/24", "warning: the endpoint has private access off",
			"endpointPublicAccess=true,endpointPrivateAccess=true,publicAccessCidrs=192.0.2.0/24", "port 443",
		},
		"a closed endpoint opens to the blocks that it had": {
			"public", "public private 192.0.2.0/24", "private", "warning: the endpoint is not public",
			"endpointPublicAccess=true,endpointPrivateAccess=true,publicAccessCidrs=192.0.2.0/24", "",
		},
		"or else to everyone, with a warning": {
			"public", "", "private", "warning: the endpoint is not public",
			"endpointPublicAccess=true,endpointPrivateAccess=true,publicAccessCidrs=0.0.0.0/0", "to the whole internet",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := kind(access.ControlPlane{Endpoint: spec(c.want)}).Compare(endpointKey, endpoint(c.before), endpoint(c.live))
			unit.Equal(t, "finding", words(f), c.finding)
			if f == nil {
				return
			}
			remedy := f.Setting.Remedies[0]
			unit.Equal(t, "command", remedy.Command,
				"aws eks update-cluster-config --name prod --resources-vpc-config '"+c.sets+"' --region eu-west-1")
			unit.Contains(t, remedy.Warning, c.warns)
			unit.Equal(t, "has a warning", remedy.Warning != "", c.warns != "")
		})
	}
}

func TestWhichChangesOfAnEndpointAreWeakenings(t *testing.T) {
	const (
		office, public = "public 192.0.2.0/24", "critical: the endpoint is public"
		open           = "critical: the endpoint is open to the whole internet"
	)
	for name, c := range map[string]struct{ want, before, after, notice string }{
		"opening":  {"", "private", "private " + office, public},
		"widening": {"", office, "public 0.0.0.0/1 128.0.0.0/1", open},
		"moving": {
			"", office, "public 192.0.3.0/24", "critical: the endpoint is open to 192.0.3.0/24 in place of 192.0.2.0/24",
		},
		"turning private access off":    {"", "private " + office, office, "warning: the endpoint has private access off"},
		"only what is new, under drift": {"!public", "private " + office, office, "warning: the endpoint has private access off"},
		"nor what is declared": {
			"192.0.3.0/24", "private " + office, office + " 192.0.3.0/24", "warning: the endpoint has private access off",
		},
		"not narrowing":                           {"", "public", office, ""},
		"not closing":                             {"", "public", "private", ""},
		"not turning private access on":           {"", "public", "public private", ""},
		"not another way to write the same":       {"", "public", "public 0.0.0.0/1 128.0.0.0/1", ""},
		"not opening as declared":                 {"public", "private", "private public", ""},
		"not widening as declared":                {"192.0.2.0/23", office, "public 192.0.2.0/23", ""},
		"not private access off as declared":      {"!private", "private public", "public", ""},
		"opening, where only blocks are declared": {"192.0.2.0/24", "private", "private " + office, public},
		"widening, where no blocks are declared":  {"public", office, "public", open},
	} {
		t.Run(name, func(t *testing.T) {
			got := kind(access.ControlPlane{Endpoint: spec(c.want)}).Weakened(endpointKey, endpoint(c.before), endpoint(c.after))
			unit.Equal(t, "notice", weakening(got), c.notice)
		})
	}
}

func TestLogsAndDeletionProtection(t *testing.T) {
	audited, unprotected := access.ControlPlane{Logging: []access.LogType{"audit"}}, access.ControlPlane{DeletionProtection: new(false)}
	for name, c := range map[string]struct {
		want            access.ControlPlane
		before, after   drift.Value
		finding, notice string
	}{
		"more logs than declared are no drift": {audited, logs("audit"), logs("api", "audit"), "", ""},
		"the audit log is critical": {
			audited, logs("audit"), logs(), "critical: the audit log is off", "critical: the audit log is off",
		},
		"so is the authenticator's": {
			audited, logs("audit", "authenticator"), logs("audit"), "", "critical: the authenticator log is off",
		},
		"a finding is about declared logs alone": {
			audited, logs("api", "audit"), logs(), "critical: the audit log is off", "critical: the api and audit logs are off",
		},
		"the others are a warning": {
			access.ControlPlane{}, logs("api", "audit", "controllerManager", "scheduler"), logs("audit"),
			"", "warning: the api, controllerManager and scheduler logs are off",
		},
		"protection goes": {
			access.ControlPlane{}, protection(true), protection(false), "", "warning: deletion protection is off",
		},
		"protection goes as declared":      {unprotected, protection(true), protection(false), "", ""},
		"protection comes and is unwanted": {unprotected, protection(false), protection(true), "warning: deletion protection is on", ""},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "finding", words(kind(c.want).Compare(drift.Key{}, c.before, c.after)), c.finding)
			unit.Equal(t, "notice", weakening(kind(c.want).Weakened(drift.Key{}, c.before, c.after)), c.notice)
		})
	}
	unit.Contains(t, kind(unprotected).Compare(drift.Key{}, "", protection(true)).Setting.Remedies[0].Command, " --no-deletion-protection ")
}

func TestAPushPermitsALogToBeOffByLeavingItOutOfItsList(t *testing.T) {
	pushed, want := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC), access.ControlPlane{Logging: []access.LogType{"audit"}}
	sources := map[desired.SourceName]desired.Revision{
		"logs": {Pushed: pushed, ControlPlane: desired.PlaneKeys(want)}, "other": {Pushed: pushed.Add(time.Hour)},
	}
	k := controlplane.New(plan.Input{
		Stored: desired.Stored{Pointer: desired.Pointer{Sources: sources}}, Desired: desired.State{ControlPlane: want},
	})
	for after, permitted := range map[drift.Value]time.Time{logs("audit"): pushed, logs("api"): {}} {
		unit.Equal(t, string(after), k.Weakened(drift.Key{Kind: drift.Logging}, logs("api", "audit"), after).Permitted, permitted)
	}
}

func TestHowMuchOfAWeakeningIsAlsoAFinding(t *testing.T) {
	const office = "public 192.0.2.0/24"
	k := kind(access.ControlPlane{Endpoint: spec("private"), Logging: []access.LogType{"audit"}})
	for name, c := range map[string]struct {
		before, after drift.Value
		want          drift.Overlap
	}{
		"a declared log":             {logs("api", "audit"), logs("api"), drift.Whole},
		"a declared log and another": {logs("api", "audit"), logs(), drift.Part},
		"another log, under drift":   {logs("api"), logs(), drift.None},
		"private access":             {endpoint("private " + office), endpoint(office), drift.Whole},
		"private access and blocks":  {endpoint("private " + office), endpoint("public"), drift.Part},
		"blocks, under drift":        {endpoint(office), endpoint("public"), drift.None},
	} {
		unit.Equal(t, name, k.Weakened(drift.Key{}, c.before, c.after).Overlap, c.want)
	}
}

func TestWhichValuesAnAcceptanceCovers(t *testing.T) {
	k := kind(access.ControlPlane{Endpoint: spec("!public"), Logging: []access.LogType{"audit"}})
	office := endpoint("private public 192.0.2.0/24")
	for name, c := range map[string]struct {
		accepted, live drift.Value
		alike          bool
	}{
		"the same addresses in other blocks": {office, endpoint("private public 192.0.2.0/25 192.0.2.128/25"), true},
		"not more addresses":                 {office, endpoint("private public 192.0.2.0/23"), false},
		"not fewer addresses":                {office, endpoint("private public 192.0.2.0/25"), false},
		"a log that is not declared":         {logs(), logs("api"), true},
		"not what is declared":               {logs(), logs("audit"), false},
	} {
		unit.Equal(t, name, drift.DifferAlike(k, drift.Key{}, c.accepted, c.live), c.alike)
	}
}

func TestWhatACallSets(t *testing.T) {
	for name, c := range map[string]struct {
		sets                access.Update
		about               drift.Kind
		before, live, after drift.Value
	}{
		"a flag that is left out stays": {
			access.Update{Endpoint: spec("private")}, drift.EndpointAccess,
			endpoint("public 192.0.2.0/24"), "", endpoint("private public 192.0.2.0/24"),
		},
		"an endpoint opens to the blocks that EKS has kept": {
			access.Update{Endpoint: spec("public")}, drift.EndpointAccess,
			endpoint("private"), endpoint("private public 192.0.2.0/24"), endpoint("private public 192.0.2.0/24"),
		},
		"or else to everyone": {
			access.Update{Endpoint: spec("public")}, drift.EndpointAccess, endpoint("private"), "", endpoint("private public"),
		},
		"each log is switched alone": {
			access.Update{LogsOn: []access.LogType{"api"}, LogsOff: []access.LogType{"audit", "scheduler"}}, drift.Logging,
			logs("audit", "authenticator"), "", logs("api", "authenticator"),
		},
		"protection is set": {
			access.Update{DeletionProtection: new(true)}, drift.DeletionProtection, protection(false), "", protection(true),
		},
		"nothing follows from no reference": {access.Update{DeletionProtection: new(true)}, drift.DeletionProtection, "", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			k := kind(access.ControlPlane{})
			unit.Equal(t, "about", k.About(access.Change{Call: access.UpdateCluster, Sets: &c.sets}), []drift.Key{{Kind: c.about}})
			unit.Equal(t, "after", k.Apply(c.sets, c.before, c.live), c.after)
		})
	}
	k := kind(access.ControlPlane{})
	unit.Equal(t, "things of a record without parameters", len(k.About(access.Change{Call: access.UpdateCluster})), 3)
	unit.Equal(t, "things of another call", k.About(access.Change{Call: access.AssociateProvider}), nil)
}

package campaign

import (
	"net/netip"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/ekssim"
)

// planeKind is a kind of finding about a control plane.
type planeKind drift.Kind

const (
	endpointKind   = planeKind(drift.EndpointAccess)
	loggingKind    = planeKind(drift.Logging)
	protectionKind = planeKind(drift.DeletionProtection)
	providerKind   = planeKind(drift.OIDCProvider)
)

// setting is one part of a control plane that has findings of its own.
type setting struct {
	Kind planeKind
	// Name is set for a provider.
	Name string
}

func settingOf(key drift.Key) setting { return setting{Kind: planeKind(key.Kind), Name: key.Name} }

func settings() []setting {
	return []setting{
		{Kind: endpointKind}, {Kind: loggingKind}, {Kind: protectionKind},
		{Kind: providerKind, Name: "corp"}, {Kind: providerKind, Name: "partner"},
	}
}

func (s setting) String() string { return drift.Key{Kind: drift.Kind(s.Kind), Name: s.Name}.Label() }

// opening is one way in which a setting lets more in, or records less, than it might. A weakening is a gain of openings.
type opening struct {
	what     string
	critical bool
}

type openings []opening

func (o opening) String() string { return o.what }

func (o openings) without(others openings) openings {
	return access.Filter(o, func(one opening) bool { return !slices.Contains(others, one) })
}

func (o openings) critical() bool {
	return slices.ContainsFunc(o, func(one opening) bool { return one.critical })
}

// in returns the setting's openings in a control plane, always in the same order.
func (s setting) in(plane ekssim.Plane) (found openings) {
	add := func(open bool, what string, critical bool) {
		if open {
			found = append(found, opening{what: what, critical: critical})
		}
	}
	switch s.Kind {
	case endpointKind:
		for _, address := range callerAddresses() {
			admits := func(block string) bool { return netip.MustParsePrefix(block).Contains(netip.MustParseAddr(address)) }
			add(plane.Endpoint.Public && slices.ContainsFunc(plane.Endpoint.Blocks, admits), "admits "+address, true)
		}
		add(!plane.Endpoint.Private, "private off", false)
	case loggingKind:
		for _, log := range playedLogs() {
			add(!slices.Contains(plane.Logs, log), log+" off", log == "audit" || log == "authenticator")
		}
	case protectionKind:
		add(!plane.DeletionProtection, "unprotected", false)
	case providerKind:
		for _, p := range plane.Providers {
			add(p.Name == s.Name, "trusts "+p.IssuerURL, true)
		}
	}
	return found
}

// callerAddresses has one address for each range that the played blocks tell apart.
func callerAddresses() []string { return []string{"198.51.100.1", "192.0.2.1", "203.0.113.1"} }

func playedLogs() []string { return []string{"api", "audit", "authenticator"} }

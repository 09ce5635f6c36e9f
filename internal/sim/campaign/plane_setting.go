package campaign

import (
	"net/netip"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/ekssim"
)

// setting is one part of a control plane that has findings of its own.
type setting drift.Key

func settings() []setting {
	return []setting{
		{Kind: drift.EndpointAccess}, {Kind: drift.Logging}, {Kind: drift.DeletionProtection},
		{Kind: drift.OIDCProvider, Name: "corp"}, {Kind: drift.OIDCProvider, Name: "partner"},
	}
}

func (s setting) String() string { return drift.Key(s).Label() }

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
	case drift.EndpointAccess:
		for _, address := range callerAddresses() {
			admits := func(block string) bool { return netip.MustParsePrefix(block).Contains(netip.MustParseAddr(address)) }
			add(plane.Endpoint.Public && slices.ContainsFunc(plane.Endpoint.Blocks, admits), "admits "+address, true)
		}
		add(!plane.Endpoint.Private, "private off", false)
	case drift.Logging:
		for _, log := range playedLogs() {
			add(!slices.Contains(plane.Logs, log), log+" off", log == "audit" || log == "authenticator")
		}
	case drift.DeletionProtection:
		add(!plane.DeletionProtection, "unprotected", false)
	default:
		for _, p := range plane.Providers {
			add(p.Name == s.Name, "trusts "+p.IssuerURL, true)
		}
	}
	return found
}

// callerAddresses has one address for each range that the played blocks tell apart.
func callerAddresses() []string { return []string{"198.51.100.1", "192.0.2.1", "203.0.113.1"} }

func playedLogs() []string { return []string{"api", "audit", "authenticator"} }

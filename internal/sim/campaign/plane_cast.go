package campaign

import (
	"net/netip"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
)

const (
	officeBlock  = "198.51.100.0/24"
	partnerBlock = "192.0.2.0/24"
)

func hardenedPlane() ekssim.Plane {
	return ekssim.Plane{Endpoint: ekssim.Endpoint{Private: true}, Logs: playedLogs(), DeletionProtection: true}
}

// seedPlanes gives the clusters control planes that can be weakened, if the history edits them.
func (w *world) seedPlanes() {
	if w.plot.plane == "" {
		return
	}
	// Single updates fail instead of all.
	w.quirks.UpdatesFail = false
	w.EKS.SetQuirks(w.quirks)
	for _, c := range w.clusters {
		plane := hardenedPlane()
		if w.oneIn(2) {
			plane.Endpoint = ekssim.Endpoint{Public: true, Private: true, Blocks: w.randomBlocks()}
		}
		if w.oneIn(3) {
			plane.Providers = []ekssim.Provider{w.randomProvider()}
		}
		c.simulated().SetPlane(plane)
	}
}

func (w *world) randomBlocks() []string {
	return pick(w, []string{officeBlock}, []string{officeBlock}, []string{partnerBlock}, []string{officeBlock, partnerBlock},
		[]string{"0.0.0.0/0"}, []string{"128.0.0.0/1", "0.0.0.0/1"})
}

func (w *world) randomProvider() ekssim.Provider {
	name := pick(w, "corp", "corp", "partner")
	return ekssim.Provider{Name: name, IssuerURL: "https://" + pick(w, "id", "id", "login") + ".example.com/" + name, ClientID: "eks"}
}

func (w *world) randomPlaneKind() planeKind {
	if w.oneIn(4) {
		return pick(w, endpointKind, loggingKind, protectionKind, providerKind)
	}
	return w.plot.plane
}

// randomSection declares some of a control plane's settings as they are, or none.
func (w *world) randomSection(plane ekssim.Plane) (section access.ControlPlane) {
	if w.plot.plane == "" || w.oneIn(2) {
		return section
	}
	for range 3 {
		section = w.declare(section, w.randomPlaneKind(), plane)
	}
	return section
}

// declare returns a section in which one kind of setting is declared as a control plane has it, wholly or in part.
func (w *world) declare(section access.ControlPlane, kind planeKind, plane ekssim.Plane) access.ControlPlane {
	switch kind {
	case endpointKind:
		section.Endpoint = endpointSpec(plane.Endpoint)
		if plane.Endpoint.Private && w.oneIn(6) {
			section.Endpoint = access.EndpointSpec{Private: new(true)}
		}
	case loggingKind:
		section.Logging = []access.LogType{}
		for _, log := range access.Set(plane.Logs) {
			if !w.oneIn(4) {
				section.Logging = append(section.Logging, access.LogType(log))
			}
		}
	case protectionKind:
		section.DeletionProtection = &plane.DeletionProtection
	case providerKind:
		providers := []access.Provider{}
		for _, p := range plane.Providers {
			providers = append(providers, providerOf(p))
		}
		section.Providers = access.NewProviders(providers...)
	}
	return section
}

func endpointSpec(e ekssim.Endpoint) access.EndpointSpec {
	spec := access.EndpointSpec{Public: &e.Public, Private: &e.Private}
	if e.Public {
		for _, block := range e.Blocks {
			spec.Blocks = append(spec.Blocks, netip.MustParsePrefix(block))
		}
	}
	return spec
}

func providerOf(p ekssim.Provider) access.Provider {
	return access.Provider{Name: access.ProviderName(p.Name), IssuerURL: p.IssuerURL, ClientID: p.ClientID}
}

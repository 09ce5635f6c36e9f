package campaign

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
)

// declaration is what pushes ask of a cluster's control plane. No history declares public access without its blocks.
type declaration access.ControlPlane

// declaredPlane merges the two sources that may have the section. The cluster's own wins key by key, and the logs unite.
func (c *cluster) declaredPlane() declaration {
	own, fleet := c.orders.own.byName[pipelineSource].plane, c.baseline.byName[fleetSource].plane
	d := declaration(own)
	d.Endpoint.Public = cmp.Or(own.Endpoint.Public, fleet.Endpoint.Public)
	d.Endpoint.Private = cmp.Or(own.Endpoint.Private, fleet.Endpoint.Private)
	d.DeletionProtection = cmp.Or(own.DeletionProtection, fleet.DeletionProtection)
	if own.Endpoint.Blocks == nil {
		d.Endpoint.Blocks = fleet.Endpoint.Blocks
	}
	if own.Providers == nil {
		d.Providers = fleet.Providers
	}
	if fleet.Logging != nil {
		d.Logging = append(slices.Clone(fleet.Logging), own.Logging...)
	}
	return d
}

// over returns a control plane as it would be if it met the declaration.
func (d declaration) over(plane ekssim.Plane) ekssim.Plane {
	plane.Endpoint.Public = *cmp.Or(d.Endpoint.Public, &plane.Endpoint.Public)
	plane.Endpoint.Private = *cmp.Or(d.Endpoint.Private, &plane.Endpoint.Private)
	plane.DeletionProtection = *cmp.Or(d.DeletionProtection, &plane.DeletionProtection)
	if d.Endpoint.Blocks != nil {
		plane.Endpoint.Blocks = d.Endpoint.Blocks.Texts()
	}
	for _, log := range d.Logging {
		plane.Logs = append(slices.Clip(plane.Logs), string(log))
	}
	if d.Providers != nil {
		plane.Providers = nil
	}
	for _, p := range d.Providers {
		plane.Providers = append(plane.Providers, ekssim.Provider{Name: string(p.Name), IssuerURL: p.IssuerURL, ClientID: p.ClientID})
	}
	return plane
}

func (d declaration) differs(s setting, plane ekssim.Plane) bool {
	return !slices.Equal(s.in(plane), s.in(d.over(plane)))
}

// forbids returns the openings of a control plane that go against the declaration.
func (d declaration) forbids(s setting, plane ekssim.Plane) openings {
	return s.in(plane).without(s.in(d.over(plane)))
}

// weakening returns the openings that a change gains, and that the declaration does not ask for.
func (d declaration) weakening(s setting, before, after ekssim.Plane) openings {
	return s.in(after).without(s.in(before)).without(s.in(d.over(before)))
}

// logsPushed returns when a source with a list of logs was last pushed.
func (c *cluster) logsPushed() (last time.Time) {
	for _, s := range []source{c.orders.own.byName[pipelineSource], c.baseline.byName[fleetSource]} {
		if s.plane.Logging != nil && s.pushed.After(last) {
			last = s.pushed
		}
	}
	return last
}

// permitsPipeline reports whether a trusted writer has declared an edit, by pushing beside it a list of logs that the edit still meets.
func (t terms) permitsPipeline(e edit) bool {
	return e.setting.Kind == loggingKind && !t.differs(e.setting, e.After) && !t.logsPushed.Before(e.at.Add(-pushAwaited-time.Second))
}

// alike reports whether two control planes differ from the declaration of a setting in the same way.
func (d declaration) alike(s setting, a, b ekssim.Plane) bool {
	lacks := func(plane ekssim.Plane) openings { return s.in(d.over(plane)).without(s.in(plane)) }
	return slices.Equal(d.forbids(s, a), d.forbids(s, b)) && slices.Equal(lacks(a), lacks(b))
}

func (d declaration) String() string {
	text, _ := json.Marshal(access.ControlPlane(d)) // The section holds nothing that cannot be encoded.
	return string(text)
}

// compares reports whether the declaration has a key about a setting.
func (d declaration) compares(s setting) bool {
	return map[planeKind]bool{
		endpointKind: !d.Endpoint.IsZero(), loggingKind: len(d.Logging) > 0,
		protectionKind: d.DeletionProtection != nil, providerKind: d.Providers != nil,
	}[s.Kind]
}

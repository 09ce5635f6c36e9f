package ekssim

import (
	"maps"
	"slices"
	"time"
)

// Plane holds the settings of a cluster's control plane. When seeding, the zero value is EKS's default.
type Plane struct {
	Endpoint Endpoint
	// Logs holds the types that are on.
	Logs               []string
	DeletionProtection bool
	Providers          []Provider
}

// Endpoint says from where the API server can be reached. When seeding, one with neither flag is public, as is EKS's default.
type Endpoint struct {
	Public, Private bool
	// Blocks stay as they were when public access is turned off.
	Blocks []string
}

// Provider is an OIDC identity provider.
type Provider struct {
	Name           string            `json:"identityProviderConfigName"`
	IssuerURL      string            `json:"issuerUrl"`
	ClientID       string            `json:"clientId"`
	UsernameClaim  string            `json:"usernameClaim,omitempty"`
	UsernamePrefix string            `json:"usernamePrefix,omitempty"`
	GroupsClaim    string            `json:"groupsClaim,omitempty"`
	GroupsPrefix   string            `json:"groupsPrefix,omitempty"`
	RequiredClaims map[string]string `json:"requiredClaims,omitempty"`
}

// PlaneUpdate is the course of one update of the settings. It must not be changed.
type PlaneUpdate struct {
	// After is what the call asked for. It takes effect at Ends, unless the update fails.
	Before, After Plane
	Ends          time.Time
	Fails         bool
}

// formerPlane is a plane that stale reads may still show.
type formerPlane struct {
	Plane
	until time.Time
}

// Plane returns a copy of the settings in effect. An update changes them when it ends.
func (c *Cluster) Plane() Plane { return c.Spec().Plane }

// SetPlane seeds the control plane's settings.
func (c *Cluster) SetPlane(p Plane) {
	c.service.lock()
	defer c.service.mu.Unlock()
	c.spec.Plane, c.former = p.complete(c.spec.IPv6), nil
}

func (p Plane) clone() Plane {
	p.Endpoint.Blocks, p.Logs, p.Providers = slices.Clone(p.Endpoint.Blocks), slices.Clone(p.Logs), slices.Clone(p.Providers)
	for i := range p.Providers {
		p.Providers[i].RequiredClaims = maps.Clone(p.Providers[i].RequiredClaims)
	}
	return p
}

// complete returns a copy with EKS's defaults filled in.
func (p Plane) complete(ipv6 bool) Plane {
	p = p.clone()
	p.Endpoint.Public = p.Endpoint.Public || !p.Endpoint.Private
	if p.Endpoint.Public && len(p.Endpoint.Blocks) == 0 {
		p.Endpoint.Blocks = everyAddress(ipv6)
	}
	return p
}

func everyAddress(ipv6 bool) []string {
	if ipv6 {
		return []string{"0.0.0.0/0", "::/0"}
	}
	return []string{"0.0.0.0/0"}
}

func (p Plane) provider(name string) (Provider, bool) {
	if i := slices.IndexFunc(p.Providers, func(p Provider) bool { return p.Name == name }); i >= 0 {
		return p.Providers[i], true
	}
	return Provider{}, false
}

// settledPlane returns what the updates that have ended left, as far as reads show them yet.
func (c *Cluster) settledPlane(now time.Time) Plane {
	for _, former := range c.former {
		if now.Sub(former.until) < c.service.quirks.StaleReads {
			return former.Plane
		}
	}
	return c.spec.Plane
}

// describedPlane returns the settings that DescribeCluster shows.
func (c *Cluster) describedPlane(now time.Time) Plane {
	if !c.service.quirks.UpdatesShowAtOnce {
		return c.settledPlane(now).clone()
	}
	// Reads have shown an update for minutes by its end, and so have nothing to catch up with.
	plane := c.spec.Plane.clone()
	if u := c.running; u != nil && u.set != nil {
		u.set(&plane)
	}
	return plane
}

package ekssim

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"eksdrift/internal/sim/gateway"
)

const (
	maxProviders = 10
	providerType = "oidc"
)

type providerRef struct {
	Type string `json:"type"`
	Name string `json:"name"`
}

type providerRefInput struct {
	IdentityProviderConfig providerRef
	ClientRequestToken     string
}

type providerOutput struct {
	Provider
	ARN         string `json:"identityProviderConfigArn"`
	ClusterName string `json:"clusterName"`
	Status      string `json:"status"`
}

// visibleProviders returns by name the providers that a read sees. One is listed for as long as it is being added or removed.
func (r request) visibleProviders() map[string]providerOutput {
	c, visible := r.cluster, map[string]providerOutput{}
	show := func(p Provider, status string) {
		if r.quirks.ClaimDefaultsShown {
			p.UsernameClaim = cmp.Or(p.UsernameClaim, "sub")
		}
		arn := c.resourceARN("identityproviderconfig", providerType, p.Name, gateway.UUID(c.spec.ARN+p.Name))
		visible[p.Name] = providerOutput{Provider: p, ARN: arn, ClusterName: c.Name(), Status: status}
	}
	for _, p := range c.settledPlane(r.Time).Providers {
		show(p, Active)
	}
	if u := c.running; u != nil {
		if u.adding.Name != "" {
			show(u.adding, Creating)
		}
		if p, ok := c.spec.Plane.provider(u.removing); ok {
			show(p, Deleting)
		}
	}
	return visible
}

func listProviders(r request) (gateway.Response, error) {
	names, next, err := r.page(slices.Collect(maps.Keys(r.visibleProviders())))
	if err != nil {
		return gateway.Response{}, err
	}
	refs := make([]providerRef, len(names))
	for i, name := range names {
		refs[i] = providerRef{Type: providerType, Name: name}
	}
	return listing("identityProviderConfigs", refs, next)
}

func describeProvider(r request) (gateway.Response, error) {
	in, err := gateway.Decode[providerRefInput](r.Call)
	if err != nil {
		return gateway.Response{}, err
	}
	out, found := r.visibleProviders()[in.IdentityProviderConfig.Name]
	if err := in.IdentityProviderConfig.check(found); err != nil {
		return gateway.Response{}, err
	}
	return gateway.JSON(map[string]map[string]providerOutput{"identityProviderConfig": {providerType: out}})
}

func (ref providerRef) check(found bool) error {
	switch {
	case ref.Type != providerType:
		return invalidParameter("The identity provider's type must be %s.", providerType)
	case !found:
		return notFound("No identity provider config found for name: %s.", ref.Name)
	}
	return nil
}

func associateProvider(r request) (gateway.Response, error) {
	in, err := gateway.Decode[struct {
		OIDC               Provider
		ClientRequestToken string
	}](r.Call)
	if err != nil {
		return gateway.Response{}, err
	}
	return r.startUpdate(in.ClientRequestToken, func() (*update, error) {
		return &update{
			Type: "AssociateIdentityProviderConfig", Params: []updateParam{{Type: "IdentityProviderConfig", Value: asJSON(in.OIDC)}},
			takes: ProviderDuration, adding: in.OIDC, set: func(p *Plane) { p.Providers = append(p.Providers, in.OIDC) },
		}, checkProvider(in.OIDC, r.cluster.spec.Plane.Providers)
	})
}

func checkProvider(p Provider, others []Provider) error {
	switch {
	case p.Name == "" || p.ClientID == "" || !strings.HasPrefix(p.IssuerURL, "https://"):
		return invalidParameter("An identityProviderConfigName, a clientId and an https issuerUrl are required.")
	case strings.Contains(p.UsernamePrefix, "system:") || strings.Contains(p.GroupsPrefix, "system:"):
		return invalidParameter("A prefix cannot contain system:.")
	case slices.ContainsFunc(others, func(o Provider) bool { return o.Name == p.Name || o.IssuerURL == p.IssuerURL }):
		return invalidParameter("The cluster already has an identity provider with that name or issuer.")
	case len(others) >= maxProviders:
		return invalidParameter("A cluster has at most %d identity providers.", maxProviders)
	}
	return nil
}

func disassociateProvider(r request) (gateway.Response, error) {
	in, err := gateway.Decode[providerRefInput](r.Call)
	if err != nil {
		return gateway.Response{}, err
	}
	ref := in.IdentityProviderConfig
	return r.startUpdate(in.ClientRequestToken, func() (*update, error) {
		_, found := r.cluster.spec.Plane.provider(ref.Name)
		return &update{
			Type: "DisassociateIdentityProviderConfig", Params: []updateParam{{Type: "IdentityProviderConfig", Value: asJSON(ref)}},
			takes: ProviderDuration, removing: ref.Name,
			set: func(p *Plane) {
				p.Providers = slices.DeleteFunc(p.Providers, func(p Provider) bool { return p.Name == ref.Name })
			},
		}, ref.check(found)
	})
}

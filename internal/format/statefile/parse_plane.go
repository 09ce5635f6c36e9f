package statefile

import (
	"fmt"
	"net/netip"
	"slices"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
)

// section is Mapping for a part of `controlPlane`. There a key that is left out is not compared, so a key whose value
// was lost, to an unset variable or the end of a truncated file, is refused.
func (p parser) section(parent *textfile.Node, key string, known ...string) *textfile.Node {
	n := parent.Get(key)
	if !p.Mapping(n, "`"+key+"`", known...) {
		return nil
	}
	for _, inner := range known {
		p.refuseNull(n, inner)
	}
	return n
}

func (p parser) refuseNull(parent *textfile.Node, key string) {
	if n := parent.Get(key); n == nil || !n.IsNull() {
		return
	}
	fix := "give it a value, or remove the key so that it is not compared"
	if key == "logging" || key == "oidcProviders" {
		fix = "list them, write [] for none, or remove the key so that it is not compared"
	}
	p.Error(parent.LineOf(key), fmt.Sprintf("`%s` has no value", key), fix)
}

func (p parser) controlPlane(root *textfile.Node) access.ControlPlane {
	p.refuseNull(root, "controlPlane")
	n := p.section(root, "controlPlane", "endpoint", "logging", "deletionProtection", "oidcProviders")
	return access.ControlPlane{
		Endpoint:           p.endpoint(n),
		Logging:            p.logging(n),
		DeletionProtection: optional(p, n, "deletionProtection", parseSwitch),
		Providers:          p.providers(n),
	}
}

func (p parser) endpoint(plane *textfile.Node) access.EndpointSpec {
	n := p.section(plane, "endpoint", "public", "private", "publicCidrs")
	spec := access.EndpointSpec{
		Public: optional(p, n, "public", parseSwitch), Private: optional(p, n, "private", parseSwitch), Blocks: p.blocks(n),
	}
	if err := spec.Check(); err != nil {
		p.Refuse(n.LineOf("private"), err)
		return access.EndpointSpec{}
	}
	if len(spec.Blocks) > 0 && spec.Public != nil && !*spec.Public {
		p.Warn(n.LineOf("publicCidrs"), "`publicCidrs` counts only while the endpoint is public, and `public` is false",
			"remove `publicCidrs`, or write `public: true`")
	}
	return spec
}

func (p parser) blocks(endpoint *textfile.Node) access.Blocks {
	if n := endpoint.Get("publicCidrs"); n != nil && n.Kind == textfile.List && len(n.Items) == 0 {
		p.Error(endpoint.LineOf("publicCidrs"), "`publicCidrs` is an empty list, which EKS takes for every address",
			"list the blocks; for nobody write `public: false` in its place, and for everybody [0.0.0.0/0]")
	}
	var prefixes []netip.Prefix
	for _, item := range p.items(endpoint, "publicCidrs") {
		if block := textfile.Value(p.Report, item, "an item of `publicCidrs`", access.ParseBlock); block.IsValid() {
			prefixes = append(prefixes, block)
		}
	}
	blocks := access.NewBlocks(prefixes...)
	if err := (access.EndpointSpec{Blocks: blocks}).Check(); err != nil {
		p.Refuse(endpoint.LineOf("publicCidrs"), err)
		return nil
	}
	return blocks
}

func (p parser) logging(plane *textfile.Node) []access.LogType {
	if plane.Get("logging").IsNull() {
		return nil
	}
	types := []access.LogType{}
	for _, item := range p.items(plane, "logging") {
		if logType := textfile.Value(p.Report, item, "an item of `logging`", access.ParseLogType); logType != "" {
			types = append(types, logType)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func (p parser) providers(plane *textfile.Node) []access.Provider {
	if plane.Get("oidcProviders").IsNull() {
		return nil
	}
	before, items := p.Errors(), p.items(plane, "oidcProviders")
	if len(items) > access.MaxProviders {
		p.Refuse(plane.LineOf("oidcProviders"), access.TooManyProviders(len(items)))
	}
	var providers []access.Provider
	lines := map[string]int{}
	once := func(item *textfile.Node, key, value string) {
		if first, repeated := lines[key+" "+value]; repeated {
			p.Error(item.LineOf(key), fmt.Sprintf("the provider on line %d already has the %s %q, and EKS takes each once", first, key, value),
				"remove one provider, or correct its `"+key+"`")
		} else if value != "" {
			lines[key+" "+value] = item.Line
		}
	}
	for _, item := range items {
		provider := p.provider(item)
		once(item, "name", string(provider.Name))
		once(item, "issuerUrl", provider.IssuerURL)
		providers = append(providers, provider)
	}
	if p.Errors() > before {
		// A faulty list would also be reported as a conflict with another source's.
		return nil
	}
	return access.NewProviders(providers...)
}

func (p parser) provider(n *textfile.Node) access.Provider {
	if !p.Mapping(n, "an OIDC provider", "name", "issuerUrl", "clientId") {
		return access.Provider{}
	}
	p.Require(n, "name", "give the name that `aws eks list-identity-provider-configs` shows")
	p.Require(n, "issuerUrl", "give the issuer, such as https://id.example.com")
	p.Require(n, "clientId", "give the client id, which is the audience of the provider's tokens")
	return access.Provider{
		Name:      optional(p, n, "name", access.ParseProviderName),
		IssuerURL: optional(p, n, "issuerUrl", access.ParseIssuer),
		ClientID:  optional(p, n, "clientId", access.ParseClientID),
	}
}

func parseSwitch(s string) (*bool, error) {
	on, err := parseBool(s)
	return &on, err
}

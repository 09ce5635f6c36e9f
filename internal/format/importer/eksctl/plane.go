package eksctl

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// planeReader reads what a ClusterConfig says about the control plane.
type planeReader struct {
	*importer.Log
	root *node
}

func (r planeReader) read() access.ControlPlane {
	return access.ControlPlane{
		Endpoint: r.endpoint(), Logging: r.logging(), DeletionProtection: r.flag(r.at("deletionProtection")), Providers: r.providers(),
	}
}

// at returns the value at a path of keys. It refuses a key that is nearly one of them, since eksctl's default would be
// declared in its place.
func (r planeReader) at(path ...string) *node {
	n := r.root
	for i, key := range path {
		if n.IsNull() {
			return nil
		}
		if n.Kind != textfile.Mapping {
			r.Error(n.Line, fmt.Sprintf("`%s` must be a mapping, not %s", strings.Join(path[:i], "."), n.Kind), "write `key: value` pairs")
		}
		for _, field := range n.Fields {
			if _, near := plain.Nearest(field.Key, []string{key}); near && !strings.EqualFold(field.Key, key) {
				r.Error(field.Line, fmt.Sprintf("unknown key %q", field.Key), fmt.Sprintf("did you mean %q?", key))
			}
		}
		n = get(n, key)
	}
	return n
}

// flag reads a switch as YAML 1.1 has them, which eksctl follows.
func (r planeReader) flag(n *node) *bool {
	return textfile.Value(&r.Report, n, "a switch", func(s string) (*bool, error) {
		switch strings.ToLower(s) {
		case "true", "yes", "y", "on":
			return new(true), nil
		case "false", "no", "n", "off":
			return new(false), nil
		}
		return nil, access.Invalid("write one of those", "%q is not true or false", s)
	})
}

// items returns the items of a list, and refuses those that are empty.
func (r planeReader) items(list *node, key string) []*node {
	return access.Filter(r.List(list, "`"+key+"`"), func(item *node) bool {
		if item.IsNull() {
			r.Error(item.Line, fmt.Sprintf("an item of `%s` is empty", key), "fill it in, or remove it")
		}
		return !item.IsNull()
	})
}

func (r planeReader) endpoint() access.EndpointSpec {
	// eksctl turns the public endpoint of a fully private cluster off once it has made the cluster.
	if fullyPrivate := r.flag(r.at("privateCluster", "enabled")); fullyPrivate != nil && *fullyPrivate {
		return access.EndpointSpec{Public: new(false), Private: new(true)}
	}
	switches := importer.Fields(&r.Report, r.at("vpc", "clusterEndpoints"), "`clusterEndpoints`", "publicAccess", "privateAccess")
	spec := access.EndpointSpec{
		Public: cmp.Or(r.flag(switches.Get("publicAccess")), new(true)), Private: cmp.Or(r.flag(switches.Get("privateAccess")), new(false)),
	}
	if *spec.Public {
		spec.Blocks = r.blocks()
	}
	if err := spec.Check(); err != nil {
		r.Fault(importer.Place{Line: r.root.LineOf("vpc"), Name: "vpc"}, err)
	}
	return spec
}

func (r planeReader) blocks() access.Blocks {
	var prefixes []netip.Prefix
	for _, item := range r.items(r.at("vpc", "publicAccessCIDRs"), "publicAccessCIDRs") {
		prefixes = append(prefixes, textfile.Value(&r.Report, item, "an item of `publicAccessCIDRs`", importer.ParseBlock))
	}
	if len(prefixes) > 0 {
		return access.NewBlocks(prefixes...)
	}
	if family := r.at("kubernetesNetworkConfig", "ipFamily"); family != nil && strings.EqualFold(family.Text, "IPv6") {
		r.Warn(family.Line, "left out `publicCidrs`, since whether an IPv6 cluster's default includes ::/0 depends on the cluster's age",
			"`eksdrift import live --control-plane` shows what to declare")
		return nil
	}
	return access.Internet()
}

func (r planeReader) logging() []access.LogType {
	var types []access.LogType
	for _, item := range r.items(r.at("cloudWatch", "clusterLogging", "enableTypes"), "enableTypes") {
		if item.Text == "*" || item.Text == "all" {
			types = append(types, access.LogTypes()...)
		} else {
			types = append(types, textfile.Value(&r.Report, item, "an item of `enableTypes`", access.ParseLogType))
		}
	}
	return append([]access.LogType{}, access.Set(types)...)
}

// providers returns nil for a file without the key, since eksctl can also associate providers from another file.
func (r planeReader) providers() []access.Provider {
	const key = "identityProviders"
	list := r.at(key)
	if list.IsNull() {
		return nil
	}
	var rows []importer.ProviderRow
	for i, item := range r.items(list, key) {
		n := importer.Fields(&r.Report, item, "an identity provider", "name", "type", "issuerURL", "clientID",
			"usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix", "requiredClaims", "tags")
		text := func(key string) string { return r.Text(n.Get(key), "`"+key+"`") }
		switch at := (importer.Place{Line: item.Line, Name: fmt.Sprintf("%s[%d]", key, i)}); {
		case n == nil:
		case text("type") != "oidc":
			r.Fault(at, access.Invalid("write `type: oidc`", "the type is %q", text("type")))
		default:
			provider := access.Provider{Name: access.ProviderName(text("name")), IssuerURL: text("issuerURL"), ClientID: text("clientID")}
			rows = append(rows, importer.ProviderRow{Place: at, Provider: provider})
		}
	}
	return r.Providers(rows)
}

package terraform

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"eksdrift/internal/model/access"
)

// unknowns holds the paths that after_unknown marks, without the positions in lists.
type unknowns []string

func (u *unknowns) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	for depth := in.StackDepth(); ; {
		token, err := in.ReadToken()
		if err != nil {
			return err
		}
		if token.Kind() == 't' {
			isName := func(token string) bool { return strings.Trim(token, "0123456789") != "" }
			*u = append(*u, strings.Join(access.Filter(slices.Collect(in.StackPointer().Tokens())[depth:], isName), "."))
		}
		if in.StackDepth() == depth {
			return nil
		}
	}
}

// find returns the first of some paths of which any part is unknown.
func (u unknowns) find(paths ...string) (path string, found bool) {
	for _, path := range paths {
		if slices.ContainsFunc(u, func(unknown string) bool { return overlap(unknown, path) }) {
			return path, true
		}
	}
	return "", false
}

// explainUnknowns lists what only apply will tell, after it has filled in what the configuration tells.
func (r planReader) explainUnknowns(item located[resourceChange], v *Values) {
	marked := item.value.Change.Unknown
	for _, a := range []Attribute{ClusterName, PrincipalARN, EntryType, UserName, Groups, PolicyARN, AccessScope, AuthMode} {
		if path, unknown := marked.find(a.paths(item.kind)...); unknown && !r.settle(item, v, a, path) {
			v.Unknown = append(v.Unknown, a)
		}
	}
	v.Plane.Unknown = access.Filter(planeAttributes, func(a Attribute) bool {
		_, unknown := marked.find(a.paths(item.kind)...)
		return unknown
	})
	// An unknown item of a list is null.
	isKnown := func(item string) bool { return item != "" }
	if !v.Knows(Groups) {
		v.Groups = access.Filter(v.Groups, isKnown)
	}
	if !v.Knows(AccessScope) {
		v.Scope.Namespaces = access.Filter(v.Scope.Namespaces, isKnown)
	}
}

// settle reports whether an attribute that the plan marks as unknown is known after all, and sets it if so.
func (r planReader) settle(item located[resourceChange], v *Values, a Attribute, path string) bool {
	switch a { //nolint:exhaustive // No other attribute can be told before apply.
	case ClusterName:
		v.Cluster = r.clusters[r.origin(item.Address, path, clustersName).Address]
		return v.Cluster != ""
	case PrincipalARN:
		v.Origin = r.principalsOrigin(item.Address, path)
		return false
	case UserName, Groups:
		return (v.Type.IsNode() && len(v.Groups) == 0) || r.isDefault(item.Address, path)
	case EntryType:
		return r.isDefault(item.Address, path)
	case AuthMode:
		// A block that the values have and the configuration lacks is a dynamic one.
		at, _ := r.root.site(item.Address)
		written, dynamic := at.block.Arguments.sets("access_config"), len(item.value.Change.After.AccessConfig) > 0
		if !v.Configured || !r.isDefault(item.Address, path) || (dynamic && !written) {
			return false
		}
		v.AuthMode, v.DefaultMode = access.AuthConfigMap, true
		if !written {
			v.CreatorAdmin = new(true)
		}
		return true
	default:
		return false
	}
}

func (r planReader) principalsOrigin(address, path string) Origin {
	origin := r.origin(address, path, principalsARN)
	from, _ := r.root.site(address)
	to, _ := r.root.site(origin.Address)
	if name, isIAM := r.named[origin.Address]; isIAM && from.block.Provider == to.block.Provider {
		origin.IAM = &name
	}
	return origin
}

package terraform

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"eksdrift/internal/model/access"
)

type resourceChange struct {
	Address         string `json:"address"`
	PreviousAddress string `json:"previous_address"`
	Deposed         string `json:"deposed"`
	Reason          string `json:"action_reason"`
	Change          struct {
		Actions   []Action    `json:"actions"`
		Before    *attributes `json:"before"`
		After     *attributes `json:"after"`
		Unknown   unknowns    `json:"after_unknown"`
		Importing *struct {
			ID string `json:"id"`
		} `json:"importing"`
	} `json:"change"`
}

// unknowns holds the attributes of which after_unknown marks any part.
type unknowns map[Attribute]bool

func (u *unknowns) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	*u = unknowns{}
	for depth := in.StackDepth(); ; {
		token, err := in.ReadToken()
		if err != nil {
			return err
		}
		if token.Kind() == 't' {
			u.mark(slices.Collect(in.StackPointer().Tokens())[depth:])
		}
		if in.StackDepth() == depth {
			return nil
		}
	}
}

func (u unknowns) mark(path []string) {
	switch {
	case len(path) == 0:
	case path[0] == "name":
		u[ClusterName] = true
	case path[0] == "access_config":
		u[AuthMode] = u[AuthMode] || len(path) < 3 || path[2] == string(AuthMode)
	case planeBlocks[path[0]] != nil:
		for _, a := range planeBlocks[path[0]] {
			u[a] = u[a] || len(path) < 3 || path[2] == string(a)
		}
	default:
		u[Attribute(path[0])] = true
	}
}

func (d *document) plan() File {
	file := File{Plan: true, Partial: d.Complete != nil && !*d.Complete}
	configured := map[string]configResource{}
	d.Configuration.Root.collect("", configured)
	changed := map[string]bool{}
	for _, item := range d.Changes.items {
		// A data source is among the changes if it is not read until apply.
		if item.Mode == dataMode {
			continue
		}
		if item.Kind == roleKind || item.Kind == userKind {
			if c := item.value.Change; c.After != nil && !slices.Contains(c.Actions, NoOp) {
				file.Named = append(file.Named, IAMName{Role: item.Kind == roleKind, Path: c.After.Path, Name: c.After.Name})
			}
			continue
		}
		config, ok := configured[instanceKey.ReplaceAllString(item.value.Address, "")]
		change := item.value.typed(item.Kind, item.line, func(a Attribute) bool { return ok && !config.sets(a) })
		if change.After != nil && change.After.Region == "" && !item.value.Change.Unknown["region"] {
			change.After.Region = d.Configuration.region(config.Provider)
		}
		if change.Kind == NodeGroupKind || change.Kind == FargateKind {
			file.Nodes = append(file.Nodes, change)
			continue
		}
		file.Changes = append(file.Changes, change)
		if change.Deposed {
			continue
		}
		changed[change.Address], changed[change.PreviousAddress] = true, true
		if change.After != nil && !slices.Equal(change.Actions, []Action{Forget}) {
			file.Resources = append(file.Resources, Resource{Address: change.Address, Line: change.Line, Kind: change.Kind, Values: *change.After})
		}
	}
	// A targeted or refresh-only plan has no change for what it leaves alone.
	prior, _ := d.PriorState.Values.Root.resources()
	file.Resources = append(file.Resources, slices.DeleteFunc(prior, func(r Resource) bool { return changed[r.Address] })...)
	return file
}

func (r resourceChange) typed(kind Kind, line int, unset func(Attribute) bool) Change {
	c := Change{
		Address: r.Address, PreviousAddress: r.PreviousAddress, Line: line, Kind: kind,
		Deposed: r.Deposed != "", Actions: r.Change.Actions, Reason: r.Reason,
	}
	if importing := r.Change.Importing; importing != nil {
		c.Importing, c.ImportID = true, importing.ID
	}
	if r.Change.Before != nil {
		c.Before = new(r.Change.Before.values())
	}
	if r.Change.After == nil {
		return c
	}
	c.After = new(r.Change.After.values())
	for _, a := range []Attribute{ClusterName, PrincipalARN, EntryType, UserName, Groups, PolicyARN, AccessScope, AuthMode} {
		isDefault := (a == UserName || a == Groups) && (unset(a) || c.After.Type.IsNode())
		if r.Change.Unknown[a] && !isDefault {
			c.After.Unknown = append(c.After.Unknown, a)
		}
	}
	ofPlane := slices.Concat(planeBlocks["vpc_config"], planeBlocks["oidc"], []Attribute{LogTypes, DeletionProtection})
	c.After.Plane.Unknown = access.Filter(ofPlane, func(a Attribute) bool { return r.Change.Unknown[a] })
	// A list with an unknown item is unknown whole.
	if !c.After.Knows(Groups) {
		c.After.Groups = nil
	}
	if !c.After.Knows(AccessScope) {
		c.After.Scope = access.Scope{}
	}
	// A replacement loses its ARN, but not its cluster.
	if b, a := c.Before, c.After; b != nil && a.Cluster == b.Cluster && cmp.Or(a.Region, b.Region) == b.Region {
		a.ClusterARN, a.Region = cmp.Or(a.ClusterARN, b.ClusterARN), b.Region
	}
	return c
}

// instanceKey matches what count and for_each add to an address.
var instanceKey = regexp.MustCompile(`\[(\d+|"([^"\\]|\\.)*")\]`)

type configuration struct {
	Providers map[string]struct {
		Expressions struct {
			// Region is raw because other providers give it other shapes.
			Region jsontext.Value `json:"region"`
		} `json:"expressions"`
	} `json:"provider_config"`
	Root configModule `json:"root_module"`
}

// region returns a provider's region if that is a literal. Before version 6 of the AWS provider,
// a planned resource has no region of its own.
func (c configuration) region(provider string) access.Region {
	var literal struct {
		Region access.Region `json:"constant_value"`
	}
	if json.Unmarshal(c.Providers[provider].Expressions.Region, &literal) != nil {
		return ""
	}
	return literal.Region
}

type configModule struct {
	Resources resourceList[configResource] `json:"resources"`
	Calls     map[string]struct {
		Module configModule `json:"module"`
	} `json:"module_calls"`
}

type configResource struct {
	Address     string `json:"address"`
	Provider    string `json:"provider_config_key"`
	Expressions struct {
		Username *expression `json:"user_name"`
		Groups   *expression `json:"kubernetes_groups"`
	} `json:"expressions"`
}

type expression struct {
	Constant jsontext.Value `json:"constant_value"`
}

// collect indexes resources by their addresses without instance keys.
func (m configModule) collect(prefix string, into map[string]configResource) {
	for _, item := range m.Resources.items {
		into[prefix+item.value.Address] = item.value
	}
	for name, call := range m.Calls {
		call.Module.collect(prefix+"module."+name+".", into)
	}
}

// sets reports whether the configuration may give the username, or the groups, a value.
func (r configResource) sets(a Attribute) bool {
	e := r.Expressions.Username
	if a == Groups {
		e = r.Expressions.Groups
	}
	return e != nil && e.Constant.Kind() != 'n'
}

package terraform

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"eksdrift/internal/model/access"
)

// configuration is a plan's account of the code. Of an expression it tells only what that refers to, and it has neither
// local values nor dynamic blocks.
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
	Resources resourceList[block] `json:"resources"`
	Calls     map[string]*struct {
		block
		Module configModule `json:"module"`
	} `json:"module_calls"`
	Outputs map[string]struct {
		Expression expression `json:"expression"`
		DependsOn  []string   `json:"depends_on"`
	} `json:"outputs"`
}

// block is a resource, or the call of a module.
type block struct {
	Provider  string     `json:"provider_config_key"`
	Arguments arguments  `json:"expressions"`
	ForEach   expression `json:"for_each_expression"`
	Count     expression `json:"count_expression"`
	DependsOn []string   `json:"depends_on"`
}

// order returns what the block waits for besides its arguments.
func (b block) order() []string { return slices.Concat(b.DependsOn, b.ForEach.own(), b.Count.own()) }

type expression struct {
	References []string `json:"references"`
}

// own returns the references without the shorter forms of each that Terraform lists too.
func (e expression) own() []string {
	return access.Filter(e.References, func(short string) bool {
		return !slices.ContainsFunc(e.References, func(long string) bool { return within(long, short) || strings.HasPrefix(long, short+"[") })
	})
}

// within reports whether a path, with dots between its levels, lies below another.
func within(path, above string) bool { return strings.HasPrefix(path, above+".") }

// overlap reports whether two paths are one, or either lies below the other.
func overlap(a, b string) bool { return a == b || within(a, b) || within(b, a) }

// arguments holds the references of each argument that a block sets, by its path. Constants are dropped, since they may be secrets.
type arguments map[string][]string

func (a *arguments) UnmarshalJSON(text []byte) error {
	*a = arguments{}
	a.read("", text)
	return nil
}

func (a arguments) read(path string, text jsontext.Value) {
	var (
		blocks []jsontext.Value
		fields map[string]jsontext.Value
		e      expression
	)
	switch {
	case json.Unmarshal(text, &blocks) == nil:
		for _, nested := range blocks {
			a.read(path, nested)
		}
	case json.Unmarshal(text, &fields) != nil:
	case path != "" && (len(fields) == 0 || fields["constant_value"] != nil || fields["references"] != nil) && json.Unmarshal(text, &e) == nil:
		a[path] = append(a[path], e.own()...)
	default:
		for name, nested := range fields {
			a.read(strings.TrimPrefix(path+"."+name, "."), nested)
		}
	}
}

// of returns the references that the value at a path may be made of. With no path it returns all.
func (a arguments) of(path string) (references []string) {
	for set, theirs := range a {
		if path == "" || overlap(set, path) {
			references = append(references, theirs...)
		}
	}
	return access.Set(references)
}

// sets reports whether the block has anything at a path.
func (a arguments) sets(path string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(a)), func(set string) bool { return overlap(set, path) })
}

package terraform

import (
	"slices"
	"strings"
)

// module is an instance of a module, in which references have their meaning.
type module struct {
	config *configModule
	// prefix begins the addresses in the module. The root module has none, and no caller.
	prefix string
	caller *site
}

// site is an instance of a resource, or of the call of a module.
type site struct {
	in    module
	block block
	key   string
}

// child returns an instance of a module that this one calls.
func (m module) child(s step) (_ module, found bool) {
	call := m.config.Calls[s.name]
	if call == nil {
		return module{}, false
	}
	return module{&call.Module, m.prefix + "module." + s.name + s.key + ".", &site{m, call.block, s.key}}, true
}

// site finds the block that an address below the module comes from.
func (m module) site(address string) (_ site, found bool) {
	steps := stepsOf(address)
	for len(steps) > 2 && steps[0].name == "module" {
		m, found = m.child(steps[1])
		if !found {
			return site{}, false
		}
		steps = steps[2:]
	}
	resource, key := splitKey(joinSteps(steps))
	for _, item := range m.config.Resources.items {
		if item.Address == resource {
			return site{m, item.value, key}, true
		}
	}
	return site{}, false
}

// target is the resource at which a reference ends.
type target struct {
	// resource has the keys of its modules, and key is that of the instance if the reference gives one.
	resource, key string
	// iterated is set if the resource is what the referring block's for_each goes over.
	iterated bool
	// attribute is empty if the reference ends before one, as one with a computed key does.
	attribute string
}

// trace follows references through variables and outputs to resources.
type trace struct {
	// order is set if the question is what has to come first, and not what a value is made of.
	order   bool
	targets []target
	// lost is set if a reference leads where the plan does not follow, such as a local value.
	lost bool
	seen map[string]bool
}

func (t *trace) follow(from site, references []string) {
	for _, reference := range references {
		if t.seen == nil {
			t.seen = map[string]bool{}
		}
		// What `each` stands for differs between the blocks of a module.
		id := from.in.prefix + reference + strings.Join(from.block.ForEach.References, ",")
		if steps := stepsOf(reference); len(steps) >= 2 && !t.seen[id] {
			t.seen[id] = true
			t.step(from, steps)
		}
	}
}

func (t *trace) step(from site, steps []step) {
	switch m := from.in; steps[0].name {
	case "path", "terraform", "count", "self":
	case "local":
		t.lost = true
	case "each":
		if steps[1].name == "value" {
			t.iterate(from, joinSteps(steps[2:]))
		}
	case "var":
		if m.caller != nil {
			t.follow(*m.caller, m.caller.block.Arguments.of(steps[1].name))
		}
	case "module":
		t.enter(m, steps[1], steps[2:])
	default:
		length := 2
		if steps[0].name == dataMode {
			length = min(3, len(steps))
		}
		resource, key := splitKey(joinSteps(steps[:length]))
		t.targets = append(t.targets, target{resource: m.prefix + resource, key: key, attribute: joinSteps(steps[length:])})
	}
}

// iterate follows each.value. If for_each goes over a whole resource, that value is the instance with the same key.
func (t *trace) iterate(from site, attribute string) {
	first := len(t.targets)
	t.follow(from, from.block.ForEach.own())
	for i, to := range t.targets[first:] {
		if to.key == "" && to.attribute == "" {
			t.targets[first+i].iterated, t.targets[first+i].attribute = true, attribute
		}
	}
}

// enter follows a reference to a module's output or, without one, to the whole module.
func (t *trace) enter(m module, call step, rest []step) {
	switch child, found := m.child(call); {
	case found && len(rest) > 0:
		output := child.config.Outputs[rest[0].name]
		t.follow(site{in: child}, output.Expression.own())
		if t.order {
			t.follow(site{in: child}, output.DependsOn)
			t.follow(*child.caller, child.caller.block.order())
		}
	case found && t.order:
		for _, item := range child.config.Resources.items {
			t.follow(site{in: child}, []string{item.Address})
		}
		for name := range child.config.Calls {
			t.enter(child, step{name: name}, nil)
		}
	default:
		t.lost = true
	}
}

// Waits says what has to be applied before a resource.
type Waits struct {
	// For holds the addresses of those blocks. More is set if there may be others, behind a local value.
	For  map[string]bool
	More bool
}

// waitsOf follows every reference of a resource, and of all that those lead to.
func (m module) waitsOf(address string) *Waits {
	t, waits := trace{order: true}, &Waits{For: map[string]bool{}}
	for next := []string{address}; len(next) > 0; t.targets = nil {
		for _, one := range next {
			if at, found := m.site(one); found {
				t.follow(at, slices.Concat(at.block.Arguments.of(""), at.block.order()))
				for caller := at.in.caller; caller != nil; caller = caller.in.caller {
					t.follow(*caller, caller.block.order())
				}
			}
		}
		next = nil
		for _, found := range t.targets {
			if block := withoutKeys(found.resource); !waits.For[block] {
				waits.For[block], next = true, append(next, block)
			}
		}
	}
	waits.More = t.lost
	return waits
}

package campaign

import (
	"slices"
	"strings"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
)

// rights is an entry as a sorted set of single facts, such as "group=developers" or
// "AmazonEKSViewPolicy=web". Cluster scope is "*" and every namespace, so merging is union and
// having more access is having more facts. No entry has no facts.
type rights []string

const (
	standardEntry = "type=" + ekssim.Standard
	clusterAdmin  = string(access.ClusterAdminPolicy) + "=*"
)

// String leaves out the namespaces that cluster scope implies.
func (r rights) String() string {
	short := slices.DeleteFunc(slices.Clone(r), func(fact string) bool {
		name, value, _ := strings.Cut(fact, "=")
		return value != "*" && r.has(name+"=*")
	})
	return "[" + strings.NewReplacer("AmazonEKS", "", "Policy", "").Replace(strings.Join(short, " ")) + "]"
}

func (r rights) with(more ...string) rights { return access.Set(slices.Concat(r, more)) }

func (r rights) without(other rights) rights {
	return slices.DeleteFunc(slices.Clone(r), other.has)
}

func (r rights) has(fact string) bool { return slices.Contains(r, fact) }

// about returns the facts with one of some names.
func (r rights) about(names ...string) rights {
	return slices.DeleteFunc(slices.Clone(r), func(fact string) bool {
		name, _, _ := strings.Cut(fact, "=")
		return !slices.Contains(names, name)
	})
}

func facts(name string, values ...string) rights {
	var r rights
	for _, value := range values {
		r = append(r, name+"="+value)
	}
	return r
}

func policyFacts(policy string, namespaces []string) rights {
	if len(namespaces) == 0 {
		namespaces = append(allNamespaces(), "*")
	}
	return facts(gateway.LastSegment(policy), namespaces...)
}

func rightsOf(e *ekssim.Entry) rights {
	if e == nil {
		return nil
	}
	r := facts("type", e.Type)
	if e.Type != ekssim.Standard {
		return r
	}
	r = r.with(facts("group", e.Groups...)...)
	if e.Username != "" && !strings.HasPrefix(e.Username, "arn:") {
		// EKS's default is an ARN, and no move chooses one.
		r = r.with("username=" + e.Username)
	}
	for _, association := range e.Policies {
		r = r.with(policyFacts(association.Policy, association.Namespaces)...)
	}
	return r
}

// rightsIn is rightsOf for an entry that the table stores.
func rightsIn(e *access.Entry) rights {
	if e == nil {
		return nil
	}
	entry := ekssim.Entry{Type: ekssim.Standard, Username: e.Username, Groups: e.Groups}
	if e.Type != "" {
		entry.Type = string(e.Type)
	}
	for policy, scope := range e.Policies {
		entry.Policies = append(entry.Policies, ekssim.Association{Policy: string(policy), Namespaces: scope.Namespaces})
	}
	return rightsOf(&entry)
}

// orders is what people have asked for. It is read from the table, since a command that
// failed may have been stored all the same.
type orders struct {
	sources  map[desired.SourceName][]desired.Declaration
	settings desired.Settings
	controls control.Controls
	changed  time.Time
}

func (w *world) readOrders() {
	state, err := w.Store.Load(w.ctx, prod)
	w.must(err)
	if err != nil {
		return
	}
	w.orders = orders{
		sources: map[desired.SourceName][]desired.Declaration{}, settings: state.Stored.Pointer.Settings,
		controls: state.Controls, changed: w.clock.Now(),
	}
	for _, doc := range state.Stored.Documents {
		w.orders.sources[doc.Source] = doc.Entries
		w.past.breakGlass = w.past.breakGlass || doc.Names(breakGlass)
	}
	for _, p := range people() {
		w.past.granted[p] = w.past.granted[p].without(w.orders.declared(p))
		w.past.bound[p] = w.past.bound[p] && w.orders.declared(p) != nil
		w.say("  wanted in mode %s: %s %v", w.mode(), p.Name(), w.wanted(p, w.orders.changed))
	}
}

// readControls rereads the controls after a run has dropped those that ended. Otherwise the checks would go on
// allowing for them.
func (w *world) readControls() {
	state, err := w.Store.Load(w.ctx, prod)
	w.must(err)
	if err == nil {
		w.orders.controls = state.Controls
	}
}

func (o orders) revoked(p access.Principal) bool {
	_, revoked := o.controls.Revocations[p]
	return revoked
}

// forcedRemoval reports whether a revocation or the end of a grant may take access from a principal.
func (o orders) forcedRemoval(p access.Principal, at time.Time) bool {
	return o.revoked(p) || slices.ContainsFunc(o.controls.Grants, func(g control.Grant) bool { return g.Principal == p && !g.Until.After(at) })
}

// grantedAlone reports whether a principal was given a grant while its deletion was held. The
// grant's end then takes the entry away again, though the sources still declare it.
func (o orders) grantedAlone(p access.Principal) bool {
	return slices.ContainsFunc(o.controls.Grants, func(g control.Grant) bool { return g.Principal == p && g.SoleAccess })
}

func (o orders) paused(at time.Time) bool {
	return slices.ContainsFunc(o.controls.Pauses, func(p control.Pause) bool { return p.Until.After(at) })
}

// declared returns a principal's lasting access.
func (o orders) declared(p access.Principal) rights {
	if override, accepted := o.controls.Overrides[p]; accepted && !o.revoked(p) {
		return rightsIn(override.Entry)
	}
	var r rights
	for _, entries := range o.sources {
		for _, e := range entries {
			if e.Principal == p && !o.revoked(p) {
				r = r.with(rightsIn(&e.Entry)...)
			}
		}
	}
	return r
}

// wanted returns what a principal should have at a time.
func (w *world) wanted(p access.Principal, at time.Time) rights {
	if p == nodes && w.past.nodeGroup {
		return facts("type", ekssim.EC2Linux)
	}
	r := w.orders.declared(p)
	for _, grant := range w.orders.controls.Grants {
		if grant.Principal == p && grant.Until.After(at) {
			r = r.with(standardEntry).with(policyFacts(string(grant.Policy), grant.Scope.Namespaces)...)
		}
	}
	return r
}

func (w *world) mode() desired.Mode {
	for _, mode := range []desired.Mode{desired.Alert, desired.Repair} {
		if w.maxMode == mode || w.orders.settings.Mode == mode {
			return mode
		}
	}
	return desired.Enforce
}

// live returns what a principal truly has.
func (w *world) live(p access.Principal) rights {
	if entry, exists := w.cluster.Entry(string(p)); exists {
		return rightsOf(&entry)
	}
	return nil
}

// works reports whether a principal has an entry that is bound to its present role.
func (w *world) works(p access.Principal) bool {
	entry, exists := w.cluster.Entry(string(p))
	role, _ := w.IAM.Lookup(string(p))
	return exists && entry.PrincipalID == role.ID
}

func (w *world) recreated(p access.Principal) bool { return !w.past.firstRecreated[p].IsZero() }

// unseen returns the writes to a principal that a read made at a time need not show.
func (w *world) unseen(p access.Principal, read time.Time) []ekssim.Write {
	return slices.DeleteFunc(w.writesTo(p), func(write ekssim.Write) bool { return write.Time.Before(read.Add(-w.quirks.StaleReads)) })
}

// readable returns every state of a principal that a read since a time may have shown.
func (w *world) readable(p access.Principal, since time.Time) []rights {
	states := []rights{w.live(p)}
	for _, write := range w.unseen(p, since) {
		states = append(states, rightsOf(write.Before))
	}
	return states
}

// contested reports whether a session could not know a principal's true state: someone else
// changed it during the session, or so shortly before that reads may be stale.
func (w *world) contested(s *session, p access.Principal) bool {
	return s.unconfirmed || w.past.unlogged[p].After(s.started) ||
		slices.ContainsFunc(w.unseen(p, s.started), func(write ekssim.Write) bool { return w.past.writers[write.RequestID] != s })
}

package effective

import (
	"slices"

	"eksdrift/internal/model/access"
)

// Holder is a subject that may make a request.
type Holder struct {
	Subject
	// Conditional is set if every one of the subject's ways is.
	Conditional bool  `json:"conditional"`
	Via         []Via `json:"via"`
}

// Allowing is the filter that chooses the paths which allow a request, if only for some objects.
func Allowing(r access.Request) Filter {
	return func(rules access.Rules, scope access.Scope) bool {
		if !scope.Admits(r) {
			return false
		}
		allowed, names := rules.Allow(r)
		return allowed || len(names) > 0
	}
}

// WhoCan returns everyone who may make a request, sorted.
func (s Snapshot) WhoCan(r access.Request) []Holder {
	holders := []Holder{}
	for _, path := range s.Paths(Allowing(r)) {
		if len(holders) == 0 || holders[len(holders)-1].Subject != path.Subject {
			holders = append(holders, Holder{Subject: path.Subject, Conditional: true})
		}
		_, path.ResourceNames = path.Rules.Allow(r)
		h := &holders[len(holders)-1]
		h.Via, h.Conditional = append(h.Via, path.Via), h.Conditional && path.Conditional()
	}
	return holders
}

// UnknownPolicies returns the paths of the policies with unknown rules that could allow a request. Those that EKS gives
// to its own roles come apart from the rest, since every cluster has some.
func (s Snapshot) UnknownPolicies(identities []Identity, r access.Request) (others, eksOwn []Path) {
	unknown := func(rules access.Rules, scope access.Scope) bool { return rules == nil && scope.Admits(r) }
	for _, path := range (Snapshot{}).PathsOf(identities, unknown) {
		p := access.Principal(path.Name)
		if p.IsServiceLinked() || (path.Policy.IsServices() && slices.Contains(s.Entries.Owned, p)) {
			eksOwn = append(eksOwn, path)
		} else {
			others = append(others, path)
		}
	}
	return others, eksOwn
}

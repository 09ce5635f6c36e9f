package desired

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"eksdrift/internal/model/access"
)

// Unite merges two declarations of one principal: policies and groups unite, and a field that
// one omits is the other's. Two different types or usernames are an error.
func Unite(a, b Declaration) (Declaration, error) {
	conflict := func(field access.Field, x, y string) error {
		cause := fmt.Sprintf("%s is declared with the %s %q and also %q", a.Principal, field, x, y)
		return &access.InvalidError{Field: field, Cause: cause, Fix: "make them agree, or keep one"}
	}
	switch {
	case a.Principal != b.Principal:
		return a, conflict(access.FieldPrincipal, string(a.Principal), string(b.Principal))
	case a.Type != "" && b.Type != "" && a.Type != b.Type:
		return a, conflict(access.FieldType, string(a.Type), string(b.Type))
	case a.Username != "" && b.Username != "" && a.Username != b.Username:
		return a, conflict(access.FieldUsername, a.Username, b.Username)
	}
	united := Declaration{BreakGlass: a.BreakGlass || b.BreakGlass, Entry: access.Entry{
		Principal: a.Principal,
		Type:      cmp.Or(a.Type, b.Type),
		Username:  cmp.Or(a.Username, b.Username),
		Groups:    access.Set(slices.Concat(a.Groups, b.Groups)),
	}}
	for _, policy := range slices.Concat(a.PolicyList(), b.PolicyList()) {
		if united.Policies == nil {
			united.Policies = map[access.Policy]access.Scope{}
		}
		united.Policies[policy] = a.Scope(policy).Union(b.Scope(policy))
	}
	if united.IsNode() && (united.Username != "" || len(united.Groups) > 0 || (len(united.Policies) > 0 && !united.Type.TakesPolicies())) {
		return a, conflict(access.FieldType, string(united.Type), string(access.Standard))
	}
	return united, nil
}

// State is a cluster's desired state: the merge of its sources.
type State struct {
	Settings     Settings
	ControlPlane access.ControlPlane
	// Entries are in normal form.
	Entries map[access.Principal]*access.Entry
	// Sources says who declares each principal.
	Sources map[access.Principal][]SourceName
	// BreakGlass holds the principals whose entries are never deleted automatically.
	BreakGlass map[access.Principal]bool
	// BaselineOnly holds the principals that none of the cluster's own sources declares.
	BaselineOnly map[access.Principal]bool
	// PermissionSets lists those that are declared.
	PermissionSets []access.PermissionSet
	// Learnt is to be stored, for the next merge.
	Learnt Learnt
}

// Principals lists the declared principals, sorted.
func (s State) Principals() []access.Principal { return slices.Sorted(maps.Keys(s.Entries)) }

// Admins lists the principals that are declared as cluster admins, sorted.
func (s State) Admins() []access.Principal {
	return access.Filter(s.Principals(), func(p access.Principal) bool { return s.Entries[p].IsClusterAdmin() })
}

// ConflictError is a disagreement between two sources. Source is the later of them.
type ConflictError struct {
	Source SourceName
	// Principal or PlaneKey is what the sources disagree on. Both are empty when the settings disagree.
	Principal access.Principal
	PlaneKey  PlaneKey
	*access.InvalidError
}

func (e *ConflictError) Unwrap() error { return e.InvalidError }

func conflictBetween(earlier, later SourceName, p access.Principal, err error) error {
	reason := access.AsInvalid(err)
	reason.Cause = fmt.Sprintf("sources %s and %s conflict: %s", earlier, later, reason.Cause)
	return &ConflictError{Source: later, Principal: p, InvalidError: &reason}
}

// Merge unites the documents of one cluster, and reports every conflict between them.
func Merge(documents []Document) (State, error) {
	state, _, err := merge(documents)
	return state, err
}

// set makes a declaration the one that counts for its principal.
func (s State) set(written map[access.Principal]Declaration, declared Declaration, sources ...SourceName) {
	p := declared.Principal
	written[p], s.Entries[p], s.Sources[p] = declared, declared.Normal(), append(s.Sources[p], sources...)
	if declared.BreakGlass {
		s.BreakGlass[p] = true
	}
}

// merge also returns the declarations before defaults, so that more can be united with them.
func merge(documents []Document) (State, map[access.Principal]Declaration, error) {
	size := 0
	for _, doc := range documents {
		size = max(size, len(doc.Entries))
	}
	state := State{
		BaselineOnly: map[access.Principal]bool{},
		Entries:      make(map[access.Principal]*access.Entry, size),
		Sources:      make(map[access.Principal][]SourceName, size),
		BreakGlass:   map[access.Principal]bool{},
	}
	settings, err := settingsOf(documents)
	if settings != nil {
		state.Settings = *settings
	}
	plane, planeProblems := mergePlanes(documents)
	state.ControlPlane = plane
	problems := slices.Concat([]error{err}, planeProblems, conflictingSpellings(documents))
	merged := make(map[access.Principal]Declaration, size)
	yielded := yieldedPrincipals(nil, documents, asWritten)
	for _, doc := range documents {
		for _, declared := range doc.withoutYielded(yielded).Entries {
			p := declared.Principal
			if earlier, ok := merged[p]; ok {
				declared, err = Unite(earlier, declared)
				if err != nil {
					problems = append(problems, conflictBetween(state.Sources[p][0], doc.Source, p, err))
				}
			}
			state.set(merged, declared, doc.Source)
		}
	}
	if len(merged) > access.MaxEntries {
		problems = append(problems, access.Invalid("remove some",
			"the sources declare %d entries, and a cluster holds at most %d", len(merged), access.MaxEntries))
	}
	return state, merged, errors.Join(problems...)
}

// conflictingSpellings finds IAM names that two sources spell differently, of which EKS can accept
// only one. A snapshot is exempt: it may hold the entry that a moved role left behind.
func conflictingSpellings(documents []Document) []error {
	type claim struct {
		principal access.Principal
		source    SourceName
	}
	var problems []error
	claims := map[access.Principal]claim{}
	for _, doc := range documents {
		if doc.Source == SnapshotSource {
			continue
		}
		for _, declared := range doc.Entries {
			p, name := declared.Principal, declared.Principal.NameKey()
			if first, ok := claims[name]; !ok {
				claims[name] = claim{p, doc.Source}
			} else if first.principal != p {
				problems = append(problems, conflictBetween(first.source, doc.Source, p, TwoSpellings(first.principal, p)))
			}
		}
	}
	return problems
}

// TwoSpellings returns the error for one IAM name that is declared with two paths or cases.
func TwoSpellings(a, b access.Principal) error {
	return &access.InvalidError{
		Field: access.FieldPrincipal,
		Cause: fmt.Sprintf("%s and %s are two spellings of one IAM name", a, b),
		Fix:   "keep the one whose path and case are as IAM prints them",
	}
}

// settingsOf returns the settings that the documents bring, if any do.
func settingsOf(documents []Document) (*Settings, error) {
	var first Document
	for _, doc := range documents {
		switch {
		case doc.Settings == nil:
		case first.Settings == nil:
			first = doc
		case !first.Settings.Equal(*doc.Settings):
			difference := first.Settings.Changes(*doc.Settings)[0]
			return nil, &ConflictError{Source: doc.Source, InvalidError: access.Invalid("keep `settings` in one of them",
				"sources %s and %s bring different settings (%s)", first.Source, doc.Source, difference)}
		}
	}
	return first.Settings, nil
}

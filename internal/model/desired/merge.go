package desired

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"eksdrift/internal/model/access"
)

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
	return access.Filter(s.Principals(), func(p access.Principal) bool { return s.Entries[p].IsClusterAdmin() && !p.IsServiceLinked() })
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
	merged, unions := make(map[access.Principal]Declaration, size), map[access.Principal]*union{}
	yielded := yieldedPrincipals(nil, documents, asWritten)
	for _, doc := range documents {
		for _, declared := range doc.withoutYielded(yielded).Entries {
			p := declared.Principal
			first, again := merged[p]
			if !again {
				state.set(merged, declared, doc.Source)
				continue
			}
			if unions[p] == nil {
				unions[p] = newUnion(first)
			}
			if err := unions[p].add(declared); err != nil {
				problems = append(problems, conflictBetween(state.Sources[p][0], doc.Source, p, err))
			}
			state.Sources[p] = append(state.Sources[p], doc.Source)
		}
	}
	for _, u := range unions {
		state.set(merged, u.result())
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

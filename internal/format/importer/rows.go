package importer

import (
	"cmp"
	"fmt"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// Row is what one item of a file declares.
type Row struct {
	Place Place
	desired.Declaration
}

// Entries checks rows against EKS's rules, unites those of one principal, and returns the result
// sorted by principal. It passes the checks of a desired-state file.
func (l *Log) Entries(cluster access.ClusterARN, rows []Row) []desired.Declaration {
	byName := map[access.Principal]Row{}
	for _, row := range rows {
		if !l.Check(cluster, row) {
			continue
		}
		name := row.Principal.NameKey()
		if first, ok := byName[name]; ok {
			united, err := desired.Unite(first.Declaration, row.Declaration)
			if err != nil {
				reason := access.AsInvalid(err)
				l.Invalid(row.Place, access.Invalid(reason.Fix, "%s, in %s", reason.Cause, first.Place.Name))
				continue
			}
			l.noteDifferentScopes(first, row)
			row = Row{Place: first.Place, Declaration: united}
		}
		byName[name] = row
	}
	if len(byName) > access.MaxEntries {
		l.Error(0, fmt.Sprintf("there are %d entries for %s, and the limit for a cluster is %d", len(byName), cluster.Name(), access.MaxEntries),
			"remove some")
	}
	var entries []desired.Declaration
	for _, row := range byName {
		entries = append(entries, desired.Declaration{Entry: *row.Brief()})
	}
	slices.SortFunc(entries, func(a, b desired.Declaration) int { return cmp.Compare(a.Principal, b.Principal) })
	return entries
}

func (l *Log) noteDifferentScopes(first, second Row) {
	for _, policy := range second.PolicyList() {
		if scope := first.Scope(policy); !scope.IsZero() && !scope.Equal(second.Scope(policy)) {
			l.Note(second.Place,
				fmt.Sprintf("%s is given to %s twice, with different scopes, which are united here", policy.Name(), second.Principal.Name()),
				"keep one, since EKS holds only the last")
		}
	}
}

// Check reports whether EKS would take a row on a cluster, and notes why not.
func (l *Log) Check(cluster access.ClusterARN, row Row) bool {
	faults := access.Check(row.Entry, cluster)
	for _, fault := range faults {
		l.Invalid(row.Place, fault)
	}
	for _, policy := range row.PolicyList() {
		if policy.Audience() == access.ForUnknown {
			l.Note(row.Place, fmt.Sprintf("%s is not an access policy that eksdrift knows", policy.Name()),
				"check it against `aws eks list-access-policies`")
		}
	}
	return len(faults) == 0
}

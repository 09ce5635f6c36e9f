package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// Row is what one item of a file declares.
type Row struct {
	Place Place
	desired.Declaration
	// Associates is set if the item only adds policies to an entry, and does not create that.
	Associates bool
}

// Nodes holds the machines that a file gives each role.
type Nodes map[access.Principal]access.Nodes

// Add notes more machines. Those that ask most of the entry count.
func (n Nodes) Add(role access.Principal, nodes access.Nodes) {
	if !n[role].Type.Admits(nodes.Type) {
		n[role] = nodes
	}
}

// Entries checks rows against EKS's rules, unites those of one principal, and returns the result
// sorted by principal. It passes the checks of a desired-state file.
func (l *Log) Entries(cluster access.ClusterARN, rows []Row, nodes Nodes) []desired.Declaration {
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
			row = Row{Place: first.Place, Declaration: united, Associates: first.Associates && row.Associates}
		}
		byName[name] = row
	}
	if len(byName) > access.MaxEntries {
		l.Error(0, fmt.Sprintf("there are %d entries for %s, and the limit for a cluster is %d", len(byName), cluster.Name(), access.MaxEntries),
			"remove some")
	}
	var entries []desired.Declaration
	for _, row := range slices.SortedFunc(maps.Values(byName), func(a, b Row) int { return cmp.Compare(a.Principal, b.Principal) }) {
		l.noteDoubts(row, nodes[row.Principal])
		entries = append(entries, desired.Declaration{Entry: *row.Brief()})
	}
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

func (l *Log) noteDoubts(row Row, nodes access.Nodes) {
	for _, doubt := range access.Doubts(&row.Entry, nodes) {
		// The entry of a row that only associates is another source's, and so is its type. What a
		// preview's entry lacks may be among the unknown values.
		if doubt.Kind == access.UnknownPolicy || (!row.Associates && (doubt.Kind != access.NoPolicy || len(l.Pending) == 0)) {
			l.Note(row.Place, doubt.Cause, doubt.Fix)
		}
	}
}

// Check reports whether EKS would take a row on a cluster, and notes why not.
func (l *Log) Check(cluster access.ClusterARN, row Row) bool {
	check := access.CheckNew
	if row.Associates {
		check = access.Check
	}
	faults := check(row.Entry, cluster)
	for _, fault := range faults {
		l.Invalid(row.Place, fault)
	}
	return len(faults) == 0
}

// CheckConfig warns of a cluster's access configuration that EKS would refuse, or that does not go with its entries.
func (l *Log) CheckConfig(at Place, config access.Config, entries []desired.Declaration) {
	if refusal := config.Check(); refusal != nil {
		l.Note(at, refusal.Cause, refusal.Fix)
	}
	if refusal := config.CheckEntries(); refusal != nil && len(entries) > 0 {
		l.Note(at, refusal.Cause, refusal.Fix)
	}
	if config.LocksOut() && !slices.ContainsFunc(entries, func(d desired.Declaration) bool { return d.IsClusterAdmin() }) {
		l.Note(at, "neither the cluster's creator nor any entry here gets cluster admin, so nobody can get into the new cluster",
			fmt.Sprintf("give a principal %s at cluster scope", access.ClusterAdminPolicy))
	}
}

// NameManifests names the Kubernetes objects in a file that a controller makes access from.
func (l *Log) NameManifests(documents []*textfile.Node) {
	for _, doc := range documents {
		kind, name := doc.Get("kind"), cmp.Or(doc.Get("metadata").Get("name"), &textfile.Node{})
		if kind != nil && slices.Contains([]string{"AccessEntry", "AccessPolicyAssociation", "IAMIdentityMapping"}, kind.Text) {
			l.Invalid(Place{Line: doc.Line, Name: kind.Text + " " + name.Text},
				access.Invalid(textfile.UseImportLive, "it gives access in a form that eksdrift does not read"))
		}
	}
}

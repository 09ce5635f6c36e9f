// Package edit writes what to commit so that the sources agree with a change that was accepted.
package edit

import (
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/format/hcl"
	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/plain"
)

// Language is what a source is written in.
type Language string

// The languages. Both begin a comment with #.
const (
	YAML Language = "yaml"
	HCL  Language = "hcl"
)

// Edit is what to commit so that the sources agree with something that was accepted.
type Edit struct {
	Language Language             `json:"language"`
	Sources  []desired.SourceName `json:"sources"`
	// Text begins with comments that say where it goes.
	Text string `json:"text"`
}

// newEdit prefers Terraform among several sources, since an apply would undo anything else.
func newEdit(documents []desired.Document) Edit {
	edit := Edit{Language: YAML, Sources: []desired.SourceName{}}
	for _, doc := range documents {
		edit.Sources = append(edit.Sources, doc.Source)
		if doc.Origin == desired.FromTerraform {
			edit.Language = HCL
		}
	}
	return edit
}

func (e *Edit) comment(format string, args ...any) {
	e.Text += "# " + plain.Text(fmt.Sprintf(format, args...)) + "\n"
}

// OfEntry returns the edit that declares a principal's entry or, if that is nil, its absence.
func OfEntry(stored desired.Stored, p access.Principal, entry *access.Entry) (Edit, error) {
	declared, err := stored.State()
	if err != nil {
		return Edit{}, err
	}
	naming := access.Filter(stored.Current(), func(d desired.Document) bool { return d.Names(p) })
	edit := newEdit(naming)
	switch {
	case entry.Equal(declared.Entries[p]):
		edit.comment("The sources already say this, so there is nothing to commit.")
		return edit, nil
	case entry == nil:
		for _, doc := range naming {
			what := "the entry"
			if doc.Origin == desired.FromTerraform {
				what = "the aws_eks_access_entry and every aws_eks_access_policy_association"
			}
			edit.comment("From source %s, delete %s of %s.", doc.Source, what, p)
		}
		return edit, nil
	case len(naming) == 0:
		edit = newEdit(stored.Documents)
		edit.comment("Add this to source %s.", edit.sourceList(" or "))
	case len(naming) == 1:
		edit.comment("In source %s, this replaces what is declared for %s.", naming[0].Source, p)
	default:
		edit.comment("Together, the sources %s must declare this for %s, and no more.", edit.sourceList(" and "), p)
	}
	if edit.Language == HCL {
		edit.terraform(stored.Cluster, entry, naming)
		return edit, nil
	}
	var out strings.Builder
	err = statefile.RenderEntries(&out, desired.Declaration{Entry: *entry.Brief(), BreakGlass: declared.BreakGlass[p]})
	edit.Text += out.String()
	return edit, err
}

// terraform adds an entry's resources, and imports those that no Terraform state has: creating
// them would fail or, for an association, hide that it was there.
func (e *Edit) terraform(cluster access.ClusterARN, entry *access.Entry, naming []desired.Document) {
	var inState []access.Policy // The empty policy stands for the entry.
	for _, doc := range naming {
		for _, d := range doc.Entries {
			if doc.Origin == desired.FromTerraform && d.Principal == entry.Principal {
				inState = slices.Concat(inState, []access.Policy{""}, d.PolicyList())
			}
		}
	}
	if len(inState) > 0 {
		e.comment("Keep the labels of the resources that you already have, or Terraform replaces them.")
	}
	blocks := []string{hcl.Entry(cluster, entry)}
	for _, policy := range append([]access.Policy{""}, entry.PolicyList()...) {
		if r := (hcl.Resource{Cluster: cluster, Principal: entry.Principal, Policy: policy}); !slices.Contains(inState, policy) {
			blocks = append(blocks, hcl.Import(r.Address(), r))
		}
	}
	e.Text += hcl.Join(blocks...)
}

// OfAuthMode returns the edit that declares an authentication mode.
func OfAuthMode(stored desired.Stored, mode access.AuthMode) Edit {
	edit := newEdit(stored.Documents)
	if edit.Language == HCL {
		edit.comment("Set this in the aws_eks_cluster, and `authenticationMode: %s` in the settings that you push.", mode)
		edit.Text += hcl.AuthMode(mode)
		return edit
	}
	edit.comment("Set this under `settings:`, beside the others.")
	edit.Text += fmt.Sprintf("  authenticationMode: %s\n", mode)
	return edit
}

func (e *Edit) sourceList(separator string) string {
	return strings.ReplaceAll(access.Join(e.Sources), ", ", separator)
}

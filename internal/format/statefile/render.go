package statefile

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/plain"
)

// The written types are a document as a file spells it, for both YAML and JSON.
type (
	writtenDocument struct {
		APIVersion string             `json:"apiVersion" yaml:"apiVersion"`
		Cluster    access.ClusterARN  `json:"cluster" yaml:"cluster"`
		Source     desired.SourceName `json:"source,omitempty" yaml:"source,omitempty"`
		Origin     desired.Origin     `json:"origin,omitempty" yaml:"origin,omitempty"`
		Settings   *writtenSettings   `json:"settings,omitempty" yaml:"settings,omitempty"`
		// ControlPlane comes before Entries, so that a file which ends inside it is refused.
		ControlPlane *writtenPlane  `json:"controlPlane,omitempty" yaml:"controlPlane,omitempty"`
		Entries      []writtenEntry `json:"entries" yaml:"entries"`
	}
	writtenSettings struct {
		Mode               desired.Mode     `json:"mode,omitempty" yaml:"mode,omitempty"`
		AuthenticationMode access.AuthMode  `json:"authenticationMode,omitempty" yaml:"authenticationMode,omitempty"`
		TrustedWriters     []access.Pattern `json:"trustedWriters,omitempty" yaml:"trustedWriters,omitempty"`
		Ignore             []access.Pattern `json:"ignore,omitempty" yaml:"ignore,omitempty"`
		Settle             string           `json:"settle,omitempty" yaml:"settle,omitempty"`
		MaxRemovals        *int             `json:"maxRemovals,omitempty" yaml:"maxRemovals,omitempty"`
	}
	writtenEntry struct {
		Principal     access.Principal     `json:"principal,omitempty" yaml:"principal,omitempty"`
		PermissionSet access.PermissionSet `json:"ssoPermissionSet,omitempty" yaml:"ssoPermissionSet,omitempty"`
		Type          access.EntryType     `json:"type,omitempty" yaml:"type,omitempty"`
		BreakGlass    bool                 `json:"breakGlass,omitempty" yaml:"breakGlass,omitempty"`
		Username      string               `json:"username,omitempty" yaml:"username,omitempty"`
		Groups        []string             `json:"groups,omitempty" yaml:"groups,omitempty,flow"`
		Policies      []writtenPolicy      `json:"policies,omitempty" yaml:"policies,omitempty"`
	}
	writtenPolicy struct {
		Name       string   `json:"name" yaml:"name"`
		Scope      string   `json:"scope,omitempty" yaml:"scope,omitempty"`
		Namespaces []string `json:"namespaces,omitempty" yaml:"namespaces,omitempty,flow"`
	}
)

// Render writes documents as YAML. Equal documents give equal bytes, whatever the order of
// their entries and lists, so the output can be kept under version control.
func Render(w io.Writer, documents ...desired.Document) error {
	texts := make([]string, len(documents))
	for i, doc := range documents {
		text, err := marshalYAML(writeDocument(doc), "")
		if err != nil {
			return err
		}
		texts[i] = text
	}
	_, err := io.WriteString(w, strings.Join(texts, "---\n"))
	return err
}

// RenderEntries writes entries as YAML, indented to be pasted under `entries:`.
func RenderEntries(w io.Writer, entries ...desired.Declaration) error {
	text, err := marshalYAML(writeEntries(entries), "  ")
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
}

// RenderJSON writes documents as a JSON array, even a single one, which Parse reads back.
func RenderJSON(w io.Writer, documents ...desired.Document) error {
	written := make([]writtenDocument, len(documents))
	for i, doc := range documents {
		written[i] = writeDocument(doc)
	}
	return plain.JSON(w, written)
}

func writeDocument(doc desired.Document) writtenDocument {
	written := writtenDocument{
		APIVersion: desired.APIVersion, Cluster: doc.Cluster, Source: doc.Source, Origin: doc.Origin,
		ControlPlane: writePlane(doc.ControlPlane), Entries: writeEntries(doc.Entries),
	}
	if s := doc.Settings; s != nil {
		written.Settings = &writtenSettings{
			Mode: s.Mode, AuthenticationMode: s.AuthenticationMode, MaxRemovals: s.MaxRemovals,
			TrustedWriters: access.Set(s.TrustedWriters), Ignore: access.Set(s.Ignore),
		}
		if s.Settle != nil {
			written.Settings.Settle = writeDuration(*s.Settle)
		}
	}
	return written
}

// writeDuration spells 5m0s as 5m.
func writeDuration(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}

func writeEntries(entries []desired.Declaration) []writtenEntry {
	written := make([]writtenEntry, len(entries))
	for i, e := range entries {
		written[i] = writtenEntry{
			Principal: e.Principal, Type: e.Type, BreakGlass: e.BreakGlass, Username: e.Username, Groups: access.Set(e.Groups),
		}
		for _, policy := range e.PolicyList() {
			written[i].Policies = append(written[i].Policies, writePolicy(policy, e.Scope(policy), e.Principal.Partition()))
		}
	}
	slices.SortStableFunc(written, func(a, b writtenEntry) int { return cmp.Compare(a.Principal, b.Principal) })
	for i, e := range written {
		if e.Principal.IsUnresolved() {
			written[i].PermissionSet, _ = e.Principal.PermissionSet()
			written[i].Principal = ""
		}
	}
	return written
}

func writePolicy(policy access.Policy, scope access.Scope, partition access.Partition) writtenPolicy {
	name := string(policy)
	if policy.Name().In(partition) == policy {
		name = string(policy.Name())
	}
	if scope.Cluster {
		return writtenPolicy{Name: name, Scope: "cluster"}
	}
	return writtenPolicy{Name: name, Namespaces: access.Set(scope.Namespaces)}
}

// Package desired is the declared state of clusters, and how the sources of one cluster merge.
package desired

import (
	"regexp"
	"slices"

	"eksdrift/internal/model/access"
)

// APIVersion is the version of the file format.
const APIVersion = "eksdrift/v1"

// SourceName names one of the sources whose merge is a cluster's desired state.
type SourceName string

const (
	// DefaultSource is the source of a document that names none.
	DefaultSource SourceName = "default"
	// SnapshotSource is what `import live` writes. It yields a principal, and never again counts for it,
	// once another source declares it. Otherwise it would bring back everyone whom that source later removes.
	SnapshotSource SourceName = "snapshot"
)

var sourceNameForm = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

// ParseSourceName checks the name of a source.
func ParseSourceName(s string) (SourceName, error) {
	if !sourceNameForm.MatchString(s) {
		return "", access.Invalid("use 1 to 64 letters, digits, dots, hyphens and underscores", "%q is not a source name", s)
	}
	return SourceName(s), nil
}

// Origin is the tool whose data a document was imported from, where that matters.
type Origin string

// FromTerraform marks a source that another writer applies to the cluster.
const FromTerraform Origin = "terraform"

// Document is what one source declares for one cluster.
type Document struct {
	// Cluster is a pattern in a baseline.
	Cluster access.ClusterARN
	Source  SourceName
	Origin  Origin
	// Settings is nil in a document that leaves the stored ones as they are.
	Settings *Settings
	// ControlPlane belongs to the source, as its entries do.
	ControlPlane access.ControlPlane
	Entries      []Declaration
	// OmitsEntries is set on a baseline whose file has no key `entries`. It is not stored.
	OmitsEntries bool
}

// Declaration is an entry as it was written: what it omits is empty, since defaults apply
// only after sources are merged.
type Declaration struct {
	access.Entry
	// BreakGlass protects the entry from automatic deletion, even after it is no longer declared.
	BreakGlass bool `json:"breakGlass,omitempty"`
}

// Names reports whether the document declares a principal.
func (d Document) Names(p access.Principal) bool {
	return slices.ContainsFunc(d.Entries, func(e Declaration) bool { return e.Principal == p })
}

package desired

import (
	"slices"

	"eksdrift/internal/model/access"
)

// resolver turns a declared principal, which may be a template, into the ARN that a snapshot would hold.
type resolver func(access.Principal) access.Principal

// yieldedPrincipals returns, sorted, the principals that the snapshot no longer counts for: the
// earlier ones, and those of its own that another document declares.
func yieldedPrincipals(earlier []access.Principal, documents []Document, resolve resolver) []access.Principal {
	yielded := slices.Clone(earlier)
	at := slices.IndexFunc(documents, func(d Document) bool { return d.Source == SnapshotSource })
	if at < 0 {
		return yielded
	}
	elsewhere := map[access.Principal]bool{}
	for _, doc := range documents {
		if doc.Source != SnapshotSource {
			for _, declared := range doc.Entries {
				elsewhere[resolve(declared.Principal)] = true
			}
		}
	}
	for _, declared := range documents[at].Entries {
		if elsewhere[declared.Principal] {
			yielded = append(yielded, declared.Principal)
		}
	}
	return access.Set(yielded)
}

func asWritten(p access.Principal) access.Principal { return p }

// withoutYielded returns a snapshot without the yielded principals, and any other document as it is.
func (d Document) withoutYielded(yielded []access.Principal) Document {
	if d.Source == SnapshotSource {
		d.Entries = slices.DeleteFunc(slices.Clone(d.Entries), func(declared Declaration) bool {
			_, found := slices.BinarySearch(yielded, declared.Principal)
			return found
		})
	}
	return d
}

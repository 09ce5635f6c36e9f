package ledger

import (
	"strings"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Declaration is how a principal's declaration is remembered, so that a run notices a push.
type Declaration struct {
	// Declared is the digest of the whole entry. It is empty for a principal that is not declared.
	Declared string `json:"declared,omitempty"`
	// Parts holds a digest of the username and groups, and one of each policy. The released format
	// lacks these, and a released binary drops them when it rewrites the ledger.
	Parts string `json:"parts,omitempty"`
}

// partLength keeps the digests small, since a ledger has two or more for each of up to 3,000 principals.
const partLength = 8

// updated returns how a declaration is remembered. An audit meets thousands that have not changed, and keeps their parts.
func (d Declaration) updated(e *access.Entry) Declaration {
	if e == nil {
		return Declaration{}
	}
	digest := e.Digest()
	if digest == d.Declared && d.Parts != "" {
		return d
	}
	parts := []string{partDigest(e, "")}
	for _, policy := range e.PolicyList() {
		parts = append(parts, partDigest(e, policy))
	}
	return Declaration{Declared: digest, Parts: strings.Join(parts, " ")}
}

// partDigest digests where an entry holds a policy or, for no policy, the entry's username and groups.
func partDigest(e *access.Entry, policy access.Policy) string {
	if policy == "" {
		return e.Bare().Digest()[:partLength]
	}
	// A scope without namespaces is the whole cluster.
	return access.Fingerprint(append([]string{string(policy)}, e.Scope(policy).Namespaces...)...)[:partLength]
}

// changedFor reports whether a new declaration differs from the remembered one in the part that a
// finding is about. Otherwise a push that adds a group would take the blame for a stranger's admin policy.
func (d Declaration) changedFor(f drift.Finding, declared *access.Entry) bool {
	switch {
	case d.Declared == declared.Digest():
		return false
	case d.Parts == "", declared == nil, f.Policy == "" && f.Kind != drift.IdentityChanged:
		return true
	case f.Policy != "" && declared.Scope(f.Policy).IsZero():
		return !f.Live.Scope(f.Policy).IsZero() && strings.Contains(d.Parts, partDigest(f.Live, f.Policy))
	}
	return !strings.Contains(d.Parts, partDigest(declared, f.Policy))
}

// allowed reports whether the remembered declaration gave a policy just as a live entry holds it.
func (d Declaration) allowed(policy access.Policy, live *access.Entry) bool {
	return d.Declared == live.Digest() || strings.Contains(d.Parts, partDigest(live, policy))
}

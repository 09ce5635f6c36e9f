package access

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Digest returns a short fingerprint of the entry, or "" for no entry. Ledgers store the digest
// to notice a push, so its input is a stored format that must never change, however String is
// reworded: after an upgrade every principal would otherwise look just pushed.
func (e *Entry) Digest() string {
	if e == nil {
		return ""
	}
	parts := make([]string, 0, 4)
	if e.IsNode() {
		parts = append(parts, "type "+string(e.Type))
	}
	if !e.IsNode() && e.Username != "" && e.Username != DefaultUsername(e.Principal) {
		parts = append(parts, "username "+e.Username)
	}
	if !e.IsNode() && len(e.Groups) > 0 {
		parts = append(parts, "groups "+strings.Join(Set(e.Groups), ", "))
	}
	for _, policy := range e.PolicyList() {
		scope := "cluster"
		if !e.Scope(policy).Cluster {
			scope = "namespaces " + strings.Join(e.Scope(policy).Namespaces, ", ")
		}
		parts = append(parts, string(policy.Name())+" ("+scope+")")
	}
	if len(parts) == 0 {
		return Fingerprint("entry without policies")
	}
	return Fingerprint(strings.Join(parts, "; "))
}

// Fingerprint returns a short, stable name for some texts.
func Fingerprint(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00") + "\x00"))
	return hex.EncodeToString(sum[:8])
}

package hcl

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"unicode"
)

var notInLabels = regexp.MustCompile(`[^\w-]`)

// label depends on nothing but the resource, so that it stays the same as others come and go.
// Where the name alone could stand for another principal, a digest of the ARN follows it.
func (r Resource) label() string {
	p, name := r.Principal, notInLabels.ReplaceAllString(r.Principal.Name(), "_")
	label := r.Cluster.Name() + "_" + name
	if p.Resource() != "role/"+name || p.Account() != r.Cluster.Account() {
		digest := sha256.Sum256([]byte(p))
		label += fmt.Sprintf("_%x", digest[:4])
	}
	if r.Policy != "" {
		label += "_" + string(r.Policy.Name())
	}
	if !unicode.IsLetter(rune(label[0])) {
		label = "_" + label
	}
	return notInLabels.ReplaceAllString(label, "_")
}

package awsauth

import (
	"cmp"
	"fmt"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/textfile"
)

// find picks aws-auth out of a file's documents.
func find(log *importer.Log, documents []*textfile.Node) *textfile.Node {
	var found *textfile.Node
	for _, doc := range documents {
		switch _, differs := firstMismatch(doc); {
		case doc.Get("kind") == nil && doc.Get("data") == nil, differs:
		case found != nil:
			log.Error(doc.Line, fmt.Sprintf("aws-auth is already on line %d", found.Line), "keep the one that the cluster has")
		default:
			found = doc
		}
	}
	if found == nil && len(documents) > 0 {
		refuseAll(log, documents)
	}
	return found
}

// identifier is a field that identifies aws-auth, with the value that it must have.
type identifier struct {
	key, want string
	value     *textfile.Node
}

// firstMismatch returns the first value that makes a document some other object.
func firstMismatch(doc *textfile.Node) (identifier, bool) {
	metadata := doc.Get("metadata")
	for _, m := range []identifier{
		{"kind", "ConfigMap", doc.Get("kind")},
		{"name", "aws-auth", metadata.Get("name")},
		{"namespace", "kube-system", metadata.Get("namespace")},
	} {
		if !m.value.IsNull() && m.value.Text != m.want {
			return m, true
		}
	}
	return identifier{}, false
}

// refuseAll says that no document is aws-auth and, of one that has mappings, why it is not.
func refuseAll(log *importer.Log, documents []*textfile.Node) {
	for _, doc := range documents {
		data := doc.Get("data")
		hasMappings := cmp.Or(data.Get("mapRoles"), data.Get("mapUsers"), data.Get("mapAccounts")) != nil
		if m, differs := firstMismatch(doc); differs && hasMappings {
			log.Error(m.value.Line, fmt.Sprintf("the %s is %q, and EKS reads mappings only where it is %s", m.key, m.value.Text, m.want),
				"correct it, or "+howToSave)
			return
		}
	}
	log.Error(0, "the file holds no ConfigMap aws-auth of kube-system", howToSave)
}

// Package awsauth reads the aws-auth ConfigMap, and converts its mappings to access entries.
//
// Read gives the mappings as they are written. Mapping.Declaration converts one, and Converter
// converts many, with their paths restored through IAM.
package awsauth

import (
	"cmp"
	"fmt"
	"io"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
)

// ConfigMap is what aws-auth says.
type ConfigMap struct {
	// Mappings are those of mapRoles, then those of mapUsers.
	Mappings []Mapping
	Accounts []Account
}

// Mapping gives one role or user a Kubernetes identity.
type Mapping struct {
	Place importer.Place
	// ARN is as written: unchecked, and for a role usually without its path.
	ARN      string
	Username string
	Groups   []string

	inUsers bool
}

// Account lets every principal of an AWS account sign in, with no groups. Access entries have
// no equivalent.
type Account struct {
	Place importer.Place
	ID    access.Account
}

const howToSave = "save it with `kubectl -n kube-system get configmap aws-auth -o yaml`"

// Read reads the ConfigMap as kubectl prints it, in YAML or JSON, alone or among other objects.
// Problems go to log, and a row that has one is left out of the result.
func Read(log *importer.Log, file io.Reader) ConfigMap {
	defer log.NameFormat(textfile.AWSAuth)
	documents := log.Read(file, importer.MaxFileSize)
	log.NameManifests(documents)
	root := find(log, documents)
	if root == nil {
		return ConfigMap{}
	}
	// kubectl prints the keys in alphabetical order, so a file that is cut inside `data` has no kind.
	if root.Get("apiVersion") != nil && root.Get("kind").IsNull() {
		log.Error(root.LineOf("apiVersion"), "the ConfigMap has `apiVersion` but no `kind`, so the file may be cut short", howToSave)
		return ConfigMap{}
	}
	data := root.Get("data")
	log.Mapping(root, "the ConfigMap", "apiVersion", "kind", "metadata", "data", "binaryData", "immutable")
	log.Mapping(data, "`data`", "mapRoles", "mapUsers", "mapAccounts")
	roles, users, accounts := embedded(log, data, "mapRoles"), embedded(log, data, "mapUsers"), embedded(log, data, "mapAccounts")
	// A file cut short must never read as "nobody has access".
	if roles.IsNull() && users.IsNull() && accounts.IsNull() && log.Errors() == 0 {
		log.Error(root.LineOf("data"), "the ConfigMap has no `data`, or no list in it",
			"check that the file is whole; if it maps nobody, write `mapRoles: \"[]\"`")
	}
	return ConfigMap{
		Mappings: append(
			importer.Rows(log, roles, "mapRoles", mappingOf("rolearn")),
			importer.Rows(log, users, "mapUsers", mappingOf("userarn"))...),
		Accounts: importer.Rows(log, accounts, "mapAccounts", ReadAccount),
	}
}

// embedded returns the list that a key of the ConfigMap holds as text.
func embedded(log *importer.Log, data *textfile.Node, key string) *textfile.Node {
	value := data.Get(key)
	if value != nil && len(value.Items) > 0 {
		log.Warn(data.LineOf(key), fmt.Sprintf("`%s` is a list, which is read here, but Kubernetes takes only text", key),
			fmt.Sprintf("write `%s: |`", key))
	}
	list := log.Embedded(value, importer.MaxFileSize)
	if !list.IsNull() && list.Kind == textfile.Scalar {
		if err := access.CheckPlaceholder(list.Text); err != nil {
			reason := access.AsInvalid(err)
			log.Error(list.Line, fmt.Sprintf("`%s`: %s", key, reason.Cause), reason.Fix)
			return nil
		}
	}
	return list
}

func mappingOf(arnKey string) func(*textfile.Report, *textfile.Node, importer.Place) Mapping {
	return func(r *textfile.Report, item *textfile.Node, at importer.Place) Mapping {
		return ReadMapping(r, importer.Fields(r, item, "a mapping", arnKey, "username", "groups"), arnKey, at)
	}
}

// ReadMapping reads a row that has username, groups, and its ARN under arnKey.
func ReadMapping(r *textfile.Report, row *textfile.Node, arnKey string, at importer.Place) Mapping {
	if row != nil && row.Get(arnKey).IsNull() {
		r.Error(row.Line, fmt.Sprintf("`%s` is missing or empty", arnKey), "give the ARN, or remove the mapping")
	}
	return Mapping{
		Place:    at,
		inUsers:  arnKey == "userarn",
		ARN:      r.Text(row.Get(arnKey), "`"+arnKey+"`"),
		Username: r.Name(row.Get("username"), "`username`"),
		Groups:   importer.Names(r, row.Get("groups"), "`groups`"),
	}
}

// ReadAccount reads an account's id.
func ReadAccount(r *textfile.Report, item *textfile.Node, at importer.Place) Account {
	text := r.Text(item, "an account")
	id, err := access.ParseAccount(text)
	if err = cmp.Or(access.CheckPlaceholder(text), err); err != nil && item.Kind == textfile.Scalar {
		r.Refuse(item.Line, err)
	}
	return Account{Place: at, ID: id}
}

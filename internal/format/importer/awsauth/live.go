package awsauth

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// OfData understands the data of a live ConfigMap as aws-iam-authenticator does, which ignores unknown keys and keeps whatever
// it could read of a faulty list. Read is stricter, and would leave out rows that do admit someone.
func OfData(data map[string]string) *effective.AWSAuth {
	auth := &effective.AWSAuth{}
	for _, key := range []string{"mapUsers", "mapRoles"} {
		var rows []struct {
			RoleARN, UserARN, Username string
			Groups                     []string
		}
		text, err := kubeyaml.ToJSON([]byte(data[key]))
		if cmp.Or(err, json.Unmarshal(text, &rows)) != nil {
			auth.Faults = append(auth.Faults, key+" of aws-auth is not a valid list of mappings")
		}
		for i, row := range rows {
			arn := map[string]string{"mapUsers": row.UserARN, "mapRoles": row.RoleARN}[key]
			auth.Mappings = append(auth.Mappings, effective.Mapping{
				Row: fmt.Sprintf("%s[%d]", key, i), ARN: arn, Username: row.Username, Groups: row.Groups,
			})
		}
	}
	if yaml.Unmarshal([]byte(data["mapAccounts"]), &auth.Accounts) != nil {
		auth.Faults = append(auth.Faults, "mapAccounts of aws-auth is not a valid list of accounts")
	}
	auth.Accounts = access.Set(auth.Accounts)
	return auth
}

// Effective returns the ConfigMap in the form from which access is worked out.
func (c ConfigMap) Effective() *effective.AWSAuth {
	var users, roles []effective.Mapping
	for _, m := range c.Mappings {
		if row := (effective.Mapping{Row: m.Place.Name, ARN: m.ARN, Username: m.Username, Groups: m.Groups}); m.inUsers {
			users = append(users, row)
		} else {
			roles = append(roles, row)
		}
	}
	auth := &effective.AWSAuth{Mappings: slices.Concat(users, roles)}
	for _, account := range c.Accounts {
		auth.Accounts = append(auth.Accounts, account.ID)
	}
	return auth
}

// OfEffective is the reverse of ConfigMap.Effective. It returns nil for nil.
func OfEffective(auth *effective.AWSAuth) *ConfigMap {
	if auth == nil {
		return nil
	}
	c := &ConfigMap{}
	for _, m := range auth.Mappings {
		c.Mappings = append(c.Mappings, Mapping{
			Place: importer.Place{Name: m.Row}, ARN: m.ARN, Username: m.Username, Groups: m.Groups, inUsers: strings.HasPrefix(m.Row, "mapUsers"),
		})
	}
	for _, account := range auth.Accounts {
		c.Accounts = append(c.Accounts, Account{ID: account})
	}
	return c
}

package awsauth

import (
	"strings"

	"eksdrift/internal/model/access"
)

// Matches reports whether the mapping is meant for a principal, whatever their paths and case.
func (m Mapping) Matches(p access.Principal) bool { return access.Principal(m.ARN).SameName(p) }

// Admits reports whether the mapping is spelt as aws-auth needs for a principal of IAM.
func (m Mapping) Admits(p access.Principal) bool {
	return strings.EqualFold(m.ARN, string(p.InAWSAuth()))
}

// Inert reports whether the mapping admits nobody, whatever IAM holds.
func (m Mapping) Inert() bool { return !m.Admits(access.Principal(m.ARN)) }

// InForce returns the one mapping that aws-auth applies to a principal: the last that admits it,
// from mapRoles if any there does.
func InForce(mappings []Mapping, p access.Principal) (found Mapping, ok bool) {
	for _, m := range mappings {
		if m.Admits(p) && (!ok || !m.inUsers || found.inUsers) {
			found, ok = m, true
		}
	}
	return found, ok
}

// ByName groups the mappings of each IAM name, in the file's order.
func ByName(mappings []Mapping) [][]Mapping {
	var groups [][]Mapping
	index := map[access.Principal]int{}
	for _, m := range mappings {
		name := access.Principal(m.ARN).NameKey()
		if _, seen := index[name]; !seen {
			index[name], groups = len(groups), append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], m)
	}
	return groups
}

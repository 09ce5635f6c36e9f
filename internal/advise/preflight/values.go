package preflight

import (
	"fmt"
	"strings"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
)

// checkValues holds what is known of each resource that is written against EKS's rules, and names what is not known.
// It needs no cluster, and nothing else that is wrong or unknown keeps it from running.
func (r *Report) checkValues(changes []terraform.Change) {
	for _, c := range access.Filter(changes, writes) {
		v := c.After
		if unknown := access.Filter(v.Unknown, func(a terraform.Attribute) bool { return a != terraform.ClusterName }); len(unknown) > 0 {
			r.cannotCheck("%s: %s unknown until apply", c.Address, subjectOf(unknown))
		}
		if c.Kind == terraform.ClusterKind {
			r.checkConfig(c)
			continue
		}
		for _, fault := range v.Check(c.Kind, r.Cluster) {
			r.predict(c, refused(Invalid, fault))
		}
	}
}

func (r *Report) checkConfig(c terraform.Change) {
	config := c.After.Config()
	if !creates(c) {
		config.CreatorAdmin = nil
	}
	if _, err := access.ParseAuthMode(string(config.Mode)); err != nil && config.Mode != "" {
		r.predict(c, refused(AuthMode, new(access.AsInvalid(err))))
	} else if fault := config.Check(); fault != nil {
		r.predict(c, refused(AuthMode, fault))
	}
}

func refused(kind Kind, fault *access.InvalidError) Problem {
	return Problem{Kind: kind, Summary: "EKS refuses it: " + fault.Cause, Fix: "To be accepted, " + fault.Fix + "."}
}

// subjectOf begins a sentence about some attributes, as in "its principal and scope are".
func subjectOf(attributes []terraform.Attribute) string {
	words := map[terraform.Attribute]string{
		terraform.PrincipalARN: "principal", terraform.EntryType: "type", terraform.UserName: "username", terraform.Groups: "list of groups",
		terraform.PolicyARN: "policy", terraform.AccessScope: "scope", terraform.AuthMode: "authentication mode",
	}
	var names []string
	for _, a := range attributes {
		names = append(names, words[a])
	}
	if last := len(names) - 1; last > 0 {
		return fmt.Sprintf("its %s and %s are", access.Join(names[:last]), names[last])
	}
	return fmt.Sprintf("its %s is", names[0])
}

// identified returns the changes with a principal in place of each that is unknown: its ARN if the plan tells that, and
// otherwise a stand-in that is equal for the values of one origin. A stand-in stays among the unknown attributes.
func identified(changes []terraform.Change, cluster access.ClusterARN) []terraform.Change {
	all := make([]terraform.Change, len(changes))
	for i, c := range changes {
		if c.After != nil && !c.After.Knows(terraform.PrincipalARN) {
			c.After = new(c.After.Presuming(cluster))
		}
		if v := c.After; v != nil && !v.Knows(terraform.PrincipalARN) {
			name := access.Fingerprint(fmt.Sprint(c.Unit), v.Origin.Address, v.Origin.Attribute)
			v.Principal = access.Name{Text: strings.ToLower(name)}.In(cluster.Partition(), unknownAccount)
		}
		all[i] = c
	}
	return all
}

// unknownAccount is the account of the stand-ins.
const unknownAccount access.Account = "unknown"

func isStandIn(p access.Principal) bool { return p.Account() == unknownAccount }

// mayBeSame reports whether two principals are one, or may turn out to be.
func mayBeSame(a, b access.Principal) bool { return a == b || isStandIn(a) || isStandIn(b) }

package explain

import "eksdrift/internal/model/access"

// PolicyAccess is a policy that an entry holds, and what the policy allows.
type PolicyAccess struct {
	Policy access.Policy `json:"policy"`
	Scope  access.Scope  `json:"scope"`
	Allows string        `json:"allows"`
}

func policyAccess(e *access.Entry) []PolicyAccess {
	var all []PolicyAccess
	for _, policy := range e.PolicyList() {
		all = append(all, PolicyAccess{Policy: policy, Scope: e.Scope(policy), Allows: allows(policy)})
	}
	return all
}

func allows(policy access.Policy) string {
	words, known := map[access.PolicyName]string{
		access.ClusterAdminPolicy:     "everything",
		access.AdminPolicy:            "change workloads, Secrets, Roles and RoleBindings",
		"AmazonEKSEditPolicy":         "change workloads and Secrets, but not RBAC",
		"AmazonEKSViewPolicy":         "read most resources, but not Secrets",
		"AmazonEKSAdminViewPolicy":    "read everything, Secrets included",
		"AmazonEKSSecretAdminPolicy":  "read and change Secrets",
		"AmazonEKSSecretReaderPolicy": "read Secrets",
		access.AutoNodePolicy:         "act as an Auto Mode node",
	}[policy.Name()]
	switch {
	case known:
		return words
	case policy.IsServices():
		return "what an AWS service needs"
	}
	return "a policy that eksdrift does not know"
}

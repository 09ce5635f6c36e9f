package access

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Policy is the ARN of an EKS access policy.
type Policy string

// PolicyName is the last part of a policy's ARN.
type PolicyName string

// The policies that eksdrift treats specially.
const (
	ClusterAdminPolicy PolicyName = "AmazonEKSClusterAdminPolicy"
	AdminPolicy        PolicyName = "AmazonEKSAdminPolicy"
	AutoNodePolicy     PolicyName = "AmazonEKSAutoNodePolicy"
)

const policyPrefix = "cluster-access-policy/"

var policyNameForm = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{0,127}$`)

// In returns the policy of that name in a partition.
func (n PolicyName) In(p Partition) Policy {
	return Policy(fmt.Sprintf("arn:%s:eks::aws:%s%s", p, policyPrefix, n))
}

// ParsePolicy takes a policy's name or its ARN, which must be in the given partition.
func ParsePolicy(s string, p Partition) (Policy, error) {
	if err := CheckPlaceholder(s); err != nil {
		return "", err
	}
	name := Policy(s).Name()
	switch {
	case field(s, fieldService) == "iam":
		return "", Invalid("name an EKS access policy, such as AmazonEKSViewPolicy", "%q is an IAM policy", s)
	case !policyNameForm.MatchString(string(name)), s != string(name) && Policy(s) != name.In(Partition(field(s, fieldPartition))):
		return "", Invalid("write a name such as AmazonEKSViewPolicy, or its full ARN", "%q is not an EKS access policy", s)
	case s != string(name) && Policy(s) != name.In(p):
		return "", Invalid(fmt.Sprintf("write %s", name), "%q is not in the cluster's partition, %s", s, p)
	}
	return name.In(p), nil
}

// Name returns the policy's name.
func (p Policy) Name() PolicyName {
	return PolicyName(p[strings.LastIndexByte(string(p), '/')+1:])
}

// IsAdmin reports whether the policy lets its holder administer what its scope covers.
func (p Policy) IsAdmin() bool { return p.Name() == ClusterAdminPolicy || p.Name() == AdminPolicy }

// Audience says whom a policy is meant for.
type Audience int

// The audiences. AWS adds policies, so an unknown one is no error.
const (
	ForUnknown Audience = iota
	ForPeople
	// ForServices policies are attached by AWS services to ordinary roles that they use.
	ForServices
	// ForServiceLinkedRoles policies are refused on any other principal.
	ForServiceLinkedRoles
)

// knownPolicies is indexed by Audience.
var knownPolicies = [...][]PolicyName{
	ForPeople: {
		ClusterAdminPolicy, AdminPolicy, "AmazonEKSAdminViewPolicy", "AmazonEKSEditPolicy", "AmazonEKSViewPolicy",
		"AmazonEKSSecretAdminPolicy", "AmazonEKSSecretReaderPolicy",
	},
	ForServices: {
		AutoNodePolicy, "AmazonEKSACKPolicy", "AmazonEKSArgoCDPolicy", "AmazonEKSArgoCDClusterPolicy", "AmazonEKSKROPolicy",
		"AmazonEKSEventPolicy", "AmazonEKSPodIdentityPolicy", "AmazonEKSNetworkingPolicy", "AmazonEKSNetworkingClusterPolicy",
		"AmazonEKSLoadBalancingPolicy", "AmazonEKSLoadBalancingClusterPolicy", "AmazonEMRJobPolicy",
		"AWSBackupFullAccessPolicyForBackup", "AWSBackupFullAccessPolicyForRestore", "AWSBatchClusterPolicy",
		"AWSBatchNamespacePolicy", "AIDevOpsAgentAccessPolicy",
	},
	ForServiceLinkedRoles: {
		"AmazonEKSClusterInsightsPolicy", "AmazonEKSHybridPolicy", "AmazonEKSComputePolicy", "AmazonEKSComputeClusterPolicy",
		"AmazonEKSBlockStoragePolicy", "AmazonEKSBlockStorageClusterPolicy",
	},
}

// PolicyNames lists the known policies of an audience.
func PolicyNames(a Audience) []PolicyName { return slices.Clone(knownPolicies[a]) }

// Audience returns whom the policy is meant for.
func (p Policy) Audience() Audience {
	name := p.Name()
	for audience, names := range knownPolicies {
		if slices.Contains(names, name) {
			return Audience(audience)
		}
	}
	for _, family := range []string{"amazonsagemakerhyperpod", "amazonarc", "amazonaiops", "amazonemr", "awsbackup"} {
		if strings.HasPrefix(strings.ToLower(string(name)), family) {
			return ForServices
		}
	}
	return ForUnknown
}

// IsServices reports whether the policy exists for an AWS service's use.
func (p Policy) IsServices() bool { return p.Audience() >= ForServices }

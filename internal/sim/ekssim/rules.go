package ekssim

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"eksdrift/internal/sim/gateway"
)

const (
	maxEntries     = 3000
	maxTagsPerCall = 50
)

var principalFormat = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:(role|user)/([!-~]+/)?[\w+=,.@-]{1,64}$`)

func notFound(format string, args ...any) error {
	return gateway.NotFound("ResourceNotFoundException", format, args...)
}

func invalidParameter(format string, args ...any) error {
	return gateway.BadRequest("InvalidParameterException", format, args...)
}

func invalidRequest(format string, args ...any) error {
	return gateway.BadRequest("InvalidRequestException", format, args...)
}

func inUse(message string) error {
	return &gateway.Error{Status: http.StatusConflict, Code: "ResourceInUseException", Message: message}
}

func notStandard() error {
	return invalidParameter(`This operation can only be performed on Access Entries with a type of "STANDARD".`)
}

func refuseServiceLinked(principal string) error {
	if strings.Contains(principal, ":role/aws-service-role/") {
		return invalidParameter("The caller is not allowed to modify access entries with a principalArn value of a Service Linked Role")
	}
	return nil
}

// checkPrincipal validates the principal and type of a new entry.
func (r request) checkPrincipal(arn, entryType string) error {
	if !principalFormat.MatchString(arn) || gateway.ARNField(arn, 1) != gateway.Partition(r.Region) {
		return invalidParameter("The principalArn parameter format is not valid")
	}
	if err := refuseServiceLinked(arn); err != nil {
		return err
	}
	who := gateway.Caller{ARN: arn}
	known, exists := r.service.iam.Lookup(arn)
	switch {
	case !slices.Contains([]string{Standard, EC2Linux, EC2Windows, FargateLinux, HybridLinux, EC2, HyperPodLinux}, entryType):
		return invalidParameter("The specified type %s is invalid.", entryType)
	case entryType != Standard && (!who.IsRole() || who.Account() != r.Caller.Account()):
		return invalidParameter("The specified principalArn is invalid: type %s needs a role in the cluster's account.", entryType)
	case !exists || !r.quirks.same(known.ARN, arn) || r.Time.Sub(known.Created) < r.quirks.PrincipalDelay:
		return invalidParameter("The specified principalArn is invalid: invalid principal.")
	}
	return nil
}

func (q Quirks) same(a, b string) bool { return a == b || q.FoldCase && strings.EqualFold(a, b) }

// checkIdentity validates the username and groups of a create or an update.
func (q Quirks) checkIdentity(in entryInput, entryType string) error {
	username := in.username()
	if prefix := reservedPrefix(username); prefix != "" {
		return invalidParameter("The username must not begin with %s", prefix)
	}
	for _, group := range in.KubernetesGroups {
		if prefix := reservedPrefix(group); prefix != "" || group == "" {
			return invalidParameter("The kubernetes group name %s is invalid, it cannot start with %s", group, prefix)
		}
	}
	before, _, templated := strings.Cut(username, "{{SessionName")
	switch {
	case entryType != Standard && username != "":
		return invalidParameter("The specified username is invalid: setting username is not allowed when the type is %q", entryType)
	case entryType != Standard && len(in.KubernetesGroups) > 0:
		return invalidParameter("The specified kubernetesGroups is invalid: setting kubernetesGroups is not allowed when the type is %q",
			entryType)
	case templated && !strings.Contains(before, ":"):
		return invalidParameter("The specified username is invalid: a colon must come before {{SessionName}}.")
	case q.EmptyUsernameRefused && in.Username != nil && username == "":
		return invalidParameter("The specified username is invalid: it is empty.")
	case q.MaxGroups > 0 && len(in.KubernetesGroups) > q.MaxGroups:
		return invalidParameter("At most %d kubernetesGroups are allowed.", q.MaxGroups)
	}
	return nil
}

func reservedPrefix(name string) string {
	for _, prefix := range []string{"system:", "eks:", "aws:", "amazon:", "iam:"} {
		if strings.HasPrefix(name, prefix) {
			return prefix
		}
	}
	return ""
}

func (q Quirks) checkScope(s scope) error {
	hasInnerWildcard := func(namespace string) bool { return strings.Contains(strings.TrimSuffix(namespace, "*"), "*") }
	switch {
	case s.Type != "cluster" && s.Type != "namespace":
		return invalidParameter("The accessScope type must be cluster or namespace.")
	case s.Type == "namespace" && len(s.Namespaces) == 0:
		return invalidParameter("At least 1 namespace must be provided if the type is set as namespace")
	case s.Type == "cluster" && len(s.Namespaces) > 0:
		return invalidParameter("accessScope should not include namespaces if the type is not set as namespace")
	case q.MaxNamespaces > 0 && len(s.Namespaces) > q.MaxNamespaces:
		return invalidParameter("At most %d namespaces are allowed.", q.MaxNamespaces)
	case q.InnerWildcardsRefused && slices.ContainsFunc(s.Namespaces, hasInnerWildcard):
		return invalidParameter("A namespace may have a wildcard only at its end.")
	}
	return nil
}

func (q Quirks) holdsPolicies(entryType string) bool {
	return entryType == Standard || entryType == EC2 || entryType == HyperPodLinux && q.HyperPodTakesPolicies
}

func policyPrefix(region string) string {
	return "arn:" + gateway.Partition(region) + ":eks::aws:cluster-access-policy/"
}

func serviceLinkedPolicies() []string {
	return []string{
		"AmazonEKSBlockStorageClusterPolicy", "AmazonEKSBlockStoragePolicy", "AmazonEKSClusterInsightsPolicy",
		"AmazonEKSComputeClusterPolicy", "AmazonEKSComputePolicy", "AmazonEKSHybridPolicy",
	}
}

func policies() []string {
	return append(serviceLinkedPolicies(),
		"AmazonEKSClusterAdminPolicy", "AmazonEKSAdminPolicy", "AmazonEKSAdminViewPolicy", "AmazonEKSEditPolicy",
		"AmazonEKSViewPolicy", "AmazonEKSSecretAdminPolicy", "AmazonEKSSecretReaderPolicy", "AmazonEKSAutoNodePolicy",
		"AmazonEKSACKPolicy", "AmazonEKSArgoCDPolicy", "AmazonEKSArgoCDClusterPolicy", "AmazonEKSKROPolicy",
		"AmazonEKSEventPolicy", "AmazonEKSPodIdentityPolicy", "AmazonEKSNetworkingPolicy", "AmazonEKSNetworkingClusterPolicy",
		"AmazonEKSLoadBalancingPolicy", "AmazonEKSLoadBalancingClusterPolicy", "AmazonEMRJobPolicy",
		"AWSBackupFullAccessPolicyForBackup", "AWSBackupFullAccessPolicyForRestore", "AWSBatchClusterPolicy",
		"AWSBatchNamespacePolicy", "AIDevOpsAgentAccessPolicy",
	)
}

func (r request) checkPolicy(arn string) error {
	name, ok := strings.CutPrefix(arn, policyPrefix(r.Region))
	switch {
	case !ok:
		return invalidParameter("The policyArn parameter format is not valid")
	case !slices.Contains(policies(), name):
		return notFound("The specified policyArn could not be found.")
	case slices.Contains(serviceLinkedPolicies(), name):
		return invalidParameter("The specified policyArn can only be associated with service-linked roles")
	}
	return nil
}

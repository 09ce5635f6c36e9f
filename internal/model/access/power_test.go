package access_test

import (
	"testing"

	"eksdrift/internal/model/access"
)

func TestWhatIsPowerful(t *testing.T) {
	person := access.Actor{Principal: "arn:aws:iam::111122223333:role/dev"}
	service := access.Actor{Principal: person.Principal, Service: "emr-containers.amazonaws.com"}
	cluster, in := access.ClusterScope(), access.Namespaces
	for _, c := range []struct {
		policy              access.PolicyName
		scope               access.Scope
		anyone, fromAPerson bool
	}{
		{access.ClusterAdminPolicy, cluster, true, true},
		{access.ClusterAdminPolicy, in("web"), false, false},
		{access.ClusterAdminPolicy, access.Scope{}, false, false},
		{access.AdminPolicy, in("web", "kube-system"), true, true},
		{"AmazonEKSEditPolicy", cluster, true, true},
		{"AmazonEKSEditPolicy", in("kube-*"), true, true},
		{"AmazonEKSEditPolicy", in("*"), true, true},
		{"AmazonEKSEditPolicy", in("dev-*", "kube-public"), false, false},
		{"AmazonEKSAdminViewPolicy", cluster, true, true},
		{"AmazonEKSViewPolicy", cluster, false, false},
		{"AmazonEKSSecretReaderPolicy", cluster, true, true},
		{"AmazonEKSSecretAdminPolicy", in("kube-system"), true, true},
		{"AWSBackupFullAccessPolicyForBackup", cluster, true, true},
		{"AWSBackupFullAccessPolicyForRestore", cluster, true, true},
		{"AmazonEKSNotYetInventedPolicy", cluster, true, true},
		{"AmazonEKSNotYetInventedPolicy", in("web"), false, false},
		{"AmazonEMRJobPolicy", cluster, false, true},
	} {
		t.Run(string(c.policy)+" on "+c.scope.String(), func(t *testing.T) {
			policy := c.policy.In("aws")
			entry := (&access.Entry{Principal: person.Principal}).WithScope(policy, c.scope)
			if policy.Powerful(c.scope) != c.anyone || entry.Powerful() != c.anyone || policy.PowerfulFrom(service, c.scope) != c.anyone {
				t.Errorf("powerful, whoever gave it: want %t", c.anyone)
			}
			if policy.PowerfulFrom(person, c.scope) != c.fromAPerson {
				t.Errorf("powerful from a person: want %t", c.fromAPerson)
			}
		})
	}
}

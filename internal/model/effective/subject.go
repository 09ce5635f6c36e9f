package effective

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Kind is a kind of subject.
type Kind string

// The kinds, in the order in which answers list them.
const (
	IAM            Kind = "IAM"
	User           Kind = rbacv1.UserKind
	Group          Kind = rbacv1.GroupKind
	ServiceAccount Kind = rbacv1.ServiceAccountKind
)

var kinds = []Kind{IAM, User, Group, ServiceAccount}

const serviceAccountPrefix = "system:serviceaccount:"

// Subject is someone who can have access. A service account's name is NAMESPACE/NAME.
type Subject struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

// OfUsername returns the subject that has a username.
func OfUsername(username string) Subject {
	rest, isAccount := strings.CutPrefix(username, serviceAccountPrefix)
	if namespace, name, whole := strings.Cut(rest, ":"); isAccount && whole && !strings.Contains(namespace, "/") {
		return Subject{ServiceAccount, namespace + "/" + name}
	}
	return Subject{User, username}
}

// Username returns the username of a user or a service account.
func (s Subject) Username() string {
	if s.Kind == ServiceAccount {
		return serviceAccountPrefix + strings.Replace(s.Name, "/", ":", 1)
	}
	return s.Name
}

// subjectOf returns whom one of a binding's subjects stands for, if anyone.
func subjectOf(b *Binding, s rbacv1.Subject) (_ Subject, valid bool) {
	switch namespace := cmp.Or(s.Namespace, b.Namespace); Kind(s.Kind) {
	case User:
		return OfUsername(s.Name), true
	case Group:
		return Subject{Group, s.Name}, true
	case ServiceAccount:
		return Subject{ServiceAccount, namespace + "/" + s.Name}, namespace != ""
	case IAM:
	}
	return Subject{}, false
}

// Label names a subject in one word: an IAM principal by its ARN, and any other like Group/admins.
type Label string

// Label returns the subject's label.
func (s Subject) Label() Label {
	if s.Kind == IAM {
		return Label(s.Name)
	}
	return Label(string(s.Kind) + "/" + s.Name)
}

// Subject is the reverse of Subject.Label.
func (l Label) Subject() Subject {
	if kind, name, _ := strings.Cut(string(l), "/"); Kind(kind) != IAM && slices.Contains(kinds, Kind(kind)) {
		return Subject{Kind(kind), name}
	}
	return Subject{IAM, string(l)}
}

// Words names the subject in a sentence, as in "group admins".
func (s Subject) Words() string {
	return map[Kind]string{User: "user ", Group: "group ", ServiceAccount: "service account "}[s.Kind] + s.Name
}

// Compare orders subjects by kind and name.
func (s Subject) Compare(other Subject) int {
	if s.Kind != other.Kind {
		return slices.Index(kinds, s.Kind) - slices.Index(kinds, other.Kind)
	}
	return cmp.Compare(s.Name, other.Name)
}

// IsReserved reports whether the subject is a user with a name that Kubernetes or EKS keeps for itself. No access entry
// can give such a name. An aws-auth mapping can.
func (s Subject) IsReserved() bool {
	return s.Kind == User && s.Name != "system:anonymous" && (strings.HasPrefix(s.Name, "system:") || strings.HasPrefix(s.Name, "eks:"))
}

// IsController reports whether the subject is one of Kubernetes's own controllers. It goes by the subject's whole
// name, since anyone who may write bindings can give them any name or label.
func (s Subject) IsController() bool {
	if s.Kind == User {
		return slices.Contains([]string{"system:kube-controller-manager", "system:kube-scheduler", "system:kube-proxy"}, s.Name)
	}
	name, inSystem := strings.CutPrefix(s.Name, "kube-system/")
	return s.Kind == ServiceAccount && inSystem && slices.Contains(controllers, name)
}

// controllers are the service accounts that the API server's own bindings name.
var controllers = strings.Fields(`
	attachdetach-controller bootstrap-signer certificate-controller cloud-provider clusterrole-aggregation-controller
	cronjob-controller daemon-set-controller deployment-controller disruption-controller endpoint-controller
	endpointslice-controller endpointslicemirroring-controller ephemeral-volume-controller expand-controller
	generic-garbage-collector horizontal-pod-autoscaler job-controller kube-controller-manager kube-dns kube-scheduler
	leader-election-controller legacy-service-account-token-cleaner namespace-controller node-controller persistent-volume-binder
	pod-garbage-collector pv-protection-controller pvc-protection-controller replicaset-controller replication-controller
	resource-claim-controller resourcequota-controller root-ca-cert-publisher route-controller selinux-warning-controller
	service-account-controller service-cidrs-controller service-controller statefulset-controller token-cleaner
	ttl-after-finished-controller ttl-controller validatingadmissionpolicy-status-controller
	volumeattributesclass-protection-controller`)

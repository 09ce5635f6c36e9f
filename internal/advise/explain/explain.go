// Package explain says why an identity can or cannot use a cluster, and what it may do there.
// It does no I/O.
package explain

import (
	"slices"
	"strings"

	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Facts are the input of an explanation.
type Facts struct {
	// Live holds the entries of the subject's IAM name or, for a username, every entry.
	Live drift.Live
	// AWSAuth is nil if the ConfigMap was not given.
	AWSAuth *awsauth.ConfigMap
}

// Cause is why an identity has no access.
type Cause string

// The causes.
const (
	NoEntry         Cause = "no-entry"
	NoPolicies      Cause = "no-policies"
	WrongType       Cause = "wrong-type"
	Recreated       Cause = "principal-recreated"
	Gone            Cause = "principal-gone"
	ConfigMapMode   Cause = "config-map-mode"
	InertMapping    Cause = "mapping-has-path"
	NoGroups        Cause = "mapping-without-groups"
	ServiceAccount  Cause = "service-account"
	UnknownUsername Cause = "unknown-username"
)

// Explanation describes an identity's access to a cluster.
type Explanation struct {
	Cluster  access.ClusterARN `json:"cluster"`
	AuthMode access.AuthMode   `json:"authenticationMode"`
	Identity string            `json:"identity"`
	// HasAccess is set if no answer has a cause.
	HasAccess bool `json:"hasAccess"`
	// Answers has one for each principal that the identity can be, since usernames are not unique.
	Answers []Answer `json:"answers"`
	// Unseen names what could change the answers, and was not read.
	Unseen []string `json:"unseen"`
}

// Answer describes the access of one principal, or of an identity that is not an IAM principal.
type Answer struct {
	Principal access.Principal `json:"principal,omitempty"`
	// Cause is empty if the principal gets in with some access.
	Cause Cause `json:"cause,omitempty"`
	// Unsure is set if aws-auth, which was not given, may admit the principal in spite of the cause.
	Unsure  bool          `json:"unsure,omitempty"`
	Summary string        `json:"summary"`
	Entry   *access.Entry `json:"entry,omitempty"`
	// Username and Groups are what Kubernetes sees, by the entry or else by aws-auth.
	Username string         `json:"username,omitempty"`
	Groups   []string       `json:"groups,omitempty"`
	Policies []PolicyAccess `json:"policies,omitempty"`
	Notes    []string       `json:"notes,omitempty"`
	Fix      *Fix           `json:"fix,omitempty"`
}

// Candidates lists the principals that a subject can be, with their ARNs as the subject, an entry or aws-auth writes
// them.
func (f Facts) Candidates(s Subject) []access.Principal {
	if s.Principal != "" {
		return []access.Principal{s.Principal}
	}
	var found []access.Principal
	for _, p := range f.Live.Principals() {
		if entry := f.Live.Entry(p); entry != nil && canExpandTo(usernameOf(entry), p, s.Text) {
			found = append(found, p)
		}
	}
	for _, m := range f.mappings() {
		p, err := m.Principal()
		if err != nil || !canExpandTo(m.Username, p, s.Text) || slices.ContainsFunc(found, p.SameName) {
			continue
		}
		if last, works := awsauth.InForce(f.mappings(), p); !works || last.Place == m.Place {
			found = append(found, p)
		}
	}
	return found
}

// Explain returns an answer for each candidate. The caller first resolves the candidates' ARNs in IAM where it can,
// and puts IAM's answers in Live.Identities.
func (f Facts) Explain(s Subject, candidates []access.Principal) Explanation {
	cluster := f.Live.Cluster
	e := Explanation{
		Cluster: cluster.ARN, AuthMode: cluster.AuthMode, Identity: s.Text,
		Unseen: []string{"RBAC bindings, which can give a username or a group more"},
	}
	for _, p := range access.Set(candidates) {
		e.Answers = append(e.Answers, f.answer(p))
	}
	if len(e.Answers) == 0 {
		e.Answers = []Answer{f.unknownUsername(s.Text)}
	}
	e.HasAccess = !slices.ContainsFunc(e.Answers, func(a Answer) bool { return a.Cause != "" })
	if f.AWSAuth == nil && cluster.AuthMode != access.AuthAPI {
		e.Unseen = append(e.Unseen, "the aws-auth ConfigMap, which this cluster also uses; give it with --aws-auth FILE")
	}
	if cluster.AuthMode == access.AuthConfigMap {
		e.Unseen = append(e.Unseen, "who created the cluster: in this mode that principal is an admin without being listed")
	}
	return e
}

// unknownUsername answers for a username that no principal has.
func (f Facts) unknownUsername(username string) Answer {
	const useAWS = "Give the client AWS credentials and a kubeconfig that uses them, then check with `eksdrift explain me`."
	switch {
	case strings.HasPrefix(username, "system:serviceaccount:"):
		return Answer{
			Cause:   ServiceAccount,
			Summary: "this is a Kubernetes service account, not an IAM identity, so the client did not use AWS credentials",
			Notes: []string{
				"A client in a pod falls back to the pod's token when it is given no other. No access entry or aws-auth mapping applies to that token.",
				"In Terraform, give the kubernetes provider a host, a certificate and an exec block that runs `aws eks get-token`.",
			},
			Fix: &Fix{Advice: useAWS, Commands: []string{f.eks("update-kubeconfig", "--name", f.Live.Cluster.ARN.Name())}},
		}
	case username == "system:anonymous":
		return Answer{Cause: UnknownUsername, Summary: "the client sent no credentials", Fix: &Fix{Advice: useAWS}}
	case f.Live.Cluster.AuthMode == access.AuthConfigMap && f.AWSAuth == nil:
		return f.notAdmitted(Answer{})
	}
	return Answer{
		Cause: UnknownUsername, Summary: "no access entry or mapping that was read gives this username",
		Fix: &Fix{Advice: "If it is the name of an IAM role or user, give its ARN; `aws sts get-caller-identity` prints a client's own."},
	}
}

// mappings returns the aws-auth mappings, if the ConfigMap was given and the cluster still reads it.
func (f Facts) mappings() []awsauth.Mapping {
	if f.AWSAuth == nil || f.Live.Cluster.AuthMode == access.AuthAPI {
		return nil
	}
	return f.AWSAuth.Mappings
}

// Package explain says why an identity can or cannot use a cluster, and what it may do there.
// It does no I/O.
package explain

import (
	"cmp"
	"slices"
	"strings"

	"eksdrift/internal/advise/whocan"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

// Facts are the input of an explanation.
type Facts struct {
	// Live holds the entries of the subject's IAM name or, for a username, every entry.
	Live drift.Live
	// AWSAuth and RBAC are nil if they were neither given nor read.
	AWSAuth *awsauth.ConfigMap
	RBAC    *effective.RBAC
	// Failures holds what was to be read of Kubernetes, and could not be.
	Failures whocan.Gaps
	// Controls are the orders in force, unless ControlsErr says why those are not known.
	Controls    control.Controls
	ControlsErr error
}

// FactsOf returns the facts in a read.
func FactsOf(live drift.Live) Facts {
	f := Facts{Live: live}
	if k := live.Kubernetes; k != nil {
		f.AWSAuth, f.RBAC = awsauth.OfEffective(k.AWSAuth), k.RBAC
		f.Failures = whocan.GapsOf(*k, access.Filter(k.Unread(), func(part effective.Part) bool { return !k.Reads[part].At.IsZero() }))
	}
	return f
}

// Known lists the principals that have an entry or a mapping, or are revoked.
func (f Facts) Known() []access.Principal {
	known := f.Controls.Principals()
	for _, id := range f.snapshot().Identities() {
		known = append(known, id.Principal)
	}
	return known
}

// HasUsername reports whether some principal has exactly this username, and not only a template that could come to it.
func (f Facts) HasUsername(username string) bool {
	return slices.ContainsFunc(f.snapshot().Identities(), func(id effective.Identity) bool { return id.Username == username })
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
	NoBindings      Cause = "no-bindings"
	Forbidden       Cause = "request-not-allowed"
	Revoked         Cause = "revoked"
	IAMDenied       Cause = "iam-denied"
)

// Explanation describes an identity's access to a cluster.
type Explanation struct {
	Cluster  access.ClusterARN `json:"cluster"`
	AuthMode access.AuthMode   `json:"authenticationMode"`
	Identity string            `json:"identity"`
	// Request is the one that an error says was refused.
	Request *access.Request `json:"request,omitempty"`
	// HasAccess is set if no answer has a cause.
	HasAccess bool `json:"hasAccess"`
	// Answers has one for each principal that the identity can be, since usernames are not unique.
	Answers []Answer `json:"answers"`
	// Unseen names what could change the answers, and was not read.
	Unseen []string `json:"unseen"`
	// Unread lists those of them that were to be read, and could not be.
	Unread []whocan.Unread `json:"unread,omitempty"`
}

// Answer describes the access of one principal, or of an identity that is not an IAM principal.
type Answer struct {
	Principal access.Principal `json:"principal,omitempty"`
	// Cause is empty if the principal gets in with some access.
	Cause Cause `json:"cause,omitempty"`
	// Unsure is set if something that is not known, such as aws-auth, may give access in spite of the cause.
	Unsure  bool          `json:"unsure,omitempty"`
	Summary string        `json:"summary"`
	Entry   *access.Entry `json:"entry,omitempty"`
	// Username and Groups are what Kubernetes sees, by the entry or else by aws-auth.
	Username string         `json:"username,omitempty"`
	Groups   []string       `json:"groups,omitempty"`
	Policies []PolicyAccess `json:"policies,omitempty"`
	// Bindings holds what RBAC gives the principal, if that was read.
	Bindings []effective.Via    `json:"bindings,omitempty"`
	Revoked  *control.Signature `json:"revoked,omitempty"`
	Notes    []string           `json:"notes,omitempty"`
	Fix      *Fix               `json:"fix,omitempty"`
}

// Candidates lists the principals that a subject can be, with their ARNs as the subject, an entry or aws-auth writes
// them.
func (f Facts) Candidates(s Subject) []access.Principal {
	if s.Principal != "" {
		return []access.Principal{s.Principal}
	}
	var found []access.Principal
	for _, p := range f.Live.Principals() {
		if entry := f.Live.Entry(p); entry != nil && effective.CanExpandTo(effective.OfEntry(entry).Username, p, s.Text) {
			found = append(found, p)
		}
	}
	for _, m := range f.mappings() {
		p, err := m.Principal()
		if err != nil || !effective.CanExpandTo(m.Username, p, s.Text) || slices.ContainsFunc(found, p.SameName) {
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
		Cluster: cluster.ARN, AuthMode: cluster.AuthMode, Identity: s.Text, Request: s.Request, Unseen: f.unseen(), Unread: f.Failures.Unread,
	}
	for _, p := range access.Set(candidates) {
		e.Answers = append(e.Answers, f.wholeAnswer(p, s))
	}
	if len(e.Answers) == 0 {
		e.Answers = []Answer{f.withoutIAM(f.unknownUsername(s.Text), s)}
	}
	e.HasAccess = !slices.ContainsFunc(e.Answers, func(a Answer) bool { return a.Cause != "" })
	if f.ControlsErr != nil && slices.ContainsFunc(e.Answers, func(a Answer) bool { return a.Principal != "" && a.Fix != nil }) {
		e.Unseen = append(e.Unseen, "whether the principal is revoked; "+f.ControlsErr.Error())
	}
	return e
}

// wholeAnswer asks whether a principal can sign in, what RBAC gives it, whether it may make the request, and whether it is revoked.
func (f Facts) wholeAnswer(p access.Principal, s Subject) Answer {
	a := f.withPredecessor(f.asNode(f.answer(p), s))
	id, signsIn := f.identityOf(a)
	if signsIn && f.RBAC != nil {
		a = f.withBindings(a, id)
	}
	if signsIn && s.Request != nil {
		a = f.judge(a, id, s)
	}
	if order, revoked := f.Controls.Revocation(p); revoked {
		a = f.withRevocation(a, signsIn, order)
	}
	return a
}

func (f Facts) unseen() []string {
	unseen, mode := []string{}, f.Live.Cluster.AuthMode
	add := func(part effective.Part, missing bool, what, advice string) {
		if failure := f.Failures.Reasons[whocan.Unread(part)]; missing || failure != "" {
			unseen = append(unseen, what+"; "+cmp.Or(failure, advice))
		}
	}
	add(effective.RBACPart, f.RBAC == nil, "RBAC bindings, which can give a username or a group more", "add --kubernetes or --rbac FILE")
	add(effective.AWSAuthPart, f.AWSAuth == nil && mode != access.AuthAPI, "the aws-auth ConfigMap, which this cluster also uses",
		"add --kubernetes, or give it with --aws-auth FILE")
	if leftOut := f.Live.OwnersLeftOut(); leftOut != "" {
		unseen = append(unseen, "what else uses the role; "+leftOut)
	}
	if mode == access.AuthConfigMap {
		unseen = append(unseen, "who created the cluster: in this mode that principal is an admin without being listed")
	}
	return unseen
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
	case strings.HasPrefix(username, "system:node:"):
		return Answer{
			Cause: UnknownUsername, Summary: "this is a node's username, and no entry or mapping that was read admits nodes under such a name",
			Fix: &Fix{Advice: "Run `eksdrift explain` on the node's session, arn:aws:sts::ACCOUNT:assumed-role/ROLE/INSTANCE-ID, for the entry."},
		}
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

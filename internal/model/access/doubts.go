package access

import (
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/model/plain"
)

// DoubtKind is a way in which an entry that EKS may accept fails to do what was meant.
type DoubtKind string

// The kinds of doubt.
const (
	WrongType     DoubtKind = "wrong-type"
	NoPolicy      DoubtKind = "no-policy"
	UnknownPolicy DoubtKind = "unknown-policy"
)

// Doubt is such a failing of one entry.
type Doubt struct {
	Kind DoubtKind
	*InvalidError
	// Meant is the entry that would work, if that can be told.
	Meant *Entry
}

// Nodes are the machines that sign in with a role. The zero value stands for none that are known.
type Nodes struct {
	// Name reads like "node group workers".
	Name string
	// Type is the type of entry that the machines need.
	Type EntryType
}

// NodeTypeFor returns the type of entry that EC2 nodes need, given their AMI type or family, in EKS's or eksctl's spelling.
func NodeTypeFor(image string) EntryType {
	if strings.HasPrefix(strings.ToLower(image), "windows") {
		return EC2Windows
	}
	return EC2Linux
}

// NodeEntry returns all that a role needs for nodes of a type.
func NodeEntry(p Principal, t EntryType) *Entry {
	entry := &Entry{Principal: p, Type: t}
	if t == EC2 {
		return entry.WithScope(AutoNodePolicy.In(p.Partition()), ClusterScope())
	}
	return entry
}

// Admits reports whether nodes that need some type can join on this one. A Windows entry serves Linux nodes too.
func (t EntryType) Admits(needed EntryType) bool {
	return t == needed || (t == EC2Windows && needed == EC2Linux)
}

// Doubts is Check for what EKS may accept. It takes a whole entry, with the policies of all its sources.
func Doubts(e *Entry, nodes Nodes) (doubts []Doubt) {
	if e == nil {
		return nil
	}
	if doubt, found := doubtPurpose(e.Normal(), nodes); found {
		doubts = append(doubts, doubt)
	}
	for _, policy := range e.PolicyList() {
		if unknown := policy.Doubt(); unknown != nil {
			doubts = append(doubts, Doubt{Kind: UnknownPolicy, InvalidError: unknown})
		}
	}
	return doubts
}

// doubtPurpose returns the first reason for which a normal entry does not admit whom it is meant for.
func doubtPurpose(e *Entry, nodes Nodes) (_ Doubt, found bool) {
	p, autoPolicy := e.Principal, AutoNodePolicy.In(e.Principal.Partition())
	wrongType := func(t EntryType, format string, args ...any) Doubt {
		return Doubt{WrongType, Invalid("give the entry the type "+string(t), format, args...).in(FieldType), NodeEntry(p, t)}
	}
	switch holdsAuto := !e.Scope(autoPolicy).IsZero(); {
	case nodes.Type != "" && !e.Type.Admits(nodes.Type):
		return wrongType(nodes.Type, "%s needs an entry of type %s, and this one is %s", nodes.Name, nodes.Type, e.Type), true
	case holdsAuto && e.Type == Standard:
		doubt := wrongType(EC2, "%s needs an entry of type %s, since no node joins on one of type %s", AutoNodePolicy, EC2, e.Type)
		if !p.IsRole() || len(e.Groups) > 0 || slices.ContainsFunc(e.PolicyList(), Policy.IsAdmin) {
			// A person has ticked every policy in the console, and gets in by the others.
			doubt.Fix, doubt.Meant = "remove the policy, or give the nodes a role of their own", nil
		}
		return doubt, true
	case e.Type == EC2 && !e.Scope(autoPolicy).Cluster:
		cause := Invalid("give it that policy on the whole cluster, or the type EC2_LINUX if the nodes are not Auto Mode's",
			"no node joins on an entry of type %s that lacks %s", EC2, AutoNodePolicy)
		return Doubt{NoPolicy, cause.in(FieldType), e.WithScope(autoPolicy, ClusterScope())}, true
	case e.Type == Standard && !e.HasPolicyOrGroup() && e.Username == DefaultUsername(p) && !p.IsServiceLinked():
		cause := Invalid("give it a policy or a group",
			"the entry has no policy and no group, so it gives no access, and it masks any aws-auth mapping")
		return Doubt{Kind: NoPolicy, InvalidError: cause.in(FieldPrincipal)}, true
	}
	return Doubt{}, false
}

// Doubt says that a policy is not known, or returns nil. AWS adds policies, so only EKS can tell whether it exists.
func (p Policy) Doubt() *InvalidError {
	if p.Audience() != ForUnknown {
		return nil
	}
	fix, name := "check it against `aws eks list-access-policies`", p.Name()
	for _, spelling := range []PolicyName{name, name + "Policy", "AmazonEKS" + name + "Policy"} {
		if meant, ok := plain.Nearest(spelling, slices.Concat(knownPolicies[ForPeople], knownPolicies[ForServices])); ok {
			fix = fmt.Sprintf("did you mean %s?", meant)
			break
		}
	}
	return Invalid(fix, "%s is not an access policy that eksdrift knows", name).at(FieldPolicies, string(p))
}

package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

var (
	// machineSession matches the session of an EC2 instance, or of a machine that Systems Manager has registered.
	machineSession = regexp.MustCompile(`:assumed-role/[^/]+/(m?i)-[0-9a-f]{8,17}$`)
	nodeRoleName   = regexp.MustCompile(`Node([^a-zJ]|s|group|$)|(?i:(^|[-_.])(nodes?|node-?group|noderole)($|[-_.0-9])|(eks|k8s).*worker)`)
)

// machine is what a question shows of whether it is about a node whose role EKS does not know. A bastion has a machine's
// session too, and a role can have any name, so it takes two signs to call an entry wrong.
type machine struct {
	// nodeType is the type that such a node would need. It is empty if there is no sign of one.
	nodeType access.EntryType
	likely   bool
}

func (f Facts) machineOf(p access.Principal, s Subject) machine {
	session, named := machineSession.FindStringSubmatch(s.Text), p.IsRole() && nodeRoleName.MatchString(p.Name())
	m := machine{nodeType: access.EC2Linux, likely: session != nil && named}
	if r := s.Request; r != nil {
		registers := r.Resource == "nodes" && (r.Verb == "create" || r.Subresource == "status")
		m.likely = session != nil && (registers || r.Resource == "csinodes" || r.Namespace == "kube-node-lease")
	}
	entry := f.Live.Entry(f.entryARN(p))
	if slices.ContainsFunc(entry.PolicyList(), func(policy access.Policy) bool { return !entry.Scope(policy).Cluster }) {
		m.likely = false // Nobody gives a node some namespaces.
	}
	_, isPersons := p.PermissionSet()
	switch {
	case (session == nil && !named) || isPersons || p.Account() != f.Live.Cluster.ARN.Account() || f.Live.OwnedByAWS(p):
		return machine{}
	case session != nil && session[1] == "mi":
		m.nodeType = access.HybridLinux
	case f.Live.Cluster.AutoModeRole != "" && !strings.Contains(strings.ToLower(p.Name()), "karpenter"):
		m.nodeType = access.EC2
	}
	return m
}

// otherwise names the types that other nodes need.
func (m machine) otherwise() string {
	others := map[access.EntryType]string{
		access.EC2Linux:    "Windows nodes need EC2_WINDOWS, and Auto Mode's need EC2",
		access.EC2:         "that is for Auto Mode's nodes; others need EC2_LINUX or EC2_WINDOWS",
		access.HybridLinux: "that is for hybrid nodes",
	}
	return fmt.Sprintf("an entry of type %s; %s", m.nodeType, others[m.nodeType])
}

// asNode returns an answer as it is for a node, if the question seems to be about one.
func (f Facts) asNode(a Answer, s Subject) Answer {
	m, p := f.machineOf(a.Principal, s), a.Principal
	if m.nodeType == "" || f.Live.Implied(p) != nil || a.Entry.IsNode() {
		return a
	}
	const notNode = "If the role is not a node's, as a bastion's or a runner's is not, it needs an entry of type STANDARD with a policy."
	node := access.NodeEntry(p, m.nodeType)
	switch {
	case a.Cause == NoEntry:
		a.Notes, a.Fix = append(a.Notes, notNode), f.fix("If the role is a node's, give it "+m.otherwise()+".", node, drift.Steps(nil, node))
	case a.Cause == ConfigMapMode:
		a.Fix = &Fix{Advice: "If the role is a node's, map it in aws-auth to the username system:node:{{EC2PrivateDNSName}} and the groups " +
			"system:bootstrappers and system:nodes."}
	case a.Entry == nil || !slices.Contains([]Cause{"", NoPolicies}, a.Cause):
	case m.likely || (a.Cause == NoPolicies && !a.Unsure):
		a.Cause, a.Summary = WrongType, "this looks like a node, and no node joins on an entry of type STANDARD, whatever its policies"
		a.Notes, a.Fix = append(a.Notes, notNode), f.replace(a.Entry, node, "Delete the entry, and create "+m.otherwise()+".")
	default:
		a.Summary += ", as a user; no node joins on an entry of type STANDARD"
		a.Notes = append(a.Notes, "If the role is a node's, it needs "+m.otherwise()+".")
	}
	return a
}

// refusedNode returns the answer for a node whose request was forbidden. Its access is Kubernetes's to work out, and no binding's.
func refusedNode(a Answer, r access.Request) Answer {
	a.Cause = Forbidden
	a.Summary = fmt.Sprintf("it signs in as a node, and the request to %s is not about the node of that name or its pods", r)
	a.Fix = &Fix{Advice: "Make the kubelet's node name the one in its username: the private DNS name under the type EC2_LINUX, " +
		"and the instance's id under EC2. If the names differ so, the entry has the wrong type. A workload needs a service account."}
	return a
}

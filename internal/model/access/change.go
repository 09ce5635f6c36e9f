package access

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Call is an EKS API call that changes who has access.
type Call string

// The calls that eksdrift watches.
const (
	CreateEntry        Call = "CreateAccessEntry"
	DeleteEntry        Call = "DeleteAccessEntry"
	UpdateEntry        Call = "UpdateAccessEntry"
	AssociatePolicy    Call = "AssociateAccessPolicy"
	DisassociatePolicy Call = "DisassociateAccessPolicy"
	UpdateCluster      Call = "UpdateClusterConfig"
	CreateCluster      Call = "CreateCluster"
	DeleteCluster      Call = "DeleteCluster"

	AssociateProvider    Call = "AssociateIdentityProviderConfig"
	DisassociateProvider Call = "DisassociateIdentityProviderConfig"
)

// Calls lists the calls that eksdrift watches.
func Calls() []Call {
	return []Call{
		CreateEntry, DeleteEntry, UpdateEntry, AssociatePolicy, DisassociatePolicy,
		UpdateCluster, CreateCluster, DeleteCluster, AssociateProvider, DisassociateProvider,
	}
}

// StartsUpdate reports whether the call starts an asynchronous update of a cluster.
func (c Call) StartsUpdate() bool {
	return c == UpdateCluster || c == AssociateProvider || c == DisassociateProvider
}

// OnCluster reports whether the call is about a cluster rather than one of its entries.
func (c Call) OnCluster() bool { return c.StartsUpdate() || c == CreateCluster || c == DeleteCluster }

// EventID is CloudTrail's id for a record.
type EventID string

// RequestID is AWS's id for a call. The caller and CloudTrail both learn it.
type RequestID string

// Change is a call that someone made, as CloudTrail tells it. It says where to look and who
// acted; what the cluster now holds is always read from EKS.
type Change struct {
	ID        EventID   `json:"eventId"`
	Time      time.Time `json:"time"`
	Call      Call      `json:"call"`
	Actor     Actor     `json:"actor"`
	Request   RequestID `json:"requestId,omitempty"`
	Principal Principal `json:"principal,omitempty"`
	Policy    Policy    `json:"policy,omitempty"`
	// Scope is where a policy was associated. It is zero if the record does not say.
	Scope Scope `json:"scope,omitzero"`
	// Groups are the Kubernetes groups that an entry was given. There are none if the record does not say.
	Groups []string `json:"groups,omitempty"`
	Update UpdateID `json:"updateId,omitempty"`
	// Sets is what the update asks for. It is nil if the record does not say.
	Sets *Update `json:"sets,omitempty"`
}

// Part is a part of an entry that one call can change by itself: EntryPart, IdentityPart or a policy's name.
type Part string

// The parts besides policies.
const (
	// EntryPart is that the entry exists at all.
	EntryPart Part = "entry"
	// IdentityPart is the username and groups.
	IdentityPart Part = "identity"
)

// Part returns the part of an entry that the call changed. It is empty if the record does not say.
func (c Change) Part() Part {
	if c.Call == CreateEntry || c.Call == DeleteEntry {
		return EntryPart
	}
	if c.Call == UpdateEntry {
		return IdentityPart
	}
	return Part(c.Policy.Name())
}

// Actor is who made a call, and from where.
type Actor struct {
	// ARN is the user or the STS session.
	ARN string `json:"arn,omitempty"`
	// Principal is the user, or the role behind the session.
	Principal Principal `json:"principal,omitempty"`
	// Service is the AWS service that made the call, for itself or on the principal's behalf.
	Service   string `json:"service,omitempty"`
	SourceIP  string `json:"sourceIp,omitempty"`
	UserAgent string `json:"userAgent,omitempty"`
	Console   bool   `json:"console,omitempty"`
}

func (a Actor) String() string {
	return cmp.Or(a.ARN, string(a.Principal), a.Service, "an unknown caller")
}

// Tool names the infrastructure tool that the call looks like. Callers choose their user
// agent, so this may word a hint but never decide anything.
func (a Actor) Tool() (string, bool) {
	switch {
	case a.viaCloudFormation():
		return "CloudFormation", true
	case strings.Contains(strings.ToLower(a.UserAgent), "terraform"):
		return "Terraform", true
	}
	return "", false
}

func (a Actor) viaCloudFormation() bool {
	return strings.HasPrefix(a.Service, "cloudformation.") || strings.HasPrefix(a.SourceIP, "cloudformation.")
}

// entryMakers are the services that make access entries for their own use, by how their names begin.
var entryMakers = []string{"eks", "backup", "emr-containers", "sagemaker", "arc-region-switch", "aiops", "batch"}

// IsAWS reports whether an AWS service acted for its own ends, as EKS does for a node group.
// Any other service, such as Systems Manager or CloudFormation, makes the calls that a person asks it to make.
func (a Actor) IsAWS() bool {
	if a.Principal.IsServiceLinked() {
		return true
	}
	ownEnds := a.Principal == "" || slices.ContainsFunc(entryMakers, func(name string) bool { return strings.HasPrefix(a.Service, name) })
	return ownEnds && strings.Contains(a.Service, ".amazonaws.") && !a.viaCloudFormation()
}

// Package terraform reads the EKS access resources out of a state or plan of Terraform or
// OpenTofu, and turns them into desired state.
//
// States and plans hold secrets. Nothing but the attributes in Values is kept, and no message
// quotes anything else.
package terraform

import (
	"slices"
	"strings"

	"eksdrift/internal/model/access"
)

// File is what a state or a plan says about access to clusters. Several in one file, as Terragrunt prints them, are joined.
type File struct {
	// Plan is false if the file holds a state.
	Plan bool
	// Resources are a state's current objects, or those there will be once a plan is applied,
	// untargeted ones included. Data sources and deposed objects are left out.
	Resources []Resource
	// Changes are a plan's, no-ops included, in the file's order.
	Changes []Change
	// Providers are the OIDC providers, and Owners the resources for whose roles EKS makes entries. Both are chosen as
	// Resources are, and are in neither Resources nor Changes.
	Providers, Owners []Resource
	OwnerChanges      []Change
	// Unread are the other resources that give access.
	Unread []Unread
	// Named are the IAM roles and users that a plan creates or updates.
	Named []IAMName
	// Removed are those that it deletes, or deletes and creates again.
	Removed []access.Principal
	// Consulted are the clusters that data sources have read.
	Consulted []access.ClusterARN
	// Partial is set on a plan that says it leaves work for another, as one made with -target does.
	Partial bool
	// Blank is set on a state that has no resource of any type.
	Blank bool
}

// ConsultedAs returns those of Consulted that a cluster's name can mean, in a region if that is
// known. A cluster that the plan creates is none of them.
func (f File) ConsultedAs(name string, region access.Region) []access.ClusterARN {
	if slices.ContainsFunc(f.Changes, func(c Change) bool {
		return c.Kind == ClusterKind && c.Before == nil && c.After != nil && c.After.Cluster == name
	}) {
		return nil
	}
	return access.Filter(f.Consulted, clusterRef{name, region}.fits)
}

// Resource is one instance of a resource.
type Resource struct {
	// Address is as Terraform prints it, such as module.eks.aws_eks_access_entry.this["ci"].
	Address string
	Line    int
	Kind    Kind
	// Tainted objects exist, and the next apply replaces them.
	Tainted bool
	Values
	// Before is what a plan changes, if the object exists.
	Before *Values

	data bool
}

// Action is a step that a plan takes on a resource.
type Action string

// The actions on managed resources.
const (
	NoOp   Action = "no-op"
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Forget drops an object from the state and leaves it in AWS.
	Forget Action = "forget"
)

// Change is what a plan does to one instance of a resource.
type Change struct {
	Address string
	// PreviousAddress is set if a moved block renames the instance.
	PreviousAddress string
	Line            int
	Kind            Kind
	// Unit numbers the plan that has the change, from 1, if the file has several.
	Unit int
	// CloudControl is set on a resource of the provider awscc. An association is then a part of its entry.
	CloudControl bool
	// Deposed is set if the change is to an object that an earlier replacement left behind.
	Deposed bool
	// Actions are in the order taken: create then delete is create_before_destroy.
	Actions []Action
	// Importing is set if an import block adopts the object. ImportID is empty if that block
	// gives an identity instead of an id.
	Importing bool
	ImportID  string
	// Reason is action_reason, such as replace_because_cannot_update.
	Reason string
	// Before is nil on a create, and After on a delete.
	Before, After *Values
	// Waits is nil if the plan lacks the resource's configuration.
	Waits *Waits
}

// Does reports whether an action is among the change's.
func (c Change) Does(a Action) bool { return slices.Contains(c.Actions, a) }

// Is reports whether both changes are to one instance.
func (c Change) Is(other Change) bool { return c.Address == other.Address && c.Unit == other.Unit }

// IsSiblingOf reports whether both changes are to instances of one resource.
func (c Change) IsSiblingOf(other Change) bool {
	resource, _ := splitKey(c.Address)
	others, _ := splitKey(other.Address)
	return resource == others && c.Unit == other.Unit
}

// Order says whether one change comes after another.
type Order int

// The orders. Between two plans, or without their configuration, the order is Untold.
const (
	Untold Order = iota
	Ordered
	Unordered
	// Hidden is for a change that may wait for the other through a local value.
	Hidden
)

// WaitsFor says whether Terraform finishes another change before it begins this one.
func (c Change) WaitsFor(other Change) Order {
	switch {
	case c.Is(other):
		return Ordered
	case c.Waits == nil || c.Unit != other.Unit:
		return Untold
	case c.Waits.For[withoutKeys(other.Address)]:
		return Ordered
	case c.Waits.More:
		return Hidden
	}
	return Unordered
}

// CreatesBeforeDestroy reports whether the change makes the replacement while the old object exists.
func (c Change) CreatesBeforeDestroy() bool { return slices.Equal(c.Actions, []Action{Create, Delete}) }

// IsClusterCreator reports whether an address is one that the terraform-aws-modules/eks module
// fills with whoever runs Terraform.
func IsClusterCreator(address string) bool { return strings.Contains(address, `["cluster_creator`) }

package terraform

import (
	"cmp"
	"context"
	"fmt"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/model/access"
)

// preview returns the best that a plan tells of a resource with unknown values, and notes what only apply will tell. An
// unknown value of a resource that exists is taken to stay as it is, so that nobody seems to lose access. The result is
// nil if too little is known for a row.
func (cr *clusterResolver) preview(ctx context.Context, r Resource) (_ *Resource, cluster access.ClusterARN, err error) {
	pending := importer.Pending{Name: r.Address, Unknown: access.Join(r.Unknown)}
	before := cmp.Or(r.Before, &Values{})
	r.Cluster = cmp.Or(r.Cluster, before.Cluster, cr.Target.Name)
	if r.Cluster != "" {
		cluster, err = cr.clusterOf(ctx, r)
		if cluster == "" || err != nil {
			return nil, "", err
		}
	}
	r.Values = r.Presuming(cluster)
	if r.Kind == AssociationKind && (len(r.Unknown) > 0 || cluster == "") {
		pending.Gives, pending.Powerful = r.atWorst()
	}
	if origin := r.Origin.Address; origin != "" && origin != r.Address {
		pending.Unknown += ", the principal being that of " + origin
	}
	cr.Log.Pending = append(cr.Log.Pending, pending)
	for _, fault := range r.Check(r.Kind, cluster) {
		cr.Log.Invalid(r.place(), fault)
	}

	r.Principal, r.Policy, r.Type = cmp.Or(r.Principal, before.Principal), cmp.Or(r.Policy, before.Policy), cmp.Or(r.Type, before.Type)
	if !r.Knows(UserName) && r.Principal == before.Principal {
		r.Username = before.Username
	}
	if !r.Knows(Groups) {
		r.Groups = access.Set(append(r.Groups, before.Groups...))
	}
	if !r.Knows(AccessScope) {
		r.Scope = r.Scope.Union(before.Scope)
	}
	r.Unknown, r.Configured = nil, false
	if cluster == "" || r.Principal == "" || (r.Kind == AssociationKind && (r.Policy == "" || r.Scope.IsZero())) {
		return nil, cluster, nil
	}
	return &r, cluster, nil
}

// atWorst words what an association with unknown values gives, and reports whether that can be powerful.
func (r Resource) atWorst() (gives string, powerful bool) {
	scope, where := r.Scope, r.Scope.String()
	if !r.Knows(AccessScope) {
		scope, where = access.ClusterScope(), "unknown scope"
	}
	if !r.Knows(PolicyARN) {
		return fmt.Sprintf("an unknown policy (%s)", where), scope.Reaches(access.SystemNamespace)
	}
	return fmt.Sprintf("%s (%s)", r.Policy.Name(), where), r.Policy.PowerfulWhenDeclared(scope)
}

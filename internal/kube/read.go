package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"

	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

const (
	pageSize = 250
	// maxObjects is the most objects of one kind that are read.
	maxObjects = 50_000
)

var errTooSlow = fmt.Errorf("the read took longer than %s; try again from nearer the cluster, or save files for --rbac and --aws-auth",
	readLimit)

// object holds what matters of a role or a binding. Annotations and managed fields are most of the rest, and are not kept.
type object struct {
	Metadata struct{ Namespace, Name string }
	Rules    access.Rules
	RoleRef  rbacv1.RoleRef
	Subjects []rbacv1.Subject
}

type page struct {
	typed
	Metadata struct{ Continue string }
	Items    []object
}

type configMap struct {
	typed
	Data map[string]string
}

// RBAC reads all roles and bindings, sorted. If one kind cannot be read, nothing is returned.
func (c *Client) RBAC(ctx context.Context) (*effective.RBAC, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, readLimit, errTooSlow)
	defer cancel()
	var clusterRoles, roles, clusterBindings, bindings []object
	group, ctx := errgroup.WithContext(ctx)
	list := func(into *[]object, resource, kind string) {
		group.Go(func() (err error) {
			*into, err = c.list(ctx, resource, kind)
			return err
		})
	}
	list(&clusterRoles, "clusterroles", "ClusterRoleList")
	list(&roles, "roles", "RoleList")
	list(&clusterBindings, "clusterrolebindings", "ClusterRoleBindingList")
	list(&bindings, "rolebindings", "RoleBindingList")
	if err := group.Wait(); err != nil {
		return nil, err
	}
	rbac := &effective.RBAC{}
	for _, o := range slices.Concat(clusterRoles, roles) {
		rbac.Roles = append(rbac.Roles, effective.Role{Namespace: o.Metadata.Namespace, Name: o.Metadata.Name, Rules: o.Rules})
	}
	for _, o := range slices.Concat(clusterBindings, bindings) {
		// A reference's API group follows from its kind.
		o.RoleRef.APIGroup = ""
		for i := range o.Subjects {
			o.Subjects[i].APIGroup = ""
		}
		rbac.Bindings = append(rbac.Bindings, effective.Binding{
			Namespace: o.Metadata.Namespace, Name: o.Metadata.Name, RoleRef: o.RoleRef, Subjects: o.Subjects,
		})
	}
	return rbac, nil
}

func (c *Client) list(ctx context.Context, resource, kind string) (objects []object, err error) {
	for query := (url.Values{"limit": {strconv.Itoa(pageSize)}}); ; {
		answer, err := get[page](ctx, c, kind, "/apis/rbac.authorization.k8s.io/v1/"+resource, query)
		objects = append(objects, answer.Items...)
		switch {
		case err != nil:
			return nil, err
		case len(objects) > maxObjects:
			return nil, fmt.Errorf("the cluster has more than %d %s, which is the limit", maxObjects, resource)
		case answer.Metadata.Continue == "":
			slices.SortFunc(objects, func(a, b object) int {
				return cmp.Or(cmp.Compare(a.Metadata.Namespace, b.Metadata.Namespace), cmp.Compare(a.Metadata.Name, b.Metadata.Name))
			})
			return objects, nil
		}
		query.Set("continue", answer.Metadata.Continue)
	}
}

// AWSAuth reads the aws-auth ConfigMap. If there is none, it maps nobody.
func (c *Client) AWSAuth(ctx context.Context) (*effective.AWSAuth, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, readLimit, errTooSlow)
	defer cancel()
	found, err := get[configMap](ctx, c, "ConfigMap", "/api/v1/namespaces/kube-system/configmaps/aws-auth", nil)
	if err != nil && !errors.Is(err, errNotFound) {
		return nil, err
	}
	return awsauth.OfData(found.Data), nil
}

package rig

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
)

// Editor changes a cluster's access behind eksdrift's back, through the real SDK, so that
// each change yields its CloudTrail event.
type Editor struct {
	api     *eks.Client
	cluster *string
	arn     access.ClusterARN
}

// Editor returns an editor who acts as caller.
func (r *Rig) Editor(cluster access.ClusterARN, caller gateway.Caller) Editor {
	api := eks.NewFromConfig(r.Config(caller), func(o *eks.Options) { o.Region = string(cluster.Region()) })
	return Editor{api: api, cluster: aws.String(cluster.Name()), arn: cluster}
}

// Console returns an editor who is a developer in the AWS console.
func (r *Rig) Console(cluster access.ClusterARN) Editor {
	return r.Editor(cluster, gateway.Caller{
		ARN: "arn:aws:iam::" + string(cluster.Account()) + ":role/developer", Session: "web-team", Console: true,
	})
}

func (e Editor) policy(name access.PolicyName) *string {
	return aws.String(string(name.In(e.arn.Partition())))
}

// Create creates an entry without policies.
func (e Editor) Create(ctx context.Context, entry access.Entry) error {
	input := &eks.CreateAccessEntryInput{
		ClusterName: e.cluster, PrincipalArn: aws.String(string(entry.Principal)), KubernetesGroups: entry.Groups,
	}
	if entry.Type != "" {
		input.Type = aws.String(string(entry.Type))
	}
	if entry.Username != "" {
		input.Username = &entry.Username
	}
	_, err := e.api.CreateAccessEntry(ctx, input)
	return err
}

// Delete deletes an entry.
func (e Editor) Delete(ctx context.Context, p access.Principal) error {
	_, err := e.api.DeleteAccessEntry(ctx, &eks.DeleteAccessEntryInput{ClusterName: e.cluster, PrincipalArn: aws.String(string(p))})
	return err
}

// Update sets an entry's username, or its default if that is empty, and its groups.
func (e Editor) Update(ctx context.Context, p access.Principal, username string, groups ...string) error {
	input := &eks.UpdateAccessEntryInput{
		ClusterName: e.cluster, PrincipalArn: aws.String(string(p)), KubernetesGroups: append([]string{}, groups...),
	}
	if username != "" {
		input.Username = &username
	}
	_, err := e.api.UpdateAccessEntry(ctx, input)
	return err
}

// Associate gives an entry a policy: in some namespaces, or with none on the whole cluster.
func (e Editor) Associate(ctx context.Context, p access.Principal, policy access.PolicyName, namespaces ...string) error {
	scope := &types.AccessScope{Type: types.AccessScopeTypeCluster}
	if len(namespaces) > 0 {
		scope = &types.AccessScope{Type: types.AccessScopeTypeNamespace, Namespaces: namespaces}
	}
	_, err := e.api.AssociateAccessPolicy(ctx, &eks.AssociateAccessPolicyInput{
		ClusterName: e.cluster, PrincipalArn: aws.String(string(p)), PolicyArn: e.policy(policy), AccessScope: scope,
	})
	return err
}

// Disassociate takes a policy from an entry.
func (e Editor) Disassociate(ctx context.Context, p access.Principal, policy access.PolicyName) error {
	_, err := e.api.DisassociateAccessPolicy(ctx, &eks.DisassociateAccessPolicyInput{
		ClusterName: e.cluster, PrincipalArn: aws.String(string(p)), PolicyArn: e.policy(policy),
	})
	return err
}

// SetAuthMode starts a change of authentication mode.
func (e Editor) SetAuthMode(ctx context.Context, mode access.AuthMode) error {
	config := &types.UpdateAccessConfigRequest{AuthenticationMode: types.AuthenticationMode(mode)}
	_, err := e.api.UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: e.cluster, AccessConfig: config})
	return err
}

// CreateCluster starts the cluster's creation, in the authentication mode API and with no entry for its creator.
func (e Editor) CreateCluster(ctx context.Context) error {
	role := "arn:" + string(e.arn.Partition()) + ":iam::" + string(e.arn.Account()) + ":role/eks-cluster"
	_, err := e.api.CreateCluster(ctx, &eks.CreateClusterInput{
		Name: e.cluster, RoleArn: &role, ResourcesVpcConfig: &types.VpcConfigRequest{},
		AccessConfig: &types.CreateAccessConfigRequest{
			AuthenticationMode: types.AuthenticationModeApi, BootstrapClusterCreatorAdminPermissions: aws.Bool(false),
		},
	})
	return err
}

// DeleteCluster starts the cluster's deletion.
func (e Editor) DeleteCluster(ctx context.Context) error {
	_, err := e.api.DeleteCluster(ctx, &eks.DeleteClusterInput{Name: e.cluster})
	return err
}

// Entry returns a simulated entry in the product's normal form; nil for nil.
func Entry(e *ekssim.Entry) *access.Entry {
	if e == nil {
		return nil
	}
	entry := &access.Entry{Principal: access.Principal(e.Principal), Type: access.EntryType(e.Type), Username: e.Username, Groups: e.Groups}
	for _, association := range e.Policies {
		scope := access.Namespaces(association.Namespaces...)
		scope.Cluster = len(association.Namespaces) == 0
		entry = entry.WithScope(access.Policy(association.Policy), scope)
	}
	return entry.Normal()
}

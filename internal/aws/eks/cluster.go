// Package eks speaks to EKS about one cluster, in eksdrift's own types.
package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// The error codes of EKS that eksdrift acts on.
const (
	codeNotFound         = "ResourceNotFoundException"
	codeInUse            = "ResourceInUseException"
	codeInvalidRequest   = "InvalidRequestException"
	codeInvalidParameter = "InvalidParameterException"
	codeClient           = "ClientException"
)

// ErrNotFound means that the cluster's own account has no cluster of that name in that region.
var ErrNotFound = errors.New("the cluster does not exist")

// Client is EKS for one cluster.
type Client struct {
	api     *eks.Client
	arn     access.ClusterARN
	name    *string
	account func(context.Context) (access.Account, error)
}

// New returns a client for a cluster. EKS finds clusters by name within the caller's account, which the account
// function returns. Without it, wrong credentials would make the cluster look deleted.
func New(cfg aws.Config, arn access.ClusterARN, account func(context.Context) (access.Account, error)) *Client {
	api := eks.NewFromConfig(cfg, func(o *eks.Options) { o.Region = string(arn.Region()) })
	return &Client{api: api, arn: arn, name: aws.String(arn.Name()), account: account}
}

// List returns the clusters in cfg's region. Its credentials must be the account's.
func List(ctx context.Context, cfg aws.Config, account access.Account) ([]access.ClusterARN, error) {
	var clusters []access.ClusterARN
	for pages := eks.NewListClustersPaginator(eks.NewFromConfig(cfg), &eks.ListClustersInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awserr.Wrap(err, "list the clusters in "+cfg.Region)
		}
		for _, name := range page.Clusters {
			arn, err := access.NewClusterARN(account, access.Region(cfg.Region), name)
			if err != nil {
				return nil, fmt.Errorf("list the clusters in %s: %w", cfg.Region, err)
			}
			clusters = append(clusters, arn)
		}
	}
	return clusters, nil
}

// Find returns the ARN of the cluster of that name in the caller's account and region.
func Find(ctx context.Context, cfg aws.Config, name string) (access.ClusterARN, error) {
	out, err := eks.NewFromConfig(cfg).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	if err != nil {
		return "", awserr.Wrap(err, fmt.Sprintf("find cluster %s in %s", name, cfg.Region))
	}
	return access.ParseClusterARN(aws.ToString(out.Cluster.Arn))
}

// Describe reads the cluster itself.
func (c *Client) Describe(ctx context.Context) (drift.Cluster, error) {
	out, err := c.api.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: c.name})
	if awserr.Is(err, codeNotFound) || (awserr.Is(err, codeClient) && c.unlisted(ctx)) {
		return drift.Cluster{}, c.confirmAbsence(ctx)
	}
	if err != nil {
		return drift.Cluster{}, awserr.Wrap(err, "describe the cluster")
	}
	found := out.Cluster
	if arn := access.ClusterARN(aws.ToString(found.Arn)); arn != c.arn {
		return drift.Cluster{}, c.wrongAccount(arn.Account())
	}
	cluster := drift.Cluster{
		ARN: c.arn, Status: drift.Status(found.Status), AuthMode: access.AuthConfigMap, Created: aws.ToTime(found.CreatedAt).UTC(),
	}
	if authority := found.CertificateAuthority; authority != nil {
		cluster.API = access.APIServer{URL: aws.ToString(found.Endpoint), Authorities: aws.ToString(authority.Data)}
	}
	if found.AccessConfig != nil {
		cluster.AuthMode = cmp.Or(access.AuthMode(found.AccessConfig.AuthenticationMode), cluster.AuthMode)
	}
	if compute := found.ComputeConfig; compute != nil && aws.ToBool(compute.Enabled) {
		cluster.AutoModeRole = access.Principal(aws.ToString(found.RoleArn))
		cluster.AutoNodeRole = access.Principal(aws.ToString(compute.NodeRoleArn))
	}
	cluster.Configuration, err = configurationOf(found)
	if err != nil {
		return drift.Cluster{}, err
	}
	return cluster, nil
}

// unlisted reports whether a full listing lacks the cluster. EKS sometimes answers for a missing cluster with
// ClientException, whose code does not distinguish that from other faults.
func (c *Client) unlisted(ctx context.Context) bool {
	for pages := eks.NewListClustersPaginator(c.api, &eks.ListClustersInput{}); pages.HasMorePages(); {
		if page, err := pages.NextPage(ctx); err != nil || slices.Contains(page.Clusters, *c.name) {
			return false
		}
	}
	return true
}

func (c *Client) confirmAbsence(ctx context.Context) error {
	switch account, err := c.account(ctx); {
	case err != nil:
		return fmt.Errorf("the cluster was not found, and the credentials' account is unknown: %w", err)
	case account != c.arn.Account():
		return c.wrongAccount(account)
	}
	return ErrNotFound
}

func (c *Client) wrongAccount(account access.Account) error {
	return fmt.Errorf("the cluster is in account %s, but the credentials are for %s; "+
		"use credentials or a member role for its account (--read-role, or the stack's MemberAccounts)", c.arn.Account(), account)
}

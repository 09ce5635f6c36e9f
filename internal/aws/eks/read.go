package eks

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// List returns the principals that have an entry; with a policy, only those that hold it.
func (c *Client) List(ctx context.Context, holding access.Policy) ([]access.Principal, error) {
	input := &eks.ListAccessEntriesInput{ClusterName: c.name}
	if holding != "" {
		input.AssociatedPolicyArn = aws.String(string(holding))
	}
	var principals []access.Principal
	for pages := eks.NewListAccessEntriesPaginator(c.api, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awserr.Wrap(err, "list access entries")
		}
		for _, arn := range page.AccessEntries {
			principals = append(principals, access.Principal(arn))
		}
	}
	return access.Set(principals), nil
}

// Read returns a principal's entry with its policies. EKS answers alike for a missing entry and
// a missing cluster, so the caller must confirm the cluster before trusting an absence.
func (c *Client) Read(ctx context.Context, p access.Principal) (drift.Record, error) {
	if p.IsUnresolved() {
		return drift.Record{}, nil
	}
	out, err := c.api.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: c.name, PrincipalArn: aws.String(string(p))})
	if awserr.Is(err, codeNotFound) {
		return drift.Record{}, nil
	}
	if err != nil {
		return drift.Record{}, awserr.Wrap(err, fmt.Sprintf("describe the entry of %s", p))
	}
	found := out.AccessEntry
	if access.Principal(aws.ToString(found.PrincipalArn)) != p {
		// EKS answered for another path or case of the name. A listing would not show p, so a read must not either.
		return drift.Record{}, nil
	}
	entry := &access.Entry{
		Principal: p, Type: access.EntryType(aws.ToString(found.Type)), Username: aws.ToString(found.Username), Groups: found.KubernetesGroups,
	}
	record := drift.Record{Created: aws.ToTime(found.CreatedAt).UTC()}
	if entry.Type.TakesPolicies() {
		entry.Policies, err = c.policies(ctx, p)
	}
	switch {
	case awserr.Is(err, codeNotFound):
		return drift.Record{}, nil
	case entry.IsNode() && awserr.Is(err, codeInvalidRequest, codeInvalidParameter):
		record.PoliciesHidden = true
	case err != nil:
		return drift.Record{}, awserr.Wrap(err, fmt.Sprintf("list the policies of %s", p))
	}
	record.Entry = entry.Normal()
	return record, nil
}

func (c *Client) policies(ctx context.Context, p access.Principal) (map[access.Policy]access.Scope, error) {
	policies := map[access.Policy]access.Scope{}
	input := &eks.ListAssociatedAccessPoliciesInput{ClusterName: c.name, PrincipalArn: aws.String(string(p))}
	for pages := eks.NewListAssociatedAccessPoliciesPaginator(c.api, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, association := range page.AssociatedAccessPolicies {
			policy := access.Policy(aws.ToString(association.PolicyArn))
			switch scope := association.AccessScope; {
			case scope != nil && scope.Type == types.AccessScopeTypeCluster:
				policies[policy] = access.ClusterScope()
			case scope != nil && len(scope.Namespaces) > 0:
				policies[policy] = access.Namespaces(scope.Namespaces...)
			default:
				return nil, fmt.Errorf("%s has a scope that this version of eksdrift does not understand", policy.Name())
			}
		}
	}
	return policies, nil
}

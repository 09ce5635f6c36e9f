package eks

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

func configurationOf(cluster *types.Cluster) (access.Configuration, error) {
	config := access.Configuration{DeletionProtection: aws.ToBool(cluster.DeletionProtection)}
	if vpc := cluster.ResourcesVpcConfig; vpc != nil {
		blocks, err := access.ReadBlocks(vpc.PublicAccessCidrs)
		if err != nil {
			return config, fmt.Errorf("read the endpoint's publicAccessCidrs: %w", err)
		}
		config.Endpoint = access.NewEndpoint(vpc.EndpointPublicAccess, vpc.EndpointPrivateAccess, blocks)
	}
	if cluster.Logging == nil {
		return config, nil
	}
	for _, setup := range access.Filter(cluster.Logging.ClusterLogging, func(s types.LogSetup) bool { return aws.ToBool(s.Enabled) }) {
		for _, logType := range setup.Types {
			config.Logging = append(config.Logging, access.LogType(logType))
		}
	}
	config.Logging = access.Set(config.Logging)
	return config, nil
}

// Providers reads the cluster's OIDC providers, those that are being added or removed included. It makes one call, and one
// more for each provider. The list is never nil.
func (c *Client) Providers(ctx context.Context) ([]access.Provider, error) {
	providers := []access.Provider{}
	pages := eks.NewListIdentityProviderConfigsPaginator(c.api, &eks.ListIdentityProviderConfigsInput{ClusterName: c.name})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awserr.Wrap(err, "list the OIDC providers")
		}
		for _, listed := range page.IdentityProviderConfigs {
			input := &eks.DescribeIdentityProviderConfigInput{ClusterName: c.name, IdentityProviderConfig: &listed}
			switch out, err := c.api.DescribeIdentityProviderConfig(ctx, input); {
			case awserr.Is(err, codeNotFound):
				// Its removal has ended since the listing.
			case err != nil:
				return nil, awserr.Wrap(err, "describe the OIDC provider "+aws.ToString(listed.Name))
			case out.IdentityProviderConfig == nil || out.IdentityProviderConfig.Oidc == nil:
				return nil, fmt.Errorf("the identity provider %s is of the unknown type %q", aws.ToString(listed.Name), aws.ToString(listed.Type))
			default:
				providers = append(providers, providerOf(out.IdentityProviderConfig.Oidc))
			}
		}
	}
	return providers, nil
}

func providerOf(config *types.OidcIdentityProviderConfig) access.Provider {
	return access.Provider{
		Name:      access.ProviderName(aws.ToString(config.IdentityProviderConfigName)),
		IssuerURL: aws.ToString(config.IssuerUrl), ClientID: aws.ToString(config.ClientId),
		Claims: access.Claims{
			UsernameClaim: aws.ToString(config.UsernameClaim), UsernamePrefix: aws.ToString(config.UsernamePrefix),
			GroupsClaim: aws.ToString(config.GroupsClaim), GroupsPrefix: aws.ToString(config.GroupsPrefix), RequiredClaims: config.RequiredClaims,
		},
	}
}

package eks

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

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

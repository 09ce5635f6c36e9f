package iam

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

// PermissionSets returns the role that IAM Identity Center has made in the account for each
// permission set. Should a set have two, the newer counts.
func (d *Directory) PermissionSets(ctx context.Context) (map[access.PermissionSet]access.Principal, error) {
	newest := map[access.PermissionSet]answer{}
	input := &iam.ListRolesInput{PathPrefix: aws.String(access.SSOPath), MaxItems: aws.Int32(pageSize)}
	for pages := iam.NewListRolesPaginator(d.api, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awserr.Wrap(err, "list the roles of IAM Identity Center")
		}
		for _, role := range page.Roles {
			found := present(role.Arn, role.RoleId, role.CreateDate)
			if found.arn.Account() != d.account {
				return nil, fmt.Errorf("the credentials are for account %s", found.arn.Account())
			}
			if set, ok := found.arn.PermissionSet(); ok && !found.Created.Before(newest[set].Created) {
				newest[set] = found
			}
		}
	}
	roles := make(map[access.PermissionSet]access.Principal, len(newest))
	for set, role := range newest {
		roles[set] = role.arn
	}
	return roles, nil
}

// Package orgs lists the accounts of an AWS organisation. Only the audit function
// imports it, which keeps that client out of the other binaries.
package orgs

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

// Accounts returns the active accounts of the caller's organisation.
func Accounts(ctx context.Context, cfg aws.Config) ([]access.Account, error) {
	var accounts []access.Account
	pages := organizations.NewListAccountsPaginator(organizations.NewFromConfig(cfg), &organizations.ListAccountsInput{})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awserr.Wrap(err, "list the organisation's accounts")
		}
		for _, account := range page.Accounts {
			// State succeeds Status, which is all that an older endpoint sends.
			if account.State == types.AccountStateActive || (account.State == "" && account.Status == types.AccountStatusActive) {
				accounts = append(accounts, access.Account(aws.ToString(account.Id)))
			}
		}
	}
	return accounts, nil
}

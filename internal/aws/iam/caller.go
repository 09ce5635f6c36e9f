package iam

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

// Caller is whom a set of credentials stands for.
type Caller struct {
	// ARN is a user's, or an STS session's.
	ARN     string
	Account access.Account
}

// WhoAmI asks STS who is calling.
func WhoAmI(ctx context.Context, cfg aws.Config) (Caller, error) {
	out, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return Caller{}, awserr.Wrap(err, "ask STS who is calling")
	}
	return Caller{ARN: aws.ToString(out.Arn), Account: access.Account(aws.ToString(out.Account))}, nil
}

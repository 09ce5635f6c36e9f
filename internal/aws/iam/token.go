package iam

import (
	"context"
	"encoding/base64"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

// ClusterToken returns the bearer token that `aws eks get-token` makes: a signed request for the caller's identity, which
// the cluster sends to STS. Whoever holds the token is the caller on that cluster for 15 minutes, so it is never to be shown.
func ClusterToken(ctx context.Context, cfg aws.Config, cluster access.ClusterARN) (string, error) {
	client := sts.NewFromConfig(cfg, sts.WithAPIOptions(
		smithyhttp.SetHeaderValue("x-k8s-aws-id", cluster.Name()),
		// EKS demands this parameter, and ignores its value.
		smithyhttp.SetHeaderValue("X-Amz-Expires", "60"),
	))
	signed, err := sts.NewPresignClient(client).PresignGetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", awserr.Wrap(err, "sign a token for the cluster")
	}
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed.URL)), nil
}

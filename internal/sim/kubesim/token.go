package kubesim

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// secret is the secret key of every caller of the sandbox.
const secret = "sandbox"

var allowedParameters = []string{
	"Action", "Version", "X-Amz-Algorithm", "X-Amz-Credential", "X-Amz-Date", "X-Amz-Expires", "X-Amz-Security-Token",
	"X-Amz-Signature", "X-Amz-SignedHeaders",
}

// AccessKey returns the access key that signed a bearer token for a cluster. It checks what aws-iam-authenticator checks of
// the token's form, and in place of STS it checks the signature.
func AccessKey(token, cluster string) (string, error) {
	encoded, isToken := strings.CutPrefix(token, "k8s-aws-v1.")
	address, err := base64.RawURLEncoding.DecodeString(encoded)
	if !isToken || err != nil || len(token) > 4096 {
		return "", errors.New("the token is not k8s-aws-v1. and at most 4 KB of unpadded base64")
	}
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, string(address), nil)
	if err != nil {
		return "", err
	}
	query := request.URL.Query()
	for name := range query {
		if !slices.Contains(allowedParameters, name) {
			return "", fmt.Errorf("the parameter %s is not allowed", name)
		}
	}
	expires, expiresErr := strconv.Atoi(query.Get("X-Amz-Expires"))
	signed, dateErr := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	scope := strings.Split(query.Get("X-Amz-Credential"), "/") // KEY/DATE/REGION/SERVICE/aws4_request
	if errors.Join(expiresErr, dateErr) != nil || expires < 0 || expires > 900 || len(scope) != 5 ||
		query.Get("Action") != "GetCallerIdentity" {
		return "", errors.New("the token is no presigned GetCallerIdentity that expires within 900 seconds")
	}

	signature := query.Get("X-Amz-Signature")
	query.Del("X-Amz-Signature")
	request.URL.RawQuery = query.Encode()
	request.Header.Set("x-k8s-aws-id", cluster)
	credentials := aws.Credentials{AccessKeyID: scope[0], SecretAccessKey: secret, SessionToken: query.Get("X-Amz-Security-Token")}
	emptyBody := fmt.Sprintf("%x", sha256.Sum256(nil))
	again, _, err := signer.NewSigner().PresignHTTP(request.Context(), credentials, request, emptyBody, "sts", scope[2], signed)
	if err != nil || !strings.HasSuffix(again, "X-Amz-Signature="+signature) {
		return "", errors.New("the token was not signed for this cluster")
	}
	return scope[0], nil
}

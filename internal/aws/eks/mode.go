package eks

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

// StartAuthMode asks EKS to change the authentication mode, which cannot be undone. It returns
// no id, and no error, if EKS is busy with another update.
func (c *Client) StartAuthMode(ctx context.Context, mode access.AuthMode) (access.UpdateID, error) {
	config := &types.UpdateAccessConfigRequest{AuthenticationMode: types.AuthenticationMode(mode)}
	out, err := c.api.UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: c.name, AccessConfig: config})
	switch {
	case awserr.Is(err, codeInUse):
		return "", nil
	case err != nil:
		return "", awserr.Wrap(err, fmt.Sprintf("set the authentication mode to %s", mode))
	case out.Update == nil:
		return "", errors.New("EKS took the change of authentication mode, but named no update")
	}
	return access.UpdateID(aws.ToString(out.Update.Id)), nil
}

// CheckUpdate returns an error if an update has failed or was cancelled.
func (c *Client) CheckUpdate(ctx context.Context, id access.UpdateID) error {
	out, err := c.api.DescribeUpdate(ctx, &eks.DescribeUpdateInput{Name: c.name, UpdateId: aws.String(string(id))})
	switch {
	case awserr.Is(err, codeNotFound):
		// A new update may not be readable yet.
		return nil
	case err != nil:
		return awserr.Wrap(err, fmt.Sprintf("describe update %s", id))
	case out.Update.Status != types.UpdateStatusFailed && out.Update.Status != types.UpdateStatusCancelled:
		return nil
	}
	parts := []string{fmt.Sprintf("update %s ended as %s", id, out.Update.Status)}
	for _, detail := range out.Update.Errors {
		parts = append(parts, aws.ToString(detail.ErrorMessage))
	}
	return errors.New(strings.Join(parts, ": "))
}

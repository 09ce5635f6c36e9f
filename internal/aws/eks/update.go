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

// describeUpdate returns the zero Update for one that EKS does not find.
func (c *Client) describeUpdate(ctx context.Context, id access.UpdateID) (types.Update, error) {
	out, err := c.api.DescribeUpdate(ctx, &eks.DescribeUpdateInput{Name: c.name, UpdateId: aws.String(string(id))})
	if awserr.Is(err, codeNotFound) {
		return types.Update{}, nil
	}
	if err != nil {
		return types.Update{}, awserr.Wrap(err, fmt.Sprintf("describe update %s", id))
	}
	return *out.Update, nil
}

// UpdateStatus returns how far an asynchronous update has come.
func (c *Client) UpdateStatus(ctx context.Context, id access.UpdateID) (access.UpdateStatus, error) {
	switch update, err := c.describeUpdate(ctx, id); {
	case err != nil, update.Status == types.UpdateStatusInProgress:
		return access.UpdateUnderWay, err
	case update.Status == types.UpdateStatusFailed, update.Status == types.UpdateStatusCancelled:
		return access.UpdateFailed, nil
	}
	return access.UpdateEnded, nil
}

// CheckUpdate returns an error if an update has failed or was cancelled. One that is not found
// is no error, since a new update may not be readable yet.
func (c *Client) CheckUpdate(ctx context.Context, id access.UpdateID) error {
	update, err := c.describeUpdate(ctx, id)
	if update.Status != types.UpdateStatusFailed && update.Status != types.UpdateStatusCancelled {
		return err
	}
	parts := []string{fmt.Sprintf("update %s ended as %s", id, update.Status)}
	for _, detail := range update.Errors {
		parts = append(parts, aws.ToString(detail.ErrorMessage))
	}
	return errors.New(strings.Join(parts, ": "))
}

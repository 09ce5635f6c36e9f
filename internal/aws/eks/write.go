package eks

import (
	"context"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Write makes one call, and says what became of it. It never tags an entry, since Terraform
// would see the tag as drift.
func (c *Client) Write(ctx context.Context, step drift.Step) journal.Outcome {
	var attempts attempts
	err := c.call(ctx, step, attempts.watch)
	outcome := journal.Outcome{Effect: journal.Refused, Requests: attempts.ids}
	switch {
	case err == nil:
		outcome.Effect = journal.Applied
		return outcome
	case attempts.unconfirmed:
		outcome.Effect = journal.Unconfirmed
	case awserr.Denied(err):
		outcome.Effect = journal.Denied
	case awserr.Is(err, codeInUse, codeNotFound):
		outcome.Effect = journal.Overtaken
	case step.Call == access.CreateEntry && awserr.Is(err, codeInvalidParameter):
		outcome.Effect = journal.Premature
	}
	outcome.Error = awserr.Wrap(err, "could not "+step.String()).Error()
	return outcome
}

func (c *Client) call(ctx context.Context, step drift.Step, option func(*eks.Options)) error {
	principal, policy := aws.String(string(step.Principal)), aws.String(string(step.Policy))
	err := fmt.Errorf("%s is not a write to an entry", step.Call)
	switch step.Call {
	case access.CreateEntry:
		entry := step.Entry.Brief()
		input := &eks.CreateAccessEntryInput{
			ClusterName: c.name, PrincipalArn: principal, Type: aws.String(string(step.Entry.Type)), KubernetesGroups: entry.Groups,
		}
		if entry.Username != "" {
			input.Username = &entry.Username
		}
		_, err = c.api.CreateAccessEntry(ctx, input, option)
	case access.UpdateEntry:
		// EKS resets whichever field an update omits, and the SDK omits a nil list.
		groups := append([]string{}, step.Entry.Groups...)
		_, err = c.api.UpdateAccessEntry(ctx, &eks.UpdateAccessEntryInput{
			ClusterName: c.name, PrincipalArn: principal, Username: &step.Entry.Username, KubernetesGroups: groups,
		}, option)
	case access.DeleteEntry:
		_, err = c.api.DeleteAccessEntry(ctx, &eks.DeleteAccessEntryInput{ClusterName: c.name, PrincipalArn: principal}, option)
	case access.AssociatePolicy:
		scope := &types.AccessScope{Type: types.AccessScopeTypeNamespace, Namespaces: step.Scope.Namespaces}
		if step.Scope.Cluster {
			scope = &types.AccessScope{Type: types.AccessScopeTypeCluster}
		}
		_, err = c.api.AssociateAccessPolicy(ctx, &eks.AssociateAccessPolicyInput{
			ClusterName: c.name, PrincipalArn: principal, PolicyArn: policy, AccessScope: scope,
		}, option)
	case access.DisassociatePolicy:
		_, err = c.api.DisassociateAccessPolicy(ctx, &eks.DisassociateAccessPolicyInput{
			ClusterName: c.name, PrincipalArn: principal, PolicyArn: policy,
		}, option)
	case access.UpdateCluster, access.CreateCluster, access.DeleteCluster, access.AssociateProvider, access.DisassociateProvider:
	}
	return err
}

// attempts records each HTTP request of one call, since the SDK's error describes only the last request.
type attempts struct {
	ids []access.RequestID
	// unconfirmed is set once a request has ended without a clear refusal, and so may have taken effect.
	unconfirmed bool
}

func (t *attempts) watch(o *eks.Options) {
	observe := func(
		ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler,
	) (middleware.DeserializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleDeserialize(ctx, in)
		response, ok := out.RawResponse.(*smithyhttp.Response)
		if !ok || response.Response == nil {
			t.unconfirmed = true
			return out, metadata, err
		}
		if id := response.Header.Get("X-Amzn-Requestid"); id != "" {
			t.ids = append(t.ids, access.RequestID(id))
		}
		t.unconfirmed = t.unconfirmed || response.StatusCode < http.StatusBadRequest || response.StatusCode >= http.StatusInternalServerError
		return out, metadata, err
	}
	o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
		return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("eksdrift.tries", observe), middleware.After)
	})
}

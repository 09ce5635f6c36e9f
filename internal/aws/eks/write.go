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
	var tries tries
	err := c.call(ctx, step, tries.watch)
	outcome := journal.Outcome{Effect: journal.Refused, Requests: tries.ids}
	switch {
	case err == nil:
		outcome.Effect = journal.Applied
		return outcome
	case tries.doubtful:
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
	var err error
	switch step.Call {
	case access.CreateEntry:
		entry := step.Entry.Brief()
		input := &eks.CreateAccessEntryInput{ClusterName: c.name, PrincipalArn: principal, Type: aws.String(string(step.Entry.Type)), KubernetesGroups: entry.Groups}
		if entry.Username != "" {
			input.Username = &entry.Username
		}
		_, err = c.api.CreateAccessEntry(ctx, input, option)
	case access.UpdateEntry:
		// EKS resets whichever field an update omits, and the SDK omits a nil list.
		groups := append([]string{}, step.Entry.Groups...)
		_, err = c.api.UpdateAccessEntry(ctx, &eks.UpdateAccessEntryInput{ClusterName: c.name, PrincipalArn: principal, Username: &step.Entry.Username, KubernetesGroups: groups}, option)
	case access.DeleteEntry:
		_, err = c.api.DeleteAccessEntry(ctx, &eks.DeleteAccessEntryInput{ClusterName: c.name, PrincipalArn: principal}, option)
	case access.AssociatePolicy:
		scope := &types.AccessScope{Type: types.AccessScopeTypeNamespace, Namespaces: step.Scope.Namespaces}
		if step.Scope.Cluster {
			scope = &types.AccessScope{Type: types.AccessScopeTypeCluster}
		}
		_, err = c.api.AssociateAccessPolicy(ctx, &eks.AssociateAccessPolicyInput{ClusterName: c.name, PrincipalArn: principal, PolicyArn: policy, AccessScope: scope}, option)
	case access.DisassociatePolicy:
		_, err = c.api.DisassociateAccessPolicy(ctx, &eks.DisassociateAccessPolicyInput{ClusterName: c.name, PrincipalArn: principal, PolicyArn: policy}, option)
	default:
		err = fmt.Errorf("%s is no write to an entry", step.Call)
	}
	return err
}

// tries watches each HTTP request of one call, since the SDK's error tells only of the last.
type tries struct {
	ids []access.RequestID
	// doubtful is set once a request has ended without a plain refusal.
	doubtful bool
}

func (t *tries) watch(o *eks.Options) {
	observe := func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleDeserialize(ctx, in)
		response, ok := out.RawResponse.(*smithyhttp.Response)
		if !ok || response.Response == nil {
			t.doubtful = true
			return out, metadata, err
		}
		if id := response.Header.Get("X-Amzn-Requestid"); id != "" {
			t.ids = append(t.ids, access.RequestID(id))
		}
		t.doubtful = t.doubtful || response.StatusCode < http.StatusBadRequest || response.StatusCode >= http.StatusInternalServerError
		return out, metadata, err
	}
	o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
		return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("eksdrift.tries", observe), middleware.After)
	})
}

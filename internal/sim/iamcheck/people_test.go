package iamcheck_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

// policyIn returns a policy of the folder infra, filled in for the stack.
func policyIn(t *testing.T, r *rig.Rig, name string) iamcheck.Policy {
	t.Helper()
	text, err := os.ReadFile("../../../infra/" + name + "-policy.json")
	ok(t, err)
	placeholders := map[string]string{
		"ACCOUNT": r.Account, "REGION": r.Region, "STACK": sandbox.StackName, "TABLE": r.Table, "CLUSTER_ACCOUNT": r.Account,
	}
	return parse(t, []byte(os.Expand(string(text), func(name string) string { return placeholders[name] })))
}

// holder returns a person whose role, named after a policy in infra, has only that policy.
func holder(t *testing.T, r *rig.Rig, name string) rig.Person {
	t.Helper()
	caller := r.Session(name, "test")
	r.Policies.Attach(caller.ARN, policyIn(t, r, name))
	_, err := cloudformation.NewFromConfig(r.Config(caller)).DescribeStacks(t.Context(),
		&cloudformation.DescribeStacksInput{StackName: new(sandbox.StackName)})
	ok(t, err)
	return r.PersonWith(caller.Identity(), r.Config(caller))
}

// setPauses replaces the pauses of a cluster, or of the stack if cluster is empty.
func setPauses(ctx context.Context, p rig.Person, cluster access.ClusterARN, pauses ...control.Pause) error {
	state, err := p.Store.Load(ctx, cluster)
	if err != nil {
		return err
	}
	tx := p.Store.Begin(state)
	tx.SetControls(control.Controls{Pauses: pauses})
	return tx.Commit(ctx)
}

func TestTheCIPolicyConfinesARoleToOneAccountsClusters(t *testing.T) {
	r, ctx := start(t, atMode("enforce")), t.Context()
	c, file := seed(r)
	ci, own := holder(t, r, "ci"), access.ClusterARN(c.ARN())
	const other access.ClusterARN = "arn:aws:eks:eu-west-1:444455556666:cluster/prod"
	pause := control.Pause{Signature: control.Signature{By: ci.Name}, Until: r.Clock.Now().Add(time.Hour)}

	ok(t, ci.Push(ctx, file))
	ok(t, ci.Push(ctx, strings.Replace(file, "mode: enforce", "mode: repair", 1)))
	ok(t, setPauses(ctx, ci, own, pause))
	_, err := ci.Store.Leased(ctx, own)
	ok(t, err)
	ok(t, setPauses(ctx, ci, own))

	// Even with another's state in hand, the transaction is refused.
	theirs, err := r.Store.Load(ctx, other)
	ok(t, err)
	tx := ci.Store.Begin(theirs)
	tx.SetControls(control.Controls{})
	_, listErr := ci.Store.Clusters(ctx)
	for what, err := range map[string]error{
		"push to another account":  ci.Push(ctx, strings.Replace(file, string(own), string(other), 1)),
		"write to another account": tx.Commit(ctx),
		"pause the stack":          setPauses(ctx, ci, "", pause),
		"raise MaxMode":            ci.Store.SaveSettings(ctx, plan.Settings{MaxMode: "enforce"}),
		"list every cluster":       listErr,
		"write to EKS":             r.Editor(own, r.Session("ci", "test")).Delete(ctx, role(r, "team-0")),
	} {
		if !awserr.Denied(err) {
			t.Errorf("%s: got %v, want a denial", what, err)
		}
	}
}

func TestTheOperatorPolicyCoversPushingRepairingAndMigrating(t *testing.T) {
	r, ctx := start(t, atMode("enforce")), t.Context()
	c, file := seed(r)
	operator, cluster := holder(t, r, "operator"), access.ClusterARN(c.ARN())
	ok(t, operator.Push(ctx, file))
	driftEveryWay(t, r, c)

	caller := control.Person(operator.Name)
	approved, err := operator.Reconciler.Plan(ctx, cluster, caller)
	ok(t, err)
	result, err := operator.Reconciler.Run(ctx, approved, caller)
	ok(t, err)
	if result.State != plan.Clean || len(result.Repaired) != 5 {
		t.Errorf("got the state %s after %d repairs, want clean after 5", result.State, len(result.Repaired))
	}
	_, err = operator.Store.Clusters(ctx)
	ok(t, err)
	ok(t, setPauses(ctx, operator, "", control.Pause{Until: r.Clock.Now().Add(time.Hour)}))
	ok(t, r.Editor(cluster, r.Operator).SetAuthMode(ctx, access.AuthAPI))
	if denials := r.Policies.Denials(); len(denials) > 0 {
		t.Errorf("got the denials %v", denials)
	}
	if err := r.Editor(cluster, r.Operator).DisassociateProvider(ctx, "corp"); !awserr.Denied(err) {
		t.Errorf("removing an OIDC provider: got %v, want a denial", err)
	}
	// Such as opening the endpoint to the internet.
	if r.Policies.Check(r.Operator.ARN, iamcheck.Request{Action: "eks:UpdateClusterConfig", Resource: c.ARN()}) == nil {
		t.Error("the operator may change more of a cluster than its authentication mode")
	}
}

func TestTheOperatorPolicyCoversDoctor(t *testing.T) {
	r, ctx := start(t, sandbox.Options{}), t.Context()
	holder(t, r, "operator")
	cfg, outputs := r.Config(r.Operator), r.Stack.Outputs
	_, err := sns.NewFromConfig(cfg).Publish(ctx, &sns.PublishInput{TopicArn: new(outputs["AlertTopicArn"]), Message: new("test")})
	ok(t, err)
	for name, url := range outputs {
		if strings.HasSuffix(name, "QueueUrl") {
			_, err := sqs.NewFromConfig(cfg).GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &url})
			ok(t, err)
		}
	}
	const organisationTrail = "arn:aws:cloudtrail:us-east-1:444455556666:trail/all"
	ok(t, r.Policies.Check(r.Operator.ARN,
		iamcheck.Request{Action: "cloudtrail:DescribeTrails", Resource: "*"},
		iamcheck.Request{Action: "cloudtrail:GetTrailStatus", Resource: organisationTrail},
		iamcheck.Request{Action: "cloudtrail:GetEventSelectors", Resource: organisationTrail},
		iamcheck.Request{
			Action: "events:DescribeRule", Resource: "arn:aws:events:" + r.Region + ":" + r.Account + ":rule/" + outputs["RuleName"],
		},
		iamcheck.Request{Action: "sns:ListSubscriptionsByTopic", Resource: outputs["AlertTopicArn"]},
	))
}

//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"eksdrift"
	"eksdrift/internal/sim/template"
)

const (
	hubAccount = "444455556666"
	hubRoles   = "arn:aws:iam::" + hubAccount + ":role/"
)

// memberParameters makes moto's account a member that has everything.
func memberParameters() map[string]string {
	return map[string]string{
		"HubAccountId": hubAccount, "HubRegion": "us-east-1", "HubBusName": "eksdrift-members", "RoleRegion": region,
		"HubAuditRoleArn": hubRoles + "audit", "HubReconcileRoleArn": hubRoles + "reconcile", "MaxMode": "enforce",
		"OperatorRoleArns": hubRoles + "oncall," + hubRoles + "platform-admin", "AllowedPolicyArns": adminPolicy + "," + editPolicy,
	}
}

const memberModule = `module "member" {
  source                 = %q
  hub_account_id         = "` + hubAccount + `"
  hub_region             = "us-east-1"
  hub_bus_name           = "eksdrift-members"
  hub_audit_role_arn     = "` + hubRoles + `audit"
  hub_reconcile_role_arn = "` + hubRoles + `reconcile"
  role_region            = "` + region + `"
  max_mode               = "enforce"
  operator_role_arns     = ["` + hubRoles + `oncall", "` + hubRoles + `platform-admin"]
  allowed_policy_arns    = ["` + adminPolicy + `", "` + editPolicy + `"]
}
`

func TestAHubWithMembersIsCreated(t *testing.T) {
	t.Parallel()
	outputs := startMoto(t).createStack(t, "eksdrift", transform(t, inCheckout(t, "template.yaml")), map[string]string{
		"MaxMode": "enforce", "MemberAccounts": hubAccount + ",777788889999", "OrganizationId": "o-a1b2c3d4e5", "Regions": region + ",us-east-1",
	})
	for name := range memberParameters() {
		if strings.HasPrefix(name, "Hub") && outputs[name] == "" {
			t.Errorf("the hub has no output %s", name)
		}
	}
}

func TestTheMemberTemplateMakesBothRoles(t *testing.T) {
	t.Parallel()
	outputs := startMoto(t).createStack(t, "member", transform(t, inCheckout(t, "infra/member.yaml")), memberParameters())
	if outputs["ReadRoleArn"] != roles+"eksdrift-read" || outputs["WriteRoleArn"] != roles+"eksdrift-write" ||
		outputs["ForwardDeadLetterQueueUrl"] == "" {
		t.Errorf("got the outputs %v", outputs)
	}
}

func TestTheModuleAppliesWhatTheMemberTemplateDeclares(t *testing.T) {
	t.Parallel()
	tf := terraformWith(t, startMoto(t).env)
	tf.run(t, "fmt", "-check", "-diff", inCheckout(t, "infra/terraform"))
	tf.write(t, "main.tf", fmt.Sprintf(memberModule, inCheckout(t, "infra/terraform")))
	tf.run(t, "init")
	tf.run(t, "validate")
	tf.run(t, "apply", "-auto-approve")

	applied := map[string]any{}
	for _, r := range decode[struct {
		Resources []struct {
			Type, Name string
			Instances  []struct{ Attributes map[string]any }
		}
	}](t, tf.run(t, "state", "pull")).Resources {
		attributes := r.Instances[0].Attributes
		switch r.Type {
		case "aws_iam_role":
			applied["trust of "+r.Name] = decode[any](t, attributes["assume_role_policy"].(string))
		case "aws_iam_role_policy":
			applied[attributes["name"].(string)] = decode[any](t, attributes["policy"].(string))
		case "aws_cloudwatch_event_rule":
			applied[attributes["name"].(string)] = decode[any](t, attributes["event_pattern"].(string))
		}
	}
	inAnyOrder := cmpopts.SortSlices(func(a, b any) bool { return fmt.Sprint(a) < fmt.Sprint(b) })
	declared := declaredForMember(t)
	if diff := cmp.Diff(declared, applied, inAnyOrder); diff != "" || len(declared) == 0 {
		t.Errorf("of %v, -infra/member.yaml +the module:\n%s", slices.Sorted(maps.Keys(declared)), diff)
	}
}

// declaredForMember returns the template's policies and event pattern, by name.
func declaredForMember(t *testing.T) map[string]any {
	t.Helper()
	parsed, err := template.Parse(eksdrift.MemberTemplate())
	check(t, err)
	stack, err := parsed.Resolve(template.Deployment{
		StackName: "member", Partition: "aws", Region: region, Account: account, Parameters: memberParameters(),
	})
	check(t, err)
	declared := map[string]any{}
	for _, r := range stack.Resources {
		var p struct {
			AssumeRolePolicyDocument, EventPattern any
			Policies                               []struct {
				PolicyName     string
				PolicyDocument any
			}
		}
		check(t, json.Unmarshal(r.Properties, &p))
		switch r.Type {
		case template.Role:
			declared["trust of "+strings.ToLower(strings.TrimSuffix(r.ID, "Role"))] = p.AssumeRolePolicyDocument
		case template.Rule:
			declared[r.Name] = p.EventPattern
		}
		for _, policy := range p.Policies {
			declared[policy.PolicyName] = policy.PolicyDocument
		}
	}
	return declared
}

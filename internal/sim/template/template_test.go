package template_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eksdrift"
	"eksdrift/internal/sim/template"
)

func resolve(text string, parameters map[string]string) (*template.Stack, error) {
	parsed, err := template.Parse(text)
	if err != nil {
		return nil, err
	}
	return parsed.Resolve(template.Deployment{
		StackName: "s", Partition: "aws-cn", Region: "cn-north-1", Account: "111122223333", Endpoint: "http://e", Parameters: parameters,
	})
}

func TestFunctionsAreEvaluated(t *testing.T) {
	stack, err := resolve(`
Parameters:
  List: {Type: CommaDelimitedList, Default: "a, b"}
Conditions:
  Here: !Equals [!Ref AWS::Region, cn-north-1]
  Never: !And [!Condition Here, !Not [!Condition Here]]
  Always: !Or [!Condition Never, !Condition Here]
Resources:
  Q: {Type: AWS::SQS::Queue}
  Gone: {Type: AWS::SQS::Queue, Condition: Never}
Outputs:
  Ref: {Value: unused, Condition: Never}
  URL: {Value: !Ref Q}
  Sub: {Value: !Sub "${Q.Arn} ${AWS::StackName} ${!kept}"}
  Join: {Value: !Join ["+", !Ref List]}
  If: {Value: !Join ["", [!If [Always, x, y], !If [Never, z, !Ref AWS::NoValue]]]}
`, nil)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"URL": "http://e/111122223333/s-Q", "Sub": "arn:aws-cn:sqs:cn-north-1:111122223333:s-Q s ${kept}", "Join": "a+b", "If": "x",
	}
	if diff := cmp.Diff(want, stack.Outputs); diff != "" || len(stack.Resources) != 1 {
		t.Errorf("%d resources, want 1; outputs: %s", len(stack.Resources), diff)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const queue = "Resources:\n  Q:\n    Type: AWS::SQS::Queue\n    Properties:\n      X: "
	for _, tc := range []struct {
		text       string
		parameters map[string]string
		want       string
	}{
		{"", nil, "no Resources"},
		{queue + "!Ref Nope", nil, "line 5: the stack has no resource or parameter Nope"},
		{queue + "!GetAtt Q.Nope", nil, `attribute "Q.Nope"`},
		{queue + "!Cidr [a]", nil, "!Cidr"},
		{queue + "!If [Nope, a, b]", nil, "no condition Nope"},
		{queue + "{Ref: Q}", nil, "short form"},
		{eksdrift.Template(), map[string]string{"MaxMode": "fix"}, "use one of alert, repair, enforce"},
		{eksdrift.Template(), map[string]string{"Mode": "alert"}, "no parameter Mode"},
		{eksdrift.Template(), map[string]string{"AuditIntervalMinutes": "0"}, "at least 5"},
	} {
		if _, err := resolve(tc.text, tc.parameters); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want an error with %q", err, tc.want)
		}
	}
}

// resourcesWith returns the ids of the resources of eksdrift's stack that mention text.
func resourcesWith(t *testing.T, parameters map[string]string, text string) []string {
	t.Helper()
	stack, err := resolve(eksdrift.Template(), parameters)
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, r := range stack.Resources {
		if !json.Valid(r.Properties) {
			t.Fatalf("%s: properties are not JSON", r.ID)
		}
		if strings.Contains(string(r.Properties), text) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func TestMaxModeDecidesWhichWritesAreGranted(t *testing.T) {
	grants := []string{"eks:CreateAccessEntry", "eks:UpdateAccessEntry", "eks:AssociateAccessPolicy", "iam:PassRole"}
	all := slices.Concat(grants, []string{"eks:DeleteAccessEntry", "eks:DisassociateAccessPolicy"})
	for mode, granted := range map[string][]string{"alert": nil, "repair": grants, "enforce": all} {
		for _, action := range all {
			var want []string
			if slices.Contains(granted, action) {
				want = []string{"ReconcileRole"}
			}
			if got := resourcesWith(t, map[string]string{"MaxMode": mode}, action); !slices.Equal(got, want) {
				t.Errorf("at %s, %s is granted to %v, want %v", mode, action, got, want)
			}
		}
	}
}

func TestOptionalParametersAddOnlyWhenSet(t *testing.T) {
	set := map[string]string{
		"MaxMode": "repair", "AllowedPolicyArns": "a,b", "AlertEmail": "oncall@example.com",
		"SubnetIds": "subnet-1,subnet-2", "SecurityGroupIds": "sg-1",
	}
	for text, whenSet := range map[string]string{
		"eks:policyArn": `"eks:policyArn":["a","b"]`,
		`"email"`:       "oncall@example.com",
		"VpcConfig":     `"VpcConfig":{"SecurityGroupIds":["sg-1"],"SubnetIds":["subnet-1","subnet-2"]}`,
		`"ec2:`:         "ec2:CreateNetworkInterface",
	} {
		if got := resourcesWith(t, map[string]string{"MaxMode": "repair"}, text); got != nil {
			t.Errorf("unset, %v mention %s", got, text)
		}
		if got := resourcesWith(t, set, whenSet); len(got) != 1 {
			t.Errorf("set, %v mention %s, want one resource", got, whenSet)
		}
	}
}

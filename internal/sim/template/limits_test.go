package template_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"eksdrift"
	"eksdrift/internal/sim/template"
)

// hub resolves a stack that has everything, and 250 listed accounts.
func hub(t *testing.T, name string) *template.Stack {
	t.Helper()
	accounts := make([]string, 250)
	for i := range accounts {
		accounts[i] = fmt.Sprint(200000000000 + i)
	}
	const policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
	parsed, err := template.Parse(eksdrift.Template())
	if err != nil {
		t.Fatal(err)
	}
	stack, err := parsed.Resolve(template.Deployment{
		StackName: name, Partition: "aws", Region: "eu-west-1", Account: "111122223333", Endpoint: "https://sqs.eu-west-1.amazonaws.com",
		Parameters: map[string]string{
			"MaxMode": "enforce", "MemberAccounts": strings.Join(accounts, ","), "OrganizationId": "o-a1b2c3d4e5", "ChatAlerts": "on",
			"Regions": "eu-west-1,us-east-1", "AllowedPolicyArns": strings.Repeat(policy+",", 5) + policy, "SubnetIds": "subnet-1",
			"SecurityGroupIds": "sg-1", "KmsKeyArn": "arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab",
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return stack
}

type sized struct {
	Name, QueueName, DashboardName, StatementID string
	Roles                                       []string
	PolicyDocument                              json.RawMessage
	Policies                                    []struct{ PolicyDocument json.RawMessage }
	Environment                                 struct{ Variables json.RawMessage }
}

func propertiesOf(t *testing.T, r template.Resource) (p sized) {
	t.Helper()
	if err := json.Unmarshal(r.Properties, &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAHubOf250AccountsFitsTheLimitsOfIAMAndLambda(t *testing.T) {
	// CloudFormation ends each name that it chooses in a dash and 12 characters.
	chosen := regexp.MustCompile(`eksdrift-[A-Z]`)
	size := func(text json.RawMessage) int { return len(text) + 13*len(chosen.FindAll(text, -1)) }
	inline := map[string]int{}
	for _, r := range hub(t, "eksdrift").Resources {
		p := propertiesOf(t, r)
		for _, policy := range p.Policies {
			inline[r.Name] += size(policy.PolicyDocument)
		}
		for _, role := range p.Roles {
			inline[role] += size(p.PolicyDocument)
		}
		if got := size(p.Environment.Variables); got > 4096 {
			t.Errorf("the variables of %s take %d bytes", r.ID, got)
		}
	}
	for role, got := range inline {
		if got > 10240 {
			t.Errorf("the inline policies of %s have %d characters", role, got)
		}
	}
}

func TestTwoStacksInARegionShareNoName(t *testing.T) {
	owners := map[string]string{}
	// The queues' names allow a stack's name 55 characters.
	for _, stack := range []string{"eksdrift", strings.Repeat("s", 55)} {
		for _, r := range hub(t, stack).Resources {
			p := propertiesOf(t, r)
			if len(p.StatementID) > 64 || len(p.QueueName) > 80 {
				t.Errorf("the name of %s is too long: %s%s", r.ID, p.StatementID, p.QueueName)
			}
			name := p.Name + p.QueueName + p.DashboardName + p.StatementID
			if name != "" && owners[name] != "" {
				t.Errorf("both %s and %s are named %s", owners[name], r.ID, name)
			}
			owners[name] = r.ID
		}
	}
}

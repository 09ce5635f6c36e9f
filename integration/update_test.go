//go:build integration

package integration

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// transformed is a template as CloudFormation sees it, with the resources that SAM adds.
type transformed struct {
	Parameters, Outputs map[string]struct{ Type, Default, Condition json.RawMessage }
	Resources           map[string]struct {
		Type, Condition, DeletionPolicy string
		Properties                      map[string]json.RawMessage
	}
}

func TestAnUpdateOfTheFirstReleaseKeepsWhatUsersDependOn(t *testing.T) {
	t.Parallel()
	// CloudFormation replaces a resource if one of these changes, by its resource reference.
	replacing := map[string][]string{
		"AWS::DynamoDB::Table":  {"TableName", "KeySchema", "LocalSecondaryIndexes", "ImportSourceSpecification"},
		"AWS::SNS::Topic":       {"TopicName", "FifoTopic"},
		"AWS::SQS::Queue":       {"QueueName", "FifoQueue"},
		"AWS::IAM::Role":        {"RoleName", "Path"},
		"AWS::Logs::LogGroup":   {"LogGroupName"},
		"AWS::Events::EventBus": {"Name"},
	}
	for today, first := range map[string]string{"template.yaml": "template.yaml", "infra/member.yaml": "member.yaml"} {
		before := decode[transformed](t, transform(t, inCheckout(t, "internal/sim/released/testdata/infra/"+first)))
		after := decode[transformed](t, transform(t, inCheckout(t, today)))
		for id, old := range before.Resources {
			now := after.Resources[id]
			if now.Type != old.Type || now.Condition != old.Condition {
				t.Errorf("%s: an update deletes %s", today, id)
			}
			for _, name := range replacing[old.Type] {
				if string(now.Properties[name]) != string(old.Properties[name]) {
					t.Errorf("%s: an update replaces %s for its %s", today, id, name)
				}
			}
		}
		for name, parameter := range after.Parameters {
			if _, old := before.Parameters[name]; !old && parameter.Default == nil {
				t.Errorf("%s: the new parameter %s has no default", today, name)
			}
		}
		for name, old := range before.Parameters {
			if diff := cmp.Diff(old, after.Parameters[name]); diff != "" {
				t.Errorf("%s: the parameter %s has changed:\n%s", today, name, diff)
			}
		}
		for name, old := range before.Outputs {
			if now, kept := after.Outputs[name]; !kept || !cmp.Equal(old, now) {
				t.Errorf("%s: the output %s is gone", today, name)
			}
		}
	}
}

func TestWhatSAMAddsFitsASecondStackAndABoundary(t *testing.T) {
	t.Parallel()
	resources := decode[transformed](t, transform(t, inCheckout(t, "template.yaml"))).Resources
	schedule := resources["ScheduleFunctionEveryMinute"]
	if schedule.Type != "AWS::Scheduler::Schedule" || schedule.Properties["Name"] != nil {
		t.Errorf("got the %s %s, want a schedule that CloudFormation names", schedule.Type, schedule.Properties["Name"])
	}
	for id, r := range resources {
		if r.Type == "AWS::IAM::Role" && r.Properties["PermissionsBoundary"] == nil {
			t.Errorf("%s takes no boundary", id)
		}
	}
	if policy := resources["Table"].DeletionPolicy; policy != "RetainExceptOnCreate" {
		t.Errorf("the table's DeletionPolicy is %s, want it to outlive a stack but not a first deployment that fails", policy)
	}
}

package intake_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"eksdrift/internal/model/access"
)

// queued returns the change that is queued for a sample with one field of its record replaced.
func queued(t *testing.T, field, value string) access.Change {
	t.Helper()
	var event, record map[string]json.RawMessage
	ok(t, json.Unmarshal(samples(t)["update-cluster-config"], &event))
	ok(t, json.Unmarshal(event["detail"], &record))
	record[field] = json.RawMessage(value)
	detail, err := json.Marshal(record)
	ok(t, err)
	event["detail"] = detail
	payload, err := json.Marshal(event)
	ok(t, err)
	var q repairQueue
	ok(t, q.handle(t, payload))
	if len(q.requests) != 1 || q.requests[0].Cluster != prod {
		t.Fatalf("got %+v, want one request about prod", q.requests)
	}
	return q.requests[0].Changes[0]
}

func TestWhatAnUpdateSets(t *testing.T) {
	const unknown = "nothing that is known"
	for name, c := range map[string]struct{ parameters, want string }{
		"blocks in normal form": {
			`"resourcesVpcConfig": {"publicAccessCidrs": ["203.0.113.9/24", "198.51.100.0/24", "203.0.113.0/24"]}`,
			"endpoint if public, from 198.51.100.0/24, 203.0.113.0/24",
		},
		"an empty list of blocks": {
			`"resourcesVpcConfig": {"endpointPublicAccess": false, "endpointPrivateAccess": true, "publicAccessCidrs": []}`,
			"endpoint public off; private on",
		},
		"fields that are not watched": {
			`"upgradePolicy": {"supportType": "STANDARD"}, "resourcesVpcConfig": {"subnetIds": ["subnet-1"]}, "zonalShiftConfig": null`,
			"resourcesVpcConfig.subnetIds, upgradePolicy",
		},
		"no token or tag": {`"deletionProtection": true, "clientRequestToken": "t", "tags": {"a": "b"}`, "deletion protection on"},
		"null parts":      {`"deletionProtection": false, "logging": null, "oidc": null, "accessConfig": null`, "deletion protection off"},
		"a log that is newer than eksdrift": {
			`"logging": {"clusterLogging": [{"types": ["etcd"], "enabled": false}]}`, "logs off: etcd",
		},
		"only the cluster's name":     {`"clientRequestToken": "t"`, unknown},
		"a block that is none":        {`"resourcesVpcConfig": {"endpointPublicAccess": true, "publicAccessCidrs": ["office"]}`, unknown},
		"a flag as text":              {`"resourcesVpcConfig": {"endpointPublicAccess": "yes", "endpointPrivateAccess": true}`, unknown},
		"a hidden part":               {`"logging": "HIDDEN_DUE_TO_SECURITY_REASONS"`, unknown},
		"logs neither on nor off":     {`"logging": {"clusterLogging": [{"types": ["audit"]}]}`, unknown},
		"a provider with no name":     {`"oidc": {"issuerUrl": "https://id.example.com"}`, unknown},
		"another call's field, amiss": {`"deletionProtection": true, "accessScope": 1`, "deletion protection on; accessScope"},
		"too much":                    {`"oidc": {"identityProviderConfigName": "` + strings.Repeat("x", 20_000) + `"}`, unknown},
	} {
		t.Run(name, func(t *testing.T) {
			change, got := queued(t, "requestParameters", `{"name": "prod", `+c.parameters+`}`), unknown
			if change.Sets != nil {
				got = change.Sets.String()
			}
			if got != c.want || change.Update == "" {
				t.Errorf("update %q sets %q, want %q", change.Update, got, c.want)
			}
		})
	}
}

func TestTheFieldsThatAreNotWatchedAreBounded(t *testing.T) {
	parameters := []string{`"name": "prod"`}
	for i := range 500 {
		parameters = append(parameters, fmt.Sprintf(`"%03d%s": 1`, i, strings.Repeat("x", 500)))
	}
	sets := queued(t, "requestParameters", "{"+strings.Join(parameters, ",")+"}").Sets
	if sets == nil || len(sets.Others) != 20 || len(sets.Others[0]) != 100 {
		t.Errorf("got %v, want 20 names of 100 characters", sets)
	}
}

func TestAnUnreadableResponseDoesNotLoseTheEvent(t *testing.T) {
	for _, response := range []string{`null`, `"omitted"`, `{"update": "omitted"}`, `{"update": {"id": 7}}`} {
		if change := queued(t, "responseElements", response); change.Update != "" || change.Sets == nil {
			t.Errorf("%s: got %+v, want what is set, and no update's id", response, change)
		}
	}
}

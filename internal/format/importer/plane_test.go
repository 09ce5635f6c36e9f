package importer_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/eksctl"
	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/format/statefile"
)

// planeCase is an import with the control plane. want holds the section's keys, and is empty if the import fails.
type planeCase struct{ file, want, says string }

func checkPlanes(t *testing.T, format importer.Format, cases map[string]planeCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			job := importer.Job{Log: importer.NewLog("in"), Target: importer.Target{ARN: prod, Name: "prod"}, Clusters: account{}}
			without, err := job.Run(t.Context(), format, strings.NewReader(c.file))
			if err != nil || len(without) != 1 || !without[0].ControlPlane.IsZero() {
				t.Fatalf("without the control plane: got %v, %v and %v", without, err, job.Log.Problems())
			}
			job.Log, job.ControlPlane = importer.NewLog("in"), true
			job.Log.SkipInvalid = true
			all, err := job.Run(t.Context(), format, strings.NewReader(c.file))
			said := fmt.Sprint(job.Log.Problems())
			if err != nil || !regexp.MustCompile(c.says).MatchString(said) || (len(all) == 0) != (c.want == "") {
				t.Fatalf("got %d documents, the error %v and the messages %s", len(all), err, said)
			}
			if c.want == "" {
				return
			}
			const head = "apiVersion: eksdrift/v1\nentries: []\ncluster: " + prod + "\ncontrolPlane: "
			want, problems := statefile.Parse("want", strings.NewReader(head+c.want))
			if len(problems) > 0 || !reflect.DeepEqual(all[0].ControlPlane, want[0].ControlPlane) {
				var got strings.Builder
				err := statefile.RenderControlPlane(&got, all[0].ControlPlane)
				t.Errorf("got:\n%swant %s\n%v %v %s", &got, c.want, err, problems, said)
			}
		})
	}
}

const (
	corp         = `oidcProviders: [{name: corp, issuerUrl: "https://id.example.com", clientId: eks}]`
	openEndpoint = "endpoint: {public: true, private: false, publicCidrs: [0.0.0.0/0]}"
)

func TestEksctlControlPlane(t *testing.T) {
	const (
		head     = "kind: ClusterConfig\nmetadata: {name: prod}\n"
		provider = `{name: corp, type: oidc, issuerUrl: "https://id.example.com", clientID: eks, groupsClaim: groups}`
		allLogs  = "{" + openEndpoint + ", logging: [api, audit, authenticator, controllerManager, scheduler]}"
	)
	checkPlanes(t, eksctl.Import, map[string]planeCase{
		"eksctl's defaults": {file: head, want: "{" + openEndpoint + ", logging: []}"},
		"every key": {
			file: head + "vpc: {clusterEndpoints: {privateAccess: yes}, publicAccessCIDRs: [198.51.100.7/24]}\ndeletionProtection: true\n" +
				"cloudWatch: {clusterLogging: {enableTypes: [audit], logRetentionInDays: 7}}\nidentityProviders: [" + provider + "]",
			want: "{endpoint: {public: true, private: true, publicCidrs: [198.51.100.0/24]}, logging: [audit], " +
				"deletionProtection: true, " + corp + "}",
		},
		"a star for all logs": {file: head + "cloudWatch: {clusterLogging: {enableTypes: ['*']}}", want: allLogs},
		"all logs":            {file: head + "cloudWatch: {clusterLogging: {enableTypes: [audit, all]}}", want: allLogs},
		"a fully private cluster": {file: head + "privateCluster: {enabled: true}\nidentityProviders: []",
			want: "{endpoint: {public: false, private: true}, logging: [], oidcProviders: []}"},
		"IPv6 has two defaults": {file: head + "kubernetesNetworkConfig: {ipFamily: IPv6}",
			want: "{endpoint: {public: true, private: false}, logging: []}", says: "in:3: warning: left out `publicCidrs`"},
		"no way in":           {file: head + "vpc: {clusterEndpoints: {publicAccess: false}}", says: "in:3: vpc: both public and private"},
		"a misspelt key":      {file: head + "vpc:\n  publicAccessCIDR: [198.51.100.0/24]", says: `in:4: .*did you mean "publicAccessCIDRs"`},
		"a misspelt switch":   {file: head + "vpc: {clusterEndpoints: {publicAcess: false}}", says: `did you mean "publicAccess"`},
		"a variable":          {file: head + "vpc: {publicAccessCIDRs: ['${OFFICE}']}", says: "in:3: .*placeholder"},
		"an empty block":      {file: head + "vpc:\n  publicAccessCIDRs:\n  -", says: "in:5: an item of `publicAccessCIDRs` is empty"},
		"a list out of place": {file: head + "cloudWatch: {clusterLogging: [audit]}", says: "`cloudWatch.clusterLogging` must be a mapping"},
		"a bad log":           {file: head + "cloudWatch: {clusterLogging: {enableTypes: [audits]}}", says: "not a log type"},
		"a provider twice": {file: head + "identityProviders: [" + provider + ", " + provider + "]",
			says: `identityProviders\[1\]: .*same name`},
		"a bad issuer": {file: head + "identityProviders: [{name: a, type: oidc, issuerURL: a, clientID: a}]", says: "not an https URL"},
	})
}

func TestTerraformControlPlane(t *testing.T) {
	const (
		clusterKind, providerKind = terraform.ClusterKind, terraform.ProviderKind

		named = `"name": "prod", "arn": "` + prod + `", `
		open  = named + `"vpc_config": [{"endpoint_public_access": true, "endpoint_private_access": false, "public_access_cidrs": []}]`
		oidc  = `"oidc": [{"identity_provider_config_name": "corp", "issuer_url": "https://id.example.com", "client_id": "eks"}]`
	)
	stored := func(kind terraform.Kind, attributes string) string {
		return fmt.Sprintf(`{"mode": "managed", "type": %q, "name": "this", "instances": [{"attributes": {%s}}]}`, kind, attributes)
	}
	provider := func(region string) string {
		arn := "arn:aws:eks:" + region + ":111122223333:identityproviderconfig/prod/oidc/corp/1"
		return stored(providerKind, `"cluster_name": "prod", "arn": "`+arn+`", `+oidc)
	}
	created := func(kind terraform.Kind, after, unknown string) string {
		return fmt.Sprintf(`{"address": "%[1]s.this", "mode": "managed", "type": %[1]q,
			"change": {"actions": ["create"], "after": {%s}, "after_unknown": {%s}}}`, kind, after, unknown)
	}
	plan := func(changes ...string) string {
		return `{"format_version": "1.2", "resource_changes": [` + strings.Join(changes, ",") + "]}"
	}
	checkPlanes(t, terraform.Import, map[string]planeCase{
		"every key, without the blocks that a private endpoint keeps": {
			file: rawState(provider("eu-west-1"), stored(clusterKind, named+`"deletion_protection": true,
				"enabled_cluster_log_types": ["audit", "api"],
				"vpc_config": [{"endpoint_public_access": false, "endpoint_private_access": true, "public_access_cidrs": ["0.0.0.0/0"]}]`)),
			want: "{endpoint: {public: false, private: true}, logging: [api, audit], deletionProtection: true, " + corp + "}",
		},
		"no provider here proves nothing": {file: rawState(stored(clusterKind, open), provider("us-east-1")),
			want: "{" + openEndpoint + ", logging: []}"},
		"the cluster is elsewhere": {file: rawState(provider("eu-west-1"), strings.Replace(stored(clusterKind, open), "managed", "data", 1)),
			want: "{" + corp + "}", says: "no aws_eks_cluster named prod"},
		"a bad block": {file: rawState(stored(clusterKind, strings.Replace(open, "[]", `["10.0.0.0/8"]`, 1))),
			says: "in:1: aws_eks_cluster.this: .*private block"},
		"what only apply will tell": {
			file: plan(created(providerKind, `"cluster_name": "prod", `+oidc, `"arn": true, "oidc": [{}]`), created(clusterKind,
				`"name": "prod", "vpc_config": [{"endpoint_public_access": true, "public_access_cidrs": ["198.51.100.0/24", null]}]`,
				`"deletion_protection": true, "vpc_config": [{"vpc_id": true, "public_access_cidrs": [false, true]}]`)),
			want: "{endpoint: {public: true}, logging: [], " + corp + "}", says: "left out public_access_cidrs.*left out deletion_protection",
		},
		"an unknown block": {file: plan(created(clusterKind, `"name": "prod"`, `"vpc_config": true, "enabled_cluster_log_types": true`)),
			want: "{}", says: "endpoint_public_access.*enabled_cluster_log_types"},
		"one unknown provider leaves all out": {
			file: plan(created(providerKind, `"cluster_name": "prod", `+oidc, ""),
				created(providerKind, `"cluster_name": "prod", "oidc": [{}]`, `"oidc": [{"client_id": true}]`)),
			want: "{}", says: "only apply will tell its client_id, so `oidcProviders` of prod is left out",
		},
		"a provider of an unknown cluster": {
			file: plan(created(providerKind, `"cluster_name": "prod", `+oidc, ""), created(providerKind, oidc, `"cluster_name": true`)),
			want: "{}", says: "only apply will tell its cluster_name",
		},
	})
}

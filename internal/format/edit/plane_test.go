package edit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/format/edit"
	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

const (
	prod     = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	everyone = "arn:aws:eks:*:*:cluster/*"
	corp     = `{name: corp, issuerUrl: "https://id.example.com", clientId: eks}`
)

// document reads the keys of a document that follow its cluster.
func document(t *testing.T, cluster, keys string) desired.Document {
	t.Helper()
	documents, problems := statefile.Parse("f", strings.NewReader(`{apiVersion: eksdrift/v1, entries: [], cluster: "`+cluster+`", `+keys+"}"))
	if problems.Failed() {
		t.Fatal(problems.Err())
	}
	return documents[0]
}

func TestOfControlPlane(t *testing.T) {
	for name, c := range map[string]struct {
		own                []string
		baseline, accepted string
		language           edit.Language
		sources, text      string
	}{
		"only the source that counts, and only what differs": {
			own: []string{
				"source: a, controlPlane: {endpoint: {public: false}, deletionProtection: true}", "source: b",
				"source: snapshot, controlPlane: {endpoint: {public: false}}",
			},
			accepted: "{endpoint: {public: true}, deletionProtection: true}", language: edit.YAML, sources: "a", text: `
# In source a, set this under 'controlPlane:', and keep its other keys.
  endpoint:
    public: true
`},
		"the same addresses": {
			own:      []string{"controlPlane: {endpoint: {publicCidrs: [0.0.0.0/1, 128.0.0.0/1]}}"},
			accepted: "{endpoint: {publicCidrs: [0.0.0.0/0]}}", language: edit.YAML, text: `
# The sources already say this, so there is nothing to commit.
`},
		"a baseline's key": {
			own: []string{"source: a"}, baseline: "{oidcProviders: [" + corp + "]}",
			accepted: "{oidcProviders: []}", language: edit.YAML, sources: "a", text: `
# Only a baseline declares oidcProviders, in source default of ` + everyone + `. The cluster's own source wins over it.
# Add this under 'controlPlane:' in source a.
  oidcProviders: []
`},
		"a snapshot cannot win over a baseline": {
			own: []string{"source: snapshot, controlPlane: {deletionProtection: true}"}, baseline: "{deletionProtection: true}",
			accepted: "{deletionProtection: false}", language: edit.YAML, text: `
# Only a baseline declares deletionProtection, in source default of ` + everyone + `. The cluster's own source wins over it.
# Put this under 'controlPlane:' in a new source of the cluster, with 'entries: []'.
  deletionProtection: false
`},
		"a baseline's logs": {
			baseline: "{logging: [api, audit]}", accepted: "{logging: [api]}", language: edit.YAML, sources: "default of " + everyone, text: `
# Log types unite, so no source of the cluster can turn off what a baseline asks for.
# Take audit out of 'logging' in source default of ` + everyone + `, which changes every cluster that it covers.
`},
		"no source of its own": {
			baseline: "{logging: [api]}", accepted: "{deletionProtection: false}", language: edit.YAML, text: `
# The cluster has no source of its own, and with one all its entries are compared.
# Start one with 'eksdrift import live --source default', and put this under 'controlPlane:' there.
  deletionProtection: false
`},
		"Terraform, and a key that it lacks": {
			own: []string{
				"source: tf, origin: terraform, controlPlane: {endpoint: {public: false, publicCidrs: [0.0.0.0/0]}, logging: [audit]}",
			},
			accepted: "{endpoint: {public: true, publicCidrs: [198.51.100.0/24]}, logging: [], deletionProtection: false}",
			language: edit.HCL, sources: "tf", text: `
# In source tf, set this in the aws_eks_cluster, and keep its other arguments.
enabled_cluster_log_types = []

vpc_config {
  endpoint_public_access = true
  public_access_cidrs    = ["198.51.100.0/24"]
}
# Put this under 'controlPlane:' in a new source of the cluster, with 'entries: []'.
#   deletionProtection: false
`},
		"Terraform's providers": {
			own:      []string{"source: tf, origin: terraform, controlPlane: {oidcProviders: [" + corp + "]}"},
			accepted: `{oidcProviders: [{name: new, issuerUrl: "https://b.example.com", clientId: "%{x}"}]}`,
			language: edit.HCL, sources: "tf", text: `
# From source tf, delete the aws_eks_identity_provider_config of corp (issuer https://id.example.com, client eks).
# Add this to source tf. Check that the plan only imports it: any other claim or prefix replaces the provider.
resource "aws_eks_identity_provider_config" "prod_new" {
  cluster_name = "prod"

  oidc {
    identity_provider_config_name = "new"
    issuer_url                    = "https://b.example.com"
    client_id                     = "%%{x}"
  }
}

import {
  to = aws_eks_identity_provider_config.prod_new
  id = "prod:new"
}
`},
	} {
		t.Run(name, func(t *testing.T) {
			stored := desired.Stored{Cluster: prod}
			for _, keys := range c.own {
				stored.Documents = append(stored.Documents, document(t, prod, keys))
			}
			if c.baseline != "" {
				doc := document(t, everyone, "controlPlane: "+c.baseline)
				stored.Baselines = []desired.Stored{{Cluster: everyone, Documents: []desired.Document{doc}}}
			}
			got, err := edit.OfControlPlane(stored, document(t, prod, "controlPlane: "+c.accepted).ControlPlane)
			if err != nil || got.Language != c.language || access.Join(got.Sources) != c.sources {
				t.Errorf("got %s for the sources %q, and the error %v", got.Language, got.Sources, err)
			}
			if diff := cmp.Diff(c.text, "\n"+strings.ReplaceAll(got.Text, "`", "'")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

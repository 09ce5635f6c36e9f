package hcl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"eksdrift/internal/model/access"
)

const providerType = "aws_eks_identity_provider_config"

// ClusterSettings returns the arguments of an aws_eks_cluster for the keys that are declared. OIDC providers are resources of their own.
func ClusterSettings(plane access.ControlPlane) string {
	var lines, endpoint, parts []string
	if plane.Logging != nil {
		lines = append(lines, "enabled_cluster_log_types = "+list(plane.Logging))
	}
	flag := func(lines *[]string, name string, value *bool) {
		if value != nil {
			*lines = append(*lines, fmt.Sprintf("%s = %t", name, *value))
		}
	}
	flag(&lines, "deletion_protection", plane.DeletionProtection)
	flag(&endpoint, "endpoint_public_access", plane.Endpoint.Public)
	flag(&endpoint, "endpoint_private_access", plane.Endpoint.Private)
	if blocks := plane.Endpoint.Blocks; len(blocks) > 0 {
		endpoint = append(endpoint, "public_access_cidrs = "+list(blocks.Texts()))
	}
	if len(lines) > 0 {
		parts = append(parts, string(hclwrite.Format([]byte(strings.Join(lines, "\n")+"\n"))))
	}
	if len(endpoint) > 0 {
		parts = append(parts, block("vpc_config", endpoint...))
	}
	return Join(parts...)
}

// Provider returns the resource of an OIDC provider that exists, and the block that adopts it.
func Provider(cluster access.ClusterARN, p access.Provider) string {
	lines := []string{"cluster_name = " + Quote(cluster.Name()), "\noidc {"}
	for _, argument := range [][2]string{
		{"identity_provider_config_name", string(p.Name)}, {"issuer_url", p.IssuerURL}, {"client_id", p.ClientID},
		{"username_claim", p.Claims.UsernameClaim}, {"username_prefix", p.Claims.UsernamePrefix},
		{"groups_claim", p.Claims.GroupsClaim}, {"groups_prefix", p.Claims.GroupsPrefix},
	} {
		if argument[1] != "" {
			lines = append(lines, argument[0]+" = "+Quote(argument[1]))
		}
	}
	if required := p.Claims.RequiredClaims; len(required) > 0 {
		lines = append(lines, "required_claims = {")
		for _, claim := range slices.Sorted(maps.Keys(required)) {
			lines = append(lines, Quote(claim)+" = "+Quote(required[claim]))
		}
		lines = append(lines, "}")
	}
	label := cluster.Name() + "_" + string(p.Name)
	if notInLabels.MatchString(label) {
		label += digestOf(string(p.Name))
	}
	label = identifier(label)
	return Join(
		block(fmt.Sprintf("resource %s %s", Quote(providerType), Quote(label)), append(lines, "}")...),
		block("import", "to = "+providerType+"."+label, "id = "+Quote(cluster.Name()+":"+string(p.Name))),
	)
}

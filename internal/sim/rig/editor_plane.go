package rig

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"eksdrift/internal/model/access"
)

// SetEndpoint starts a change of the endpoint. What the spec leaves out is not sent.
func (e Editor) SetEndpoint(ctx context.Context, spec access.EndpointSpec) error {
	config := &types.VpcConfigRequest{EndpointPublicAccess: spec.Public, EndpointPrivateAccess: spec.Private}
	if spec.Blocks != nil {
		config.PublicAccessCidrs = spec.Blocks.Texts()
	}
	_, err := e.api.UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: e.cluster, ResourcesVpcConfig: config})
	return err
}

// SetLogging starts to turn some logs on or off.
func (e Editor) SetLogging(ctx context.Context, enabled bool, logTypes ...access.LogType) error {
	setup := types.LogSetup{Enabled: &enabled}
	for _, logType := range logTypes {
		setup.Types = append(setup.Types, types.LogType(logType))
	}
	logging := &types.Logging{ClusterLogging: []types.LogSetup{setup}}
	_, err := e.api.UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: e.cluster, Logging: logging})
	return err
}

// SetDeletionProtection starts to turn deletion protection on or off.
func (e Editor) SetDeletionProtection(ctx context.Context, on bool) error {
	_, err := e.api.UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: e.cluster, DeletionProtection: &on})
	return err
}

// AssociateProvider starts to add an OIDC provider.
func (e Editor) AssociateProvider(ctx context.Context, p access.Provider) error {
	_, err := e.api.AssociateIdentityProviderConfig(ctx, &eks.AssociateIdentityProviderConfigInput{
		ClusterName: e.cluster,
		Oidc: &types.OidcIdentityProviderConfigRequest{
			IdentityProviderConfigName: aws.String(string(p.Name)), IssuerUrl: &p.IssuerURL, ClientId: &p.ClientID,
			UsernameClaim: optional(p.Claims.UsernameClaim), UsernamePrefix: optional(p.Claims.UsernamePrefix),
			GroupsClaim: optional(p.Claims.GroupsClaim), GroupsPrefix: optional(p.Claims.GroupsPrefix), RequiredClaims: p.Claims.RequiredClaims,
		},
	})
	return err
}

// DisassociateProvider starts to remove an OIDC provider.
func (e Editor) DisassociateProvider(ctx context.Context, name access.ProviderName) error {
	_, err := e.api.DisassociateIdentityProviderConfig(ctx, &eks.DisassociateIdentityProviderConfigInput{
		ClusterName: e.cluster, IdentityProviderConfig: &types.IdentityProviderConfig{Type: aws.String("oidc"), Name: aws.String(string(name))},
	})
	return err
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

package ekssim_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"eksdrift/internal/sim/ekssim"
)

const (
	office   = "198.51.100.0/24"
	internet = "0.0.0.0/0"
)

type config = eks.UpdateClusterConfigInput

func vpc(v types.VpcConfigRequest) config { return config{ResourcesVpcConfig: &v} }

func blocks(list ...string) config {
	return vpc(types.VpcConfigRequest{PublicAccessCidrs: append([]string{}, list...)})
}

func logs(enabled bool, logTypes ...types.LogType) config {
	return config{Logging: &types.Logging{ClusterLogging: []types.LogSetup{{Enabled: &enabled, Types: logTypes}}}}
}

func (f fixture) configure(in config) (*eks.UpdateClusterConfigOutput, error) {
	in.Name = f.name
	return f.client.UpdateClusterConfig(f.t.Context(), &in)
}

func (f fixture) endpoint() ekssim.Endpoint {
	cluster, err := f.describeCluster()
	ok(f.t, err)
	v := cluster.ResourcesVpcConfig
	return ekssim.Endpoint{Public: v.EndpointPublicAccess, Private: v.EndpointPrivateAccess, Blocks: v.PublicAccessCidrs}
}

func (f fixture) statusOf(u *types.Update) types.UpdateStatus {
	out, err := f.client.DescribeUpdate(f.t.Context(), &eks.DescribeUpdateInput{Name: f.name, UpdateId: u.Id})
	ok(f.t, err)
	return out.Update.Status
}

func TestEKSRefusesABadOrNeedlessUpdate(t *testing.T) {
	for name, in := range map[string]config{
		"nothing":                    {},
		"two kinds":                  {DeletionProtection: new(true), Logging: logs(true, "audit").Logging},
		"an unsimulated second kind": {DeletionProtection: new(true), ZonalShiftConfig: &types.ZonalShiftConfigRequest{Enabled: new(true)}},
		"endpoint and subnets":       vpc(types.VpcConfigRequest{EndpointPrivateAccess: new(true), SubnetIds: []string{"subnet-1"}}),
		"no way in":                  vpc(types.VpcConfigRequest{EndpointPublicAccess: new(false)}),
		"the same endpoint":          vpc(types.VpcConfigRequest{EndpointPublicAccess: new(true)}),
		"no blocks for all of them":  blocks(),
		"a private block":            blocks("10.0.0.0/8"),
		"an IPv6 block":              blocks("2001:db8::/32"),
		"no block at all":            blocks("office"),
		"logs that are off already":  logs(false, "audit"),
		"an unknown log":             logs(true, "kubelet"),
		"the same protection":        {DeletionProtection: new(false)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, ekssim.Quirks{})
			equal(t, code(errorOf(f.configure(in))), invalidParameter)
			equal(t, f.cluster.Updating(), false)
		})
	}
}

func TestWhatBecomesOfNarrowBlocks(t *testing.T) {
	private := vpc(types.VpcConfigRequest{EndpointPrivateAccess: new(true)})
	empty := vpc(types.VpcConfigRequest{EndpointPrivateAccess: new(true), PublicAccessCidrs: []string{}})
	for name, tc := range map[string]struct {
		quirks ekssim.Quirks
		in     config
		want   string
	}{
		"public off keeps them": {
			in: vpc(types.VpcConfigRequest{EndpointPublicAccess: new(false), EndpointPrivateAccess: new(true)}), want: office,
		},
		"leaving them out keeps":    {in: private, want: office},
		"leaving them out may open": {quirks: ekssim.Quirks{OmittedBlocksMeanAll: true}, in: private, want: internet},
		"an empty list opens":       {in: empty, want: internet},
		"an empty list may keep":    {quirks: ekssim.Quirks{EmptyBlocksIgnored: true}, in: empty, want: office},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.quirks)
			f.cluster.SetPlane(ekssim.Plane{Endpoint: ekssim.Endpoint{Blocks: []string{office}}})
			ok(t, errorOf(f.configure(tc.in)))
			f.wait(ekssim.EndpointDuration)
			equal(t, f.endpoint().Blocks, []string{tc.want})
		})
	}
}

func TestWhenANewEndpointShows(t *testing.T) {
	for name, tc := range map[string]struct {
		quirks         ekssim.Quirks
		fails          bool
		during, ending string
		later          string
	}{
		"at the end":            {during: internet, ending: office, later: office},
		"at once":               {quirks: ekssim.Quirks{UpdatesShowAtOnce: true}, during: office, ending: office, later: office},
		"after the end":         {quirks: ekssim.Quirks{StaleReads: time.Second}, during: internet, ending: internet, later: office},
		"never":                 {fails: true, during: internet, ending: internet, later: internet},
		"until the update ends": {quirks: ekssim.Quirks{UpdatesShowAtOnce: true}, fails: true, during: office, ending: internet, later: internet},
	} {
		t.Run(name, func(t *testing.T) {
			f, status := newFixture(t, tc.quirks), types.UpdateStatusSuccessful
			if tc.fails {
				f.cluster.FailNextUpdate()
				status = types.UpdateStatusFailed
			}
			started, err := f.configure(blocks(office))
			ok(t, err)
			equal(t, started.Update.Type, types.UpdateTypeEndpointAccessUpdate)
			equal(t, f.statusOf(started.Update), types.UpdateStatusInProgress)
			equal(t, code(errorOf(f.configure(logs(true, "audit")))), inUse)
			equal(t, f.endpoint().Blocks, []string{tc.during})
			f.wait(ekssim.EndpointDuration)
			equal(t, f.statusOf(started.Update), status)
			equal(t, f.endpoint().Blocks, []string{tc.ending})
			f.wait(time.Second)
			equal(t, f.endpoint().Blocks, []string{tc.later})

			next, err := f.configure(logs(true, "audit"))
			ok(t, err)
			f.wait(ekssim.UpdateDuration)
			equal(t, f.statusOf(next.Update), types.UpdateStatusSuccessful)
		})
	}
}

func TestEachLogIsSwitchedAlone(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{})
	f.EKS.SetUpdateTime(time.Second)
	for _, in := range []config{logs(true, "audit", "api"), logs(true, "scheduler"), logs(false, "api", "authenticator")} {
		ok(t, errorOf(f.configure(in)))
		f.wait(time.Second)
	}
	equal(t, f.cluster.Plane().Logs, []string{"audit", "scheduler"})
}

func TestAClusterIsCreatedWithItsSettingsAndKeptWhileProtected(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{})
	f.name = new("fresh")
	ok(t, errorOf(f.client.CreateCluster(t.Context(), &eks.CreateClusterInput{
		Name: f.name, RoleArn: new(f.RoleARN("control")), DeletionProtection: new(true), Logging: logs(true, "audit").Logging,
		ResourcesVpcConfig: &types.VpcConfigRequest{EndpointPublicAccess: new(false), EndpointPrivateAccess: new(true)},
	})))
	f.wait(ekssim.CreateDuration)
	equal(t, f.endpoint(), ekssim.Endpoint{Private: true, Blocks: []string{}})
	equal(t, f.EKS.Cluster(f.ClusterARN("fresh")).Plane().Logs, []string{"audit"})
	remove := func() error {
		return errorOf(f.client.DeleteCluster(t.Context(), &eks.DeleteClusterInput{Name: f.name}))
	}
	equal(t, code(remove()), invalidRequest)
	ok(t, errorOf(f.configure(config{DeletionProtection: new(false)})))
	f.wait(ekssim.UpdateDuration)
	ok(t, remove())
}

func TestAProviderComesAndGoes(t *testing.T) {
	f, ctx := newFixture(t, ekssim.Quirks{ClusterNameInProviderEvents: true}), t.Context()
	ref := &types.IdentityProviderConfig{Type: new("oidc"), Name: new("corp")}
	associate := func(name string) (*eks.AssociateIdentityProviderConfigOutput, error) {
		return f.client.AssociateIdentityProviderConfig(ctx, &eks.AssociateIdentityProviderConfigInput{
			ClusterName: f.name,
			Oidc: &types.OidcIdentityProviderConfigRequest{
				IdentityProviderConfigName: &name, IssuerUrl: new("https://id.example.com"), ClientId: new("eks"),
			},
		})
	}
	disassociate := func() error {
		input := &eks.DisassociateIdentityProviderConfigInput{ClusterName: f.name, IdentityProviderConfig: ref}
		return errorOf(f.client.DisassociateIdentityProviderConfig(ctx, input))
	}
	status := func() string {
		out, err := f.client.DescribeIdentityProviderConfig(ctx, &eks.DescribeIdentityProviderConfigInput{
			ClusterName: f.name, IdentityProviderConfig: ref,
		})
		if err != nil {
			return code(err)
		}
		return string(out.IdentityProviderConfig.Oidc.Status)
	}

	started, err := associate("corp")
	ok(t, err)
	equal(t, status(), "CREATING")
	events := f.Bus.Events("aws.eks")
	equal(t, len(events), 1)
	var r struct {
		RequestParameters struct {
			ClusterName string
			OIDC        struct{ IssuerURL string }
		}
		ResponseElements struct{ Update struct{ ID string } }
	}
	ok(t, json.Unmarshal(events[0].Detail, &r))
	equal(t, []string{r.RequestParameters.ClusterName, r.RequestParameters.OIDC.IssuerURL, r.ResponseElements.Update.ID},
		[]string{"prod", "https://id.example.com", *started.Update.Id})
	equal(t, code(disassociate()), inUse)

	f.wait(ekssim.ProviderDuration)
	equal(t, status(), "ACTIVE")
	equal(t, code(errorOf(associate("same-issuer"))), invalidParameter)
	ok(t, disassociate())
	equal(t, status(), "DELETING")
	f.wait(ekssim.ProviderDuration)
	equal(t, status(), notFound)
	equal(t, code(disassociate()), notFound)
}

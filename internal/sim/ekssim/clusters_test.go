package ekssim_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
)

func TestAModeChangeTakesTimeAndMigratesNodes(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{})
	c := f.EKS.AddCluster(ekssim.Spec{ARN: f.cluster.ARN(), AuthenticationMode: ekssim.ConfigMap, NoServiceRole: true})
	c.PutNodeGroup(ekssim.NodeGroup{Name: "windows", Role: node, AMIType: "WINDOWS_CORE_2022_x86_64"})
	equal(t, code(errorOf(f.setMode("API"))), invalidParameter)
	started, err := f.setMode("API_AND_CONFIG_MAP")
	ok(t, err)
	state := func() []string {
		out, err := f.client.DescribeUpdate(t.Context(), &eks.DescribeUpdateInput{Name: f.name, UpdateId: started.Update.Id})
		ok(t, err)
		cluster, err := f.describeCluster()
		ok(t, err)
		return []string{string(out.Update.Status), string(cluster.Status), string(cluster.AccessConfig.AuthenticationMode)}
	}
	equal(t, state(), []string{"InProgress", "UPDATING", "CONFIG_MAP"})
	equal(t, code(errorOf(f.setMode("API_AND_CONFIG_MAP"))), inUse)
	equal(t, len(c.Entries()), 0)

	f.wait(ekssim.UpdateDuration)
	equal(t, state(), []string{"Successful", "ACTIVE", "API_AND_CONFIG_MAP"})
	e, _ := c.Entry(node)
	equal(t, e.Type, ekssim.EC2Windows)
	equal(t, f.lastRecord().UserIdentity.InvokedBy, "eks.amazonaws.com")
}

func TestAFailedUpdateChangesNothing(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{UpdatesFail: true, ActiveWhileUpdating: true})
	f.cluster.SetAuthenticationMode(ekssim.APIAndConfigMap)
	ok(t, errorOf(f.setMode("API")))
	equal(t, f.cluster.Spec().Status, ekssim.Active)
	f.wait(ekssim.UpdateDuration)
	equal(t, f.cluster.Spec().AuthenticationMode, ekssim.APIAndConfigMap)
}

func TestAClusterIsCreatedAndDeleted(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{})
	f.name = new("fresh")
	ok(t, errorOf(f.client.CreateCluster(t.Context(), &eks.CreateClusterInput{
		Name: f.name, RoleArn: new(f.RoleARN("control")), ResourcesVpcConfig: &types.VpcConfigRequest{},
		AccessConfig:  &types.CreateAccessConfigRequest{AuthenticationMode: "API"},
		ComputeConfig: &types.ComputeConfigRequest{Enabled: new(true), NodeRoleArn: new(node)},
	})))
	f.wait(ekssim.CreateDuration)
	cluster, err := f.describeCluster()
	ok(t, err)
	equal(t, []string{string(cluster.Status), *cluster.ComputeConfig.NodeRoleArn}, []string{"ACTIVE", node})
	var principals []string
	for _, e := range f.EKS.Cluster(*cluster.Arn).Entries() {
		principals = append(principals, e.Principal)
	}
	equal(t, principals, []string{serviceRole, f.RoleARN("control"), node, f.Operator.ARN})

	ok(t, errorOf(f.client.DeleteCluster(t.Context(), &eks.DeleteClusterInput{Name: f.name})))
	f.wait(ekssim.DeleteDuration)
	equal(t, code(errorOf(f.describeCluster())), notFound)
}

func TestTheUpdateTimeAlsoHurriesCreationAndDeletion(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{})
	f.name = new("fresh")
	f.EKS.SetUpdateTime(time.Second)
	ok(t, errorOf(f.client.CreateCluster(t.Context(), &eks.CreateClusterInput{
		Name: f.name, RoleArn: new(f.RoleARN("control")), ResourcesVpcConfig: &types.VpcConfigRequest{},
	})))
	f.wait(time.Second)
	cluster, err := f.describeCluster()
	ok(t, err)
	equal(t, cluster.Status, types.ClusterStatusActive)
	ok(t, errorOf(f.client.DeleteCluster(t.Context(), &eks.DeleteClusterInput{Name: f.name})))
	f.wait(time.Second)
	equal(t, code(errorOf(f.describeCluster())), notFound)
}

func TestClustersBelongToAnAccountAndRegion(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{})
	f.EKS.AddCluster(ekssim.Spec{ARN: "arn:aws-cn:eks:cn-north-1:444455556666:cluster/other"})
	config := f.Config(gateway.Caller{ARN: "arn:aws-cn:iam::444455556666:user/auditor"})
	for region, want := range map[string][]string{"cn-north-1": {"other"}, "cn-northwest-1": {}} {
		config.Region = region
		out, err := eks.NewFromConfig(config).ListClusters(t.Context(), &eks.ListClustersInput{})
		ok(t, err)
		equal(t, out.Clusters, want)
	}
}

func TestMembersShowTheirRoles(t *testing.T) {
	f, ctx := newFixture(t, ekssim.Quirks{}), t.Context()
	f.cluster.PutFargateProfile(ekssim.FargateProfile{Name: "batch", Role: f.RoleARN("pods")})
	f.cluster.PutCapability(ekssim.Capability{Name: "argo", Type: "ARGOCD", Role: f.RoleARN("argo")})

	groups, err := f.client.ListNodegroups(ctx, &eks.ListNodegroupsInput{ClusterName: f.name})
	ok(t, err)
	group, err := f.client.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: f.name, NodegroupName: &groups.Nodegroups[0]})
	ok(t, err)
	equal(t, *group.Nodegroup.NodeRole, node)

	profiles, err := f.client.ListFargateProfiles(ctx, &eks.ListFargateProfilesInput{ClusterName: f.name})
	ok(t, err)
	profile, err := f.client.DescribeFargateProfile(ctx, &eks.DescribeFargateProfileInput{
		ClusterName: f.name, FargateProfileName: &profiles.FargateProfileNames[0],
	})
	ok(t, err)
	equal(t, *profile.FargateProfile.PodExecutionRoleArn, f.RoleARN("pods"))

	capabilities, err := f.client.ListCapabilities(ctx, &eks.ListCapabilitiesInput{ClusterName: f.name})
	ok(t, err)
	capability, err := f.client.DescribeCapability(ctx, &eks.DescribeCapabilityInput{
		ClusterName: f.name, CapabilityName: capabilities.Capabilities[0].CapabilityName,
	})
	ok(t, err)
	held, err := f.associations(*capability.Capability.RoleArn)
	ok(t, err)
	equal(t, *held[0].PolicyArn, policies+"AmazonEKSArgoCDPolicy")

	f.cluster.RemoveNodeGroup("general")
	ok(t, errorOf(f.describe(node)))
}

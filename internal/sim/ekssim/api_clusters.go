package ekssim

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/sim/gateway"
)

var clusterNameFormat = regexp.MustCompile(`^[0-9A-Za-z][\w-]{0,99}$`)

type accessConfig struct {
	AuthenticationMode string `json:"authenticationMode"`
	Bootstrap          *bool  `json:"bootstrapClusterCreatorAdminPermissions,omitempty"`
}

type computeConfig struct {
	Enabled     bool   `json:"enabled"`
	NodeRoleArn string `json:"nodeRoleArn,omitempty"`
}

type clusterBody struct {
	Name          string        `json:"name"`
	Arn           string        `json:"arn"`
	RoleArn       string        `json:"roleArn"`
	CreatedAt     float64       `json:"createdAt"`
	Status        string        `json:"status"`
	AccessConfig  accessConfig  `json:"accessConfig"`
	ComputeConfig computeConfig `json:"computeConfig,omitzero"`

	Network            networkConfig `json:"kubernetesNetworkConfig,omitzero"`
	VPC                vpcConfig     `json:"resourcesVpcConfig"`
	Logging            logging       `json:"logging"`
	DeletionProtection bool          `json:"deletionProtection"`

	Endpoint  string    `json:"endpoint,omitempty"`
	Authority authority `json:"certificateAuthority,omitzero"`
}

type authority struct {
	Data string `json:"data"`
}

type networkConfig struct {
	IPFamily string `json:"ipFamily"`
}

func modeRank(mode string) int { return slices.Index([]string{ConfigMap, APIAndConfigMap, API}, mode) }

func describeCluster(r request) (gateway.Response, error) {
	spec, plane := r.cluster.spec, r.cluster.describedPlane(r.Time)
	endpoint := plane.Endpoint
	out := clusterBody{
		Name: r.cluster.Name(), Arn: spec.ARN, RoleArn: spec.Role, CreatedAt: epoch(spec.Created), Status: spec.Status,
		AccessConfig:  accessConfig{AuthenticationMode: spec.AuthenticationMode},
		ComputeConfig: computeConfig{Enabled: spec.AutoModeNodeRole != "", NodeRoleArn: spec.AutoModeNodeRole},
		VPC:           vpcConfig{Public: &endpoint.Public, Private: &endpoint.Private, Blocks: r.quirks.ordered(endpoint.Blocks)},
		Logging:       r.quirks.describeLogs(plane.Logs), DeletionProtection: plane.DeletionProtection,
		Endpoint: spec.APIServer, Authority: authority{spec.Authority},
	}
	if spec.IPv6 {
		out.Network.IPFamily = "ipv6"
	}
	if !r.quirks.OmitBootstrapFlag {
		out.AccessConfig.Bootstrap = new(spec.Creator != "")
	}
	return gateway.JSON(map[string]clusterBody{"cluster": out})
}

func listClusters(r request) (gateway.Response, error) {
	var names []string
	prefix := r.ARN("cluster/")
	for arn := range r.service.clusters {
		if name, ok := strings.CutPrefix(arn, prefix); ok {
			names = append(names, name)
		}
	}
	names, next, err := r.page(names)
	if err != nil {
		return gateway.Response{}, err
	}
	return listing("clusters", names, next)
}

func createCluster(r request) (gateway.Response, error) {
	in, err := gateway.Decode[clusterBody](r.Call)
	s := r.service
	spec := Spec{
		ARN: r.ARN("cluster/" + in.Name), Role: in.RoleArn, Status: Creating, Created: r.Time,
		AuthenticationMode: cmp.Or(in.AccessConfig.AuthenticationMode, ConfigMap), AutoModeNodeRole: in.ComputeConfig.NodeRoleArn,
		IPv6: in.Network.IPFamily == "ipv6",
	}
	switch {
	case err != nil:
		return gateway.Response{}, err
	case !clusterNameFormat.MatchString(in.Name) || !principalFormat.MatchString(in.RoleArn) || modeRank(spec.AuthenticationMode) < 0:
		return gateway.Response{}, invalidParameter("The name, roleArn or authenticationMode is not valid.")
	case s.clusters[spec.ARN] != nil:
		return gateway.Response{}, inUse("Cluster already exists with name: " + in.Name)
	}
	spec.Plane, err = r.quirks.firstPlane(in, spec.IPv6)
	if err != nil {
		return gateway.Response{}, err
	}
	if bootstrap := in.AccessConfig.Bootstrap; bootstrap == nil || *bootstrap {
		spec.Creator = r.Caller.ARN
	}
	c := s.add(spec)
	s.writes = append(s.writes, c.write(r.Call))
	s.schedule(r.Time.Add(cmp.Or(s.updateTime, CreateDuration)), func(at time.Time) {
		if c.spec.Status == Creating {
			c.spec.Status = Active
			c.makeOwnEntries(at)
		}
	})
	r.cluster = c
	return describeCluster(r)
}

// firstPlane returns the settings that a cluster is created with.
func (q Quirks) firstPlane(in clusterBody, ipv6 bool) (Plane, error) {
	endpoint, endpointErr := q.endpointAfter(Endpoint{Public: true}, in.VPC, ipv6)
	logs, logsErr := in.Logging.over(nil)
	return Plane{Endpoint: endpoint, Logs: logs, DeletionProtection: in.DeletionProtection}, cmp.Or(endpointErr, logsErr)
}

func deleteCluster(r request) (gateway.Response, error) {
	s, c := r.service, r.cluster
	if c.spec.Plane.DeletionProtection {
		return gateway.Response{}, invalidRequest("Cluster %s has deletion protection enabled.", c.Name())
	}
	if len(c.members) > 0 {
		return gateway.Response{}, inUse("Cluster has node groups, Fargate profiles or capabilities attached")
	}
	c.spec.Status = Deleting
	s.writes = append(s.writes, c.write(r.Call))
	s.schedule(r.Time.Add(cmp.Or(s.updateTime, DeleteDuration)), func(time.Time) {
		if s.clusters[c.spec.ARN] == c {
			delete(s.clusters, c.spec.ARN)
		}
	})
	return describeCluster(r)
}

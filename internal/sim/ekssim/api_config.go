package ekssim

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strconv"

	"eksdrift/internal/sim/gateway"
)

const maxBlocks = 40

func logTypes() []string {
	return []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}
}

type vpcConfig struct {
	Public  *bool    `json:"endpointPublicAccess"`
	Private *bool    `json:"endpointPrivateAccess"`
	Blocks  []string `json:"publicAccessCidrs"`

	Subnets        []string `json:"subnetIds,omitempty"`
	SecurityGroups []string `json:"securityGroupIds,omitempty"`
	EgressMode     string   `json:"controlPlaneEgressMode,omitempty"`
}

type logging struct {
	Setups []logSetup `json:"clusterLogging"`
}

type logSetup struct {
	Types   []string `json:"types"`
	Enabled bool     `json:"enabled"`
}

type configInput struct {
	ClientRequestToken string
	AccessConfig       accessConfig
	ResourcesVpcConfig vpcConfig
	Logging            *logging
	DeletionProtection *bool
}

// unsimulatedUpdates gives the type of the updates that run their course and change nothing here, by the request's field.
var unsimulatedUpdates = map[string]string{
	"upgradePolicy": "UpgradePolicyUpdate", "zonalShiftConfig": "ZonalShiftConfigUpdate", "remoteNetworkConfig": "RemoteNetworkConfigUpdate",
	"computeConfig": "AutoModeUpdate", "storageConfig": "AutoModeUpdate", "kubernetesNetworkConfig": "AutoModeUpdate",
	"controlPlaneScalingConfig":   "ControlPlaneScalingConfigUpdate",
	"kubeApiServerConfig":         "ControlPlaneComponentConfigUpdate",
	"kubeControllerManagerConfig": "ControlPlaneComponentConfigUpdate",
	"kubeSchedulerConfig":         "ControlPlaneComponentConfigUpdate",
}

func updateConfig(r request) (gateway.Response, error) {
	in, err := gateway.Decode[configInput](r.Call)
	if err != nil {
		return gateway.Response{}, err
	}
	fields, err := gateway.Decode[map[string]json.RawMessage](r.Call)
	if err != nil {
		return gateway.Response{}, err
	}
	asked := in.updateTypes(fields)
	if len(asked) != 1 {
		return gateway.Response{}, invalidParameter("Only one type of update can be allowed.")
	}
	return r.startUpdate(in.ClientRequestToken, func() (*update, error) {
		u := &update{Type: asked[0]}
		switch u.Type {
		case "AccessConfigUpdate":
			return u, r.planMode(u, in.AccessConfig.AuthenticationMode)
		case "EndpointAccessUpdate":
			return u, r.planEndpoint(u, in.ResourcesVpcConfig)
		case "LoggingUpdate":
			return u, r.planLogging(u, *in.Logging)
		case "DeletionProtectionUpdate":
			return u, r.planProtection(u, *in.DeletionProtection)
		}
		return u, nil
	})
}

// updateTypes lists the types of update that a request asks for.
func (in configInput) updateTypes(fields map[string]json.RawMessage) []string {
	var asked []string
	vpc := in.ResourcesVpcConfig
	for name, present := range map[string]bool{
		"AccessConfigUpdate":       in.AccessConfig.AuthenticationMode != "",
		"EndpointAccessUpdate":     vpc.Public != nil || vpc.Private != nil || vpc.Blocks != nil,
		"VpcConfigUpdate":          vpc.Subnets != nil || vpc.SecurityGroups != nil,
		"ControlPlaneEgressUpdate": vpc.EgressMode != "",
		"LoggingUpdate":            in.Logging != nil,
		"DeletionProtectionUpdate": in.DeletionProtection != nil,
	} {
		if present {
			asked = append(asked, name)
		}
	}
	for field := range fields {
		if name, ok := unsimulatedUpdates[field]; ok {
			asked = append(asked, name)
		}
	}
	return asSet(asked)
}

func (r request) planMode(u *update, mode string) error {
	if current := r.cluster.spec.AuthenticationMode; modeRank(mode) != modeRank(current)+1 {
		return invalidParameter("Unsupported authentication mode update from %s to %s", current, mode)
	}
	u.mode, u.Params = mode, []updateParam{{Type: "AuthenticationMode", Value: `"` + mode + `"`}}
	return nil
}

func (r request) planEndpoint(u *update, in vpcConfig) error {
	spec := r.cluster.spec
	current := spec.Plane.Endpoint
	next, err := r.quirks.endpointAfter(current, in, spec.IPv6)
	if err != nil {
		return err
	}
	if next.Public == current.Public && next.Private == current.Private && slices.Equal(asSet(next.Blocks), asSet(current.Blocks)) {
		return invalidParameter("Cluster is already at the desired configuration with endpointPrivateAccess: %t , "+
			"endpointPublicAccess: %t, and Public Endpoint Restrictions: %v", current.Private, current.Public, current.Blocks)
	}
	u.takes, u.set = EndpointDuration, func(p *Plane) { p.Endpoint = next }
	u.Params = []updateParam{
		{Type: "EndpointPublicAccess", Value: strconv.FormatBool(next.Public)},
		{Type: "EndpointPrivateAccess", Value: strconv.FormatBool(next.Private)},
		{Type: "PublicAccessCidrs", Value: asJSON(r.quirks.ordered(next.Blocks))},
	}
	return nil
}

// endpointAfter lays a request over an endpoint.
func (q Quirks) endpointAfter(e Endpoint, in vpcConfig, ipv6 bool) (Endpoint, error) {
	e.Public, e.Private = *cmp.Or(in.Public, &e.Public), *cmp.Or(in.Private, &e.Private)
	if !e.Public && !e.Private {
		return e, invalidParameter("Private and public endpoint access cannot be false")
	}
	opens := len(e.Blocks) == 0 || (in.Blocks == nil && q.OmittedBlocksMeanAll) || (in.Blocks != nil && !q.EmptyBlocksIgnored)
	switch {
	case len(in.Blocks) > 0:
		e.Blocks = in.Blocks
	case e.Public && opens:
		e.Blocks = everyAddress(ipv6)
	}
	return e, checkBlocks(in.Blocks, ipv6)
}

// checkBlocks allows the ranges that are reserved for documentation, which EKS refuses, so that examples and tests can use them.
func checkBlocks(blocks []string, ipv6 bool) error {
	if len(blocks) > maxBlocks {
		return invalidParameter("publicAccessCidrs takes at most %d blocks.", maxBlocks)
	}
	refused := slices.DeleteFunc(slices.Clone(blocks), func(text string) bool {
		block, err := netip.ParsePrefix(text)
		return err == nil && !block.Addr().IsPrivate() && (ipv6 || block.Addr().Is4())
	})
	if len(refused) > 0 {
		return invalidParameter("The following CIDRs are not allowed in publicAccessCidrs: %v", refused)
	}
	return nil
}

func (r request) planLogging(u *update, in logging) error {
	current := r.cluster.spec.Plane.Logs
	next, err := in.over(current)
	if err != nil {
		return err
	}
	if slices.Equal(next, asSet(current)) {
		return invalidParameter("No changes needed for the logging config provided")
	}
	u.set, u.Params = func(p *Plane) { p.Logs = next }, []updateParam{{Type: "ClusterLogging", Value: asJSON(in)}}
	return nil
}

// over returns, sorted, the types that are on once the request has switched those that it names.
func (l logging) over(on []string) ([]string, error) {
	on = slices.Clone(on)
	for _, setup := range l.Setups {
		for _, logType := range setup.Types {
			if !slices.Contains(logTypes(), logType) {
				return nil, invalidParameter("The log type %s is not one of %v.", logType, logTypes())
			}
			on = slices.DeleteFunc(on, func(t string) bool { return t == logType })
			if setup.Enabled {
				on = append(on, logType)
			}
		}
	}
	return asSet(on), nil
}

// describeLogs lists the types that are on, and then those that are off.
func (q Quirks) describeLogs(on []string) logging {
	off := slices.DeleteFunc(logTypes(), func(t string) bool { return slices.Contains(on, t) })
	setups := []logSetup{{Types: q.ordered(on), Enabled: true}, {Types: q.ordered(off)}}
	return logging{Setups: slices.DeleteFunc(setups, func(s logSetup) bool { return len(s.Types) == 0 })}
}

func (r request) planProtection(u *update, on bool) error {
	if on == r.cluster.spec.Plane.DeletionProtection && !r.quirks.RepeatedProtectionSucceeds {
		return invalidParameter("No changes needed for the deletion protection provided")
	}
	u.set = func(p *Plane) { p.DeletionProtection = on }
	u.Params = []updateParam{{Type: "DeletionProtection", Value: strconv.FormatBool(on)}}
	return nil
}

func asSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func asJSON[T any](value T) string {
	encoded, _ := json.Marshal(value) // Only strings and booleans are passed, which always encode.
	return string(encoded)
}

package ekssim

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"eksdrift/internal/sim/gateway"
)

const maxPage = 100

// request is a call with what it is about. The service's mutex is held while a handler has one.
type request struct {
	*gateway.Call

	service *Service
	quirks  Quirks
	cluster *Cluster
}

type handler func(request) (gateway.Response, error)

type route struct {
	action, method, path string
	handle               handler
}

const (
	clusterPath = "/clusters/{name}"
	entriesPath = clusterPath + "/access-entries"
	entryPath   = entriesPath + "/{principalArn}"

	providersPath = clusterPath + "/identity-provider-configs"
)

func routes() []route {
	return []route{
		{"DescribeAccessEntry", "GET", entryPath, describeEntry},
		{"ListAssociatedAccessPolicies", "GET", entryPath + "/access-policies", listAssociations},
		{"ListAccessEntries", "GET", entriesPath, listEntries},
		{"CreateAccessEntry", "POST", entriesPath, createEntry},
		{"UpdateAccessEntry", "POST", entryPath, updateEntry},
		{"DeleteAccessEntry", "DELETE", entryPath, deleteEntry},
		{"AssociateAccessPolicy", "POST", entryPath + "/access-policies", associate},
		{"DisassociateAccessPolicy", "DELETE", entryPath + "/access-policies/{policyArn}", disassociate},
		{"ListAccessPolicies", "GET", "/access-policies", listPolicies},
		{"ListClusters", "GET", "/clusters", listClusters},
		{"CreateCluster", "POST", "/clusters", createCluster},
		{"DescribeCluster", "GET", clusterPath, describeCluster},
		{"DeleteCluster", "DELETE", clusterPath, deleteCluster},
		{"UpdateClusterConfig", "POST", clusterPath + "/update-config", updateConfig},
		{"DescribeUpdate", "GET", clusterPath + "/updates/{updateId}", describeUpdate},
		{"ListIdentityProviderConfigs", "GET", providersPath, listProviders},
		{"DescribeIdentityProviderConfig", "POST", providersPath + "/describe", describeProvider},
		{"AssociateIdentityProviderConfig", "POST", providersPath + "/associate", associateProvider},
		{"DisassociateIdentityProviderConfig", "POST", providersPath + "/disassociate", disassociateProvider},
		{"ListNodegroups", "GET", clusterPath + "/node-groups", listMembers(nodeGroupKind, "nodegroups")},
		{"DescribeNodegroup", "GET", clusterPath + "/node-groups/{member}", describeMember(nodeGroupKind)},
		{"ListFargateProfiles", "GET", clusterPath + "/fargate-profiles", listMembers(fargateKind, "fargateProfileNames")},
		{"DescribeFargateProfile", "GET", clusterPath + "/fargate-profiles/{member}", describeMember(fargateKind)},
		{"ListCapabilities", "GET", clusterPath + "/capabilities", listMembers(capabilityKind, "capabilities")},
		{"DescribeCapability", "GET", clusterPath + "/capabilities/{member}", describeMember(capabilityKind)},
		{"ListTagsForResource", "GET", "/tags/{resourceArn}", listTags},
		{"TagResource", "POST", "/tags/{resourceArn}", tag},
		{"UntagResource", "DELETE", "/tags/{resourceArn}", untag},
	}
}

// match finds the route of a call, and its path parameters as they were sent. With no route, both are empty.
func (s *Service) match(c *gateway.Call) (route, map[string]string) {
	sent := strings.Split(c.Request.URL.EscapedPath(), "/")
	for _, r := range s.routes {
		if r.method != c.Request.Method || strings.Count(r.path, "/") != len(sent)-1 {
			continue
		}
		labels := map[string]string{}
		if slices.EqualFunc(strings.Split(r.path, "/"), sent, func(want, got string) bool {
			if label, ok := strings.CutPrefix(want, "{"); ok {
				labels[strings.TrimSuffix(label, "}")] = got
				return got != ""
			}
			return want == got
		}) {
			return r, labels
		}
	}
	return route{}, nil
}

// Route implements gateway.Router. Params get name (the cluster's), principalArn and policyArn from the path.
func (s *Service) Route(c *gateway.Call) {
	r, labels := s.match(c)
	c.Action, c.Params = r.action, c.Request.URL.Query()
	for label, sent := range labels {
		value, _ := url.PathUnescape(sent) // EscapedPath gives only valid encodings.
		c.Params.Set(label, value)
	}
}

// Serve implements gateway.Service.
func (s *Service) Serve(c *gateway.Call) (gateway.Response, error) {
	i := slices.IndexFunc(s.routes, func(r route) bool { return r.action == c.Action })
	if i < 0 {
		return gateway.Response{}, gateway.Unsupported(c)
	}
	c.Time = s.lock() // Read under the lock, so that the log is in order of time.
	defer s.mu.Unlock()
	r := request{Call: c, service: s, quirks: s.quirks}
	if path := s.routes[i].path; strings.HasPrefix(path, clusterPath) {
		r.cluster = s.clusters[c.ARN("cluster/"+c.Params.Get("name"))]
		if err := r.admit(strings.HasPrefix(path, entriesPath)); err != nil {
			return gateway.Response{}, err
		}
	}
	return s.routes[i].handle(r)
}

func (r request) admit(aboutEntries bool) error {
	const noCluster = "No cluster found for name: %s."
	switch {
	case r.cluster == nil && r.quirks.NoClusterIsClientError && r.Action == "DescribeCluster":
		return gateway.BadRequest("ClientException", noCluster, r.Params.Get("name"))
	case r.cluster == nil:
		return notFound(noCluster, r.Params.Get("name"))
	case !aboutEntries:
		return nil
	case r.cluster.spec.AuthenticationMode == ConfigMap:
		return invalidRequest("The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.")
	case r.quirks.BusyRefusesEntryCalls && r.cluster.spec.Status != Active:
		return invalidRequest("Cannot %s because the cluster is %s.", r.Action, r.cluster.spec.Status)
	}
	return nil
}

// page sorts keys and returns the page that the call asks for.
func (r request) page(keys []string) (page []string, next string, err error) {
	size := maxPage
	if r.Params.Has("maxResults") {
		size, err = strconv.Atoi(r.Params.Get("maxResults"))
		if err != nil || size < 1 || size > maxPage {
			return nil, "", invalidParameter("maxResults must be from 1 to 100.")
		}
	}
	slices.SortFunc(keys, r.quirks.compare)
	page, next, ok := gateway.Page(keys, r.quirks.compare, r.Params.Get("nextToken"), size)
	if !ok {
		return nil, "", invalidParameter("The nextToken is not valid.")
	}
	return page, next, nil
}

// listing answers with a page of items under the name field.
func listing[T any](field string, items []T, next string) (gateway.Response, error) {
	body := map[string]any{field: items}
	if next != "" {
		body["nextToken"] = next
	}
	return gateway.JSON(body)
}

// epoch is a timestamp as EKS sends it.
func epoch(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

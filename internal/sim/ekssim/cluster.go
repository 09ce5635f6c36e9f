package ekssim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/sim/gateway"
)

// Authentication modes, in the order a cluster may pass through them.
const (
	ConfigMap       = "CONFIG_MAP"
	APIAndConfigMap = "API_AND_CONFIG_MAP"
	API             = "API"
)

// Statuses of clusters and of what they hold.
const (
	Creating = "CREATING"
	Active   = "ACTIVE"
	Updating = "UPDATING"
	Deleting = "DELETING"
)

// Spec describes a cluster. When seeding, only ARN is needed.
type Spec struct {
	ARN string
	// AuthenticationMode defaults to API, Status to ACTIVE, Created to 30 days ago, and Role to eks-cluster.
	AuthenticationMode, Status string
	Created                    time.Time
	Role                       string
	// Creator, if set, is given an admin entry.
	Creator string
	// AutoModeNodeRole, if set, turns Auto Mode on.
	AutoModeNodeRole string
	// NoServiceRole leaves out the entry of AWSServiceRoleForAmazonEKS.
	NoServiceRole bool
	// IPv6 lets the endpoint have IPv6 blocks.
	IPv6  bool
	Plane Plane
	// APIServer and its Authority are empty unless the cluster's Kubernetes is simulated too.
	APIServer, Authority string
}

// Cluster is a handle on a cluster. Its methods read true state, and seed state with no event, check or log.
type Cluster struct {
	service *Service
	spec    Spec
	entries map[string]*Entry
	recent  []Write // those that stale reads do not show yet
	members map[memberKey]member
	updates map[string]*update
	tokens  map[tokenKey]replay

	running  *update
	failNext bool
	former   []formerPlane // oldest first
}

// AddCluster seeds a cluster, with the entries that EKS would have made. It replaces one with the same ARN.
func (s *Service) AddCluster(spec Spec) *Cluster {
	now := s.lock()
	defer s.mu.Unlock()
	spec.AuthenticationMode = cmp.Or(spec.AuthenticationMode, API)
	spec.Status = cmp.Or(spec.Status, Active)
	spec.Created = cmp.Or(spec.Created, now.AddDate(0, 0, -30))
	spec.Role = cmp.Or(spec.Role, roleARN(spec.ARN, "eks-cluster"))
	spec.Plane = spec.Plane.complete(spec.IPv6)
	c := s.add(spec)
	c.seedOwn(now, c.ownEntries()...)
	return c
}

func (s *Service) add(spec Spec) *Cluster {
	s.clusters[spec.ARN] = &Cluster{
		service: s, spec: spec, entries: map[string]*Entry{},
		members: map[memberKey]member{}, updates: map[string]*update{}, tokens: map[tokenKey]replay{},
	}
	return s.clusters[spec.ARN]
}

// Cluster returns the cluster with this ARN, or nil.
func (s *Service) Cluster(arn string) *Cluster {
	s.lock()
	defer s.mu.Unlock()
	return s.clusters[arn]
}

// RemoveCluster makes a cluster vanish, with no event.
func (s *Service) RemoveCluster(arn string) {
	s.lock()
	defer s.mu.Unlock()
	delete(s.clusters, arn)
}

// ARN is the cluster's ARN.
func (c *Cluster) ARN() string { return c.spec.ARN }

// Name is the cluster's name.
func (c *Cluster) Name() string { return gateway.LastSegment(c.spec.ARN) }

// Spec describes the cluster as it is now.
func (c *Cluster) Spec() Spec {
	c.service.lock()
	defer c.service.mu.Unlock()
	spec := c.spec
	spec.Plane = spec.Plane.clone()
	return spec
}

// SetStatus seeds the cluster's status.
func (c *Cluster) SetStatus(status string) {
	c.service.lock()
	defer c.service.mu.Unlock()
	c.spec.Status = status
}

// SetAPIServer seeds where the cluster's Kubernetes answers, and the certificates to trust in base64.
func (c *Cluster) SetAPIServer(url, authority string) {
	c.service.lock()
	defer c.service.mu.Unlock()
	c.spec.APIServer, c.spec.Authority = url, authority
}

// SetAuthenticationMode seeds the authentication mode.
func (c *Cluster) SetAuthenticationMode(mode string) {
	now := c.service.lock()
	defer c.service.mu.Unlock()
	migrates := c.spec.AuthenticationMode == ConfigMap
	c.spec.AuthenticationMode = mode
	if migrates {
		c.seedOwn(now, c.ownEntries()...)
	}
}

// PutEntry seeds entries, replacing those of the same principals. A principal that IAM lacks is made there too.
func (c *Cluster) PutEntry(entries ...Entry) {
	now := c.service.lock()
	defer c.service.mu.Unlock()
	for _, e := range entries {
		c.seed(e, now)
	}
}

// seed dates an entry a day back, or as far back as its cluster and principal go.
func (c *Cluster) seed(e Entry, now time.Time) {
	principal := c.service.iam.Ensure(e.Principal)
	created := slices.MaxFunc([]time.Time{now.AddDate(0, 0, -1), principal.Created, c.spec.Created}, time.Time.Compare)
	c.entries[e.Principal] = c.complete(e, created)
}

// RemoveEntry makes an entry vanish.
func (c *Cluster) RemoveEntry(principal string) {
	c.service.lock()
	defer c.service.mu.Unlock()
	delete(c.entries, principal)
}

// Entry returns a copy of a principal's entry.
func (c *Cluster) Entry(principal string) (Entry, bool) {
	c.service.lock()
	defer c.service.mu.Unlock()
	if e := c.entries[principal]; e != nil {
		return *e.clone(), true
	}
	return Entry{}, false
}

// Entries returns a copy of every entry, sorted by principal.
func (c *Cluster) Entries() []Entry {
	c.service.lock()
	defer c.service.mu.Unlock()
	entries := make([]Entry, 0, len(c.entries))
	for _, principal := range slices.Sorted(maps.Keys(c.entries)) {
		entries = append(entries, *c.entries[principal].clone())
	}
	return entries
}

// commit makes after, or no entry if it is nil, the state of a principal, and logs the change.
func (c *Cluster) commit(call *gateway.Call, principal string, after *Entry) {
	s := c.service
	w := c.write(call)
	w.Principal, w.Before, w.After = principal, c.entries[principal], after
	s.writes = append(s.writes, w)
	c.recent = slices.DeleteFunc(append(c.recent, w), func(w Write) bool { return !s.quirks.hides(w, call.Time) })
	if after != nil {
		c.entries[principal] = after
		return
	}
	delete(c.entries, principal)
	if !s.quirks.TokensOutliveEntries {
		maps.DeleteFunc(c.tokens, func(key tokenKey, _ replay) bool { return key.principal == principal })
	}
}

func (c *Cluster) write(call *gateway.Call) Write {
	return Write{Time: call.Time, Caller: call.Caller, Action: call.Action, RequestID: call.RequestID, Cluster: c.spec.ARN}
}

func (q Quirks) hides(w Write, now time.Time) bool {
	return q.StaleReads > 0 && now.Sub(w.Time) < q.StaleReads
}

// visible returns the entries that a read sees, which the caller must not change.
func (c *Cluster) visible(now time.Time) map[string]*Entry {
	if len(c.recent) == 0 {
		return c.entries
	}
	entries := maps.Clone(c.entries)
	for _, w := range slices.Backward(c.recent) {
		switch {
		case !c.service.quirks.hides(w, now):
		case w.Before == nil:
			delete(entries, w.Principal)
		default:
			entries[w.Principal] = w.Before
		}
	}
	return entries
}

func (c *Cluster) region() string { return gateway.ARNField(c.spec.ARN, 3) }

func (c *Cluster) resourceARN(kind string, path ...string) string {
	prefix, _, _ := strings.Cut(c.spec.ARN, "cluster/")
	return prefix + kind + "/" + c.Name() + "/" + strings.Join(path, "/")
}

// roleARN names a role in a cluster's account.
func roleARN(cluster, path string) string {
	return "arn:" + gateway.ARNField(cluster, 1) + ":iam::" + gateway.ARNField(cluster, 4) + ":role/" + path
}

// Package ekssim simulates the access entries and control-plane settings of Amazon EKS, in any number of accounts and
// regions, and reports its writes as CloudTrail would. It shares no code with eksdrift, so that it cannot share its mistakes.
package ekssim

import (
	"slices"
	"sync"
	"time"

	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/eventsim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/iamsim"
)

// How long asynchronous operations take, on the simulator's clock.
const (
	CreateDuration = 10 * time.Minute
	DeleteDuration = 5 * time.Minute
	// UpdateDuration is that of every update but one of the endpoint or of an OIDC provider.
	UpdateDuration   = 90 * time.Second
	EndpointDuration = 4 * time.Minute
	ProviderDuration = 8 * time.Minute
)

// Quirks chooses among behaviours that AWS does not document. The zero value is the likeliest choice of each.
type Quirks struct {
	// StaleReads is how long reads of entries lag behind writes, and reads of the control plane's settings behind an update's end.
	StaleReads time.Duration
	// PrincipalDelay is how long a new role or user is still an "invalid principal".
	PrincipalDelay time.Duration
	// TokenLifetime is how long a client token is remembered; zero is for ever.
	TokenLifetime time.Duration
	// MaxGroups and MaxNamespaces limit an entry's groups and a scope's namespaces; zero is no limit.
	MaxGroups, MaxNamespaces int

	// ReverseLists gives entries, groups, policies, namespaces, blocks, logs and providers in descending order.
	ReverseLists bool
	// FoldCase finds an entry whatever the case of the principal's ARN.
	FoldCase bool
	// TokensOutliveEntries replays a token's answer, without effect, even after its entry was deleted.
	TokensOutliveEntries bool
	// DisassociateAbsentSucceeds answers 200 and not 404 for a policy that is not associated.
	DisassociateAbsentSucceeds bool
	// EmptyUsernameRefused refuses username "", which otherwise means the default.
	EmptyUsernameRefused bool
	// InnerWildcardsRefused allows * only at the end of a namespace.
	InnerWildcardsRefused bool
	// ServiceLinkedDeletable lets customers delete the entry of a service-linked role.
	ServiceLinkedDeletable bool
	// ManagedTag tags the entries that EKS makes with aws:eks:managed.
	ManagedTag bool

	// NodesRefuseListPolicies refuses ListAssociatedAccessPolicies on types that cannot hold a policy.
	NodesRefuseListPolicies bool
	// AutoModeRefusesPolicies refuses to change the policies of a type EC2 entry.
	AutoModeRefusesPolicies bool
	// HyperPodTakesPolicies lets a HYPERPOD_LINUX entry hold policies.
	HyperPodTakesPolicies bool
	// OtherNodeDefaults gives node types other than EC2_LINUX more groups, and EC2 and HyperPod another username.
	OtherNodeDefaults bool

	// BusyRefusesEntryCalls refuses entry calls unless the cluster is ACTIVE.
	BusyRefusesEntryCalls bool
	// NoClusterIsClientError has DescribeCluster report a missing cluster as ClientException.
	NoClusterIsClientError bool
	// ActiveWhileUpdating leaves a cluster's status at ACTIVE during an update.
	ActiveWhileUpdating bool
	// UpdatesFail ends an update as Failed, with nothing changed.
	UpdatesFail bool
	// OmitBootstrapFlag leaves bootstrapClusterCreatorAdminPermissions out of accessConfig.
	OmitBootstrapFlag bool

	// UpdatesShowAtOnce has DescribeCluster show a new endpoint, logs or protection from the update's start, and not only at its end.
	UpdatesShowAtOnce bool
	// OmittedBlocksMeanAll opens a public endpoint to every address if its update leaves the blocks out, which otherwise keeps them.
	OmittedBlocksMeanAll bool
	// EmptyBlocksIgnored keeps a public endpoint's blocks if its update has an empty list, which otherwise means every address.
	EmptyBlocksIgnored bool
	// RepeatedProtectionSucceeds takes an update that sets deletion protection to what it is.
	RepeatedProtectionSucceeds bool
	// ClaimDefaultsShown fills in a provider's default usernameClaim on reads.
	ClaimDefaultsShown bool

	// PlainARNsInEvents decodes path parameters in records, which otherwise hold them as sent.
	PlainARNsInEvents bool
	// NoResponseElements leaves the answer out of the record of a successful call.
	NoResponseElements bool
	// ClusterNameInCreateEvent has CreateCluster's record say clusterName and not name.
	ClusterNameInCreateEvent bool
	// ClusterNameInProviderEvents has the records of calls on OIDC providers say clusterName and not name.
	ClusterNameInProviderEvents bool
	// ShortErrorCodes drops "Exception" from a record's errorCode.
	ShortErrorCodes bool
	// SilentOwnEntries emits no record for an entry that EKS makes.
	SilentOwnEntries bool
}

// Write is one change that took effect. Seeded state is not logged.
type Write struct {
	Time              time.Time
	Caller            gateway.Caller
	Action, RequestID string
	// Cluster is an ARN. Principal is empty for a change to the cluster itself.
	Cluster, Principal string
	// Before and After are nil where there was no entry. They must not be changed.
	Before, After *Entry
	// Plane is set if the call started an update of the control plane's settings.
	Plane *PlaneUpdate
}

// Service is the simulator. It is safe for concurrent use.
type Service struct {
	clock  clock.Clock
	iam    *iamsim.Service
	emit   func(eventsim.Event)
	routes []route

	mu       sync.Mutex
	quirks   Quirks
	clusters map[string]*Cluster
	timers   []timer // soonest first
	writes   []Write
	ids      int
	// updateTime, if set, is how long every update takes.
	updateTime time.Duration
}

// timer is the end of an asynchronous operation.
type timer struct {
	at   time.Time
	fire func(at time.Time)
}

// New returns an EKS with no clusters. It checks principals against iam and hands its CloudTrail events to emit,
// which must not call back.
func New(c clock.Clock, iam *iamsim.Service, emit func(eventsim.Event)) *Service {
	return &Service{clock: c, iam: iam, emit: emit, routes: routes(), clusters: map[string]*Cluster{}}
}

// SetQuirks changes behaviour from now on.
func (s *Service) SetQuirks(q Quirks) {
	s.lock()
	defer s.mu.Unlock()
	s.quirks = q
}

// Writes returns every change that took effect, oldest first.
func (s *Service) Writes() []Write {
	s.lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

// CatchUp ends the asynchronous operations that are due. Every other method does so too.
func (s *Service) CatchUp() {
	s.lock()
	defer s.mu.Unlock()
}

// lock takes the mutex, brings the state up to the present, and returns the time.
func (s *Service) lock() time.Time {
	s.mu.Lock()
	now := s.clock.Now()
	for len(s.timers) > 0 && !s.timers[0].at.After(now) {
		due := s.timers[0]
		s.timers = s.timers[1:]
		due.fire(due.at)
	}
	return now
}

func (s *Service) schedule(at time.Time, fire func(at time.Time)) {
	s.timers = append(s.timers, timer{at: at, fire: fire})
	slices.SortStableFunc(s.timers, func(a, b timer) int { return a.at.Compare(b.at) })
}

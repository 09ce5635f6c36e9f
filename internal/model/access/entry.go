package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// EntryType says what kind of identity an entry admits.
type EntryType string

// The entry types. All but Standard are node types.
const (
	Standard      EntryType = "STANDARD"
	EC2           EntryType = "EC2"
	EC2Linux      EntryType = "EC2_LINUX"
	EC2Windows    EntryType = "EC2_WINDOWS"
	FargateLinux  EntryType = "FARGATE_LINUX"
	HybridLinux   EntryType = "HYBRID_LINUX"
	HyperPodLinux EntryType = "HYPERPOD_LINUX"
)

// EntryTypes lists the types that can be declared.
func EntryTypes() []EntryType {
	return []EntryType{Standard, EC2, EC2Linux, EC2Windows, FargateLinux, HybridLinux, HyperPodLinux}
}

// ParseEntryType checks an entry type.
func ParseEntryType(s string) (EntryType, error) {
	if !slices.Contains(EntryTypes(), EntryType(s)) {
		return "", Invalid("write STANDARD, EC2, EC2_LINUX, EC2_WINDOWS, FARGATE_LINUX, HYBRID_LINUX or HYPERPOD_LINUX",
			"%q is not an entry type", s)
	}
	return EntryType(s), nil
}

// IsNode reports whether the type admits machines. A type that AWS adds later counts as one,
// which protects its entries.
func (t EntryType) IsNode() bool { return t != "" && t != Standard }

// TakesPolicies reports whether EKS lets entries of this type have access policies.
func (t EntryType) TakesPolicies() bool {
	return !slices.Contains([]EntryType{EC2Linux, EC2Windows, FargateLinux, HybridLinux}, t)
}

// Entry is an access entry with its policy associations. Where an entry may be absent it is
// passed as a pointer, and the methods with pointer receivers accept nil. Entries are not
// changed in place: the With methods copy.
type Entry struct {
	Principal Principal        `json:"principal"`
	Type      EntryType        `json:"type,omitempty"`
	Username  string           `json:"username,omitempty"`
	Groups    []string         `json:"groups,omitempty"`
	Policies  map[Policy]Scope `json:"policies,omitempty"`
}

// DefaultUsername returns the username EKS generates for a STANDARD entry.
func DefaultUsername(p Principal) string {
	if !p.IsRole() {
		return string(p)
	}
	return "arn:" + string(p.Partition()) + ":sts::" + string(p.Account()) + ":assumed-role/" + p.Name() + "/{{SessionName}}"
}

// Normal returns the entry in the form in which entries are compared: EKS's defaults filled
// in, groups sorted, and on node types no username or groups, since those are EKS's to choose.
func (e *Entry) Normal() *Entry {
	if e == nil {
		return nil
	}
	n := Entry{Principal: e.Principal, Type: cmp.Or(e.Type, Standard)}
	if !n.Type.IsNode() {
		n.Username, n.Groups = cmp.Or(e.Username, DefaultUsername(e.Principal)), Set(e.Groups)
	}
	if len(e.Policies) > 0 {
		n.Policies = maps.Clone(e.Policies)
	}
	return &n
}

// Brief returns the entry without the values that EKS would fill in by itself.
func (e *Entry) Brief() *Entry {
	b := e.Normal()
	if b == nil {
		return nil
	}
	if b.Type == Standard {
		b.Type = ""
	}
	if b.Username == DefaultUsername(b.Principal) {
		b.Username = ""
	}
	return b
}

// Equal reports whether two normal entries are the same, or both absent.
func (e *Entry) Equal(other *Entry) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.Principal == other.Principal && e.Type == other.Type && e.SameIdentity(other) &&
		maps.EqualFunc(e.Policies, other.Policies, Scope.Equal)
}

// SameIdentity reports whether both entries exist and have the same username and groups.
func (e *Entry) SameIdentity(other *Entry) bool {
	return e != nil && other != nil && e.Username == other.Username && slices.Equal(e.Groups, other.Groups)
}

// Covers reports whether e gives all the access that other gives.
func (e *Entry) Covers(other *Entry) bool {
	if e == nil || other == nil {
		return other == nil
	}
	for policy, scope := range other.Policies {
		if !e.Scope(policy).Covers(scope) {
			return false
		}
	}
	return e.Type == other.Type && e.Username == other.Username && Subset(other.Groups, e.Groups)
}

// Scope returns where the entry holds a policy.
func (e *Entry) Scope(p Policy) Scope {
	if e == nil {
		return Scope{}
	}
	return e.Policies[p]
}

// PolicyList returns the entry's policies, sorted.
func (e *Entry) PolicyList() []Policy {
	if e == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(e.Policies))
}

// HasPolicyOrGroup reports whether the entry exists, and gives more than its username.
func (e *Entry) HasPolicyOrGroup() bool { return e != nil && len(e.Policies)+len(e.Groups) > 0 }

// HoldsServicePolicy reports whether the entry holds a policy that exists for an AWS service's use.
func (e *Entry) HoldsServicePolicy() bool {
	return slices.ContainsFunc(e.PolicyList(), Policy.IsServices)
}

// IsNode reports whether the entry exists and has a node type.
func (e *Entry) IsNode() bool { return e != nil && e.Type.IsNode() }

// IsClusterAdmin reports whether the entry holds the cluster admin policy at cluster scope.
func (e *Entry) IsClusterAdmin() bool {
	return e != nil && !e.Type.IsNode() && e.Scope(ClusterAdminPolicy.In(e.Principal.Partition())).Cluster
}

// WithScope returns the entry holding a policy at a scope; without the policy if that is zero.
func (e *Entry) WithScope(p Policy, s Scope) *Entry {
	if e == nil {
		return nil
	}
	c := e.Normal()
	if c.Policies == nil {
		c.Policies = map[Policy]Scope{}
	}
	c.Policies[p] = s
	if s.IsZero() {
		delete(c.Policies, p)
	}
	return c.Normal()
}

// WithIdentity returns the entry with another username and groups.
func (e *Entry) WithIdentity(username string, groups []string) *Entry {
	if e == nil {
		return nil
	}
	c := *e
	c.Username, c.Groups = username, groups
	return c.Normal()
}

// Bare returns the entry as EKS creates it: without policies.
func (e *Entry) Bare() *Entry {
	if e == nil {
		return nil
	}
	c := *e
	c.Policies = nil
	return c.Normal()
}

// String sums the entry up on one line, leaving out its principal and EKS's defaults.
func (e *Entry) String() string {
	if e == nil {
		return "no entry"
	}
	var parts []string
	brief := e.Brief()
	if brief.Type != "" {
		parts = append(parts, "type "+string(brief.Type))
	}
	if brief.Username != "" {
		parts = append(parts, "username "+brief.Username)
	}
	if len(brief.Groups) > 0 {
		parts = append(parts, "groups "+List(brief.Groups))
	}
	for _, policy := range e.PolicyList() {
		parts = append(parts, string(policy.Name())+" ("+e.Scope(policy).String()+")")
	}
	return cmp.Or(strings.Join(parts, "; "), "entry without policies")
}

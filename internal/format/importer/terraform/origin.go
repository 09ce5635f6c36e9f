package terraform

import (
	"cmp"
	"slices"
	"strings"

	"eksdrift/internal/model/access"
)

// Origin is where a value that is unknown until apply comes from. Values of one origin will be equal.
type Origin struct {
	Address, Attribute string
	// IAM is set if the origin is a role or user that the plan makes with the provider of the resource that refers to it.
	IAM *IAMName
}

// IAMName is a role or user as a plan names it.
type IAMName struct {
	Role bool
	// Path and Name are empty if they are unknown until apply.
	Path, Name string
}

// Is reports whether a principal is known to have that name, and may have that path.
func (n IAMName) Is(p access.Principal) bool {
	_, rest, _ := strings.Cut(p.Resource(), "/")
	return n.Role == p.IsRole() && n.Name == p.Name() && (n.Path == "" || n.Path+n.Name == "/"+rest)
}

// Principal returns the ARN that the origin will have in a cluster's account, or "" if the plan does not tell.
func (o Origin) Principal(cluster access.ClusterARN) access.Principal {
	if o.IAM == nil || o.IAM.Name == "" || o.IAM.Path == "" || cluster == "" {
		return ""
	}
	kind := map[bool]string{true: "role", false: "user"}[o.IAM.Role]
	return access.Name{Text: kind + o.IAM.Path + o.IAM.Name}.In(cluster.Partition(), cluster.Account())
}

// fault says why EKS would refuse whatever ARN the origin turns out to have for a kind of resource, or returns nil.
func (o Origin) fault(kind Kind) *access.InvalidError {
	steps := stepsOf(o.Address)
	if len(steps) < 2 || o.Attribute != "arn" {
		return nil
	}
	switch resourceType := steps[len(steps)-2].name; {
	case slices.Contains([]string{"aws_iam_instance_profile", "aws_iam_group", "aws_iam_policy"}, resourceType):
		return access.Invalid("name a role or a user", "%s is not an IAM role or user", o.Address)
	case resourceType == "aws_iam_service_linked_role" && kind == EntryKind:
		return access.Invalid("leave the entry to AWS", "%s is a service-linked role, which EKS does not let you give an entry", o.Address)
	}
	return nil
}

// unknownValues explains the values of one plan that are unknown until apply. Only an instance that the plan changes, or
// has yet to read, can make a value unknown.
type unknownValues struct {
	root module
	// pending holds the keys of those instances, by their resource.
	pending map[string][]string
	// kinds holds the kind of each instance that is read.
	kinds map[string]Kind
}

func newUnknownValues(d *document) unknownValues {
	u := unknownValues{root: module{config: &d.Configuration.Root}, pending: map[string][]string{}, kinds: map[string]Kind{}}
	for _, address := range d.Changes.pending {
		resource, key := splitKey(address)
		u.pending[resource] = append(u.pending[resource], key)
	}
	for _, item := range d.Changes.items {
		u.kinds[item.Address] = item.kind
	}
	return u
}

// causes returns what can make an argument unknown, and whether that is all.
func (u unknownValues) causes(address, path string) (causes []Origin, all bool) {
	at, found := u.root.site(address)
	if !found {
		return nil, false
	}
	var t trace
	references := at.block.Arguments.of(path)
	t.follow(at, references)
	own, _ := splitKey(address)
	for _, to := range t.targets {
		keys := u.pending[to.resource]
		if _, declared := u.root.site(to.resource); !declared && len(keys) == 0 {
			t.lost = true
		}
		// Terraform cuts a reference short at a computed key. With equally many instances, count.index has no offset.
		sameKey := to.iterated || (to.attribute == "" && (slices.Contains(references, "each.key") ||
			(slices.Contains(references, "count.index") && len(keys) == len(u.pending[own]))))
		if to.key != "" || (sameKey && slices.Contains(keys, at.key)) {
			keys = access.Filter(keys, func(key string) bool { return key == cmp.Or(to.key, at.key) })
		}
		for _, key := range keys[:min(len(keys), 2)] { // Two tell as little as more.
			if cause := (Origin{Address: to.resource + key, Attribute: to.attribute}); !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
	}
	return causes, !t.lost
}

// isDefault reports whether an argument is unknown only because the configuration leaves it to the provider.
func (u unknownValues) isDefault(address, path string) bool {
	causes, all := u.causes(address, path)
	return all && len(causes) == 0
}

// quarry is a value whose origin is looked for.
type quarry struct {
	// carriedBy reports whether an attribute holds such a value whole, and is no mere part of one.
	carriedBy func(attribute string) bool
	// ownedBy reports whether such a value begins at a kind of resource.
	ownedBy func(Kind) bool
}

var (
	principalsARN = quarry{func(a string) bool { return a == "arn" || a == "node_role" || strings.HasSuffix(a, "_arn") }, Kind.isIAM}
	clustersName  = quarry{
		func(a string) bool { return a == "id" || a == "name" || a == string(ClusterName) }, func(k Kind) bool { return k == ClusterKind },
	}
)

// origin follows an argument for as long as its one cause is the same value in another place.
func (u unknownValues) origin(address, path string, q quarry) Origin {
	at := Origin{Address: address, Attribute: path}
	for range maxHops {
		causes, all := u.causes(at.Address, at.Attribute)
		if !all || len(causes) != 1 {
			break
		}
		// A reference with a computed key has lost its attribute, which only on a kind that is read can be told.
		switch cause, kind := causes[0], u.kinds[causes[0].Address]; {
		case !q.carriedBy(cause.Attribute) && (cause.Attribute != "" || kind == ""):
			return at
		case q.ownedBy(kind):
			return Origin{Address: cause.Address}
		default:
			at = Origin{Address: cause.Address, Attribute: cmp.Or(cause.Attribute, at.Attribute)}
		}
	}
	return at
}

// maxHops is more than any chain of references that Terraform accepts needs, and ends a cycle.
const maxHops = 20

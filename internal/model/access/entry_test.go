package access_test

import (
	"reflect"
	"testing"

	"eksdrift/internal/model/access"
)

type policies = map[access.Policy]access.Scope

func TestNormalEntriesAreEqual(t *testing.T) {
	const user access.Principal = iam + "user/team/ci"
	for name, c := range map[string]struct {
		declared, live access.Entry
		want           bool
	}{
		"a role's generated username has no path": {access.Entry{Principal: role},
			access.Entry{Principal: role, Type: access.Standard, Username: "arn:aws:sts::111122223333:assumed-role/dev/{{SessionName}}"}, true},
		"a user's generated username is its ARN": {access.Entry{Principal: user},
			access.Entry{Principal: user, Username: string(user), Groups: []string{}, Policies: policies{}}, true},
		"a node's username and groups are EKS's": {access.Entry{Type: access.EC2Linux},
			access.Entry{Type: access.EC2Linux, Username: "system:node:x", Groups: []string{"system:nodes"}}, true},
		"the order of groups does not count": {access.Entry{Groups: []string{"a", "b"}}, access.Entry{Groups: []string{"b", "a", "b"}},
			true},
		"the order of namespaces does not count": {access.Entry{Policies: policies{view: access.Namespaces("a", "b")}},
			access.Entry{Policies: policies{view: {Namespaces: []string{"b", "a"}}}}, true},
		"a chosen username counts": {access.Entry{Principal: role}, access.Entry{Principal: role, Username: "x"}, false},
		"a group counts":           {access.Entry{}, access.Entry{Groups: []string{"a"}}, false},
		"the type counts":          {access.Entry{Type: access.EC2Linux}, access.Entry{Type: access.EC2Windows}, false},
		"a scope counts": {access.Entry{Policies: policies{view: access.Namespaces("*")}},
			access.Entry{Policies: policies{view: access.ClusterScope()}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.declared.Normal().Equal(c.live.Normal()); got != c.want {
				t.Errorf("equal: %t", got)
			}
			if !c.live.Brief().Normal().Equal(c.live.Normal()) {
				t.Errorf("the brief form %s means something else", c.live.Brief())
			}
		})
	}
}

func TestAbsentEntry(t *testing.T) {
	var absent *access.Entry
	for _, derived := range []*access.Entry{
		absent.Normal(), absent.Brief(), absent.Bare(), absent.WithScope(view, access.ClusterScope()), absent.WithIdentity("a", nil),
	} {
		if derived != nil {
			t.Errorf("%s came from nothing", derived)
		}
	}
	present := &access.Entry{}
	if !absent.Equal(nil) || absent.Equal(present) || absent.Covers(present) || !present.Covers(absent) ||
		absent.IsClusterAdmin() || absent.String() != "no entry" {
		t.Error("an absent entry passes for a present one")
	}
}

func TestCovers(t *testing.T) {
	base := (&access.Entry{Principal: role, Groups: []string{"a"}, Policies: policies{view: access.Namespaces("web")}}).Normal()
	for name, c := range map[string]struct {
		entry *access.Entry
		want  bool
	}{
		"itself":           {base, true},
		"a wider scope":    {base.WithScope(view, access.ClusterScope()), true},
		"more groups":      {base.WithIdentity("", []string{"b", "a"}), true},
		"another scope":    {base.WithScope(view, access.Namespaces("api")), false},
		"a lost policy":    {base.WithScope(view, access.Scope{}), false},
		"no policies":      {base.Bare(), false},
		"a lost group":     {base.WithIdentity("", nil), false},
		"another username": {base.WithIdentity("x", base.Groups), false},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.entry.Covers(base); got != c.want {
				t.Errorf("%s covers: %t", c.entry, got)
			}
		})
	}
	if got := base.String(); got != "groups a; AmazonEKSViewPolicy (namespaces web)" {
		t.Errorf("deriving entries changed the original to %s", got)
	}
}

func TestIsClusterAdmin(t *testing.T) {
	admin := access.ClusterAdminPolicy.In("aws")
	for name, c := range map[string]struct {
		entry access.Entry
		want  bool
	}{
		"at cluster scope": {access.Entry{Principal: role, Policies: policies{admin: access.ClusterScope()}}, true},
		"in another partition": {access.Entry{Principal: "arn:aws-cn:iam::111122223333:role/a",
			Policies: policies{access.ClusterAdminPolicy.In("aws-cn"): access.ClusterScope()}}, true},
		"not in namespaces":    {access.Entry{Principal: role, Policies: policies{admin: access.Namespaces("*")}}, false},
		"not the lesser admin": {access.Entry{Principal: role, Policies: policies{access.AdminPolicy.In("aws"): access.ClusterScope()}}, false},
		"not a node":           {access.Entry{Principal: role, Type: access.EC2, Policies: policies{admin: access.ClusterScope()}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.entry.IsClusterAdmin(); got != c.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

func TestScopes(t *testing.T) {
	in, all, none := access.Namespaces, access.ClusterScope(), access.Scope{}
	for name, c := range map[string]struct{ a, b, union, intersection access.Scope }{
		"namespaces overlap":           {in("b", "a"), in("b", "c"), in("a", "b", "c"), in("b")},
		"the cluster holds everything": {all, in("a"), all, in("a")},
		"wildcards are literal":        {in("dev-*"), in("dev-1"), in("dev-*", "dev-1"), none},
		"no namespaces is nowhere":     {in(), in(), none, none},
	} {
		t.Run(name, func(t *testing.T) {
			got := []access.Scope{c.a.Union(c.b), c.b.Union(c.a), c.a.Intersect(c.b), c.b.Intersect(c.a)}
			if want := []access.Scope{c.union, c.union, c.intersection, c.intersection}; !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			if !c.union.Covers(c.a) || c.intersection.Covers(c.union) != c.a.Equal(c.b) {
				t.Error("Covers disagrees")
			}
		})
	}
}

package desired

import (
	"cmp"
	"fmt"
	"maps"

	"eksdrift/internal/model/access"
)

// Unite merges two declarations of one principal: policies and groups unite, and a field that
// one omits is the other's. Two different types or usernames are an error.
func Unite(a, b Declaration) (Declaration, error) {
	u := newUnion(a)
	if err := u.add(b); err != nil {
		return a, err
	}
	return u.result(), nil
}

// union gathers the declarations of one principal. Its lists are sorted only at the end, so many sources take linear time.
type union struct{ Declaration }

func newUnion(first Declaration) *union {
	u := &union{Declaration{Entry: access.Entry{Principal: first.Principal, Policies: map[access.Policy]access.Scope{}}}}
	u.take(first)
	return u
}

// add takes a declaration in, or says why it conflicts and leaves the union as it was.
func (u *union) add(d Declaration) error {
	conflict := func(field access.Field, x, y string) error {
		cause := fmt.Sprintf("%s is declared with the %s %q and also %q", u.Principal, field, x, y)
		return &access.InvalidError{Field: field, Cause: cause, Fix: "make them agree, or keep one"}
	}
	entryType := cmp.Or(u.Type, d.Type)
	isPersons := func(e access.Entry) bool {
		return e.Username != "" || len(e.Groups) > 0 || (len(e.Policies) > 0 && !entryType.TakesPolicies())
	}
	switch {
	case u.Principal != d.Principal:
		return conflict(access.FieldPrincipal, string(u.Principal), string(d.Principal))
	case u.Type != "" && d.Type != "" && u.Type != d.Type:
		return conflict(access.FieldType, string(u.Type), string(d.Type))
	case u.Username != "" && d.Username != "" && u.Username != d.Username:
		return conflict(access.FieldUsername, u.Username, d.Username)
	case entryType.IsNode() && (isPersons(u.Entry) || isPersons(d.Entry)):
		return conflict(access.FieldType, string(entryType), string(access.Standard))
	}
	u.take(d)
	return nil
}

func (u *union) take(d Declaration) {
	u.BreakGlass, u.Type, u.Username = u.BreakGlass || d.BreakGlass, cmp.Or(u.Type, d.Type), cmp.Or(u.Username, d.Username)
	u.Groups = append(u.Groups, d.Groups...)
	for policy, scope := range d.Policies {
		held := u.Policies[policy]
		u.Policies[policy] = access.Scope{Cluster: held.Cluster || scope.Cluster, Namespaces: append(held.Namespaces, scope.Namespaces...)}
	}
}

func (u *union) result() Declaration {
	d := u.Declaration
	d.Groups, d.Policies = access.Set(d.Groups), nil
	if len(u.Policies) > 0 {
		d.Policies = maps.Clone(u.Policies)
	}
	for policy, scope := range d.Policies {
		d.Policies[policy] = scope.Union(access.Scope{})
	}
	return d
}

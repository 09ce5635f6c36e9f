package journal

import (
	"cmp"
	"slices"

	"eksdrift/internal/model/access"
)

// Actor returns the role or user behind the record. It is empty for the stack and for AWS's services.
func (r Record) Actor() access.Principal {
	if r.Change != nil {
		return r.Change.Actor.Principal
	}
	name, _ := access.ParseName(r.By)
	return name.Principal
}

// Select returns the records that an actor made, cut down to what concerns a principal. A zero name selects all.
// A name is looked for in the records themselves, which also know the principals that IAM has forgotten.
func Select(records []Record, principal, actor access.Name) ([]Record, error) {
	var named, acting []access.Principal
	for _, r := range records {
		named, acting = append(named, r.Principals...), append(acting, r.Actor())
	}
	principals, principalErr := meant(principal, named)
	actors, actorErr := meant(actor, acting)
	var selected []Record
	for _, r := range records {
		if actor.Text != "" && !slices.ContainsFunc(actors, r.Actor().SameName) {
			continue
		}
		if principal.Text == "" {
			selected = append(selected, r)
		}
		for _, p := range principals {
			if cut, concerns := r.About(p); concerns {
				selected = append(selected, cut)
			}
		}
	}
	return selected, cmp.Or(principalErr, actorErr)
}

func meant(name access.Name, candidates []access.Principal) ([]access.Principal, error) {
	switch {
	case name.Text == "":
		return nil, nil
	case name.Principal != "":
		return []access.Principal{name.Principal}, nil
	}
	return name.Among(candidates)
}

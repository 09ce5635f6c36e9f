package order

import (
	"errors"
	"fmt"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/doors"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

// AcceptDoors returns the order that makes one subject's open finding about aws-auth or RBAC part of the reference.
// With no subject, it does so for all such findings.
func (a Author) AcceptDoors(subject effective.Label) Order {
	return a.Order(func(f Facts) (Decision, error) {
		changes, err := changesOf(subject, f.Doors.For(f.Live.Cluster.Created).Changes)
		if err != nil {
			return Decision{}, err
		}
		if len(changes) == 0 {
			return Decision{}, errors.New("no such finding about aws-auth or RBAC is open, so there is nothing to accept; see `eksdrift status`")
		}
		d := Decision{Doors: new(f.Doors.Accept(changes)), Type: alert.Accept, Severity: drift.Warning}
		for _, c := range changes {
			if err := notRevoked(f, access.Principal(c.Subject.Name)); err != nil {
				return Decision{}, err
			}
			text := "may " + c.Powers.String()
			if len(c.Powers) == 0 {
				text = "is not mapped as a node role"
			}
			d.Things = append(d.Things, control.ThingOverride{Key: c.Key(), Value: drift.Value(fmt.Sprint(text, c.LostNodes)), Text: text})
		}
		d.Summary = "accepted " + listThings(d.Things, control.ThingOverride.String)
		return d, nil
	})
}

// changesOf returns the open changes that a label or a principal's name means, or all of them for no subject.
func changesOf(subject effective.Label, all []doors.Change) ([]doors.Change, error) {
	open := access.Filter(all, func(c doors.Change) bool { return !c.Reserved })
	exact := access.Filter(open, func(c doors.Change) bool { return subject == "" || subject == c.Subject.Label() })
	name, err := access.ParseName(string(subject))
	if len(exact) > 0 || err != nil {
		return exact, nil //nolint:nilerr // What is no name matches nothing further.
	}
	var principals []access.Principal
	meant := access.Filter(open, func(c doors.Change) bool {
		return c.Subject.Kind == effective.IAM && name.Means(access.Principal(c.Subject.Name))
	})
	for _, c := range meant {
		principals = append(principals, access.Principal(c.Subject.Name))
	}
	if len(meant) > 1 {
		return nil, name.Ambiguous(principals)
	}
	return meant, nil
}

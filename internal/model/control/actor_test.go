package control_test

import (
	"testing"

	"eksdrift/internal/model/control"
)

func TestActor(t *testing.T) {
	for name, c := range map[string]struct {
		actor  control.Actor
		name   string
		person bool
	}{
		"the stack acts as eksdrift":                        {control.Stack(), "eksdrift", false},
		"a person acts under their own name":                {control.Person("oncall"), "oncall", true},
		"the stack's name does not make a person the stack": {control.Person("eksdrift"), "eksdrift", true},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "name", c.actor.Name, c.name)
			equal(t, "is a person", c.actor.IsPerson(), c.person)
			equal(t, "is the stack", c.actor.IsStack(), !c.person)
		})
	}
}

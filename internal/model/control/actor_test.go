package control_test

import (
	"testing"

	"eksdrift/internal/model/control"
	"eksdrift/internal/sim/unit"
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
			unit.Equal(t, "name", c.actor.Name, c.name)
			unit.Equal(t, "is a person", c.actor.IsPerson(), c.person)
			unit.Equal(t, "is the stack", c.actor.IsStack(), !c.person)
		})
	}
}

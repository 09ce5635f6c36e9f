package control_test

import (
	"slices"
	"testing"
	"time"

	"eksdrift/internal/model/control"
	"eksdrift/internal/sim/unit"
)

// pause returns a pause that ends so many minutes after noon.
func pause(by string, minutes time.Duration) control.Pause {
	return control.Pause{Signature: control.Signature{By: by}, Until: noon.Add(minutes * time.Minute)}
}

func TestActiveDropsExpiredPausesAndPutsTheFirstToExpireFirst(t *testing.T) {
	pauses := control.Pauses{pause("ci", 60), pause("ci", 0), pause("oncall", 10), pause("ci", -5)}
	unit.Equal(t, "active", pauses.Active(noon), control.Pauses{pause("oncall", 10), pause("ci", 60)})
}

func TestResume(t *testing.T) {
	for name, c := range map[string]struct {
		pauses, rest control.Pauses
		ended        bool
	}{
		"it ends only the caller's first pause to expire": {
			control.Pauses{pause("ci", 60), pause("ci", 30), pause("oncall", 10)}, control.Pauses{pause("oncall", 10), pause("ci", 60)}, true,
		},
		"it does not end someone else's pause": {control.Pauses{pause("oncall", 10)}, control.Pauses{pause("oncall", 10)}, false},
		"an expired pause is none to end":      {control.Pauses{pause("ci", 0)}, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			before := slices.Clone(c.pauses)
			rest, ended := c.pauses.Resume("ci", noon)
			unit.Equal(t, "rest", rest, c.rest)
			unit.Equal(t, "ended", ended, c.ended)
			unit.Equal(t, "the given pauses", c.pauses, before)
		})
	}
}

package order

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// AcceptThings returns the order that tolerates every open finding of some kinds, for as long as the finding stays
// as it is, and for a length of time at most. Zero sets no limit.
func (a Author) AcceptThings(kinds []drift.Kind, lasts time.Duration) Order {
	o := a.Order(func(f Facts) (Decision, error) {
		d := Decision{Controls: &f.Controls, Type: alert.Accept, Severity: drift.Info}
		for _, survey := range f.Live.Surveys {
			d.warnIf(survey.Failure != "" && survey.Declared(), fmt.Sprintf("%s are left as they are: %s", survey.Kind, survey.Failure))
			for _, thing := range survey.Things {
				found := survey.Compare(thing.Key, "", thing.Value)
				if found == nil || !slices.Contains(kinds, thing.Kind) {
					continue
				}
				override := control.ThingOverride{Signature: a.Sign(f.Now), Key: thing.Key, Watched: survey.Kind, Value: thing.Value, Text: thing.Text}
				if lasts > 0 {
					override.Until = f.Now.Add(lasts)
				}
				f.Controls.AcceptThing(override)
				d.Things = append(d.Things, override)
				if found.Severity == drift.Critical {
					d.Severity = drift.Warning
				}
			}
		}
		if len(d.Things) == 0 {
			const nothing = "no such finding is open, so there is nothing to accept; a notice about what is not declared needs no answer"
			return Decision{}, errors.New(strings.Join(append([]string{nothing}, d.Warnings...), "; "))
		}
		d.Summary = "accepted " + listThings(d.Things, control.ThingOverride.String)
		if lasts > 0 {
			d.Summary += ", until " + f.Now.Add(lasts).UTC().Format(time.RFC3339)
		}
		return d, nil
	})
	o.AllKinds = true
	return o
}

// EndThingAcceptance returns the order that ends the acceptances of some kinds of finding.
func (a Author) EndThingAcceptance(kinds []drift.Kind) Order {
	return a.Order(func(f Facts) (Decision, error) {
		d := Decision{Controls: &f.Controls, Type: alert.Accept, Severity: drift.Info}
		for _, override := range f.Controls.Things {
			if slices.Contains(kinds, override.Kind) && !override.Expired(f.Now) {
				// The next run drops the override, and so knows whom to name for the finding that returns.
				override.Signature, override.Until = a.Sign(f.Now), f.Now
				f.Controls.AcceptThing(override)
				d.Things = append(d.Things, override)
			}
		}
		if len(d.Things) == 0 {
			return Decision{}, errors.New("no such setting is accepted; `eksdrift status` lists what is")
		}
		d.Summary = "ended the acceptance of " + listThings(d.Things, control.ThingOverride.Label)
		return d, nil
	})
}

func listThings(things []control.ThingOverride, word func(control.ThingOverride) string) string {
	words := make([]string, len(things))
	for i, thing := range things {
		words[i] = word(thing)
	}
	return strings.Join(words, " and ")
}

// AcceptedPlane returns the declared keys that the decision accepts, with their live values.
func (d Decision) AcceptedPlane(declared access.ControlPlane, live access.Configuration, providers []access.Provider) access.ControlPlane {
	var plane access.ControlPlane
	accepts := func(kind drift.Kind) bool {
		return slices.ContainsFunc(d.Things, func(o control.ThingOverride) bool { return o.Kind == kind })
	}
	all := live.Declared(nil)
	if accepts(drift.EndpointAccess) {
		plane.Endpoint = all.Endpoint
	}
	if accepts(drift.Logging) {
		plane.Logging = all.Logging
	}
	if accepts(drift.DeletionProtection) {
		plane.DeletionProtection = all.DeletionProtection
	}
	if accepts(drift.OIDCProvider) {
		plane.Providers = providers
	}
	return desired.PlanePart(plane, desired.PlaneKeys(declared)...)
}

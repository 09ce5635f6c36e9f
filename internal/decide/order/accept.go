package order

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// Accept returns the order that lets a principal's live entry, or its absence, override the sources until they agree.
func (a Author) Accept(p access.Principal) Order { return a.AcceptFor(p, 0) }

// AcceptFor is Accept for a length of time at most. Zero sets no limit.
func (a Author) AcceptFor(p access.Principal, lasts time.Duration) Order {
	return a.Order(func(f Facts) (Decision, error) {
		if err := errors.Join(notRevoked(f, p), acceptable(f, p)); err != nil {
			return Decision{}, err
		}
		live := f.Live.Entry(p)
		override := control.Override{Signature: a.Sign(f.Now), Entry: live, Declared: f.Declared.Entries[p] != nil}
		d := Decision{Controls: &f.Controls, Accepts: live, Type: alert.Accept, Severity: drift.Info}
		d.Summary = fmt.Sprintf("accepted %s as it is: %s", p.Name(), live)
		if lasts > 0 {
			override.Until = f.Now.Add(lasts)
			d.Summary += ", until " + override.Until.UTC().Format(time.RFC3339)
		}
		f.Controls.Accept(p, override)
		f.Controls.DropAgreed(f.Declared)
		critical := func(found drift.Finding) bool { return found.Severity == drift.Critical }
		if slices.ContainsFunc(drift.Differences(f.Desired.Entries[p], live), critical) {
			d.Severity = drift.Warning
		}
		return d, nil
	}, p)
}

// EndAcceptance returns the order that ends a principal's acceptance. What was accepted is then drift again.
func (a Author) EndAcceptance(p access.Principal) Order {
	return a.Order(func(f Facts) (Decision, error) {
		override, accepted := f.Controls.Overrides[p]
		if !accepted {
			return Decision{}, fmt.Errorf("nothing of %s is accepted; `eksdrift status` lists what is", p)
		}
		// The next run drops the override, and so knows whom to name for the drift that returns.
		override.Signature, override.Until = a.Sign(f.Now), f.Now
		f.Controls.Accept(p, override)
		return Decision{Controls: &f.Controls, Type: alert.Accept, Severity: drift.Info, Summary: "ended the acceptance of " + p.Name()}, nil
	}, p)
}

// EndAuthModeAcceptance returns the order that lets the declared authentication mode count again.
func (a Author) EndAuthModeAcceptance() Order {
	return a.Order(func(f Facts) (Decision, error) {
		if f.Controls.AuthMode == nil {
			return Decision{}, errors.New("no authentication mode is accepted; `eksdrift status` lists what is")
		}
		f.Controls.AuthMode = nil
		const summary = "ended the acceptance of the authentication mode"
		return Decision{Controls: &f.Controls, Type: alert.Accept, Severity: drift.Info, Summary: summary}, nil
	})
}

func acceptable(f Facts, p access.Principal) error {
	switch live := f.Live.Entry(p); {
	case !f.Judges(p):
		return fmt.Errorf("%s is not compared with desired state on this cluster, so there is nothing to accept", p)
	case len(f.Controls.GrantsOf(p)) > 0:
		return fmt.Errorf("%s has a temporary grant, which accepting would make permanent; end it first with `eksdrift grant --end`", p)
	case live == nil && f.Live.Implied(p) != nil:
		return fmt.Errorf("%s needs an entry for %s; remove that, or add the role to `ignore`", f.Live.Owners[p].Name, p)
	case live.Equal(f.Declared.Entries[p]) && live.Equal(f.Desired.Entries[p]):
		return fmt.Errorf("%s is as desired (%s), so there is nothing to accept; check the ARN's path against `eksdrift plan`", p, live)
	}
	return nil
}

// AcceptAuthMode returns the order that lets the live authentication mode override the declared one.
func (a Author) AcceptAuthMode() Order {
	return a.Order(func(f Facts) (Decision, error) {
		live := f.Live.Cluster.AuthMode
		if wanted := f.Desired.Settings.AuthenticationMode; wanted == "" || wanted == live {
			return Decision{}, fmt.Errorf("the authentication mode, %s, is no finding, so there is nothing to accept", live)
		}
		f.Controls.AuthMode = &control.ModeOverride{Signature: a.Sign(f.Now), Mode: live}
		f.Controls.DropAgreed(f.Declared)
		summary := "accepted the authentication mode " + string(live)
		return Decision{Controls: &f.Controls, Type: alert.Accept, Severity: drift.Info, Summary: summary}, nil
	})
}

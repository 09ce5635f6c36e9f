package timing_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestAttribute(t *testing.T) {
	// Every case is about an extra view policy.
	finding := drift.Finding{Key: drift.Key{Kind: drift.ExtraAssociation, Policy: view}}
	cause := func(kind drift.CauseKind, by string) *drift.Cause { return &drift.Cause{Kind: kind, By: by} }
	call := func(actor access.Actor, policy access.Policy) access.Change {
		return access.Change{Time: noon, Call: access.AssociatePolicy, Actor: actor, Policy: policy}
	}
	webDev, eks := access.Actor{ARN: "web-dev"}, access.Actor{Service: "eks.amazonaws.com"}

	for name, c := range map[string]struct {
		evidence timing.Evidence
		author   timing.Author
		kind     drift.CauseKind
		named    string
	}{
		"a held change is the trusted writer's, whatever else is known": {
			timing.Evidence{
				Hold: cause(drift.EventCause, "terraform-ci"), Calls: []access.Change{call(webDev, view)},
				Order: cause(drift.OrderCause, "oncall"), Push: cause(drift.PushCause, "platform-admin"),
			},
			timing.TrustedWriter, drift.EventCause, "terraform-ci",
		},
		"an AWS service's own call is the service's": {
			timing.Evidence{Calls: []access.Change{call(eks, view)}, Push: cause(drift.PushCause, "platform-admin")},
			timing.Service, drift.EventCause, "eks.amazonaws.com",
		},
		"any other call is a stranger's, even beside an order and a push": {
			timing.Evidence{
				Calls: []access.Change{call(webDev, view)}, Order: cause(drift.OrderCause, "oncall"), Push: cause(drift.PushCause, "platform-admin"),
			},
			timing.Stranger, drift.EventCause, "web-dev",
		},
		"a call through CloudFormation is a stranger's": {
			timing.Evidence{Calls: []access.Change{call(access.Actor{ARN: "web-dev", Service: "cloudformation.amazonaws.com"}, view)}},
			timing.Stranger, drift.EventCause, "web-dev",
		},
		"an order comes before a push": {
			timing.Evidence{Order: cause(drift.OrderCause, "oncall"), Push: cause(drift.PushCause, "platform-admin")},
			timing.Operator, drift.OrderCause, "oncall",
		},
		"a push comes before what earlier runs found": {
			timing.Evidence{Push: cause(drift.PushCause, "platform-admin"), Earlier: *cause(drift.EventCause, "web-dev")},
			timing.Operator, drift.PushCause, "platform-admin",
		},
		"without news the earlier cause stands": {
			timing.Evidence{Earlier: *cause(drift.EventCause, "web-dev")}, timing.Nobody, drift.EventCause, "web-dev",
		},
		"the newest call wins": {
			timing.Evidence{Calls: []access.Change{call(eks, view), call(webDev, view)}}, timing.Stranger, drift.EventCause, "web-dev",
		},
		"a later call on another policy does not take the blame": {
			timing.Evidence{Calls: []access.Change{call(webDev, view), call(eks, edit)}}, timing.Stranger, drift.EventCause, "web-dev",
		},
		"a call may have happened a second after its stated time": {
			timing.Evidence{Calls: []access.Change{call(webDev, view)}, NotBefore: noon.Add(time.Second)},
			timing.Stranger, drift.EventCause, "web-dev",
		},
		"an older call explains nothing": {
			timing.Evidence{Calls: []access.Change{call(webDev, view)}, NotBefore: noon.Add(time.Second + 1), Earlier: drift.CausedBy(nil)},
			timing.Nobody, drift.UnknownCause, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := timing.Attribute(finding, c.evidence)
			unit.Equal(t, "author", got.Author, c.author)
			unit.Equal(t, "kind of cause", got.Cause.Kind, c.kind)
			unit.Equal(t, "who is named", got.Cause.Author(), c.named)
		})
	}
}

func TestCanCause(t *testing.T) {
	ofPolicy := []drift.Kind{drift.MissingAssociation, drift.ExtraAssociation, drift.ScopeChanged}
	ofAssociation := []drift.Kind{drift.ExtraAssociation, drift.ScopeChanged, drift.UndeclaredEntry}
	undeclared := drift.Differences(nil, unit.Entry("arn:aws:iam::111122223333:role/web-dev", view))[0]
	// These are all the findings about one principal. Those about a policy are about the view policy.
	var findings []drift.Finding
	for _, k := range ofPolicy {
		findings = append(findings, drift.Finding{Key: drift.Key{Kind: k, Policy: view}})
	}
	findings = append(findings, undeclared, kind(drift.IdentityChanged), kind(drift.TypeChanged),
		kind(drift.MissingEntry), kind(drift.PrincipalGone), kind(drift.PrincipalRecreated))

	for name, c := range map[string]struct {
		call access.Change
		want []drift.Kind
	}{
		"a deletion explains only a missing entry": {access.Change{Call: access.DeleteEntry}, []drift.Kind{drift.MissingEntry}},
		"a creation explains all but a missing entry and what IAM says": {
			access.Change{Call: access.CreateEntry},
			[]drift.Kind{
				drift.MissingAssociation, drift.ExtraAssociation, drift.ScopeChanged, drift.UndeclaredEntry, drift.IdentityChanged, drift.TypeChanged,
			},
		},
		"an update explains the username and groups": {
			access.Change{Call: access.UpdateEntry}, []drift.Kind{drift.UndeclaredEntry, drift.IdentityChanged},
		},
		"an association explains its own policy": {access.Change{Call: access.AssociatePolicy, Policy: view}, ofAssociation},
		"a disassociation explains only its policy's absence": {
			access.Change{Call: access.DisassociatePolicy, Policy: view}, []drift.Kind{drift.MissingAssociation},
		},
		"a call without a policy may be about any":              {access.Change{Call: access.AssociatePolicy}, ofAssociation},
		"an association that is gone again explains nothing":    {access.Change{Call: access.AssociatePolicy, Policy: edit}, nil},
		"a call on the cluster explains nothing about an entry": {access.Change{Call: access.UpdateCluster}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []drift.Kind
			for _, f := range findings {
				if timing.CanCause(c.call, f) {
					got = append(got, f.Kind)
				}
			}
			unit.Equal(t, "explains", got, c.want)
		})
	}
}

func TestShares(t *testing.T) {
	call := func(by string, call access.Call, policy access.Policy, at time.Duration) access.Change {
		return access.Change{Actor: access.Actor{ARN: by}, Call: call, Policy: policy, Time: minute(at)}
	}
	maker, giver := call("maker", access.CreateEntry, "", 1), call("giver", access.AssociatePolicy, view, 2)
	undeclared := drift.Differences(nil, unit.Entry("arn:aws:iam::111122223333:role/web-dev", view))[0]
	for name, c := range map[string]struct {
		earlier  []drift.Share
		evidence timing.Evidence
		want     []string
	}{
		"each part has its own cause, the entry's first": {
			nil, timing.Evidence{Calls: []access.Change{giver}, TrustedCalls: []access.Change{maker}}, []string{"maker", "giver"},
		},
		"an earlier run's knowledge stays": {
			[]drift.Share{{Part: access.EntryPart, Cause: drift.CausedBy(&maker)}}, timing.Evidence{Calls: []access.Change{giver}},
			[]string{"maker", "giver"},
		},
		"a responder has no share": {
			nil, timing.Evidence{Calls: []access.Change{maker, call("responder", access.DisassociatePolicy, edit, 3)}}, []string{"maker"},
		},
		"nor has a call on an earlier entry": {nil, timing.Evidence{Calls: []access.Change{giver}, NotBefore: minute(3)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, share := range timing.Shares(undeclared, c.earlier, c.evidence) {
				got = append(got, share.Author())
			}
			unit.Equal(t, "authors", got, c.want)
		})
	}
}

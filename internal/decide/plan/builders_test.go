package plan_test

import (
	"encoding/json"
	"fmt"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

const (
	prod  access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	fleet access.ClusterARN = "arn:aws:eks:*:*:cluster/*"

	webDev        access.Principal = "arn:aws:iam::111122223333:role/web-dev"
	oncall        access.Principal = "arn:aws:iam::111122223333:role/oncall"
	platformAdmin access.Principal = "arn:aws:iam::111122223333:role/platform-admin"
	pipeline      access.Principal = "arn:aws:iam::111122223333:role/terraform-ci"
	stranger      access.Principal = "arn:aws:iam::111122223333:role/contractor"

	view  access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
	edit  access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
	admin access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
)

var (
	noon  = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	never time.Time

	enforce       = desired.Settings{Mode: desired.Enforce}
	ignoresWebDev = desired.Settings{Mode: desired.Enforce, Ignore: access.Patterns{access.Pattern(webDev)}}
)

type (
	entries    = []*access.Entry
	principals = []access.Principal
)

// minute returns the time so many minutes after noon.
func minute(n time.Duration) time.Time { return noon.Add(n * time.Minute) }

var entry = unit.Entry

// grant gives web-dev the edit policy until a time.
func grant(until time.Time) control.Grant {
	return control.Grant{Principal: webDev, Policy: edit, Scope: access.ClusterScope(), Until: until}
}

func granting(grants ...control.Grant) control.Controls { return control.Controls{Grants: grants} }

func revoking(p access.Principal) control.Controls {
	return control.Controls{Revocations: map[access.Principal]control.Signature{p: {By: "oncall"}}}
}

func accepting(e *access.Entry) control.Controls {
	return control.Controls{Overrides: map[access.Principal]control.Override{e.Principal: {Entry: e}}}
}

// remembering returns a ledger that remembers something of web-dev.
func remembering(m ledger.Memory) ledger.Ledger {
	return ledger.Ledger{Principals: map[access.Principal]*ledger.Memory{webDev: &m}}
}

func event(by access.Principal, call access.Call, p access.Principal, policy access.Policy, at time.Time) access.Change {
	id := fmt.Sprint(call, p, policy, at.Unix())
	return access.Change{
		ID: access.EventID(id), Request: access.RequestID(id), Time: at, Call: call,
		Actor: access.Actor{Principal: by}, Principal: p, Policy: policy,
	}
}

func document(settings desired.Settings, declared ...*access.Entry) desired.Document {
	doc := desired.Document{Source: desired.DefaultSource, Settings: &settings}
	for _, e := range declared {
		doc.Entries = append(doc.Entries, desired.Declaration{Entry: *e.Brief()})
	}
	return doc
}

func push(onto desired.Stored, at time.Time, documents ...desired.Document) desired.Change {
	return must(onto.Apply(desired.Push{Documents: documents, Author: "platform-admin", Time: at}))
}

// own returns a cluster whose one source was pushed two hours before noon.
func own(settings desired.Settings, declared ...*access.Entry) desired.Stored {
	return push(unmanaged(), minute(-120), document(settings, declared...)).Next
}

// baseline returns a cluster with only a baseline.
func baseline(settings desired.Settings, declared ...*access.Entry) desired.Stored {
	stored := push(desired.Stored{Cluster: fleet}, minute(-120), document(settings, declared...)).Next
	return desired.Stored{Cluster: prod, Baselines: []desired.Stored{stored}}
}

func unmanaged() desired.Stored { return desired.Stored{Cluster: prod} }

// input returns the input under a stack whose MaxMode is enforce.
func input(stored desired.Stored, controls control.Controls, remembered ledger.Ledger) plan.Input {
	return must(plan.NewInput(stored, controls, plan.Stack{Settings: plan.Settings{MaxMode: desired.Enforce}}, remembered))
}

// known returns the input after a run that found the cluster as declared, an hour before noon.
func known(stored desired.Stored, controls control.Controls) plan.Input {
	in := input(stored, control.Controls{}, ledger.Ledger{})
	var live entries
	for _, e := range in.Desired.Entries {
		live = append(live, e)
	}
	return input(stored, controls, plan.Decide(in, nil, read(live...), stackAt(minute(-60))).Ledger)
}

// read returns a read of some entries of an old, active cluster. IAM confirms their principals.
func read(live ...*access.Entry) drift.Live {
	l := drift.Live{
		Cluster: drift.Cluster{ARN: prod, Status: drift.Active, AuthMode: access.AuthAPI, Created: minute(-9000)},
		Records: map[access.Principal]drift.Record{}, Identities: map[access.Principal]drift.Identity{},
	}
	for _, e := range live {
		l.Records[e.Principal], l.Identities[e.Principal] = drift.Record{Entry: e}, drift.Identity{Presence: drift.Present, ID: "first"}
	}
	return l
}

// noEntry returns a read that found no entry for web-dev.
func noEntry() drift.Live {
	live := read(entry(webDev))
	live.Records[webDev] = drift.Record{}
	return live
}

func whole(live ...*access.Entry) drift.Live {
	l := read(live...)
	l.Whole, l.AllAdmins = true, true
	return l
}

func stackAt(now time.Time) control.Run {
	return control.Run{ID: "run", Actor: control.Stack(), Now: now}
}

// brief words each verdict as "principal kind action (guard) for trigger".
func brief(verdicts []guard.Verdict) []string {
	var lines []string
	for _, v := range verdicts {
		line := fmt.Sprint(v.Kind, " ", v.Action)
		if v.Principal != "" {
			line = v.Principal.Name() + " " + line
		}
		if v.Guard != "" {
			line += " (" + string(v.Guard) + ")"
		}
		if v.Trigger != guard.Drift {
			line += " for " + string(v.Trigger)
		}
		lines = append(lines, line)
	}
	return lines
}

func asJSON(values ...any) string { return string(must(json.Marshal(values))) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

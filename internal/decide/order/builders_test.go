package order_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

const (
	prod access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"

	webDev        access.Principal = "arn:aws:iam::111122223333:role/web-dev"
	platformAdmin access.Principal = "arn:aws:iam::111122223333:role/platform-admin"

	view  access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
	edit  access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
	admin access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
)

var (
	noon      = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	yesterday = noon.Add(-24 * time.Hour)

	oncall    = order.Author{Cluster: prod, By: "oncall", Reason: "an incident"}
	signature = control.Signature{By: "oncall", Reason: "an incident", At: noon}
)

var entry = unit.Entry

func node() *access.Entry { return &access.Entry{Principal: webDev, Type: access.EC2Linux} }

// facts returns noon on a cluster in mode enforce, with a running stack and a working platform-admin.
func facts(declared, live *access.Entry, given func(*order.Facts)) order.Facts {
	f := order.Facts{Now: noon, Live: drift.Live{
		Cluster: drift.Cluster{ARN: prod, Status: drift.Active, AuthMode: access.AuthAPI, Created: yesterday},
		Records: map[access.Principal]drift.Record{webDev: {}}, Ownership: drift.Ownership{Owners: map[access.Principal]drift.Owner{}},
		Identities: map[access.Principal]drift.Identity{webDev: {Presence: drift.Present, ID: "first"}, platformAdmin: {Presence: drift.Present}},
	}}
	f.Stored = desired.Stored{Cluster: prod, Documents: []desired.Document{{}}}
	f.Stack.Settings = plan.Settings{MaxMode: desired.Enforce, Heartbeat: noon}
	f.Declared = desired.State{Settings: desired.Settings{Mode: desired.Enforce}, Entries: map[access.Principal]*access.Entry{}}
	f.Declared.Sources = map[access.Principal][]desired.SourceName{}
	for _, e := range []*access.Entry{entry(platformAdmin, admin), declared} {
		if e != nil {
			f.Declared.Entries[e.Principal], f.Declared.Sources[e.Principal] = e, []desired.SourceName{"team"}
		}
	}
	for _, e := range []*access.Entry{entry(platformAdmin, admin), live} {
		if e != nil {
			f.Live.Records[e.Principal] = drift.Record{Entry: e, Created: yesterday}
		}
	}
	if given != nil {
		given(&f)
	}
	f.Input = f.WithControls(f.Controls)
	return f
}

// These change the facts. All but the first two are about web-dev.
func paused(f *order.Facts)       { f.Controls.Pauses = control.Pauses{{Until: noon.Add(time.Hour)}} }
func noOtherAdmin(f *order.Facts) { delete(f.Declared.Entries, platformAdmin) }
func revoked(f *order.Facts)      { f.Controls.Revoke(webDev, control.Signature{By: "platform-admin"}) }
func ignored(f *order.Facts)      { f.Declared.Settings.Ignore = access.Patterns{access.Pattern(webDev)} }
func ownedByAWS(f *order.Facts)   { f.Live.Owners[webDev] = drift.Owner{Name: "capability argo"} }
func ofNodeGroup(f *order.Facts) {
	f.Live.Owners[webDev] = drift.Owner{Name: "node group blue", NodeType: access.EC2Linux}
}
func recreated(f *order.Facts) {
	f.Live.Identities[webDev] = drift.Identity{Presence: drift.Present, ID: "second", Created: noon}
}
func grantedEdit(f *order.Facts) {
	f.Controls.Grants = []control.Grant{{Principal: webDev, Policy: edit, Scope: access.ClusterScope(), Until: noon.Add(time.Hour)}}
}

// row is one case of an order.
type row struct {
	order          order.Order
	declared, live *access.Entry
	given          func(*order.Facts)
	// refusal is a part of the error. If there is to be one, the other results are not looked at.
	refusal  string
	steps    []string
	severity drift.Severity
	// warnings has a part of each warning.
	warnings []string
}

func check(t *testing.T, rows map[string]row) {
	t.Helper()
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			d, err := r.order.Decide(facts(r.declared, r.live, r.given))
			if err != nil || r.refusal != "" {
				if r.refusal == "" || !strings.Contains(fmt.Sprint(err), r.refusal) {
					t.Errorf("got the error %v, want %q", err, r.refusal)
				}
				return
			}
			var steps []string
			for _, step := range d.Steps {
				steps = append(steps, step.String())
			}
			unit.Equal(t, "steps", steps, r.steps)
			unit.Equal(t, "severity", d.Severity, r.severity)
			if !slices.EqualFunc(d.Warnings, r.warnings, strings.Contains) {
				t.Errorf("warnings:\n got %q\nwant %q", d.Warnings, r.warnings)
			}
		})
	}
}

func decide(t *testing.T, o order.Order, f order.Facts) order.Decision {
	t.Helper()
	d, err := o.Decide(f)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

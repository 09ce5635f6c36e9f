package desired_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

const (
	planeCluster  = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	planeBaseline = "arn:aws:eks:*:*:cluster/*"
	corpProvider  = `oidcProviders: [{name: corp, issuerUrl: "https://id.example.com", clientId: eks}]`
)

// planeOf reads the keys of a control plane.
func planeOf(t *testing.T, keys string) access.ControlPlane {
	t.Helper()
	text := fmt.Sprintf("apiVersion: eksdrift/v1\ncluster: %s\nentries: []\ncontrolPlane: {%s}", planeCluster, keys)
	documents, problems := statefile.Parse("f", strings.NewReader(text))
	if problems.Failed() {
		t.Fatal(problems.Err())
	}
	return documents[0].ControlPlane
}

func TestControlPlanesMerge(t *testing.T) {
	for name, c := range map[string]struct{ a, b, snapshot, baseline, want, conflict string }{
		"key by key": {a: "endpoint: {public: false}", b: "endpoint: {private: true}, oidcProviders: []",
			want: "endpoint: {public: false, private: true}, oidcProviders: []"},
		"log types unite": {a: "logging: [audit]", b: "logging: []", baseline: "logging: [api]", want: "logging: [api, audit]"},
		"no log stays so": {b: "logging: []", want: "logging: []"},
		"a switch differs": {a: "deletionProtection: true", b: "deletionProtection: false",
			conflict: "deletionProtection is true and also false"},
		"providers differ": {a: "oidcProviders: []", b: corpProvider, conflict: "oidcProviders is [] and also [corp"},
		"the same addresses": {a: "endpoint: {publicCidrs: [0.0.0.0/0]}", b: "endpoint: {publicCidrs: [0.0.0.0/1, 128.0.0.0/1]}",
			want: "endpoint: {publicCidrs: [0.0.0.0/0]}"},
		"blocks do not unite": {a: "endpoint: {publicCidrs: [0.0.0.0/0]}", b: "endpoint: {publicCidrs: [0.0.0.0/1]}", conflict: "publicCidrs is"},
		"no way in":           {a: "endpoint: {private: false}", b: "endpoint: {public: false}", conflict: "turn off both"},
		"the cluster wins over a baseline": {a: "endpoint: {public: true}, oidcProviders: []",
			baseline: "endpoint: {public: false, private: true}, " + corpProvider,
			want:     "endpoint: {public: true, private: true}, oidcProviders: []"},
		"a baseline does not close the last way in": {a: "endpoint: {private: false}", baseline: "endpoint: {public: false}",
			want: "endpoint: {private: false}"},
		"the snapshot gives way to a source": {a: "deletionProtection: true, logging: []",
			snapshot: "deletionProtection: false, logging: [api], oidcProviders: []",
			want:     "deletionProtection: true, logging: [], oidcProviders: []"},
		"the snapshot gives way to a baseline": {baseline: "endpoint: {public: false}, logging: [audit]",
			snapshot: "endpoint: {public: true, private: false}, logging: [api]", want: "endpoint: {public: false}, logging: [audit]"},
	} {
		t.Run(name, func(t *testing.T) {
			stored := desired.Stored{Cluster: planeCluster, Baselines: []desired.Stored{
				{Cluster: planeBaseline, Documents: []desired.Document{{Source: "fleet", ControlPlane: planeOf(t, c.baseline)}}},
			}}
			change, err := stored.Apply(desired.Push{Documents: []desired.Document{
				{Source: "a", ControlPlane: planeOf(t, c.a)}, {Source: "b", ControlPlane: planeOf(t, c.b)},
				{Source: desired.SnapshotSource, ControlPlane: planeOf(t, c.snapshot)},
			}})
			switch got := change.After.ControlPlane; {
			case c.conflict != "":
				if err == nil || !strings.Contains(err.Error(), "sources a and b conflict") || !strings.Contains(err.Error(), c.conflict) {
					t.Errorf("got the error %v, want a conflict with %q", err, c.conflict)
				}
			case err != nil, !reflect.DeepEqual(got, planeOf(t, c.want)):
				t.Errorf("got %q and the error %v", desired.PlaneChanges(access.ControlPlane{}, got), err)
			}
		})
	}
}

func TestLoosened(t *testing.T) {
	const office = "endpoint: {publicCidrs: [198.51.100.0/24]}"
	for _, c := range []struct{ before, after, want string }{
		{"endpoint: {public: false}", "endpoint: {public: true}", "endpoint.public"},
		{"endpoint: {public: true, private: false}", "endpoint: {public: false, private: true}", ""},
		{office, "endpoint: {publicCidrs: [198.51.100.0/23]}", "endpoint.publicCidrs"},
		{office, "endpoint: {publicCidrs: [198.51.100.0/25]}", ""},
		{office, "endpoint: {public: false}", ""},
		{office + ", logging: [api], deletionProtection: true, oidcProviders: []", "",
			"endpoint.publicCidrs, logging, deletionProtection, oidcProviders"},
		{"logging: [audit]", "logging: [api, audit]", ""},
		{"logging: [], deletionProtection: false", "", ""},
		{"oidcProviders: []", corpProvider, "oidcProviders"},
		{corpProvider, strings.Replace(corpProvider, "id.", "other.", 1), "oidcProviders"},
		{corpProvider, "oidcProviders: []", ""},
		{"", office + ", " + corpProvider, ""},
	} {
		if got := access.Join(desired.Loosened(planeOf(t, c.before), planeOf(t, c.after))); got != c.want {
			t.Errorf("from {%s} to {%s}: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestPlanePartKeepsEachKey(t *testing.T) {
	whole := planeOf(t, "endpoint: {public: true, private: true, publicCidrs: [0.0.0.0/0]}, "+
		"logging: [], deletionProtection: false, "+corpProvider)
	keys := desired.PlaneKeys(whole)
	if !reflect.DeepEqual(desired.PlanePart(whole, keys...), whole) {
		t.Errorf("the keys %s are not all", keys)
	}
	for _, key := range keys {
		if got := desired.PlaneKeys(desired.PlanePart(whole, key)); len(got) != 1 || got[0] != key {
			t.Errorf("the part for %s has %s", key, got)
		}
	}
}

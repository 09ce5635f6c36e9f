package desired_test

import (
	"slices"
	"strings"
	"testing"

	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

const rolePrefix = "arn:aws:iam::111122223333:role/"

// sourceOf parses a source whose one entry, for the role a, has those fields in flow style.
func sourceOf(t *testing.T, name desired.SourceName, fields string) desired.Document {
	t.Helper()
	const head = "apiVersion: eksdrift/v1\ncluster: arn:aws:eks:eu-west-1:111122223333:cluster/prod\n"
	text := head + "source: " + string(name) + "\nentries: [{principal: '" + rolePrefix + "a', " + fields + "}]"
	docs, problems := statefile.Parse("f", strings.NewReader(text))
	if problems.Failed() {
		t.Fatal(problems)
	}
	return docs[0]
}

func TestMergeUnitesInEitherOrder(t *testing.T) {
	const view = "policies: [{name: AmazonEKSViewPolicy, "
	for name, c := range map[string]struct{ a, b, want, conflict string }{
		"groups unite": {a: "groups: [x, z]", b: "groups: [w, x]", want: "groups w, x, z"},
		"namespaces unite": {a: view + "namespaces: [b]}]", b: view + "namespaces: [a]}]",
			want: "AmazonEKSViewPolicy (namespaces a, b)"},
		"cluster scope takes in the other": {a: view + "scope: cluster}]", b: view + "namespaces: [a]}]", want: "AmazonEKSViewPolicy (cluster)"},
		"an omitted username is no rival":  {a: "username: x", b: "groups: [g]", want: "username x; groups g"},
		"an omitted type is no rival":      {a: "type: EC2_LINUX", want: "type EC2_LINUX"},
		"an Auto Mode node takes policies": {a: "type: EC2", b: "policies: [{name: AmazonEKSAutoNodePolicy, scope: cluster}]",
			want: "type EC2; AmazonEKSAutoNodePolicy (cluster)"},
		"two usernames conflict":   {a: "username: x", b: "username: z", conflict: "with the username"},
		"two types conflict":       {a: "type: EC2_LINUX", b: "type: STANDARD", conflict: "with the type"},
		"a node takes no groups":   {a: "type: EC2_LINUX", b: "groups: [g]", conflict: "with the type"},
		"a node takes no policies": {a: "type: EC2_LINUX", b: view + "scope: cluster}]", conflict: "with the type"},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := sourceOf(t, "a", c.a), sourceOf(t, "b", c.b)
			for _, docs := range [][]desired.Document{{a, b}, {b, a}} {
				state, err := desired.Merge(docs)
				if c.conflict != "" {
					if err == nil || !strings.Contains(err.Error(), c.conflict) {
						t.Errorf("got %v, want a conflict %s", err, c.conflict)
					}
					continue
				}
				got := state.Entries[rolePrefix+"a"]
				if err != nil || got.String() != c.want || !got.Equal(got.Normal()) || len(state.Sources[got.Principal]) != 2 {
					t.Errorf("got %s from %v (%v), want %s", got, state.Sources, err, c.want)
				}
			}
		})
	}
}

func TestMergeKeepsAnySourcesBreakGlassMark(t *testing.T) {
	state, err := desired.Merge([]desired.Document{
		sourceOf(t, "a", "breakGlass: true"), sourceOf(t, "b", "policies: [{name: AmazonEKSClusterAdminPolicy, scope: cluster}]"),
	})
	if err != nil || !state.BreakGlass[rolePrefix+"a"] || !slices.Equal(state.Admins(), []access.Principal{rolePrefix + "a"}) {
		t.Errorf("got %+v, %v", state, err)
	}
}

func TestMergeLetsTheSnapshotYield(t *testing.T) {
	docs := []desired.Document{sourceOf(t, desired.SnapshotSource, "username: old, groups: [old]"), sourceOf(t, "b", "username: new")}
	docs[0].Entries = append(docs[0].Entries, desired.Declaration{Entry: access.Entry{Principal: rolePrefix + "moved/a"}})
	state, err := desired.Merge(docs)
	if err != nil || state.Entries[rolePrefix+"a"].String() != "username new" || len(state.Principals()) != 2 {
		t.Errorf("got %+v, %v", state, err)
	}
	if len(docs[0].Entries) != 2 || docs[0].Entries[0].Username != "old" {
		t.Errorf("the caller's snapshot became %v", docs[0].Entries)
	}
}

func TestMergeTakesSettingsFromWhicheverSourceBringsThem(t *testing.T) {
	state, err := desired.Merge([]desired.Document{
		{Source: "a"},
		{Source: "b", Settings: &desired.Settings{Mode: desired.Repair}},
		{Source: "c", Settings: &desired.Settings{Mode: desired.Repair, Settle: new(desired.DefaultSettle)}},
	})
	if err != nil || state.Settings.Mode != desired.Repair {
		t.Errorf("got %+v, %v", state.Settings, err)
	}
}

func TestMergeReportsEveryConflict(t *testing.T) {
	a, b := sourceOf(t, "a", "username: x"), sourceOf(t, "b", "username: z")
	a.Settings, b.Settings = &desired.Settings{}, &desired.Settings{Mode: desired.Enforce}
	_, err := desired.Merge([]desired.Document{a, b})
	if err == nil || !strings.Contains(err.Error(), "sources a and b bring different settings") ||
		!strings.Contains(err.Error(), "sources a and b conflict") {
		t.Errorf("got %v", err)
	}
}

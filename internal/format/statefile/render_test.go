package statefile_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

func rendered[T any](t testing.TB, render func(io.Writer, ...T) error, values ...T) string {
	t.Helper()
	var out strings.Builder
	if err := render(&out, values...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantRoundTrip(t *testing.T, docs []desired.Document) {
	t.Helper()
	for _, text := range []string{rendered(t, statefile.Render, docs...), rendered(t, statefile.RenderJSON, docs...)} {
		got, problems := parseText(text)
		if diff := cmp.Diff(docs, got, exactly()); diff != "" {
			t.Fatalf("%s\nread back with %v as\n%s", text, problems, diff)
		}
	}
}

func TestRenderIsStable(t *testing.T) {
	docs, _ := parseText(sampleFile(t))
	slices.Reverse(docs[0].Entries)
	if diff := cmp.Diff(sampleFile(t), rendered(t, statefile.Render, docs...)); diff != "" {
		t.Error(diff)
	}
}

func TestRenderEntriesCanBePasted(t *testing.T) {
	docs, _ := parseText(sampleFile(t))
	_, want, _ := strings.Cut(sampleFile(t), "entries:\n")
	if diff := cmp.Diff(want, rendered(t, statefile.RenderEntries, docs[0].Entries...)); diff != "" {
		t.Error(diff)
	}
}

func TestRenderQuotesWhatOtherReadersOrATerminalWouldMisread(t *testing.T) {
	entry := access.Entry{Principal: rolePrefix + "a", Username: "a\u202eb", Groups: []string{"012", "<<", "a\nb", "no", "team:dev", "web"}}
	want := "  - principal: " + rolePrefix + `a
    username: "a\u202eb"
    groups: ["012", "<<", "a\nb", "no", "team:dev", web]
`
	if diff := cmp.Diff(want, rendered(t, statefile.RenderEntries, desired.Declaration{Entry: entry})); diff != "" {
		t.Error(diff)
	}
}

func TestRenderNeverWidensALostScope(t *testing.T) {
	doc := desired.Document{Cluster: prodARN, Entries: []desired.Declaration{{Entry: access.Entry{
		Principal: rolePrefix + "a", Policies: map[access.Policy]access.Scope{access.AdminPolicy.In("aws"): {}},
	}}}}
	for _, text := range []string{rendered(t, statefile.Render, doc), rendered(t, statefile.RenderJSON, doc)} {
		_, problems := parseText(text)
		wantProblems(t, problems, "f:…has no scope")
	}
}

func TestParseReadsBackWhatRenderWrites(t *testing.T) {
	documents := rapid.Custom(func(t *rapid.T) []desired.Document {
		docs := make([]desired.Document, rapid.IntRange(1, 3).Draw(t, "documents"))
		for i := range docs {
			docs[i] = drawDocument(t, fmt.Sprint("c", i))
		}
		return docs
	})
	for seed := range 200 {
		wantRoundTrip(t, documents.Example(seed))
	}
}

func drawDocument(t *rapid.T, name string) desired.Document {
	cluster, err := access.NewClusterARN("012345678901",
		rapid.SampledFrom([]access.Region{"eu-west-1", "cn-north-1", "us-gov-west-1"}).Draw(t, "region"), name)
	if err != nil {
		t.Fatal(err)
	}
	roles := fmt.Sprintf("arn:%s:iam::%s:role/", cluster.Partition(), cluster.Account())
	patterns := rapid.SliceOfN(rapid.Map(rapid.StringMatching(`[a-z,#:]{0,4}\*`),
		func(s string) access.Pattern { return access.Pattern(roles + s) }), 0, 3)
	doc := desired.Document{
		Cluster: cluster,
		Source:  desired.SourceName(rapid.StringMatching(`null|1e3|[\w.-]{1,8}`).Draw(t, "source")),
		Origin:  rapid.SampledFrom([]desired.Origin{"", desired.FromTerraform}).Draw(t, "origin"),
	}
	if rapid.Bool().Draw(t, "has settings") {
		doc.Settings = &desired.Settings{
			Mode:               rapid.SampledFrom(append(desired.Modes(), "")).Draw(t, "mode"),
			AuthenticationMode: rapid.SampledFrom(append(access.AuthModes(), "")).Draw(t, "authenticationMode"),
			TrustedWriters:     access.Set(patterns.Draw(t, "trustedWriters")),
			Ignore:             access.Set(patterns.Draw(t, "ignore")),
			Settle: rapid.Ptr(rapid.SampledFrom([]time.Duration{0, time.Millisecond, 90 * time.Second, 10 * time.Minute, time.Hour,
				time.Hour + time.Second}), true).Draw(t, "settle"),
			MaxRemovals: rapid.Ptr(rapid.IntRange(0, 99), true).Draw(t, "maxRemovals"),
		}
	}
	for i := range rapid.IntRange(0, 5).Draw(t, "entries") {
		principal := fmt.Sprint(roles, i, rapid.StringMatching(`([!#%&-;=?-~]{1,4}/)?[\w+=,.@-]{1,6}`).Draw(t, "name"), i)
		if entry := drawEntry(t, access.Principal(principal)); len(access.Check(entry, cluster)) == 0 {
			doc.Entries = append(doc.Entries, desired.Declaration{Entry: entry, BreakGlass: rapid.Bool().Draw(t, "breakGlass")})
		}
	}
	return doc
}

func drawEntry(t *rapid.T, principal access.Principal) access.Entry {
	entry := access.Entry{Principal: principal}
	if rapid.Bool().Draw(t, "has type") {
		entry.Type = rapid.SampledFrom(access.EntryTypes()).Draw(t, "type")
	}
	if entry.IsNode() {
		return entry
	}
	text := rapid.OneOf(rapid.StringMatching(`[ -~é😀“\x{a0}\x{2028}\x{202e}\x{feff}]{1,8}`),
		rapid.SampledFrom([]string{"null", "~", "No", "012", "a: b", "a #b", "a:", "*a", "<<", "---", "a,b", "dev:{{SessionName}}"}))
	entry.Username = rapid.OneOf(rapid.Just(""), text).Draw(t, "username")
	entry.Groups = access.Set(rapid.SliceOfN(text, 0, 3).Draw(t, "groups"))
	for _, name := range rapid.SliceOfN(rapid.SampledFrom(access.PolicyNames(access.ForPeople)), 0, 3).Draw(t, "policies") {
		scope := access.Namespaces(rapid.SliceOfN(rapid.StringMatching(`null|[a-z0-9*]{1,4}`), 0, 3).Draw(t, "namespaces")...)
		scope.Cluster = scope.IsZero()
		entry.Policies = entry.WithScope(name.In(principal.Partition()), scope).Policies
	}
	return entry
}

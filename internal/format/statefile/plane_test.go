package statefile_test

import (
	"fmt"
	"io"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

const (
	// planeHead is lines 1 to 4 of a file, the last of which begins the section.
	planeHead    = fileHead + "entries: []\ncontrolPlane:\n"
	baselineHead = "apiVersion: eksdrift/v1\ncluster: arn:aws:eks:*:*:cluster/prod-*\n"
	corp         = `{name: corp, issuerUrl: "https://id.example.com", clientId: eks}`
)

func numbered(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func TestControlPlaneSurvivesParsingAndRendering(t *testing.T) {
	for name, c := range map[string]struct {
		section string
		want    access.ControlPlane
	}{
		"every key, in normal form": {
			`{endpoint: {public: true, private: false, publicCidrs: ["2001:db8::/32", 198.51.100.0/24, 198.51.100.0/24]},
  logging: [scheduler, audit, audit], deletionProtection: false,
  oidcProviders: [{name: "true", issuerUrl: "https://b.example.com/x", clientId: 0123}, ` + corp + "]}",
			access.ControlPlane{
				Endpoint: access.EndpointSpec{Public: new(true), Private: new(false), Blocks: access.Blocks{
					netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("2001:db8::/32"),
				}},
				Logging: []access.LogType{"audit", "scheduler"}, DeletionProtection: new(false),
				Providers: []access.Provider{
					{Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks"},
					{Name: "true", IssuerURL: "https://b.example.com/x", ClientID: "0123"},
				},
			},
		},
		"no log is required": {"{logging: []}", access.ControlPlane{Logging: []access.LogType{}}},
		"no provider":        {"{oidcProviders: []}", access.ControlPlane{Providers: []access.Provider{}}},
		"one switch":         {"{endpoint: {public: false}}", access.ControlPlane{Endpoint: access.EndpointSpec{Public: new(false)}}},
		"nothing":            {"{endpoint: {}}", access.ControlPlane{}},
	} {
		t.Run(name, func(t *testing.T) {
			read := func(text string) desired.Document {
				documents, problems := parseText(text)
				wantProblems(t, problems)
				if got := documents[0].ControlPlane; !reflect.DeepEqual(got, c.want) {
					t.Fatalf("got %#v, want %#v, from:\n%s", got, c.want, text)
				}
				return documents[0]
			}
			doc := read(planeHead + "  " + c.section)
			for _, render := range []func(io.Writer, ...desired.Document) error{statefile.Render, statefile.RenderJSON} {
				var text strings.Builder
				if err := render(&text, doc); err != nil {
					t.Fatal(err)
				}
				read(text.String())
			}
		})
	}
}

func TestControlPlaneProblems(t *testing.T) {
	for section, want := range map[string]string{
		"":                                     "f:4: `controlPlane` has no value; give it a value",
		"  endpoint:":                          "f:5: `endpoint` has no value",
		"  endpoint:\n    public:":             "f:6: `public` has no value",
		"  endpoint: {publicCidrs: null}":      "f:5: `publicCidrs` has no value",
		"  logging:":                           "f:5: `logging` has no value; list them, write [] for none",
		"  oidcProviders: ~":                   "f:5: `oidcProviders` has no value",
		"  deletionProtection:":                "f:5: `deletionProtection` has no value",
		"  deletionProtection: on":             `f:5: "on" is not true or false`,
		"  loging: [audit]":                    `f:5: unknown key "loging" in …did you mean "logging"?`,
		"  logging: audit":                     "f:5: `logging` must be a list",
		"  logging:\n  - api\n  - Audit":       `f:7: "Audit" is not a log type; write audit`,
		"  logging:\n  - api\n  -":             "f:7: an item of `logging` is empty",
		"  endpoint: {publicCidrs: []}":        "f:5: `publicCidrs` is an empty list, which EKS takes for every address",
		"  endpoint: {publicCidrs: [8.8.8.8]}": `f:5: "8.8.8.8" is an address, not a block; write 8.8.8.8/32`,
		"  oidcProviders: [corp]":              "f:5: an OIDC provider must be a mapping",
		"  endpoint: {publicCidrs: [$CIDR]}":   `f:5: "$CIDR" holds the placeholder`,

		"  endpoint:\n    publicCidrs:\n    - 198.51.100.7/24":              `f:7: "198.51.100.7/24" has bits set…write 198.51.100.0/24`,
		"  endpoint:\n    public: false\n    private: false":                "f:7: both public and private access are off",
		"  endpoint:\n    public: false\n    publicCidrs: [0.0.0.0/0]":      "f:7: warning: `publicCidrs` counts only while",
		"  endpoint:\n    publicCidrs: " + numbered(41, "198.51.100.%d/32"): "f:6: there are 41 blocks, and EKS takes at most 40",

		"  oidcProviders: " + numbered(11, `{name: p%[1]d, issuerUrl: "https://%[1]d.example", clientId: c}`): "f:5: there are 11 OIDC providers",

		`  oidcProviders: [{name: a, issuerUrl: "http://a", clientId: c}]`:   `f:5: "http://a" is not an https URL`,
		`  oidcProviders: [{name: a, issuerUrl: "https://a"}]`:               "f:5: `clientId` is missing or empty",
		`  oidcProviders: [{name: "", issuerUrl: "https://a", clientId: c}]`: "f:5: the provider's name is empty",

		"  oidcProviders:\n  - " + corp + "\n  - {name: corp, issuerUrl: 'https://b', clientId: c}": `f:7: …line 6 already has the name "corp"`,
		"  oidcProviders:\n  - " + corp + "\n  - " + strings.Replace(corp, "corp", "b", 1):          "f:7: …line 6 already has the issuerUrl",
	} {
		t.Run(want, func(t *testing.T) {
			_, problems := parseText(planeHead + section)
			wantProblems(t, problems, want)
		})
	}
}

func TestControlPlaneConflictsNameTheLaterLine(t *testing.T) {
	for second, want := range map[string]string{
		"  logging: []\n  endpoint:\n    public: true": "f:13: sources default and b conflict: …endpoint.public is false and also true",
		"  endpoint:\n    private: false":              "f:12: sources default and b conflict: together they turn off both",
	} {
		_, problems := parseText(planeHead + "  endpoint: {public: false}\n---\n" + planeHead + second + "\nsource: b\n")
		wantProblems(t, problems, want)
	}
}

func TestOnlyABaselineWithAControlPlaneMayOmitEntries(t *testing.T) {
	const section = "controlPlane: {logging: [audit]}\n"
	documents, problems := parseText(baselineHead + section)
	wantProblems(t, problems)
	if !documents[0].OmitsEntries {
		t.Error("the document does not say that it has no `entries`")
	}
	for _, text := range []string{fileHead + section, baselineHead, baselineHead + "controlPlane: {}", baselineHead + section + "entries:"} {
		_, problems := parseText(text)
		wantProblems(t, problems, "f:…: `entries` is missing or empty; check that the file is whole")
	}
}

func TestARenderedFileThatEndsInTheControlPlaneIsRefused(t *testing.T) {
	documents, _ := parseText(planeHead + "  {endpoint: {public: false}, logging: [api, audit], oidcProviders: [" + corp + "]}")
	var whole strings.Builder
	if err := statefile.Render(&whole, documents...); err != nil {
		t.Fatal(err)
	}
	for end := range len(strings.TrimSpace(whole.String())) {
		if _, problems := parseText(whole.String()[:end]); !problems.Failed() {
			t.Errorf("this is accepted:\n%s", whole.String()[:end])
		}
	}
}

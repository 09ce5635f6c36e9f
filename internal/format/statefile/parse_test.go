package statefile_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/format/statefile"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

const (
	prodARN    = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	rolePrefix = "arn:aws:iam::111122223333:role/"
	// fileHead is lines 1 and 2 of a file.
	fileHead = "apiVersion: eksdrift/v1\ncluster: " + prodARN + "\n"
	// entryHead is lines 1 to 4 of a file, the last of which begins an entry.
	entryHead = fileHead + "entries:\n- principal: " + rolePrefix + "a\n"
)

func sampleFile(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/prod.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parseText(text string) ([]desired.Document, textfile.Problems) {
	return statefile.Parse("f", strings.NewReader(text))
}

// wantProblems checks that the problems begin as wanted, where … stands for any text.
func wantProblems(t *testing.T, got textfile.Problems, want ...string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d problems, want %d: %v", len(got), len(want), got)
	}
	for i, problem := range got {
		if !access.Pattern(strings.ReplaceAll(want[i], "…", "*") + "*").Match(problem.String()) {
			t.Errorf("got  %s\nwant %s", problem, want[i])
		}
	}
}

func TestParseReadsEveryField(t *testing.T) {
	want := []desired.Document{{
		Cluster: prodARN, Source: "platform",
		Settings: &desired.Settings{
			Mode: desired.Repair, AuthenticationMode: access.AuthAPI, Settle: new(5 * time.Minute), MaxRemovals: new(3),
			TrustedWriters: access.Patterns{rolePrefix + "terraform-ci"}, Ignore: access.Patterns{rolePrefix + "teleport-*"},
		},
		Entries: []desired.Declaration{
			{Entry: access.Entry{Principal: rolePrefix + "karpenter-node", Type: access.EC2Linux}},
			{BreakGlass: true, Entry: access.Entry{Principal: rolePrefix + "platform-admin", Policies: map[access.Policy]access.Scope{
				"arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy": {Cluster: true},
			}}},
			{Entry: access.Entry{Principal: rolePrefix + "web-dev", Username: "dev:{{SessionName}}", Groups: []string{"developers"},
				Policies: map[access.Policy]access.Scope{
					"arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy": {Namespaces: []string{"dev-*", "web"}},
				}}},
		},
	}}
	got, problems := parseText(sampleFile(t))
	wantProblems(t, problems)
	if diff := cmp.Diff(want, got, exactly()); diff != "" {
		t.Error(diff)
	}
}

// exactly keeps cmp from using Equal methods, which take a default for the value it stands for.
func exactly() cmp.Option {
	type (
		settings desired.Settings
		entry    access.Entry
	)
	return cmp.Options{
		cmp.Transformer("settings", func(s *desired.Settings) *settings { return (*settings)(s) }),
		cmp.Transformer("entry", func(e access.Entry) entry { return entry(e) }),
	}
}

func TestParseAccepts(t *testing.T) {
	const first = "source: default\nentries:\n  - principal: " + rolePrefix + "a\n"
	const bare = "f:4: warning: the entry has no policy and no group"
	for name, c := range map[string]struct {
		text, want string
		warnings   []string
	}{
		"nobody, said outright":  {text: fileHead + "entries: []", want: "source: default\nentries: []\n"},
		"null lists":             {text: entryHead + "  groups:\n  policies: ~\n  username:", want: first, warnings: []string{bare}},
		"null settings as none":  {text: fileHead + "settings:\nentries: []", want: "source: default\nentries: []\n"},
		"empty settings as such": {text: fileHead + "settings: {}\nentries: []", want: "source: default\nsettings: {}\nentries: []\n"},
		"zero settings as such": {text: fileHead + "settings: {settle: 0, maxRemovals: 0}\nentries: []",
			want: "source: default\nsettings:\n  settle: 0s\n  maxRemovals: 0\nentries: []\n"},
		"an origin": {text: fileHead + "source: 007\norigin: terraform\nentries: []",
			want: "source: \"007\"\norigin: terraform\nentries: []\n"},
		"groups as a set of texts": {text: entryHead + "  groups: [no, 012, no]", want: first + "    groups: [\"012\", \"no\"]\n"},
		"a policy as EKS prints it": {
			text: entryHead + "  policies: [{name: 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy', scope: cluster, namespaces: []}]",
			want: first + "    policies:\n      - {name: AmazonEKSViewPolicy, scope: cluster}\n",
		},
		"an identical entry twice": {
			text: entryHead + "- {principal: '" + rolePrefix + "a', type: STANDARD}", want: first,
			warnings: []string{bare, "f:5: warning: …role/a is already declared on line 4, identically"},
		},
		"unknown policies": {
			text: entryHead + "  policies:\n  - {name: AmazonEKSVeiwPolicy, scope: cluster}\n" +
				"  - {name: Edit, scope: cluster}\n  - {name: AmazonEKSQuantumLeapPolicy, scope: cluster}",
			want: first + "    policies:\n      - {name: AmazonEKSQuantumLeapPolicy, scope: cluster}\n" +
				"      - {name: AmazonEKSVeiwPolicy, scope: cluster}\n      - {name: Edit, scope: cluster}\n",
			warnings: []string{"f:6: warning: …did you mean AmazonEKSViewPolicy?", "f:7: warning: …did you mean AmazonEKSEditPolicy?",
				"f:8: warning: …list-access-policies"},
		},
		"a group that swallowed the next": {
			text: entryHead + "  groups:\n  - a\n    - b", want: first + "    groups: [\"a - b\"]\n",
			warnings: []string{`f:6: warning: "a - b" is read as one name`},
		},
		"groups parted by a comma, unlike an LDAP name": {
			text: entryHead + "  groups:\n  - a, b\n  - CN=a,OU=b", want: first + `    groups: ["CN=a,OU=b", "a, b"]` + "\n",
			warnings: []string{`f:6: warning: "a, b" is read as one name`},
		},
		"names that only look right": {
			text:     entryHead + "  username: dev\u00a0\n  groups: [d\u200bev]",
			want:     first + `    username: "dev\u00a0"` + "\n" + `    groups: ["d\u200bev"]` + "\n",
			warnings: []string{"f:5: warning: …invisible character", "f:6: warning: …invisible character"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			docs, problems := parseText(c.text)
			wantProblems(t, problems, c.warnings...)
			if diff := cmp.Diff(fileHead+c.want, rendered(t, statefile.Render, docs...)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestParseRefuses(t *testing.T) {
	const (
		list    = fileHead + "entries:\n"
		nobody  = fileHead + "entries: []\n"
		viewing = entryHead + "  policies:\n  - name: AmazonEKSViewPolicy\n"
	)
	for name, c := range map[string]struct{ text, want string }{
		"an empty file":             {"\n", "f: the file is empty"},
		"an oversized file":         {nobody + strings.Repeat("#", 16<<20), "f: the file is larger than the limit of 16 MiB"},
		"missing entries":           {fileHead, "f:1: `entries` is missing or empty; …write `entries: []`"},
		"null entries":              {list, "f:3: `entries` is missing or empty; …write `entries: []`"},
		"an entry cut short":        {entryHead + "- ", "f:5: an item of `entries` is empty"},
		"too many entries":          {list + strings.Repeat("- a\n", 3001), "f:3: there are 3001 entries, and the limit for a cluster is 3000"},
		"prose":                     {"hello", "f:1: this is not a desired-state document"},
		"a null document in a list": {"[null]", "f:1: this is not a desired-state document"},
		"a later version":           {"apiVersion: eksdrift/v2\nnew: 1", "f:1: the apiVersion \"eksdrift/v2\" is not known; …upgrade"},
		"no version":                {"cluster: " + prodARN + "\nentries: []", "f:1: `apiVersion` is missing"},
		"an eksctl file":            {"apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig", "f:1: …`eksdrift import eksctl`"},
		"aws-auth":                  {"apiVersion: v1\nkind: ConfigMap", "f:1: …`eksdrift import aws-auth`"},
		"Terraform state":           {`{"terraform_version": "1.15.5"}`, "f:1: …`eksdrift import terraform`"},
		"a cluster's bare name": {
			"apiVersion: eksdrift/v1\ncluster: prod\nentries: [{principal: 'arn:aws-cn:iam::111122223333:role/n', type: EC2}]",
			`f:2: "prod" is not the ARN of an EKS cluster`},
		"a blank source":            {nobody + "source:", "f:4: `source` is missing or empty"},
		"a source with a slash":     {nobody + "source: a/b", `f:4: "a/b" is not a source name`},
		"a long source":             {nobody + "source: " + strings.Repeat("a", 65), "f:4: …is not a source name"},
		"an unknown origin":         {nobody + "origin: pulumi", `f:4: "pulumi" is not an origin`},
		"a misspelt key":            {nobody + "setings: {}", `f:4: unknown key "setings" in the document; did you mean "settings"?`},
		"a misplaced key":           {nobody + "mode: repair", `f:4: unknown key "mode" in the document; check its indentation`},
		"an unknown mode":           {nobody + "settings: {mode: fix}", `f:4: "fix" is not a mode`},
		"a time without its unit":   {nobody + "settings: {settle: 300}", `f:4: "300" is not a length of time`},
		"a negative time":           {nobody + "settings: {settle: -1m}", `f:4: "-1m" is not a length of time`},
		"a negative count":          {nobody + "settings: {maxRemovals: -1}", `f:4: "-1" is not a number of removals`},
		"a pattern that is no ARN":  {nobody + "settings: {ignore: [teleport-*]}", "f:4: …cannot match an IAM role or user"},
		"no principal":              {list + "- type: EC2_LINUX", "f:4: `principal` is missing"},
		"a bare ARN as an entry":    {list + "- " + rolePrefix + "a", "f:4: an entry must be a mapping"},
		"a session":                 {list + "- principal: arn:aws:sts::111122223333:assumed-role/a/b", "f:4: …is an STS session"},
		"a service-linked role":     {list + "- principal: " + rolePrefix + "aws-service-role/x/y", "f:4: y is a service-linked role"},
		"a placeholder":             {list + "- principal: arn:aws:iam::${ID}:role/a", "f:4: …holds the placeholder"},
		"a word for a boolean":      {entryHead + "  breakGlass: maybe", `f:5: "maybe" is not true or false`},
		"a group outside a list":    {entryHead + "  groups: dev", "f:5: `groups` must be a list, not a single value"},
		"a group that is a mapping": {entryHead + "  groups: [a: b]", "f:5: a group must be a single value"},
		"system:masters":            {entryHead + "  groups:\n  - ok\n  - system:masters", "f:7: …AmazonEKSClusterAdminPolicy"},
		"a node as in aws-auth": {entryHead + "  username: system:node:{{EC2PrivateDNSName}}\n  groups: [system:nodes]",
			"f:5: …use `type: EC2_LINUX` and drop the rest"},
		"a policy's bare name":      {entryHead + "  policies: [AmazonEKSViewPolicy]", "f:5: …has no scope"},
		"a policy without scope":    {viewing, "f:6: AmazonEKSViewPolicy has no scope"},
		"empty namespaces":          {viewing + "    namespaces: []", "f:6: AmazonEKSViewPolicy has no scope"},
		"namespaces outside a list": {viewing + "    namespaces: web", "f:7: `namespaces` must be a list"},
		"both scopes":               {viewing + "    scope: cluster\n    namespaces: [a]", "f:7: a policy has both"},
		"another scope":             {viewing + "    scope: namespace", `f:7: "namespace" is not a scope`},
		"a policy with two scopes": {viewing + "    scope: cluster\n  - {name: AmazonEKSViewPolicy, namespaces: [a]}",
			"f:8: AmazonEKSViewPolicy is listed twice, with different scopes"},
		"differing duplicates": {entryHead + "- {principal: '" + rolePrefix + "a', groups: [b]}",
			"f:5: …already declared on line 4, differently"},
		"duplicates of two types": {entryHead + "  type: EC2_LINUX\n- {principal: '" + rolePrefix + "a', type: EC2_WINDOWS}",
			`f:6: …type "EC2_LINUX" and also "EC2_WINDOWS"`},
		"two spellings of a name": {entryHead + "- principal: " + rolePrefix + "team/A", "f:5: …two spellings of one IAM name"},
		"one source twice":        {nobody + "---\n" + nobody, "f:6: the source default of …already declared at f:2"},
	} {
		t.Run(name, func(t *testing.T) {
			docs, problems := parseText(c.text)
			wantProblems(t, problems, c.want)
			if docs != nil || !problems.Failed() {
				t.Errorf("got %v, want a refusal", docs)
			}
		})
	}
}

func TestParseReportsAllProblemsAtOnce(t *testing.T) {
	_, problems := parseText(`apiVersion: eksdrift/v1
cluster: prod
settings: {mode: strict}
entries:
  - principal: admin
    groups: [system:masters]
    policies:
      - {name: AmazonEKSViewPolicy, namespaces: [Web]}
    breakglass: true
`)
	wantProblems(t, problems, `f:2: "prod"`, `f:3: "strict"`, `f:5: "admin"`, "f:6: EKS refuses", `f:8: "Web"`,
		`f:9: unknown key "breakglass"`)
}

func TestParseAllHoldsFilesAgainstEachOther(t *testing.T) {
	var crowd strings.Builder
	for i := range access.MaxEntries {
		fmt.Fprintf(&crowd, "- principal: %sr%d\n", rolePrefix, i)
	}
	for name, c := range map[string]struct {
		a, b string
		want []string
	}{
		"sources may share a principal": {entryHead + "  groups: [x]", entryHead + "  groups: [y]\nsource: b", nil},
		"clusters are apart":            {entryHead + "  username: x", strings.Replace(entryHead, "/prod", "/dev", 1) + "  username: y", nil},
		"a source is declared once":     {entryHead + "  groups: [x]", entryHead, []string{"b:2: …already declared at a:2"}},
		"usernames must agree": {entryHead + "  username: x", entryHead + "  username: y\nsource: b",
			[]string{"b:5: sources default and b conflict"}},
		"spellings must agree": {entryHead, strings.Replace(entryHead, "role/", "role/x/", 1) + "source: b",
			[]string{"b:4: …two spellings"}},
		"settings must agree": {entryHead + "settings: {}", entryHead + "source: b\nsettings: {mode: repair}",
			[]string{"b:6: …different settings (mode: alert -> repair)"}},
		"the limit is on the sum": {entryHead, fileHead + "source: b\nentries:\n" + crowd.String(),
			[]string{"b:4: the sources declare 3001 entries"}},
		"ignore reaches every source": {entryHead, fileHead + "source: b\nentries: []\nsettings: {ignore: ['" + rolePrefix + "a*']}",
			[]string{"a:4: warning: …`ignore` matches it and wins"}},
		"one source may give what another's entry lacks": {
			entryHead + "  type: EC2", entryHead + "  policies: [{name: AmazonEKSAutoNodePolicy, scope: cluster}]\nsource: b", nil,
		},
		"a doubt is told once": {
			entryHead + "  groups: [x]", entryHead + "  policies: [{name: AmazonEKSAutoNodePolicy, scope: cluster}]\nsource: b",
			[]string{"a:4: warning: AmazonEKSAutoNodePolicy needs an entry of type EC2"},
		},
		"the mode reaches every source": {
			entryHead + "  groups: [x]", fileHead + "source: b\nentries: []\nsettings: {authenticationMode: CONFIG_MAP}",
			[]string{"a:3: warning: EKS refuses every entry"},
		},
		"a pattern that fits every role is named": {
			fileHead + "entries: []", fileHead + "source: b\nentries: []\nsettings:\n  trustedWriters: ['arn:aws:iam::*:role/*', '" +
				rolePrefix + "ci-*', '" + rolePrefix + "*/ci']\n  ignore: ['arn:aws:iam::111122223333:*']",
			[]string{"b:6: warning: …iam::*:role/* trusts every role", "b:7: warning: …ignores every role"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			docs, problems := statefile.ParseAll(statefile.Input{Name: "a", Reader: strings.NewReader(c.a)},
				statefile.Input{Name: "b", Reader: strings.NewReader(c.b)})
			wantProblems(t, problems, c.want...)
			if (len(docs) == 2) == problems.Failed() {
				t.Errorf("got %d documents with %v", len(docs), problems)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	docs, _ := parseText(sampleFile(f))
	for _, seed := range []string{
		sampleFile(f), rendered(f, statefile.RenderJSON, docs...), "\xff\xfea\x00", "kind: List\nitems: [~]",
		entryHead + "  groups: &g [a]\n- <<: {groups: *g}\n  principal: " + rolePrefix + "b\n---\n" + entryHead + "source: b",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		docs, problems := parseText(text)
		if problems.Failed() != (len(docs) == 0) {
			t.Fatalf("got %d documents with %v", len(docs), problems)
		}
		for _, problem := range problems {
			if problem.Cause == "" || problem.Fix == "" {
				t.Errorf("%q lacks a cause or a fix", problem)
			}
		}
		if len(docs) > 0 {
			wantRoundTrip(t, docs)
		}
	})
}

func BenchmarkParseFullCluster(b *testing.B) {
	var text strings.Builder
	text.WriteString(fileHead + "entries:\n")
	for i := range access.MaxEntries {
		fmt.Fprintf(&text, "- principal: %sr%d\n  groups: [dev]\n  policies: [{name: AmazonEKSEditPolicy, namespaces: [a, b]}]\n", rolePrefix, i)
	}
	for b.Loop() {
		if _, problems := parseText(text.String()); len(problems) > 0 {
			b.Fatal(problems)
		}
	}
}

package released_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift"
	"eksdrift/internal/cli"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/snssim"
)

const (
	// settings and providers each declare what a site's cluster has.
	settings   = "controlPlane: {endpoint: {public: true, private: false}, logging: [audit], deletionProtection: false}\n"
	providers  = `controlPlane: {oidcProviders: [{name: corp, issuerUrl: "https://id.example.com", clientId: eks}]}` + "\n"
	notChecked = "oidc-providers were not checked"
)

// site is a stack and one cluster, which has an admin, a viewer, an audit log and an OIDC provider.
type site struct {
	*rig.Rig
	t             *testing.T
	arn           access.ClusterARN
	admin, viewer access.Principal
}

func newSite(t *testing.T, account string, options sandbox.Options) site {
	options.InMemory = true
	roles := access.Principal("arn:aws:iam::" + account + ":role/")
	s := site{
		Rig: must(rig.New(t.Context(), options)), t: t, admin: roles + "admin", viewer: roles + "viewer",
		arn: access.ClusterARN("arn:aws:eks:eu-west-1:" + account + ":cluster/prod"),
	}
	s.SNS.Subscribe(snssim.Subscription{Topic: s.Stack.Outputs["AlertTopicArn"], Protocol: "email", Confirmed: true})
	s.EKS.AddCluster(ekssim.Spec{ARN: string(s.arn), Plane: ekssim.Plane{
		Logs: []string{"audit"}, Providers: []ekssim.Provider{{Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks"}},
	}}).PutEntry(
		ekssim.Entry{Principal: string(s.admin), Policies: []ekssim.Association{ekssim.Policy(string(Admin))}},
		ekssim.Entry{Principal: string(s.viewer), Policies: []ekssim.Association{ekssim.Policy(string(View))}},
	)
	return s
}

func (s site) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// document declares the cluster's entries as they are, and a section.
func (s site) document(section string) string {
	return fmt.Sprintf("apiVersion: eksdrift/v1\ncluster: %s\nsettings: {mode: repair}\n%sentries:\n"+
		"  - {principal: %q, policies: [{name: %s, scope: cluster}]}\n  - {principal: %q, policies: [{name: %s, scope: cluster}]}\n",
		s.arn, section, s.admin, Admin, s.viewer, View)
}

// run runs the CLI as the operator, checks its exit code and that it says each text, and returns all that it says.
func (s site) run(line string, exit int, says ...string) string {
	s.t.Helper()
	var out strings.Builder
	got := cli.Run(s.t.Context(), cli.Env{
		Args: strings.Fields(line), Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out,
		Getenv: func(string) string { return "" }, Clock: s.Clock, AWS: new(s.Config(s.Operator)),
	})
	if got != exit || slices.ContainsFunc(says, func(text string) bool { return !strings.Contains(out.String(), text) }) {
		s.t.Fatalf("%s: got exit code %d, want %d and %q in:\n%s", line, got, exit, says, &out)
	}
	return out.String()
}

// after lets time pass, and checks the status and kind of each finding that on-call is told of meanwhile.
func (s site) after(d time.Duration, want ...string) {
	s.t.Helper()
	s.ok(s.Advance(s.t.Context(), d))
	var got []string
	for _, alert := range must(s.NewAlerts()) {
		for _, f := range alert.Findings {
			got = append(got, fmt.Sprintf("%s %s", f.Status, f.Kind))
		}
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("on-call was told %q, want %q", got, want)
	}
	if failures := s.Failures(); len(failures) > 0 {
		s.t.Fatalf("an invocation failed: %v", failures[0].Err)
	}
}

const member = "444455556666"

// releasedMember returns a site in a member that has the released template, with its entries declared and audited.
func releasedMember(t *testing.T) site {
	s := newSite(t, member, sandbox.Options{Parameters: map[string]string{"MaxMode": "repair", "MemberAccounts": member, "DigestHour": "off"}})
	s.deployMember(string(must(os.ReadFile("testdata/infra/member.yaml"))))
	s.ok(s.Push(t.Context(), s.document("")))
	s.after(20 * time.Minute)
	return s
}

func (s site) deployMember(template string) {
	must(s.AddMemberFrom(template, member, s.Region, map[string]string{"MaxMode": "repair", "OperatorRoleArns": s.Operator.ARN}))
}

func TestAReleasedMemberStaysCleanWithANote(t *testing.T) {
	s, ctx := releasedMember(t), t.Context()
	s.run("status", 0, "1 clean", notChecked)
	s.run("doctor", 0, "Healthy.")

	s.ok(s.Push(ctx, s.document(settings)))
	// Neither its rule nor its role lets this be seen, which is no sign of a broken event path.
	s.ok(s.Console(s.arn).AssociateProvider(ctx, access.Provider{Name: "other", IssuerURL: "https://id.example.net", ClientID: "eks"}))
	s.after(2 * time.Hour)
	s.run("status", 0, "1 clean", notChecked)
	s.run("plan --cluster "+string(s.arn), 0, notChecked)

	s.deployMember(eksdrift.MemberTemplate())
	s.after(2 * time.Hour)
	if out := s.run("status", 0, "1 clean"); strings.Contains(out, notChecked) {
		t.Errorf("the note outlasts the member's upgrade:\n%s", out)
	}
}

func TestAReleasedMembersOtherSettingsAreWatched(t *testing.T) {
	s := releasedMember(t)
	s.ok(s.Console(s.arn).SetLogging(t.Context(), false, access.AuditLog))
	s.after(5*time.Minute, "noticed logging")
	s.run("history --cluster "+string(s.arn), 0, "UpdateClusterConfig: logs off: audit")
}

func TestDeclaredProvidersMakeAReleasedMemberUnknownUntilItIsUpgraded(t *testing.T) {
	s, ctx := releasedMember(t), t.Context()
	s.ok(s.Push(ctx, s.document(providers)))
	s.after(10*time.Minute, "open cluster-unreadable")
	s.run("status", 1, "1 unknown", "ListIdentityProviderConfigs")

	s.ok(s.Console(s.arn).Disassociate(ctx, s.viewer, View))
	s.after(5*time.Minute, "repaired missing-association")

	s.deployMember(eksdrift.MemberTemplate())
	s.after(2*time.Hour, "resolved cluster-unreadable")
	s.run("status", 0, "1 clean")
}

func TestPlanUnderTheReleasedOperatorPolicy(t *testing.T) {
	for name, c := range map[string]struct {
		policy, section string
		exit            int
		noted           bool
	}{
		"nothing declared":               {policy: "testdata/infra", noted: true},
		"the other settings declared":    {policy: "testdata/infra", section: settings, noted: true},
		"providers declared":             {policy: "testdata/infra", section: providers, exit: 1, noted: true},
		"today's policy reads providers": {policy: "../../../infra", section: providers},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, sandbox.DefaultAccount, sandbox.Options{})
			values := map[string]string{"ACCOUNT": s.Account, "REGION": s.Region, "STACK": sandbox.StackName, "TABLE": s.Table}
			policy := os.Expand(string(must(os.ReadFile(c.policy+"/operator-policy.json"))), func(name string) string { return values[name] })
			s.Policies.Attach(s.Operator.ARN, must(iamcheck.Parse([]byte(policy))))
			file := filepath.Join(t.TempDir(), "prod.yaml")
			s.ok(os.WriteFile(file, []byte(s.document(c.section)), 0o600))
			s.ok(s.Push(t.Context(), s.document(c.section)))
			s.after(5 * time.Minute)

			state := map[int]string{0: `"state": "clean"`, 1: `"state": "unknown"`}[c.exit]
			for _, line := range []string{"plan -o json -f " + file, "plan -o json --cluster prod"} {
				if out := s.run(line, c.exit, state); strings.Contains(out, notChecked) != c.noted {
					t.Errorf("%s: the note is wanted: %t, in:\n%s", line, c.noted, out)
				}
			}
			// What a person may not read says nothing of what the stack has read.
			s.run("status", 0, "1 clean")
		})
	}
}

func TestDoctorOnlyNotesThatAHubHasTheReleasedRule(t *testing.T) {
	template := regexp.MustCompile(` +- \w+ssociateIdentityProviderConfig\n`).ReplaceAllString(eksdrift.Template(), "")
	s := newSite(t, sandbox.DefaultAccount, sandbox.Options{Template: template})
	s.after(time.Minute)
	s.run("doctor", 0, "does not pass AssociateIdentityProviderConfig, DisassociateIdentityProviderConfig", "upgrade the stack", "Healthy.")
}

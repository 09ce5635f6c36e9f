package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

// declared is the desired state of the cluster that seedProd makes.
const declared = `apiVersion: eksdrift/v1
cluster: arn:aws:eks:eu-west-1:111122223333:cluster/prod
settings:
  mode: repair
controlPlane:
  endpoint: {public: true, private: true, publicCidrs: [` + office + `]}
  logging: [audit, authenticator]
entries:
  - principal: arn:aws:iam::111122223333:role/platform-admin
    breakGlass: true
    policies: [{name: AmazonEKSClusterAdminPolicy, scope: cluster}]
  - principal: arn:aws:iam::111122223333:role/terraform-ci
    policies: [{name: AmazonEKSClusterAdminPolicy, scope: cluster}]
  - principal: arn:aws:iam::111122223333:role/oncall
    policies: [{name: AmazonEKSViewPolicy, scope: cluster}]
  - principal: arn:aws:iam::111122223333:role/web-dev
    username: "dev:{{SessionName}}"
    groups: [developers]
    policies: [{name: AmazonEKSEditPolicy, namespaces: [web]}]
  - principal: arn:aws:iam::111122223333:role/karpenter-node
    type: EC2_LINUX
`

func newDemo() *cobra.Command {
	var report string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Show eight kinds of drift, and what eksdrift does about each",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := sandbox.Options{Parameters: map[string]string{"MaxMode": "repair", "ReadKubernetes": "on"}}
			return runDemo(cmd.Context(), options, report, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&report, "report", "bin/demo-report.html", "`FILE` to leave the report in")
	return cmd
}

// demo is a story in progress. Its clock is simulated, so hours pass at once.
type demo struct {
	*rig.Rig
	out        io.Writer
	prod       *ekssim.Cluster
	kubernetes *kubesim.Cluster
	// right is the cluster's access as it was seeded and declared.
	right []string
}

func runDemo(ctx context.Context, options sandbox.Options, report string, out io.Writer) (err error) {
	r, err := rig.New(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	d := &demo{Rig: r, out: out, prod: seedProd(r.Sandbox, access.AuthAPIAndConfigMap)}
	d.kubernetes, d.right = seedKubernetes(r.Sandbox, d.prod), d.access()

	if err := d.open(ctx); err != nil {
		return fmt.Errorf("the push: %w", err)
	}
	for _, scene := range d.scenes(ctx) {
		if err := d.play(ctx, scene); err != nil {
			return fmt.Errorf("after %q: %w", scene.story, err)
		}
	}
	if err := d.end(ctx); err != nil {
		return fmt.Errorf("the end state: %w", err)
	}
	if err := d.report(ctx, report); err != nil {
		return fmt.Errorf("the report: %w", err)
	}
	fmt.Fprint(d.out, "\nTo try the CLI against this simulator, run `make sandbox`.\n")
	return nil
}

func (d *demo) open(ctx context.Context) error {
	fmt.Fprint(d.out, "eksdrift's four functions, deployed from template.yaml into a simulated AWS with a simulated clock.\n"+
		"The platform team has pushed this desired state:\n\n")
	for line := range strings.Lines(declared) {
		fmt.Fprint(d.out, "   "+line)
	}
	if err := d.Push(ctx, declared); err != nil {
		return err
	}
	if err := d.Advance(ctx, 10*time.Minute); err != nil {
		return err
	}
	_, err := d.NewAlerts() // The push's announcement would only repeat the file.
	return err
}

// end lets a few audits pass, which must find nothing to do or to say.
func (d *demo) end(ctx context.Context) error {
	d.heading("The end state")
	d.say("Two hours pass.\n")
	writes := len(d.EKS.Writes())
	if err := d.Advance(ctx, 2*time.Hour); err != nil {
		return err
	}
	if err := errors.Join(d.expectAlerts(), d.expectRightAccess()); err != nil {
		return err
	}
	switch failures := d.Failures(); {
	case len(d.EKS.Writes()) != writes:
		return errors.New("eksdrift wrote to a cluster that had not drifted")
	case len(failures) > 0:
		return fmt.Errorf("the function %s failed: %w", failures[0].Function, failures[0].Err)
	case len(d.DeadLetters()) > 0:
		return errors.New("there are dead letters")
	}
	d.checked("The audits wrote nothing and sent nothing.")
	return nil
}

func (d *demo) heading(text string) {
	fmt.Fprintf(d.out, "\n\n%s\n%s", text, strings.Repeat("─", len(text)))
}

func (d *demo) say(text string) {
	fmt.Fprintf(d.out, "\n%s  %s\n", d.Clock.Now().Format("15:04"), text)
}

func (d *demo) checked(text string) { fmt.Fprintf(d.out, "   ✓ %s\n", text) }

func (d *demo) role(name string) access.Principal { return access.Principal(d.RoleARN(name)) }

// access describes the cluster from the simulator's own state, not from eksdrift's reading of it.
func (d *demo) access() []string {
	lines := []string{fmt.Sprintf("%+v", d.prod.Plane())}
	for _, e := range d.prod.Entries() {
		lines = append(lines, fmt.Sprintf("%s %s %s %v", e.Principal, e.Type, e.Username, e.Groups))
		for _, a := range e.Policies {
			lines = append(lines, fmt.Sprintf("%s %s %v", e.Principal, a.Policy, a.Namespaces))
		}
	}
	return lines
}

func (d *demo) expectRightAccess() error {
	if got := d.access(); !slices.Equal(got, d.right) {
		return fmt.Errorf("the cluster holds\n  %s\nand should hold\n  %s", strings.Join(got, "\n  "), strings.Join(d.right, "\n  "))
	}
	d.checked("The cluster's access is as declared.")
	return nil
}

// expectAlerts shows the new alerts, and checks their findings, each given as status and kind.
func (d *demo) expectAlerts(want ...string) error {
	alerts, err := d.NewAlerts()
	if err != nil {
		return err
	}
	var got []string
	for _, a := range alerts {
		fmt.Fprintln(d.out, email(a))
		for _, f := range a.Findings {
			got = append(got, fmt.Sprintf("%s %s", f.Status, f.Kind))
		}
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("on-call was told %q, and should have been told %q", got, want)
	}
	return nil
}

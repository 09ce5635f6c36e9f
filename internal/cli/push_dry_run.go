package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/desired"
)

// dryRun holds the flags of `push --dry-run`.
type dryRun struct {
	*pushOptions
	wanted bool
	failOn failOn
	// terraform has a source if the file is Terraform's.
	terraform fileImport
}

// failOn is the value of --fail-on.
type failOn string

const powerful failOn = "powerful"

func parseFailOn(s string) (failOn, error) {
	if failOn(s) != powerful {
		return "", fmt.Errorf("give %s", powerful)
	}
	return powerful, nil
}

func (p *pushOptions) dryRunFlags(cmd *cobra.Command) *dryRun {
	d := &dryRun{pushOptions: p, terraform: fileImport{in: p.in, format: terraform.Import, preview: true}}
	flags := cmd.Flags()
	flags.BoolVar(&d.wanted, "dry-run", false, "show the change, and store nothing")
	flags.Var(&textFlag[failOn]{&d.failOn, string(powerful), parseFailOn}, "fail-on",
		"with --dry-run, exit 2 on new powerful access, or a wider trustedWriters or ignore")
	sourceFlag(cmd, &d.terraform.source, "with --dry-run, read FILE as \"import terraform\" does, for this source")
	flags.Var(&d.terraform.cluster, "cluster", "with --source, as for \"import terraform\"")
	flags.BoolVar(&d.terraform.controlPlane, "control-plane", false, "with --source, as for \"import terraform\"")
	flags.BoolVar(&d.terraform.skipInvalid, "skip-invalid", false, "with --source, as for \"import terraform\"")
	return d
}

// check refuses the flags that would have no effect.
func (d *dryRun) check(files []string) error {
	switch t := d.terraform; {
	case !d.wanted && d.in.flags.output == markdownOutput:
		return errNoMarkdown
	case !d.wanted && (d.failOn != "" || t.source != ""):
		return errors.New("--fail-on and --source go only with --dry-run; to store what Terraform has applied, use `eksdrift import terraform`")
	case t.source == "" && (t.cluster != "" || t.controlPlane || t.skipInvalid):
		return errors.New("--cluster, --control-plane and --skip-invalid go only with --source, since a document names its own cluster")
	case t.source != "" && len(files) > 1:
		return errors.New("give one file with --source")
	}
	return nil
}

func (d *dryRun) run(ctx context.Context, files []string) error {
	result := view.DryRun{Clusters: []view.Push{}, Risks: []plan.Risk{}, Unknown: []importer.Pending{}, Warnings: []string{}}
	documents, problems, err := d.read(ctx, files, &result)
	if err != nil {
		return err
	}
	// Only stdout becomes the comment, so the warnings belong to the result.
	for _, warning := range problems {
		result.Warnings = append(result.Warnings, warning.String())
	}
	session, requests, err := d.in.requestsOf(ctx, documents)
	if err != nil {
		return err
	}
	pusher, prepared, failure := d.prepare(ctx, session, requests)
	if failure != nil {
		result.Refused = failure.Error()
	} else {
		result.Clusters, result.Risks = summarize(ctx, pusher, prepared), orEmpty(push.Risks(prepared))
		result.Warnings = append(result.Warnings, push.Caveats(prepared)...)
		d.in.warnIfStopped(prepared[0].State.Stack.Settings)
	}
	if failure != nil && d.in.flags.output == textOutput {
		return failure
	}
	if err := cmp.Or(d.in.printComment(result, result.Comment(), func(p view.Printer) { p.DryRun(result) }), failure); err != nil {
		return err
	}
	if d.failOn == powerful && result.Risky() {
		return errFindings
	}
	return nil
}

// read returns the documents of the files with their warnings, and adds to the result what is unknown until apply.
func (d *dryRun) read(ctx context.Context, files []string, result *view.DryRun) (byCluster, textfile.Problems, error) {
	if d.terraform.source == "" {
		documents, problems := d.in.parseDesired(files)
		if problems.Failed() {
			return nil, nil, d.in.printProblems(problems)
		}
		return groupByCluster(documents), problems, nil
	}
	all, log, err := d.terraform.read(ctx, files[0])
	if err != nil {
		return nil, nil, err
	}
	result.Unknown = append(result.Unknown, log.Pending...)
	documents := byCluster{}
	for _, one := range all {
		documents[one.Cluster] = []desired.Document{one.Document}
	}
	return documents, log.Problems(), nil
}

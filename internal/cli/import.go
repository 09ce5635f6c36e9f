package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

func (in *invocation) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Print a desired-state document made from what you already have",
		// Left to itself, cobra would answer a misspelt subcommand with help and exit code 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var kinds []string
			for _, sub := range cmd.Commands() {
				kinds = append(kinds, sub.Name())
			}
			return usageError(cmd, fmt.Errorf("say what to import: %s", strings.Join(kinds, ", ")))
		},
	}
	cmd.AddCommand(
		in.withAll(in.importLiveCommand()),
		in.importTerraformCommand(),
		in.importEksctlCommand(),
		in.importAWSAuthCommand(),
	)
	return cmd
}

func (in *invocation) importLiveCommand() *cobra.Command {
	var name clusterName
	source := sourceFlag{desired.SnapshotSource}
	cmd := &cobra.Command{
		Use:   "live --cluster CLUSTER",
		Short: "Print a cluster's access entries as desired state",
		Long: `Print a cluster's access entries as a desired-state document. It only reads EKS, and
needs no table or stack. Entries that EKS makes and keeps by itself are left out.

The source "snapshot" gives up a principal for good once another source declares it, so
this import never brings back someone whom that source later removes.`,
		Example: `  eksdrift import live --cluster prod > prod.yaml
  eksdrift plan -f prod.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return in.importLive(cmd.Context(), name, source.name) },
	}
	cmd.Flags().Var(&name, "cluster", "the cluster's name or ARN")
	cmd.Flags().Var(&source, "source", "the source that the document names")
	return cmd
}

const howToChooseAMode = `# With no settings, pushing this keeps the cluster's stored ones; a new cluster only alerts.
# To choose a mode, add the line "settings: {mode: repair}", with one of:
#   alert    report drift, and write nothing
#   repair   also give declared access back
#   enforce  also take away what is not declared
`

func (in *invocation) importLive(ctx context.Context, name clusterName, source desired.SourceName) error {
	session, err := in.session(ctx, name)
	if err != nil {
		return err
	}
	cluster, err := session.LiveCluster(ctx, string(name))
	if err != nil {
		return err
	}
	bar := in.progress("Reading entries")
	session.Fleet.Progress = bar.show
	live, err := session.Fleet.Surveyor(cluster).Entries(ctx)
	bar.clear()
	switch {
	case err != nil:
		return fmt.Errorf("%s could not be read whole, so nothing was imported: %w", cluster, err)
	case !live.Cluster.Running():
		return fmt.Errorf("%s is %s; import it when it is ACTIVE", cluster, live.Cluster.Status)
	case !live.Cluster.HasEntries():
		return fmt.Errorf("%s is in authentication mode CONFIG_MAP, so it has no access entries; `eksdrift import aws-auth` reads its ConfigMap", cluster)
	}
	doc := desired.Document{Cluster: cluster, Source: source}
	for _, entry := range live.Declarable() {
		doc.Entries = append(doc.Entries, desired.Declaration{Entry: entry})
	}
	if err := in.printDocuments(howToChooseAMode, doc); err != nil {
		return err
	}
	in.sayImported(live, doc)
	return nil
}

func (in *invocation) sayImported(live drift.Live, doc desired.Document) {
	stderr := in.stderr()
	stderr.Line(view.Plain, "Imported %s from %s.", plain.Count(len(doc.Entries), "entry", "entries"), doc.Cluster)
	for _, p := range live.Principals() {
		switch {
		case live.Entry(p) == nil || doc.Names(p):
		case live.OwnedByAWS(p) || live.Implied(p) != nil:
			stderr.Line(view.Faint, "Left out as EKS's own: %s (%s)", p, cmp.Or(live.Owners[p].Name, "a service-linked role"))
		default:
			in.warn("left out %s, since a newer entry has the same IAM name and this one admits nobody", p)
		}
	}
	for _, declared := range doc.Entries {
		for _, fault := range access.Check(declared.Entry, doc.Cluster) {
			in.warn("the live entry of %s cannot be declared as it is: %v", declared.Principal, fault)
		}
	}
	if live.Cluster.AuthMode == access.AuthAPIAndConfigMap {
		in.warn("the cluster also admits whoever its aws-auth ConfigMap names, which was not read")
	}
}

// printDocuments writes desired state to stdout: as JSON, or as YAML under a comment.
func (in *invocation) printDocuments(comment string, documents ...desired.Document) error {
	if in.flags.output == jsonOutput {
		return statefile.RenderJSON(in.env.Stdout, documents...)
	}
	if _, err := fmt.Fprint(in.env.Stdout, comment); err != nil {
		return err
	}
	return statefile.Render(in.env.Stdout, documents...)
}

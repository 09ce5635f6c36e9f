package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/desired"
)

func (in *invocation) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Print a desired-state document made from what you already have",
		Long: `Print a desired-state document made from what you already have. It has no settings, so an
authentication mode that a file declares is given in a comment.

A FILE is UTF-8, or UTF-16 with its byte-order mark. An eksctl or aws-auth file may have 16 MiB.

A document needs its cluster's ARN, and takes the first of these. --offline stops after the second.

  1. --cluster, if that is an ARN
  2. the ARN in a Terraform file: of an entry or an aws_eks_cluster, or else of a data source
  3. the cluster of that name in the table, if --table names one, or else in EKS
  4. that name in your account, and in the file's region or else yours, with a warning

--skip-invalid passes over rows only: not over a broken file, a failed IAM call or an invalid
control plane. It refuses to leave a cluster with no entry.

With --control-plane, a CIDR block's bits beyond its prefix length are cleared. A file that has
OIDC providers is taken to have all of that cluster's, so two sources that each hold some conflict.`,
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
		in.importLiveCommand(),
		in.importTerraformCommand(),
		in.importEksctlCommand(),
		in.importAWSAuthCommand(),
	)
	return cmd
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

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

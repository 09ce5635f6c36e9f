package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

func (in *invocation) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check desired-state files, without AWS",
		Long: `Check desired-state files against the format, against EKS's rules and against each other.

Every problem is reported at once, with its file, line, cause and fix. Errors give exit
code 1; warnings do not. A FILE of - is stdin. No credentials are needed.`,
		Example: `  eksdrift validate clusters/*.yaml
  envsubst < prod.yaml | eksdrift validate -o json -`,
		Args: someFiles,
		RunE: func(_ *cobra.Command, files []string) error { return in.validate(files) },
	}
}

type validation struct {
	Valid     bool              `json:"valid"`
	Documents []validDocument   `json:"documents"`
	Problems  textfile.Problems `json:"problems"`
}

type validDocument struct {
	Cluster access.ClusterARN  `json:"cluster"`
	Source  desired.SourceName `json:"source"`
	Entries int                `json:"entries"`
	// ControlPlane lists the keys that are declared.
	ControlPlane []desired.PlaneKey `json:"controlPlane,omitempty"`
}

func (in *invocation) validate(files []string) error {
	documents, problems := in.parseDesired(files)
	if in.flags.output == textOutput {
		if err := in.printProblems(problems); err != nil {
			return err
		}
	}
	result := validation{Valid: !problems.Failed(), Documents: []validDocument{}, Problems: orEmpty(problems)}
	for _, doc := range documents {
		result.Documents = append(result.Documents, validDocument{
			Cluster: doc.Cluster, Source: doc.Source, Entries: len(doc.Entries), ControlPlane: desired.PlaneKeys(doc.ControlPlane),
		})
	}
	err := in.printResult(result, func(p view.Printer) {
		for _, doc := range result.Documents {
			fmt.Fprintf(p.Out, "%s %s, source %s: %s\n", p.Colours.Paint(view.Green, "valid"),
				doc.Cluster, doc.Source, view.Contents(doc.Entries, doc.ControlPlane))
		}
	})
	if err == nil && !result.Valid {
		return errReported
	}
	return err
}

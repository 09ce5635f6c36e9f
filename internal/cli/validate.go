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
code 1; warnings do not. A FILE of - is stdin. No credentials are needed.
The first 100 problems are listed, errors first. With -o json the result has "valid",
"documents" and "problems", in which one with "more" stands for so many that are not listed.

Errors in entries, which import, preflight, plan and explain also apply:
  - an STS session's ARN, an SSO role without its path, or a placeholder such as ${ACCOUNT_ID}
  - system:masters, or a username or group that begins with system:, eks:, aws:, amazon: or iam:
  - {{SessionName}} in a username, with no colon before it
  - a node type with a username, groups or policies; only EC2 and HYPERPOD_LINUX take policies
  - a node type for a user, or for another account's role
  - a service-linked role with anything but policies, or such a role's policy on another principal
  - a principal or a policy twice with differences, or ARNs that differ only in path or case

Errors in controlPlane:
  - a key without a value, since an unset variable would turn the comparison off
  - an endpoint that is neither public nor private
  - publicCidrs: [], which EKS takes for every address
  - a private block, an address without a prefix length, or bits set beyond that length
  - more than 40 blocks or 10 providers, or a provider's name or issuer twice; the limit of one
    provider before Kubernetes 1.32 is not checked
  - an issuer that is no https URL, has a user, query or fragment, or is a /.well-known/ document

Errors between documents:
  - two for one cluster and source, or with different settings for one cluster
  - sources that conflict; push also checks for that against the stored sources

Warnings about entries that will not work as meant, which plan notes as entry-in-doubt:
  wrong-type       a type that the role's nodes cannot join on, or a STANDARD entry with
                   AmazonEKSAutoNodePolicy
  no-policy        no policy, group or username; or type EC2 without AmazonEKSAutoNodePolicy
  unknown-policy   a name that eksdrift does not know, which is no error since AWS adds policies

Other warnings are for identical repeats, a declared principal that is also ignored, entries
beside the authentication mode CONFIG_MAP, publicCidrs beside public: false, and a pattern in
trustedWriters or ignore that fits every role.`,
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

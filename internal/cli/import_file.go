package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/format/importer/eksctl"
	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/plain"
)

const importFailsClosed = `

A row that cannot be imported is an error, and nothing is printed: a shorter list would
take access away. A FILE of - is stdin. "eksdrift import --help" has the rules for every file.`

func (in *invocation) importTerraformCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "terraform FILE --source SOURCE",
		Short: "Print the access entries of a Terraform state or plan as desired state",
		Long: `Print the access entries of a Terraform or OpenTofu state or plan, as a document for each
cluster. FILE is what "show -json" prints, or a raw state, or several of those in a row. Any other
resource that gives access is named by its address. Nothing else in it is kept or printed.

A push replaces its source, so give each state a --source of its own. With --cluster, a file
without entries gives an empty list; without --cluster, it is an error.

  a plan                       gives what there will be after apply; a failed plan is refused
  a value unknown until apply  is an invalid row, but a user_name or kubernetes_groups is taken
                               for EKS's default if nothing that it refers to changes
  a generated username         is dropped as a default, as are a node's username and groups
  an association alone         gives its principal that policy; the entry may be in another source
  a tainted object             is imported with a warning, and so is a cluster_creator entry
  a deposed object             is ignored, and so is a data source

A stack, manifest or command that gives access is known by its text, so a script in another file
or a chart is not seen. A provisioner shows only in a plan, and only if its command is a constant.

--control-plane reads vpc_config, enabled_cluster_log_types and deletion_protection of the
aws_eks_cluster, and each aws_eks_identity_provider_config. A key is left out, with a warning,
if its value is unknown until apply or the file has no aws_eks_cluster, as with the provider awscc.

A file may have 256 MiB, and the resources that are read 200,000 instances and 2,000,000 values.
It is streamed, so memory follows those resources and not its size.` + importFailsClosed,
		Example: `  terraform show -json | eksdrift import terraform - --cluster prod --source platform | eksdrift push - --yes`,
	}
	f := in.fileImport(cmd, terraform.Import, "")
	controlPlaneFlag(cmd, &f.controlPlane)
	f.cluster.optional(cmd, "each that has entries in the file")
	_ = cmd.MarkFlagRequired("source") // This fails only for a flag that does not exist.
	return cmd
}

func (in *invocation) importEksctlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eksctl FILE",
		Short: "Print the access in an eksctl ClusterConfig as desired state",
		Long: `Print accessConfig.accessEntries and iamIdentityMappings of an eksctl ClusterConfig as desired
state. Mappings are converted as "import aws-auth" converts them. A mapping is left out, with a
warning, if it is for an account or a serviceName, or if its principal also has an entry.

With --cluster, FILE may be a fragment: just accessConfig, accessEntries or iamIdentityMappings.

Managed node groups, Fargate profiles and Auto Mode need no declaration. A creator who is listed
while bootstrapClusterCreatorAdminPermissions is on gets a warning, since EKS will answer 409.

--control-plane reads these keys:

  vpc.clusterEndpoints       default: public only, or private only with privateCluster.enabled
  vpc.publicAccessCIDRs      default: 0.0.0.0/0; on an IPv6 cluster it is left out if absent,
                             since only newer clusters add ::/0
  cloudWatch.clusterLogging  default: no logs; "*" or all in enableTypes means all five
  deletionProtection         left out if absent
  identityProviders          left out if absent` + importFailsClosed,
		Example: `  eksdrift import eksctl cluster.yaml > prod.yaml
  envsubst < cluster.yaml | eksdrift import eksctl -`,
	}
	f := in.fileImport(cmd, eksctl.Import, "eksctl")
	controlPlaneFlag(cmd, &f.controlPlane)
	f.cluster.optional(cmd, "each in the file")
	return cmd
}

func (in *invocation) importAWSAuthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "aws-auth FILE --cluster CLUSTER",
		Short: "Print the aws-auth ConfigMap as desired state",
		Long: `Print the aws-auth ConfigMap as desired state. Node mappings become node types, system:masters
becomes the cluster admin policy, and the role paths that aws-auth strips are restored through
IAM. What has no equivalent, such as mapAccounts, is named.

Of a principal that is mapped twice, the last mapping counts, and mapRoles comes before mapUsers.
{{AccountID}} is filled in, and system:authenticated is dropped. A username or group that looks
mistyped, as with an invisible character or a space at one end, is kept with a warning.
A file with apiVersion and no kind is refused as cut short, since kubectl prints kind after the data.

Restoring paths needs iam:GetRole and iam:GetUser in the cluster's account; for a member account,
give --read-role or --table. A principal that IAM lacks is an invalid row, and a role of another
account is kept as written, with a warning. With --offline no path is restored, and an SSO role
is an invalid row, since it is known to have a path.` + importFailsClosed,
		Example: `  kubectl -n kube-system get configmap aws-auth -o yaml | eksdrift import aws-auth - --cluster prod`,
	}
	in.fileImport(cmd, awsauth.Import, "aws-auth").cluster.required(cmd)
	return cmd
}

// fileImport holds the flags of the commands that import a file, and has the steps that they share.
type fileImport struct {
	in                   *invocation
	format               importer.Format
	cluster              clusterName
	source               desired.SourceName
	offline, skipInvalid bool
	controlPlane         bool
	preview              bool
}

// fileImport makes cmd import a format. Each has its own default source, so that pushing an
// import never replaces a file that someone keeps by hand.
func (in *invocation) fileImport(cmd *cobra.Command, format importer.Format, source desired.SourceName) *fileImport {
	f := &fileImport{in: in, format: format, source: source}
	sourceFlag(cmd, &f.source, "the source that the document names")
	cmd.Flags().BoolVar(&f.offline, "offline", false, "make no AWS call, and warn of what needs one")
	cmd.Flags().BoolVar(&f.skipInvalid, "skip-invalid", false, "leave out the rows that cannot be imported, and name each")
	cmd.Args = oneArgument("name one file, or - for stdin")
	cmd.RunE = func(cmd *cobra.Command, files []string) error { return f.run(cmd.Context(), files[0]) }
	return f
}

func (f *fileImport) run(ctx context.Context, argument string) error {
	all, log, err := f.read(ctx, argument)
	if err != nil {
		return err
	}
	return errors.Join(f.in.printProblems(log.Problems()), f.print(all, log.InvalidRows()))
}

// read imports a file under the source, and prints its problems only if it fails.
func (f *fileImport) read(ctx context.Context, argument string) ([]importer.Imported, *importer.Log, error) {
	target, err := importer.ParseTarget(string(f.cluster))
	if err != nil {
		return nil, nil, fmt.Errorf("--cluster: %w", err)
	}
	name, file := f.in.open(argument)
	defer file.Close()

	lookups := &importLookups{in: f.in, region: target.ARN.Region(), cluster: target.ARN}
	job := importer.Job{Log: importer.NewLog(name), Target: target, Clusters: lookups, IAM: lookups, ControlPlane: f.controlPlane}
	job.Log.SkipInvalid, job.Preview = f.skipInvalid, f.preview
	if f.offline {
		job.Clusters, job.IAM = offlineLocator{}, nil
	}
	all, err := job.Run(ctx, f.format, file)
	if err != nil || job.Log.Errors() > 0 {
		err = cmp.Or(err, f.in.printProblems(job.Log.Problems()))
		if job.Log.InvalidRows() > 0 && !f.skipInvalid {
			f.in.say("Nothing was imported. --skip-invalid leaves out the rows named above.")
		}
		return nil, nil, err
	}
	for i := range all {
		all[i].Source = f.source
	}
	return all, job.Log, nil
}

func (f *fileImport) print(all []importer.Imported, skipped int) error {
	var (
		comment   strings.Builder
		documents []desired.Document
	)
	for _, one := range all {
		documents = append(documents, one.Document)
		if f.controlPlane {
			comment.WriteString(providersComment(one.Document))
		}
		if one.AuthMode != "" {
			fmt.Fprintf(&comment, "# To have the mode that the file declares for %s checked, add \"authenticationMode: %s\" to its settings.\n",
				one.Cluster.Name(), one.AuthMode)
		}
	}
	if skipped > 0 {
		fmt.Fprintf(&comment, "# Incomplete: --skip-invalid left out %s.\n", plain.Count(skipped, "row", "rows"))
	}
	if err := f.in.printDocuments(comment.String(), documents...); err != nil {
		return err
	}
	for _, doc := range documents {
		f.in.say("Imported %s for %s.", plain.Count(len(doc.Entries), "entry", "entries"), doc.Cluster)
	}
	return nil
}

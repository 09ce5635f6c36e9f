package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/advise/explain"
	"eksdrift/internal/app"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch/entries"
)

type explainOptions struct {
	in      *invocation
	cluster clusterName
	awsAuth string
}

func (in *invocation) explainCommand() *cobra.Command {
	options := &explainOptions{in: in}
	cmd := &cobra.Command{
		Use:   "explain IDENTITY --cluster CLUSTER [--aws-auth FILE]",
		Short: "Say why an identity cannot get in, or what it may do",
		Long: `Show the entry, policies and groups that an identity has on a cluster, or why it has no
access and the entry that would give it some. This only reads, and needs no table or stack.

IDENTITY is an IAM ARN, an STS session ARN, a Kubernetes username, the "forbidden" error that
quotes one, or me.

Exit codes: 0 it gets in with some access, 2 a cause was found, 1 the cluster was not read.`,
		Example: `  eksdrift explain me --cluster prod
  eksdrift explain arn:aws:sts::111122223333:assumed-role/web-dev/ci --cluster prod
  eksdrift explain system:serviceaccount:jenkins:default --cluster prod`,
		Args: oneArgument("IDENTITY: an ARN, a Kubernetes username, or me"),
		RunE: func(cmd *cobra.Command, args []string) error { return options.explain(cmd.Context(), args[0]) },
	}
	options.cluster.required(cmd)
	cmd.Flags().StringVar(&options.awsAuth, "aws-auth", "", awsAuthUsage)
	return cmd
}

const awsAuthUsage = "the aws-auth ConfigMap as kubectl prints it, in a `FILE`; - is stdin"

// readAWSAuth reads a FILE argument as the ConfigMap, and counts the broken rows that it warns of.
func (in *invocation) readAWSAuth(argument string) (config awsauth.ConfigMap, broken int, err error) {
	name, file := in.open(argument)
	defer file.Close()
	log := importer.NewLog(name)
	log.SkipInvalid = true
	config = awsauth.Read(log, file)
	return config, log.InvalidRows(), in.printProblems(log.Problems())
}

func (o *explainOptions) explain(ctx context.Context, identity string) error {
	var facts explain.Facts
	if o.awsAuth != "" {
		config, broken, err := o.in.readAWSAuth(o.awsAuth)
		if err != nil {
			return err
		}
		if broken > 0 {
			return errors.New("a row of aws-auth that cannot be read could change the answer; correct it, or leave --aws-auth out")
		}
		facts.AWSAuth = &config
	}
	session, err := o.in.session(ctx, o.cluster)
	if err != nil {
		return err
	}
	if identity == "me" {
		identity, err = session.Person()
		if err != nil {
			return err
		}
	}
	subject, err := explain.ParseSubject(identity)
	if err != nil {
		return err
	}
	cluster, err := session.LiveCluster(ctx, string(o.cluster))
	if err != nil {
		return err
	}
	facts.Live, err = o.read(ctx, session.Fleet, cluster, subject)
	if err != nil {
		return err
	}
	candidates, identities := session.Fleet.Directory(cluster).Resolve(ctx, facts.Candidates(subject))
	facts.Live.Identities = identities
	result := facts.Explain(subject, candidates)
	if err := o.in.printResult(result, func(p view.Printer) { p.Explanation(result) }); err != nil || result.HasAccess {
		return err
	}
	return errFindings
}

// read reads one IAM name's entries, or every entry if only a username is known.
func (o *explainOptions) read(
	ctx context.Context, fleet *app.Fleet, cluster access.ClusterARN, subject explain.Subject,
) (drift.Live, error) {
	if subject.Principal == "" {
		return o.in.readEntries(ctx, fleet, cluster)
	}
	target := entries.Target{Principals: []access.Principal{subject.Principal}, AnySpelling: true, Everything: true}
	live, err := fleet.Reader(cluster).Part(ctx, plan.Input{}, target)
	return live, checkRead(cluster, live, err)
}

// readEntries reads a running cluster whole, or fails. In mode CONFIG_MAP it also reads the roles for which EKS will
// make entries.
func (in *invocation) readEntries(ctx context.Context, fleet *app.Fleet, cluster access.ClusterARN) (drift.Live, error) {
	surveyor, bar := fleet.Reader(cluster), in.progress("Reading entries")
	surveyor.Progress = bar.show
	defer bar.clear()
	live, err := surveyor.Entries(ctx)
	if err == nil && live.Cluster.Running() && !live.Cluster.HasEntries() {
		live.Owners, err = surveyor.Cluster.Owners(ctx, live.Cluster)
	}
	return live, checkRead(cluster, live, err)
}

func checkRead(cluster access.ClusterARN, live drift.Live, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", cluster, err)
	case !live.Cluster.Running():
		return fmt.Errorf("%s cannot be read while its status is %s", cluster, live.Cluster.Status)
	}
	return nil
}

package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"eksdrift/internal/advise/explain"
	"eksdrift/internal/app"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch/entries"
)

func (in *invocation) explainCommand() *cobra.Command {
	var (
		name    clusterName
		awsAuth string
	)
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
		Args: oneArgument("give one IDENTITY: an ARN, a Kubernetes username, or me"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return in.explain(cmd.Context(), args[0], name, awsAuth)
		},
	}
	name.required(cmd)
	cmd.Flags().StringVar(&awsAuth, "aws-auth", "", awsAuthUsage)
	return cmd
}

func (in *invocation) explain(ctx context.Context, identity string, name clusterName, awsAuth string) error {
	var facts explain.Facts
	if awsAuth != "" {
		config, broken, err := in.readAWSAuth(awsAuth)
		if err != nil {
			return err
		}
		if broken > 0 {
			return errors.New("a row of aws-auth that cannot be read could change the answer; correct it, or leave --aws-auth out")
		}
		facts.AWSAuth = &config
	}
	session, err := in.session(ctx, name)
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
	cluster, err := session.LiveCluster(ctx, string(name))
	if err != nil {
		return err
	}
	facts.Live, err = in.readSubject(ctx, session.Fleet, cluster, subject)
	if err != nil {
		return err
	}
	candidates, identities := session.Fleet.Directory(cluster).Resolve(ctx, facts.Candidates(subject))
	facts.Live.Identities = identities
	result := facts.Explain(subject, candidates)
	if err := in.printResult(result, func(p view.Printer) { p.Explanation(result) }); err != nil || result.HasAccess {
		return err
	}
	return errFindings
}

// readSubject reads one IAM name's entries, or every entry if only a username is known.
func (in *invocation) readSubject(
	ctx context.Context, fleet *app.Fleet, cluster access.ClusterARN, subject explain.Subject,
) (drift.Live, error) {
	if subject.Principal == "" {
		return in.readEntries(ctx, fleet, cluster)
	}
	target := entries.Target{Principals: []access.Principal{subject.Principal}, AnySpelling: true, Everything: true}
	live, err := fleet.Reader(cluster).Part(ctx, plan.Input{}, target, plan.KindReads{})
	return live, checkRead(cluster, live, err)
}

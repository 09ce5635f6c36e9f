package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"eksdrift/internal/advise/explain"
	"eksdrift/internal/app"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch/entries"
)

func (in *invocation) explainCommand() *cobra.Command {
	var (
		name       clusterName
		all        bool
		kubernetes kubernetesOptions
	)
	cmd := &cobra.Command{
		Use:   "explain IDENTITY (--cluster CLUSTER | --all) [--kubernetes] [--rbac FILE] [--aws-auth FILE]",
		Short: "Say why an identity cannot get in, or what it may do",
		Long: `Show the entry, policies and groups that an identity has on a cluster, or why it has no
access and the entry that would give it some. This only reads, and needs no table or stack;
if there is one, revocations are taken from it.

IDENTITY is a PRINCIPAL, a Kubernetes username, the "forbidden" error that quotes one, or me.
The request in such an error is judged too. An error of IAM's is told from one of Kubernetes.
A word that is an entry's exact username means that user. One that names no principal is matched
against each entry's username template, where {{SessionName}} has turned an @ into a -.

Causes:

  no-entry                nothing admits the principal
  no-policies             its entry has no policy and no group
  no-bindings             RBAC binds none of its groups
  request-not-allowed     it signs in, but nothing allows the request in the error
  wrong-type              its entry's type does not fit its nodes, or its Auto Mode policy
  principal-recreated     the entry belongs to an earlier principal of that name
  principal-gone          IAM has no such name
  config-map-mode         the cluster has no entries, and no known mapping admits it
  mapping-has-path        aws-auth has a role with its path, or a user without, which never matches
  mapping-without-groups  aws-auth gives it no group
  revoked                 it is kept out on purpose
  iam-denied              IAM refused the call, so no entry can help
  service-account         the client did not use AWS credentials
  unknown-username        no entry or mapping gives that username

Without RBAC, an identity with groups counts as having access, and one with only a username is
"not known". Without aws-auth, on a cluster that uses it, so is a principal with no entry
("unsure": true, exit code 2). A Karpenter or self-managed node is recognised by an instance's
session, and by its role's name or a kubelet's request; wrong-type needs both signs.

--all shows what a PRINCIPAL has on every cluster that the table knows, and what was not read.
It reads entries now, and takes aws-auth and RBAC from the table unless --kubernetes is given.
A principal is never known to be shut out of a CONFIG_MAP cluster, since it may be the creator.

Exit codes: 0 it gets in with some access, 2 a cause was found or, with --all, it gets in
nowhere; 1 something was not read.`,
		Example: `  eksdrift explain me --cluster prod
  eksdrift explain arn:aws:sts::111122223333:assumed-role/web-dev/ci --cluster prod --kubernetes
  eksdrift explain system:serviceaccount:jenkins:default --cluster prod
  eksdrift explain web-dev --all`,
		Args: oneArgument("give one IDENTITY: an ARN, a name, a Kubernetes username, or me"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case all == (name != ""):
				return usageError(cmd, errors.New("give either --cluster or --all"))
			case all && kubernetes.hasFiles():
				return usageError(cmd, errors.New("--rbac and --aws-auth describe one cluster, so they do not go with --all"))
			case all:
				return in.explainFleet(cmd.Context(), args[0], kubernetes.live)
			}
			return in.explain(cmd.Context(), args[0], name, kubernetes)
		},
	}
	cmd.Flags().Var(&name, "cluster", "the cluster's name or ARN")
	cmd.Flags().BoolVar(&all, "all", false, "on every cluster that the table knows")
	cmd.Flags().BoolVar(&kubernetes.live, "kubernetes", false, kubernetesUsage)
	kubernetes.fileFlags(cmd)
	return cmd
}

func (in *invocation) explain(ctx context.Context, identity string, name clusterName, options kubernetesOptions) error {
	kubernetes, err := in.kubernetes(options)
	if err != nil {
		return err
	}
	session, err := in.session(ctx, name)
	if err != nil {
		return err
	}
	session.Fleet.Kubernetes = kubernetes
	subject, err := subjectOf(session, identity)
	if err != nil {
		return err
	}
	cluster, err := session.LiveCluster(ctx, string(name))
	if subject.Denial != nil {
		// The answer needs no cluster, whose read may be the very call that IAM denies.
		return in.printExplanation(subject.Denial.Explain(cluster))
	}
	if err != nil {
		return err
	}
	live, err := in.readSubject(ctx, session.Fleet, cluster, subject)
	if err != nil {
		return err
	}
	facts := explain.FactsOf(live)
	facts.Controls, facts.ControlsErr = controlsOf(ctx, session, cluster)

	directory, candidates := session.Fleet.Directory(cluster), facts.Candidates(subject)
	if name, isName := subject.Name(); isName && name.Principal == "" {
		// If IAM does not answer, the name is looked for among those that the cluster knows.
		inIAM, _ := directory.Named(ctx, name, cluster.Partition())
		switch named, err := name.Among(app.Prefer(inIAM, facts.Known())); {
		case facts.HasUsername(name.Text):
			if err != nil || slices.ContainsFunc(named, func(p access.Principal) bool { return !slices.ContainsFunc(candidates, p.SameName) }) {
				in.warn("%s is taken as a Kubernetes username; for the principal of that name, give its ARN", name.Text)
			}
		case err != nil:
			return err
		case len(named) > 0:
			candidates = named
		}
	}
	candidates, facts.Live.Identities = directory.Resolve(ctx, candidates)
	return in.printExplanation(facts.Explain(subject, candidates))
}

func (in *invocation) printExplanation(result explain.Explanation) error {
	switch err := in.printResult(result, func(p view.Printer) { p.Explanation(result) }); {
	case err != nil:
		return err
	case len(result.Unread) > 0:
		return errReported
	case !result.HasAccess:
		return errFindings
	}
	return nil
}

func subjectOf(session *app.Session, identity string) (_ explain.Subject, err error) {
	if identity == "me" {
		identity, err = session.Person()
	}
	if err != nil {
		return explain.Subject{}, err
	}
	return explain.ParseSubject(identity)
}

// controlsOf returns the orders in force on a cluster.
func controlsOf(ctx context.Context, session *app.Session, cluster access.ClusterARN) (control.Controls, error) {
	store, err := session.Store()
	if errors.Is(err, app.ErrNoTable) {
		return control.Controls{}, errors.New("no stack was found; if you have one, give --stack or --table")
	} else if err != nil {
		return control.Controls{}, err
	}
	state, err := store.Load(ctx, cluster)
	if err != nil {
		return control.Controls{}, err
	}
	return state.Controls, nil
}

// readSubject reads one IAM name's entries, or every entry if only a username or a bare name is known.
func (in *invocation) readSubject(
	ctx context.Context, fleet *app.Fleet, cluster access.ClusterARN, subject explain.Subject,
) (drift.Live, error) {
	if subject.Principal == "" {
		return in.readEntries(ctx, fleet, cluster)
	}
	live, err := readPrincipals(ctx, fleet, cluster, subject.Principal)
	return live, checkRead(cluster, live, err)
}

func readPrincipals(ctx context.Context, fleet *app.Fleet, cluster access.ClusterARN, principals ...access.Principal) (drift.Live, error) {
	target := entries.Target{Principals: slices.Clone(principals), AnySpelling: true, Predecessors: true, Everything: true}
	return fleet.Reader(cluster).Part(ctx, plan.Input{}, target, plan.KindReads{})
}

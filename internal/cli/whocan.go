package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/advise/whocan"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

type whoCanOptions struct {
	kubernetesOptions
	cluster clusterName
	all     bool
	at      time.Time
}

func (in *invocation) whoCanCommand() *cobra.Command {
	var (
		options       = whoCanOptions{kubernetesOptions: kubernetesOptions{live: true}}
		namespace, at string
	)
	cmd := &cobra.Command{
		Use:   "who-can VERB RESOURCE [-n NAMESPACE] (--cluster CLUSTER | --all) [--at WHEN] [--rbac FILE] [--aws-auth FILE]",
		Short: "List who may do something, by access policies, aws-auth and RBAC",
		Long: `List everyone who may make a request to Kubernetes, and the way by which each may.
RESOURCE is as kubectl writes it: secrets, deployments.apps, pods/exec, deployments.apps/scale.
A custom resource is PLURAL.GROUP. Without -n the question is about all namespaces at once,
which access within some namespaces never answers.

--cluster reads EKS and Kubernetes now, and needs no table or stack; files of up to 16 MiB take
the place of the API server. --all and --at answer from what audits and "eksdrift scan" have stored,
and use the last good read where one failed. A date means its start, in UTC. A moment before the
record begins is refused; with --all, a cluster that existed then and has no record is unread.

Access is conditional if it is to named objects only, or if a binding names one expansion of a
template such as dev:{{SessionName}}. Whoever assumes that role can usually choose the name.

With -o json, each item of clusters has:

  subjects  each with kind (IAM, User, Group or ServiceAccount), name, conditional and via. An item
            of via has door (access-policy, rbac or aws-auth); the steps policy, mapping, group,
            username, binding, role and scope; and the conditions resourceNames and chosenName.
  unread    entries, rbac, aws-auth, or a policy with unpublished rules; reasons says why
  notes     what no read can show, such as the policies that EKS gives to its own roles
  readAt    the oldest read that the answer rests on; reads has the times of each part

Exit codes: 0 everything was read; 1 something was not, and the answer is still printed.`,
		Example: `  eksdrift who-can get secrets -n payments --cluster prod
  eksdrift who-can create pods/exec -n kube-system --all
  eksdrift who-can '*' '*' --all --at 2026-11-01
  eksdrift who-can get secrets --cluster prod --rbac rbac.yaml --aws-auth aws-auth.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return usageError(cmd, errors.New("give a VERB and a RESOURCE, such as get secrets, and put a * in quotes"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			request, warnings, err := effective.ParseRequest(args[0], args[1], namespace)
			if err == nil && cmd.Flags().Changed("at") {
				options.at, err = parseAt(at, in.env.Clock.Now())
			}
			switch {
			case err != nil:
			case namespace == "" && cmd.Flags().Changed("namespace"):
				err = errors.New("-n is empty; name a namespace, or leave it out to ask about all at once")
			case options.all == (options.cluster != ""):
				err = errors.New("give either --cluster or --all")
			case options.hasFiles() && (options.all || !options.at.IsZero()):
				err = errors.New("--rbac and --aws-auth describe one cluster as it is now, so they go with neither --all nor --at")
			}
			if err != nil {
				return usageError(cmd, err)
			}
			for _, warning := range warnings {
				in.warn("%s", warning)
			}
			return in.whoCan(cmd.Context(), request, options)
		},
	}
	flags := cmd.Flags()
	flags.Var(&options.cluster, "cluster", "the cluster's name or ARN")
	flags.BoolVar(&options.all, "all", false, "on every cluster that the table knows")
	flags.StringVarP(&namespace, "namespace", "n", "", "the `NAMESPACE` (default: all at once)")
	flags.StringVar(&at, "at", "", "answer for the moment `WHEN`: "+whenUsage)
	options.fileFlags(cmd)
	return cmd
}

func (in *invocation) whoCan(ctx context.Context, request access.Request, options whoCanOptions) error {
	result, ask := view.WhoCan{Request: request, At: options.at}, in.whoCanStored
	if !options.all && options.at.IsZero() {
		ask = in.whoCanLive
	}
	if err := ask(ctx, options, &result); err != nil {
		return err
	}
	if err := in.printResult(result, func(p view.Printer) { p.WhoCan(result) }); err != nil {
		return err
	}
	if len(result.Unlisted) > 0 || slices.ContainsFunc(result.Clusters, func(a whocan.Answer) bool { return len(a.Unread) > 0 }) {
		return errReported
	}
	return nil
}

func (in *invocation) whoCanLive(ctx context.Context, options whoCanOptions, result *view.WhoCan) error {
	kubernetes, err := in.kubernetes(options.kubernetesOptions)
	if err != nil {
		return err
	}
	session, cluster, err := in.connectLive(ctx, options.cluster)
	if err != nil {
		return err
	}
	session.Fleet.Kubernetes = kubernetes
	result.Clusters = []whocan.Answer{whocan.Of(in.readAccess(ctx, session.Fleet, cluster), result.Request)}
	return ctx.Err()
}

func (in *invocation) whoCanStored(ctx context.Context, options whoCanOptions, result *view.WhoCan) error {
	c, err := in.connect(ctx, options.cluster)
	if err == nil && options.all && options.at.IsZero() {
		result.Unlisted, err = in.unlisted(ctx, c)
	}
	if err != nil {
		return err
	}
	result.Stored = true
	result.Clusters, err = eachRecorded(ctx, c, options.all, options.at, func(r recorded) whocan.Answer {
		answer := whocan.Of(r.Snapshot, result.Request)
		answer.Unfollowed = r.unfollowed
		return answer
	})
	return err
}

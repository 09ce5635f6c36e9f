package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"eksdrift/internal/app"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch/kubernetes"
)

// anonymousPerson is the actor of a plan. A plan records nothing, so STS is not asked for the caller's ARN.
var anonymousPerson = control.Person("a person")

func (in *invocation) planCommand() *cobra.Command {
	var (
		name           clusterName
		files          []string
		readKubernetes bool
	)
	cmd := &cobra.Command{
		Use:   "plan [--cluster CLUSTER] [-f FILE...] [--kubernetes]",
		Short: "Compare clusters with their desired state, and change nothing",
		Long: `Read clusters whole, and show how each differs from its desired state and what
"eksdrift reconcile" would do about it, in the cluster's mode:

  +  access to give back      -  access to take away
  ~  access to change         !  a finding that is left alone, and why

With -f the files alone are the desired state, and no table or stack is needed. To see what
files would change among the stored sources, use "eksdrift push --dry-run".

--kubernetes reads aws-auth and RBAC too, compares them with the stored reference if there is one,
and notes everyone to whom they give powerful access. Otherwise their last stored read counts.

Exit codes: 0 clean, 2 findings or a CONFIG_MAP cluster, 1 if a cluster was not checked
or none is managed, so that a check of nothing never passes.`,
		Example: `  eksdrift plan
  eksdrift plan --cluster prod -o json
  eksdrift plan -f clusters/*.yaml`,
		Args: func(cmd *cobra.Command, more []string) error {
			return withGlobbedFiles(cmd, &files, more, "-f if it is a file, or with --cluster")
		},
		RunE:        func(cmd *cobra.Command, _ []string) error { return in.plan(cmd.Context(), name, files, readKubernetes) },
		Annotations: takesMarkdown,
	}
	name.optional(cmd, "every managed cluster, or every one in the files")
	cmd.Flags().StringArrayVarP(&files, "file", "f", nil, "desired-state `FILE` to use in place of what is stored; - is stdin")
	cmd.Flags().BoolVar(&readKubernetes, "kubernetes", false, kubernetesUsage)
	return cmd
}

func (in *invocation) plan(ctx context.Context, name clusterName, files []string, readKubernetes bool) (err error) {
	var plans []plan.Plan
	if len(files) > 0 {
		plans, err = in.planFiles(ctx, name, files, readKubernetes)
	} else {
		plans, err = in.planStored(ctx, name, readKubernetes)
	}
	if err != nil {
		return err
	}
	err = in.printComment(perCluster[plan.Plan]{plans}, view.CommentOnPlans(plans), func(p view.Printer) { p.Plans(plans...) })
	if err != nil {
		return err
	}
	for _, p := range plans {
		if readKubernetes && slices.ContainsFunc(p.NotChecked(), func(n drift.Note) bool { return kubernetes.Owns(n.Watched) }) {
			return errReported
		}
	}
	return outcomeOf(name, plans...)
}

func (in *invocation) planStored(ctx context.Context, name clusterName, readKubernetes bool) ([]plan.Plan, error) {
	c, err := in.connect(ctx, name)
	if err != nil {
		return nil, err
	}
	c.Fleet.Kubernetes.Live = readKubernetes
	reconciler, err := c.Reconciler()
	if err != nil {
		return nil, err
	}
	plans := in.planEach(c.Fleet, c.clusters, func(cluster access.ClusterARN) (plan.Plan, error) {
		return reconciler.Plan(ctx, cluster, anonymousPerson)
	})
	if name == "" {
		plans = access.Filter(plans, func(p plan.Plan) bool { return p.State != plan.Unmanaged || len(p.Findings) > 0 })
	}
	if len(plans) == 0 {
		return nil, errors.New("no cluster is managed, so nothing was checked; push a desired-state file, or give one with -f")
	}
	return plans, nil
}

func (in *invocation) planFiles(ctx context.Context, name clusterName, files []string, readKubernetes bool) ([]plan.Plan, error) {
	documents, err := in.readDesired(files)
	if err != nil {
		return nil, err
	}
	session, clusters, err := in.clustersOfFiles(ctx, name, slices.Sorted(maps.Keys(documents)))
	if err != nil {
		return nil, err
	}
	session.Fleet.Kubernetes.Live = readKubernetes
	return in.planEach(session.Fleet, clusters, func(cluster access.ClusterARN) (plan.Plan, error) {
		input, err := plan.OfDocuments(cluster, documents, in.env.Clock.Now())
		if err != nil {
			return plan.Plan{}, err
		}
		return reconcile.Try(ctx, session.Fleet.Reader(cluster), input, anonymousPerson, in.env.Clock.Now()).Plan.FromFiles(), nil
	}), nil
}

// clustersOfFiles returns the clusters to plan: every cluster that the files name, or only the one of --cluster. A
// baseline that covers that cluster counts as naming it.
func (in *invocation) clustersOfFiles(
	ctx context.Context, name clusterName, targets []access.ClusterARN,
) (*app.Session, []access.ClusterARN, error) {
	var clusters []access.ClusterARN
	for _, c := range targets {
		if !c.IsPattern() && (name == "" || string(name) == string(c) || string(name) == c.Name()) {
			clusters = append(clusters, c)
		}
	}
	if len(clusters) > 0 {
		if _, err := app.OneCluster(string(name), clusters); name != "" && err != nil {
			return nil, nil, err
		}
		session, err := in.session(ctx, clusterName(clusters[0]))
		return session, clusters, err
	}
	undeclared := fmt.Errorf("the files declare nothing for cluster %s; `eksdrift validate` lists their clusters", name)
	switch {
	case name == "":
		return nil, nil, errors.New("the files hold only baselines; give --cluster to plan one cluster against them")
	case !slices.ContainsFunc(targets, access.ClusterARN.IsPattern):
		return nil, nil, undeclared
	}
	session, cluster, err := in.connectLive(ctx, name)
	if err == nil && !slices.ContainsFunc(targets, func(pattern access.ClusterARN) bool { return pattern.Covers(cluster) }) {
		err = undeclared
	}
	return session, []access.ClusterARN{cluster}, err
}

// planEach plans clusters under a progress bar. A cluster whose plan fails is unknown.
func (in *invocation) planEach(
	fleet *app.Fleet, clusters []access.ClusterARN, planOne func(access.ClusterARN) (plan.Plan, error),
) []plan.Plan {
	bar := in.progress("Reading clusters")
	if len(clusters) == 1 {
		bar = in.progress("Reading entries")
		fleet.Progress = bar.show
	}
	defer func() {
		fleet.Progress = nil
		bar.clear()
	}()
	plans, _ := table.Each(clusters, readsAtOnce, func(cluster access.ClusterARN) (plan.Plan, error) {
		if len(clusters) > 1 {
			defer bar.step(len(clusters))
		}
		result, err := planOne(cluster)
		if err != nil {
			result = plan.Without(cluster, plan.Unknown, err.Error())
		}
		return result, nil
	})
	return plans
}

// outcomeOf returns what sets the exit code. An unmanaged cluster counts only if it was named.
func outcomeOf(name clusterName, plans ...plan.Plan) error {
	var outcome error
	for _, p := range plans {
		switch {
		case p.State == plan.Unknown:
			return errReported
		case p.State == plan.Drift, p.State == plan.NotCovered, len(p.Findings) > 0:
			outcome = errFindings
		case p.State == plan.Unmanaged && name != "":
			return errUnmanaged(p.Cluster)
		}
	}
	return outcome
}

func errUnmanaged(cluster access.ClusterARN) error {
	return fmt.Errorf("%s is unmanaged: no source is stored for it; `eksdrift push` stores one, and `eksdrift rollback` brings one back",
		cluster)
}

package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/app"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/members"
	"eksdrift/internal/model/plain"
)

// places are the values of --accounts and --regions.
type places struct {
	accounts listFlag[access.Account]
	regions  listFlag[access.Region]
}

func (p places) given() bool { return len(p.accounts.values)+len(p.regions.values) > 0 }

// listFlag is a flag that takes values between commas, and may be repeated.
type listFlag[T ~string] struct {
	values []T
	parse  func(string) (T, error)
}

func (*listFlag[T]) String() string { return "" }

func (*listFlag[T]) Type() string { return "LIST" }

func (l *listFlag[T]) Set(s string) error {
	values, err := members.ParseList(s, l.parse)
	if err == nil && len(values) == 0 {
		return errors.New("give one or more, with commas between them")
	}
	l.values = access.Set(append(l.values, values...))
	return err
}

// withAll gives `import live` the flags that make it import a fleet.
func (in *invocation) withAll(cmd *cobra.Command) *cobra.Command {
	var all bool
	where := places{listFlag[access.Account]{parse: access.ParseAccount}, listFlag[access.Region]{parse: access.ParseRegion}}
	flags, one := cmd.Flags(), cmd.RunE
	flags.BoolVar(&all, "all", false, "in place of --cluster: every cluster that the table knows, or that --accounts and --regions hold")
	flags.Var(&where.accounts, "accounts", "with --all: list these accounts, and use no table (default: yours)")
	flags.Var(&where.regions, "regions", "with --all: list these regions, and use no table (default: yours)")
	cmd.Use = "live (--cluster CLUSTER | --all)"
	cmd.Example += "\n  eksdrift import live --all > fleet.yaml"
	cmd.MarkFlagsMutuallyExclusive("all", "cluster")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !all && where.given():
			return usageError(cmd, errors.New("--accounts and --regions need --all"))
		case !all && !flags.Changed("cluster"):
			return usageError(cmd, errors.New("give --cluster or --all"))
		case !all:
			return one(cmd, args)
		}
		return in.importAll(cmd.Context(), where, desired.SourceName(flags.Lookup("source").Value.String()))
	}
	return cmd
}

func (in *invocation) importAll(ctx context.Context, where places, source desired.SourceName) error {
	var near clusterName
	if regions := where.regions.values; len(regions) > 0 {
		near = clusterName(fmt.Sprintf("arn:%s:eks:%s:000000000000:cluster/any", regions[0].Partition(), regions[0]))
	}
	session, err := in.session(ctx, near)
	if err != nil {
		return err
	}
	clusters, missed, err := findFleet(ctx, session, where)
	if err != nil {
		return err
	}
	type read struct {
		live drift.Live
		err  error
	}
	reads, _ := eachCluster(clusters, readsAtOnce, func(cluster access.ClusterARN) (read, error) {
		live, err := session.Fleet.Surveyor(cluster).Entries(ctx)
		return read{live, err}, nil
	})
	var documents []desired.Document
	for i, cluster := range clusters {
		switch live := reads[i].live; {
		case reads[i].err != nil:
			missed = append(missed, fmt.Errorf("%s could not be read whole: %w", cluster, reads[i].err))
		case !live.Cluster.Running():
			in.warn("skipped %s, which is %s", cluster, live.Cluster.Status)
		case !live.Cluster.HasEntries():
			in.warn("skipped %s, which is in authentication mode CONFIG_MAP; `eksdrift import aws-auth` reads its ConfigMap", cluster)
		default:
			doc := desired.Document{Cluster: cluster, Source: source}
			for _, entry := range live.Declarable() {
				doc.Entries = append(doc.Entries, desired.Declaration{Entry: entry})
			}
			documents = append(documents, doc)
			in.sayImported(live, doc)
		}
	}
	if len(documents) > 0 {
		missed = append(missed, in.printDocuments(howToChooseAMode, documents...))
	} else if len(clusters)+len(missed) == 0 {
		return errors.New("no cluster was found; say where to look with --accounts and --regions")
	}
	in.stderr().Line(view.Plain, "Imported %d of %s.", len(documents), plain.Count(len(clusters), "cluster", "clusters"))
	return errors.Join(missed...)
}

// findFleet returns the clusters to import, and the places whose clusters are not among them.
func findFleet(ctx context.Context, session *app.Session, where places) (clusters []access.ClusterARN, missed []error, err error) {
	if where.given() {
		return listFleet(ctx, session.Fleet, where)
	}
	store, err := session.Store()
	if errors.Is(err, app.ErrNoTable) {
		return nil, nil, fmt.Errorf("%w; to do without one, say where to look with --accounts and --regions", err)
	} else if err != nil {
		return nil, nil, err
	}
	stack, err := store.LoadStack(ctx)
	if err != nil {
		return nil, nil, err
	}
	listings, err := store.Listings(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, gap := range health.Gaps(stack.Settings.Layout, listings) {
		missed = append(missed, errors.New(gap.String()))
	}
	clusters, err = store.Clusters(ctx)
	return clusters, missed, err
}

func listFleet(ctx context.Context, fleet *app.Fleet, where places) (clusters []access.ClusterARN, missed []error, err error) {
	accounts, regions := where.accounts.values, where.regions.values
	if len(regions) == 0 {
		if fleet.AWS.Region == "" {
			return nil, nil, errors.New("no AWS region is configured; pass --regions")
		}
		regions = []access.Region{access.Region(fleet.AWS.Region)}
	}
	if len(accounts) == 0 {
		own, err := fleet.Account(ctx)
		if err != nil {
			return nil, nil, err
		}
		accounts = []access.Account{own}
	}
	for _, account := range accounts {
		for _, region := range regions {
			found, err := fleet.Clusters(ctx, account, region)
			if clusters = append(clusters, found...); err != nil {
				missed = append(missed, fmt.Errorf("account %s is not listed in %s: %w", account, region, err))
			}
		}
	}
	return clusters, missed, nil
}

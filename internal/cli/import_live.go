package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"eksdrift/internal/app"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

type importLiveOptions struct {
	in       *invocation
	cluster  clusterName
	source   desired.SourceName
	all      bool
	accounts listFlag[access.Account]
	regions  listFlag[access.Region]

	controlPlane bool
}

func (in *invocation) importLiveCommand() *cobra.Command {
	o := &importLiveOptions{in: in, source: desired.SnapshotSource}
	o.accounts.parse, o.regions.parse = access.ParseAccount, access.ParseRegion
	cmd := &cobra.Command{
		Use:   "live (--cluster CLUSTER | --all)",
		Short: "Print a cluster's access entries as desired state",
		Long: `Print a cluster's access entries as a desired-state document. It only reads EKS, and
needs no table or stack. Entries that EKS makes and keeps by itself are left out.

Once another source declares a principal, the source "snapshot" never applies to it again, so
this import never brings back someone whom that source later removes.

--control-plane declares every key as it is, and needs eks:ListIdentityProviderConfigs and
eks:DescribeIdentityProviderConfig. If those fail, oidcProviders is left out with a warning.`,
		Example: `  eksdrift import live --cluster prod > prod.yaml
  eksdrift plan -f prod.yaml
  eksdrift import live --all > fleet.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case o.all:
				return o.importAll(cmd.Context())
			case o.hasLocations():
				return usageError(cmd, errors.New("--accounts and --regions need --all"))
			case o.cluster == "":
				return usageError(cmd, errors.New("give --cluster or --all"))
			}
			return o.importOne(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.Var(&o.cluster, "cluster", "the cluster's name or ARN")
	sourceFlag(cmd, &o.source, "the source that the document names")
	flags.BoolVar(&o.all, "all", false, "in place of --cluster: every cluster that the table knows, or that --accounts and --regions hold")
	flags.Var(&o.accounts, "accounts", "with --all: list these accounts, and use no table (default: yours)")
	flags.Var(&o.regions, "regions", "with --all: list these regions, and use no table (default: yours)")
	controlPlaneFlag(cmd, &o.controlPlane)
	cmd.MarkFlagsMutuallyExclusive("all", "cluster")
	return cmd
}

func (o *importLiveOptions) hasLocations() bool {
	return len(o.accounts.values)+len(o.regions.values) > 0
}

const howToChooseAMode = `# With no settings, pushing this keeps the cluster's stored ones; a new cluster only alerts.
# A line such as "settings: {mode: repair}" replaces all stored settings. The modes are:
#   alert    report drift, and write nothing
#   repair   also give declared access back
#   enforce  also take away what is not declared
`

func (o *importLiveOptions) importOne(ctx context.Context) error {
	session, cluster, err := o.in.connectLive(ctx, o.cluster)
	if err != nil {
		return err
	}
	bar := o.in.progress("Reading entries")
	session.Fleet.Progress = bar.show
	live, err := o.read(ctx, session.Fleet, cluster)
	bar.clear()
	switch {
	case err != nil:
		return fmt.Errorf("%s could not be read whole, so nothing was imported: %w", cluster, err)
	case !live.Cluster.Running():
		return fmt.Errorf("%s is %s; import it when it is ACTIVE", cluster, live.Cluster.Status)
	case !live.Cluster.HasEntries():
		return fmt.Errorf("%s is in authentication mode CONFIG_MAP, so it has no access entries; %s", cluster, importAWSAuthHint)
	}
	doc := o.document(live)
	if err := o.in.printDocuments(o.comment(doc), doc); err != nil {
		return err
	}
	o.in.sayImported(live.Live, doc)
	return nil
}

const importAWSAuthHint = "`eksdrift import aws-auth` reads its ConfigMap"

func (o *importLiveOptions) importAll(ctx context.Context) error {
	var regionHint clusterName
	if regions := o.regions.values; len(regions) > 0 {
		regionHint = clusterName(fmt.Sprintf("arn:%s:eks:%s:000000000000:cluster/any", regions[0].Partition(), regions[0]))
	}
	session, err := o.in.session(ctx, regionHint)
	if err != nil {
		return err
	}
	clusters, missed, err := o.findFleet(ctx, session)
	if err != nil {
		return err
	}
	reads, err := table.Each(clusters, readsAtOnce, func(cluster access.ClusterARN) (*liveRead, error) {
		live, err := o.read(ctx, session.Fleet, cluster)
		if err != nil {
			return nil, fmt.Errorf("%s could not be read whole: %w", cluster, err)
		}
		return &live, nil
	})
	var documents []desired.Document
	for i, live := range reads {
		switch {
		case live == nil:
		case !live.Cluster.Running():
			o.in.warn("skipped %s, which is %s", clusters[i], live.Cluster.Status)
		case !live.Cluster.HasEntries():
			o.in.warn("skipped %s, which is in authentication mode CONFIG_MAP; %s", clusters[i], importAWSAuthHint)
		default:
			doc := o.document(*live)
			documents = append(documents, doc)
			o.in.sayImported(live.Live, doc)
		}
	}
	if len(documents) > 0 {
		err = errors.Join(err, o.in.printDocuments(o.comment(documents...), documents...))
	} else if len(clusters)+len(missed) == 0 {
		return errors.New("no cluster was found; say where to look with --accounts and --regions")
	}
	o.in.say("Imported %d of %s.", len(documents), plain.Count(len(clusters), "cluster", "clusters"))
	return errors.Join(append(missed, err)...)
}

func (o *importLiveOptions) comment(documents ...desired.Document) string {
	parts := []string{howToChooseAMode}
	for _, doc := range documents {
		if o.controlPlane {
			parts = append(parts, providersComment(doc))
		}
	}
	return strings.Join(parts, "")
}

func (o *importLiveOptions) document(live liveRead) desired.Document {
	doc := desired.Document{Cluster: live.Cluster.ARN, Source: o.source}
	if o.controlPlane {
		doc.ControlPlane = o.in.declaredPlane(live)
	}
	for _, entry := range live.Declarable() {
		doc.Entries = append(doc.Entries, desired.Declaration{Entry: entry})
	}
	return doc
}

func (in *invocation) sayImported(live drift.Live, doc desired.Document) {
	stderr := in.stderr()
	stderr.Line(view.Plain, "Imported %s from %s.", plain.Count(len(doc.Entries), "entry", "entries"), doc.Cluster)
	for _, p := range live.Principals() {
		switch {
		case live.Entry(p) == nil || doc.Names(p):
		case live.OwnedByAWS(p) || live.Implied(p) != nil:
			stderr.Line(view.Faint, "Left out as EKS's own: %s (%s)", p, cmp.Or(live.Owners[p].Name, "a service-linked role"))
		default:
			in.warn("left out %s, since a newer entry has the same IAM name and this one admits nobody", p)
		}
	}
	for _, declared := range doc.Entries {
		for _, fault := range access.Check(declared.Entry, doc.Cluster) {
			in.warn("the live entry of %s cannot be declared as it is: %v", declared.Principal, fault)
		}
		for _, doubt := range live.Doubts(&declared.Entry) {
			in.warn("%s: %v", declared.Principal, doubt.InvalidError)
		}
	}
	if leftOut := live.OwnersLeftOut(); leftOut != "" {
		in.warn("%s; any such entry is imported like the others", leftOut)
	}
	if live.Cluster.AuthMode == access.AuthAPIAndConfigMap {
		in.warn("the cluster also admits whoever its aws-auth ConfigMap names, which was not read")
	}
}

// findFleet returns the clusters to import, and an error for each account or region that could not be listed.
func (o *importLiveOptions) findFleet(ctx context.Context, session *app.Session) (clusters []access.ClusterARN, missed []error, err error) {
	if o.hasLocations() {
		return o.listFleet(ctx, session.Fleet)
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

func (o *importLiveOptions) listFleet(ctx context.Context, fleet *app.Fleet) (clusters []access.ClusterARN, missed []error, err error) {
	accounts, regions := o.accounts.values, o.regions.values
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
			clusters = append(clusters, found...)
			if err != nil {
				missed = append(missed, fmt.Errorf("account %s is not listed in %s: %w", account, region, err))
			}
		}
	}
	return clusters, missed, nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/advise/report"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

type reportOptions struct {
	html, csv string
	cluster   clusterName
	files     []string
	since     time.Time
}

func (in *invocation) reportCommand() *cobra.Command {
	var (
		options reportOptions
		since   string
	)
	cmd := &cobra.Command{
		Use:   "report [--html FILE] [--csv FILE] [--cluster CLUSTER] [--since WHEN | -f FILE...]",
		Short: "Write who has which access, as a page or as CSV",
		Long: `Write real access as it was last read, with what accounts for each entry. The page is one
self-contained file, and adds coverage, open findings, orders in force and a timeline.

It reads only the table. With -f it reads the clusters themselves, the files alone are the
desired state, and no table or stack is needed.

Exit codes: 0 written whole, findings or not; 1 if part could not be loaded or read, or an
account's clusters could not be listed, in which case the report is still written and says so.`,
		Example: `  eksdrift report --html access.html --csv access.csv --since 90d
  eksdrift report --html access.html -f clusters/*.yaml
  eksdrift report --cluster prod --csv -`,
		RunE: func(cmd *cobra.Command, more []string) (err error) {
			if err := withGlobbedFiles(cmd, &options.files, more, "--html, --csv, -f or --cluster"); err != nil {
				return err
			}
			options.since, err = parseSince(since, in.env.Clock.Now())
			if err == nil {
				err = options.check(in.flags.output)
			}
			if err != nil {
				return usageError(cmd, err)
			}
			return in.report(cmd.Context(), options)
		},
	}
	options.cluster.optional(cmd, "every cluster, or every one in the files")
	flags := cmd.Flags()
	flags.StringVar(&options.html, "html", "", "write the page to `FILE`; - is stdout")
	flags.StringVar(&options.csv, "csv", "", "write the access list to `FILE`; - is stdout")
	flags.StringArrayVarP(&options.files, "file", "f", nil, "desired-state `FILE` to use in place of what is stored; - is stdin")
	flags.StringVar(&since, "since", "30d", "`WHEN` the timeline starts: an age such as 24h or 7d, a date in UTC, or an RFC 3339 time")
	cmd.MarkFlagsMutuallyExclusive("file", "since")
	return cmd
}

func (o reportOptions) check(output outputFormat) error {
	switch {
	case o.html == "" && o.csv == "":
		return errors.New("say where to write, with --html FILE or --csv FILE")
	case output == jsonOutput:
		return errors.New("a report has no JSON form; give --csv, or run `eksdrift status -o json`")
	case filepath.Clean(o.html) == filepath.Clean(o.csv), sameFile(o.html, o.csv):
		return errors.New("--html and --csv name the same place; give each its own")
	}
	for _, file := range o.files {
		if sameFile(file, o.html) || sameFile(file, o.csv) {
			return fmt.Errorf("the report would overwrite the desired-state file %s; write it elsewhere", file)
		}
	}
	return nil
}

func (in *invocation) report(ctx context.Context, options reportOptions) error {
	fleet := report.Report{Made: in.env.Clock.Now(), Since: options.since, Live: len(options.files) > 0}
	gather := in.reportStored
	if fleet.Live {
		gather = in.reportLive
	}
	// An interrupted run holds only failures, and must not replace a good report.
	gaps, err := gather(ctx, options, &fleet)
	if err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if gaps != nil {
		for line := range strings.SplitSeq(gaps.Error(), "\n") {
			fleet.Gaps = append(fleet.Gaps, report.Text(line))
		}
	}
	for _, unlisted := range fleet.Unlisted {
		gaps = errors.Join(gaps, errors.New(unlisted.String()))
	}
	if gaps != nil {
		gaps = fmt.Errorf("the report is incomplete: %w", gaps)
	} else if n := fleet.Unread(); n > 0 {
		in.warn("%s no recent, whole read, as the report says", plain.Count(n, "cluster has", "clusters have"))
	}
	return errors.Join(in.writeReport(options.html, fleet.HTML), in.writeReport(options.csv, fleet.CSV), gaps)
}

// reportStored fills a report from the table. gaps holds the failures after which the rest of the report is still
// useful.
func (in *invocation) reportStored(ctx context.Context, options reportOptions, fleet *report.Report) (gaps, err error) {
	c, err := in.connect(ctx, options.cluster)
	if err != nil {
		return nil, err
	}
	stack, err := c.table.LoadStack(ctx)
	if err != nil {
		return nil, err
	}
	fleet.Pauses = stack.Controls.Pauses
	in.warnIfStopped(stack.Settings)
	if !stack.Settings.Alive(fleet.Made) {
		fleet.Gaps = append(fleet.Gaps, "The stack is not running, so nothing is audited. Mind when each cluster was last read.")
	}
	describe := func(state *table.State) (report.Cluster, error) {
		input, err := state.Input()
		if err != nil {
			return report.Cluster{}, err
		}
		seen, err := c.table.Seen(ctx, state.Cluster)
		return report.OfStored(input, state.Audit, seen.Live, seen.At, fleet.Made), err
	}
	fleet.Clusters, gaps = table.LoadEach(ctx, c.table, stack, c.clusters, describe, report.OfFailure)
	if options.cluster == "" {
		if listings, err := c.table.Listings(ctx); err != nil {
			gaps = errors.Join(gaps, fmt.Errorf("it is not known whether every account was listed: %w", err))
		} else {
			fleet.Unlisted = health.Gaps(stack.Settings.Layout, listings)
		}
	}
	if options.html == "" {
		return gaps, nil
	}
	targets := slices.Clone(c.clusters)
	for _, baseline := range stack.Baselines {
		if slices.ContainsFunc(c.clusters, baseline.Covers) {
			targets = append(targets, baseline)
		}
	}
	fleet.History, err = c.histories(ctx, targets, options.since)
	if err != nil {
		gaps = errors.Join(gaps, fmt.Errorf("the timeline could not be loaded whole: %w", err))
	}
	return gaps, nil
}

// reportLive is reportStored for clusters that are read now, and compared with files.
func (in *invocation) reportLive(ctx context.Context, options reportOptions, fleet *report.Report) (gaps, err error) {
	documents, err := in.readDesired(options.files)
	if err != nil {
		return nil, err
	}
	session, clusters, err := in.clustersOfFiles(ctx, options.cluster, slices.Sorted(maps.Keys(documents)))
	if err != nil {
		return nil, err
	}
	bar := in.progress("Reading clusters")
	defer bar.clear()
	fleet.Clusters, gaps = table.Each(clusters, readsAtOnce, func(cluster access.ClusterARN) (report.Cluster, error) {
		defer bar.step(len(clusters))
		now := in.env.Clock.Now()
		input, err := plan.OfDocuments(cluster, documents, now)
		if err != nil {
			return report.OfFailure(cluster, err), err
		}
		tried := reconcile.Try(ctx, session.Fleet.Reader(cluster), input, anonymousPerson, now)
		if tried.Plan.State == plan.Unknown {
			err = fmt.Errorf("%s could not be read: %s", cluster, tried.Plan.Reason)
		}
		return report.OfLive(tried.Input, tried.Plan, tried.Live, now), err
	})
	return gaps, nil
}

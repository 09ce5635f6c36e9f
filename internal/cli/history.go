package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
)

type historyOptions struct {
	cluster clusterName
	// until is zero for no end.
	since, until     time.Time
	principal, actor nameFlag
}

func (in *invocation) historyCommand() *cobra.Command {
	var (
		options      historyOptions
		since, until string
	)
	cmd := &cobra.Command{
		Use:   "history [--cluster CLUSTER] [--since WHEN] [--until WHEN] [--principal PRINCIPAL] [--actor PRINCIPAL]",
		Short: "Show who changed what, and what was done about it",
		Long: `Show what is recorded, oldest first. Records are kept for 400 days, and are of four kinds:

  change    someone else's call to EKS, repaired or not
  write     eksdrift's own call, with its run and the entry before and after
  findings  problems that opened or ended
  order     a push or an incident command

A deleted cluster's history is still there; --cluster then needs its ARN.`,
		Example: `  eksdrift history --cluster prod --since 24h
  eksdrift history --since 2026-01-01 --principal arn:aws:iam::111122223333:role/web-dev
  eksdrift history --actor web-dev --since 2026-11-01 --until 2026-11-02`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			now := in.env.Clock.Now()
			if cmd.Flags().Changed("until") {
				options.until, err = parseUntil(until, now)
			}
			if err == nil {
				options.since, err = parseSince(cmd, since, options.until, now)
			}
			if err == nil && !options.until.IsZero() && options.until.Before(options.since) {
				err = errors.New("--until lies before --since; swap them")
			}
			if err != nil {
				return usageError(cmd, err)
			}
			return in.history(cmd.Context(), options)
		},
	}
	options.cluster.optional(cmd, "every cluster")
	cmd.Flags().StringVar(&since, "since", "30d", "`WHEN` to start: "+whenUsage)
	cmd.Flags().StringVar(&until, "until", "", "`WHEN` to end, a date's whole day included; the default --since counts back from here")
	cmd.Flags().Var(&options.principal, "principal", "only what concerns this principal's access")
	cmd.Flags().Var(&options.actor, "actor", "only what this principal did, in any of its sessions")
	return cmd
}

func (in *invocation) history(ctx context.Context, options historyOptions) error {
	c, err := in.connectSources(ctx, options.cluster)
	if err != nil {
		return err
	}
	if options.cluster == "" {
		former, err := c.table.FormerClusters(ctx)
		if err != nil {
			return err
		}
		c.clusters = append(c.clusters, access.Filter(former, func(arn access.ClusterARN) bool { return !slices.Contains(c.clusters, arn) })...)
	}
	records, readErr := c.histories(ctx, c.clusters, options.since, options.until)
	records, err = journal.Select(records, access.Name(options.principal), access.Name(options.actor))
	if err != nil {
		return err
	}
	switch {
	case readErr != nil:
		readErr = fmt.Errorf("history is incomplete: %w", readErr)
	case len(records) > 0:
	case options.until.IsZero():
		in.say("Nothing is recorded since %s.", view.Time(options.since))
	default:
		in.say("Nothing is recorded from %s to %s.", view.Time(options.since), view.Time(options.until))
	}
	if actor := options.actor.Text; actor != "" {
		if len(records) == 0 {
			in.warn("no record has an actor that %s means; check the name", actor)
		}
		in.say("Calls on unmanaged clusters are not recorded, and what was done inside a cluster is only in its audit log.")
	}
	slices.SortStableFunc(records, func(a, b journal.Record) int { return a.Time.Compare(b.Time) })
	result := struct {
		Records []journal.Record `json:"records"`
	}{orEmpty(records)}
	return errors.Join(readErr, in.printResult(result, func(p view.Printer) { p.History(records) }))
}

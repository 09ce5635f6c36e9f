package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
)

func (in *invocation) historyCommand() *cobra.Command {
	var (
		name             clusterName
		since, principal string
	)
	cmd := &cobra.Command{
		Use:   "history [--cluster CLUSTER] [--since WHEN] [--principal ARN]",
		Short: "Show who changed what, and what was done about it",
		Long: `Show what is recorded, oldest first. Records are kept for 400 days, and are of four kinds:

  change    someone else's call to EKS, repaired or not
  write     eksdrift's own call, with its run and the entry before and after
  findings  problems that opened or ended
  order     a push or an incident command

A deleted cluster's history is still there under its ARN.`,
		Example: `  eksdrift history --cluster prod --since 24h
  eksdrift history --since 2026-01-01 --principal arn:aws:iam::111122223333:role/web-dev`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			start, err := parseSince(since, in.env.Clock.Now())
			if err != nil {
				return usageError(cmd, err)
			}
			var p access.Principal
			if cmd.Flags().Changed("principal") {
				p, err = access.ParsePrincipal(principal)
				if err != nil {
					return fmt.Errorf("--principal: %w", err)
				}
			}
			return in.history(cmd.Context(), name, start, p)
		},
	}
	name.optional(cmd, "every cluster")
	cmd.Flags().StringVar(&since, "since", "30d", "`WHEN` to start: an age such as 24h or 7d, a date in UTC, or an RFC 3339 time")
	cmd.Flags().StringVar(&principal, "principal", "", "only what concerns the access of this `ARN`")
	return cmd
}

func parseSince(s string, now time.Time) (time.Time, error) {
	if number, ok := strings.CutSuffix(s, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if age, err := time.ParseDuration(s); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02 15:04:05Z07:00"} {
		if t, err := time.Parse(layout, s); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since %q is neither an age nor a date; write it like 24h, 7d, 2026-01-31 or 2026-01-31T09:00:00Z", s)
}

func (in *invocation) history(ctx context.Context, name clusterName, since time.Time, principal access.Principal) error {
	c, err := in.connectSources(ctx, name)
	if err != nil {
		return err
	}
	all, readErr := c.histories(ctx, c.clusters, since)
	records := []journal.Record{}
	for _, record := range all {
		wanted := principal == ""
		if !wanted {
			record, wanted = record.About(principal)
		}
		if wanted {
			records = append(records, record)
		}
	}
	if readErr != nil {
		readErr = fmt.Errorf("history is incomplete: %w", readErr)
	} else if len(records) == 0 {
		in.say("Nothing is recorded since %s.", view.Time(since))
	}
	slices.SortStableFunc(records, func(a, b journal.Record) int { return a.Time.Compare(b.Time) })
	result := struct {
		Records []journal.Record `json:"records"`
	}{records}
	return errors.Join(readErr, in.printResult(result, func(p view.Printer) { p.History(records) }))
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/advise/report"
	"eksdrift/internal/model/plain"
)

type reportOptions struct {
	html, csv string
	cluster   clusterName
	files     []string
	since     time.Time
	// at is zero for a report about now.
	at         time.Time
	kubernetes bool
}

func (in *invocation) reportCommand() *cobra.Command {
	var (
		options   reportOptions
		since, at string
	)
	cmd := &cobra.Command{
		Use:   "report [--html FILE] [--csv FILE] [--cluster CLUSTER] [--since WHEN | -f FILE...] [--kubernetes | --at WHEN]",
		Short: "Write who has which access, as a page or as CSV",
		Long: `Write real access as it was last read, with what accounts for each entry. The page is one
self-contained file, and adds coverage, open findings, orders in force and a timeline.
A file is replaced in one step, and a new one is readable by its owner alone.

It reads only the table. With -f it reads the clusters themselves, the files alone are the
desired state, and no table or stack is needed. Such a report has no timeline and no orders.

Access by aws-auth and RBAC is shown where audits or "eksdrift scan" have stored it, and
--kubernetes reads it now. --at writes access as it was at a moment in the last 400 days.
Findings, orders and origins are not on record for the past. A report of the present leaves out
deleted clusters.

A level is cluster admin, admin, edit, admin view, view, other policy, RBAC only or node. Scoped
to namespaces, AmazonEKSClusterAdminPolicy counts as admin, and AmazonEKSAdminViewPolicy counts
as view unless kube-system is among them.

The CSV has a row for each principal and policy, and for each way through aws-auth or a binding.
Kubernetes's controllers are left out, and so are service accounts and reserved users that are not
powerful and have nothing in the column can. A cluster without known entries, or an account that
could not be listed, has a row with no principal and the reason in note.

  cluster, cluster_arn, cluster_state   the cluster
  cluster_standing                      what "eksdrift status" counts the cluster as, or past
  principal, level                      an ARN or a name like Group/sre; its entry's highest level
  permission_set                        for a role of IAM Identity Center
  dead_principal                        deleted or recreated; empty also where IAM was not asked
  type, username, groups, entry_origin  the entry; username is empty where it is EKS's default
  policy, scope                         the policy, and cluster or its namespaces
  policy_level, powerful                of this policy alone; use these with origin, and not level
  origin, origin_detail, expires        what accounts for the policy, or for an entry without one
  subject_kind, door, via, condition    as "eksdrift who-can" gives them
  can                                   those of secrets, exec and admin that the row allows
  unread                                those of rbac and aws-auth that are not known
  read_at, note                         when the row was read, in UTC, and any reason to doubt it

An apostrophe is put before =, +, - or @ where a spreadsheet could take a name for a formula.

Exit codes: 0 written whole, findings or not; 1 if part could not be loaded or read, or an
account's clusters could not be listed, in which case the report is still written and says so.
A stored read that is out of date only gets a warning.`,
		Example: `  eksdrift report --html access.html --csv access.csv --since 90d
  eksdrift report --html access.html -f clusters/*.yaml
  eksdrift report --cluster prod --csv -
  eksdrift report --html november.html --at 2026-11-01`,
		RunE: func(cmd *cobra.Command, more []string) (err error) {
			if err := withGlobbedFiles(cmd, &options.files, more, "--html, --csv, -f or --cluster"); err != nil {
				return err
			}
			now := in.env.Clock.Now()
			if cmd.Flags().Changed("at") {
				options.at, err = parseAt(at, now)
			}
			if err == nil {
				options.since, err = parseSince(cmd, since, options.at, now)
			}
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
	flags.StringVar(&since, "since", "30d", "`WHEN` the timeline starts: "+whenUsage)
	flags.StringVar(&at, "at", "", "report on the moment `WHEN`; the default --since counts back from there")
	flags.BoolVar(&options.kubernetes, "kubernetes", false, kubernetesUsage)
	cmd.MarkFlagsMutuallyExclusive("file", "since")
	cmd.MarkFlagsMutuallyExclusive("file", "at")
	cmd.MarkFlagsMutuallyExclusive("kubernetes", "at")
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
	fleet := report.Report{Made: in.env.Clock.Now(), Since: options.since, At: options.at, Live: len(options.files) > 0}
	gather := in.reportStored
	if fleet.Live {
		gather = in.reportLive
	} else if !options.at.IsZero() {
		gather = in.reportPast
	}
	// An interrupted run holds only failures, and must not replace a good report.
	gaps, err := gather(ctx, options, &fleet)
	if err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if options.kubernetes {
		gaps = errors.Join(gaps, fleet.UnreadDoors())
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

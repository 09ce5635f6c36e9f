package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/advise/migrate"
	"eksdrift/internal/app"
	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
)

type migrateOptions struct {
	in        *invocation
	cluster   clusterName
	awsAuth   string
	printOnly bool
	noTable   bool
	consent   *confirmation
}

func (in *invocation) migrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate --cluster CLUSTER --aws-auth FILE [--print-only]",
		Short: "Move a cluster from aws-auth to access entries",
		Long: `Show each mapping's access before and after, then take three steps, asking before each:

  1. switch to API_AND_CONFIG_MAP
  2. adopt the entries that EKS made, and create the rest
  3. switch to API, which cannot be undone

Stop at any point, and run it again to go on. An existing entry is left as it is, unless it is
under an hour old and lacks only its policy, as after an interrupted run. A mapping that never
matches, or is revoked, gets no entry. On a cluster that is in mode API, nothing is written.

The last step is refused while no admin entry is confirmed in IAM, or any of these remains:

  - mapAccounts, a row that cannot be read, or a group or username that EKS refuses
  - a mapping whose principal is not in IAM, or is a service-linked role without an entry
  - an entry with another type or username than its mapping, or with less access
  - a recreated principal, or a temporary grant
  - a managed node group or Fargate profile whose role has no node entry

No table or stack is needed; without one, each principal's state is printed before it is written.
If the look-up of the stack is denied, give --table or --no-table, since a stack that migrate
cannot see would remove the new entries.

Stdout is Terraform resource and import blocks for the entries, with the cluster's other admins
and without managed nodes; all else goes to stderr.

Exit codes: 0 done, 2 something stands in the way of mode API, 1 stopped or failed.`,
		Example: `  kubectl -n kube-system get configmap aws-auth -o yaml > aws-auth.yaml
  eksdrift migrate --cluster prod --aws-auth aws-auth.yaml --print-only
  eksdrift migrate --cluster prod --aws-auth aws-auth.yaml > access.tf`,
		Args: cobra.NoArgs,
	}
	options := &migrateOptions{in: in, consent: in.confirmation(cmd)}
	options.cluster.required(cmd)
	cmd.Flags().StringVar(&options.awsAuth, "aws-auth", "", awsAuthUsage+" (required)")
	cmd.Flags().BoolVar(&options.printOnly, "print-only", false, "show the plan and the Terraform, and write nothing")
	cmd.Flags().BoolVar(&options.noTable, "no-table", false, "look for no table, so that nothing is journalled or held")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.noTable && in.flags.Table != "" {
			return usageError(cmd, errors.New("--no-table cannot go with --table or EKSDRIFT_TABLE"))
		}
		if options.awsAuth == "" {
			return usageError(cmd, errors.New("give --aws-auth the output of `kubectl -n kube-system get configmap aws-auth -o yaml`"))
		}
		return options.migrate(cmd.Context())
	}
	return cmd
}

func (o *migrateOptions) Show(plan migrate.Plan) { o.in.stderr().Migration(plan) }

func (o *migrateOptions) ShowWrites(writes []journal.Written) { o.in.stderr().Writes(writes) }

func (o *migrateOptions) Tell(format string, args ...any) { o.in.say(format, args...) }

func (o *migrateOptions) Confirm(question string) error { return o.consent.ask(question) }

func (o *migrateOptions) migrate(ctx context.Context) error {
	m, err := o.prepare(ctx)
	if err != nil {
		return err
	}
	run := m.Run
	if o.printOnly {
		run = m.ShowPlan
	}
	outcome := run(ctx)
	if m.Plan.Cluster == "" {
		return outcome
	}
	// Import blocks are printed even after a failure, since the entries that exist by now need them.
	result := struct {
		migrate.Plan
		Terraform string `json:"terraform"`
	}{m.Plan, m.Plan.Terraform()}
	if err := o.in.printResult(result, func(p view.Printer) { p.Source(result.Terraform) }); err != nil {
		return errors.Join(outcome, err)
	}
	return o.conclude(m.Plan, outcome)
}

func (o *migrateOptions) conclude(plan migrate.Plan, outcome error) error {
	stderr := o.in.stderr()
	switch {
	case outcome != nil && !errors.Is(outcome, migrate.ErrBlocked):
		return outcome
	case len(plan.Blockers) == 0 && plan.AlreadyAPI:
		stderr.Line(view.Green, "%s is in mode API already and ignores aws-auth, so nothing was written.", plan.Cluster.Name())
		return nil
	case len(plan.Blockers) == 0:
		if !o.printOnly {
			stderr.Line(view.Green, "Done: %s is in mode API, and every mapping that gave access has its entry.", plan.Cluster.Name())
		}
		return nil
	case plan.AuthMode == access.AuthAPI:
		stderr.Line(view.Red, "The cluster is in mode API already, but:")
	default:
		stderr.Line(view.Red, "Mode API is refused:")
	}
	for _, blocker := range plan.Blockers {
		stderr.Line(view.Plain, "  %s", blocker)
	}
	return errFindings
}

func (o *migrateOptions) prepare(ctx context.Context) (*migrate.Migration, error) {
	config, broken, err := o.in.readAWSAuth(o.awsAuth)
	if err != nil {
		return nil, err
	}
	session, cluster, err := o.in.connectLive(ctx, o.cluster)
	if err != nil {
		return nil, err
	}
	// The table names the member accounts, so it is opened before the cluster's is reached.
	store, err := o.table(session, cluster)
	if err != nil {
		return nil, err
	}
	if err := o.refuseMemberRole(session.Fleet, cluster); err != nil {
		return nil, err
	}
	source, err := migrate.Convert(ctx, config, cluster, session.Fleet.Directory(cluster))
	if err != nil {
		return nil, err
	}
	source.BrokenRows = broken
	client := session.Fleet.Client(cluster)
	m := &migrate.Migration{Source: source, Cluster: client, Operator: o, Clock: o.in.env.Clock}
	m.Read = func(ctx context.Context) (migrate.Facts, error) { return o.read(ctx, session.Fleet, store, cluster) }
	if store == nil {
		m.Recorder = migrate.OutputRecorder{Cluster: client, Writer: session.Fleet.Writer(cluster), Operator: o}
		return m, nil
	}
	reconciler, person, err := o.in.writer(session)
	m.Recorder = migrate.TableRecorder{Reconciler: reconciler, Cluster: cluster, By: person, Operator: o}
	return m, err
}

// refuseMemberRole refuses to start what a member account's roles could not finish.
func (o *migrateOptions) refuseMemberRole(fleet *app.Fleet, cluster access.ClusterARN) error {
	route, err := fleet.Members.Route(cluster.Account())
	if err != nil || route == nil || o.printOnly {
		return err
	}
	return fmt.Errorf("%s is reached through a member account's roles, which cannot change the authentication mode; "+
		"use the credentials of account %s, with --table if they can reach it", cluster, cluster.Account())
}

// table returns nil if there is no table. A denied lookup is an error, since an enforcing stack that the caller cannot
// see would remove the new entries.
func (o *migrateOptions) table(session *app.Session, cluster access.ClusterARN) (*table.Store, error) {
	if !o.noTable {
		switch store, err := session.Store(); {
		case awserr.Denied(err):
			return nil, fmt.Errorf("%w\na stack that enforces this cluster would remove the new entries; if there is none, pass --no-table", err)
		case !errors.Is(err, app.ErrNoTable):
			return store, err
		}
	}
	if !o.printOnly {
		o.in.warn("no table is in use, so this output is the only record of what is written")
		o.in.warn("a hub in another account or region that enforces this cluster removes undeclared entries; "+
			"declare the other admins and the output of `eksdrift import aws-auth FILE --cluster %s`, and push both to that hub", cluster)
	}
	return nil, nil
}

// read reads the facts for a migration. store is nil if there is no table.
func (o *migrateOptions) read(
	ctx context.Context, fleet *app.Fleet, store *table.Store, cluster access.ClusterARN,
) (facts migrate.Facts, err error) {
	facts.Live, err = o.in.readEntries(ctx, fleet, cluster)
	if leftOut := facts.Live.OwnersLeftOut(); leftOut != "" {
		o.in.warn("%s", leftOut)
	}
	if err != nil {
		return facts, err
	}
	facts.Now = o.in.env.Clock.Now()
	facts.Live.Identities = fleet.Directory(cluster).Lookup(ctx, facts.Live.Principals())
	if store == nil {
		return facts, nil
	}
	state, err := store.Load(ctx, cluster)
	if err == nil {
		facts.Controls = state.Controls
	}
	return facts, err
}

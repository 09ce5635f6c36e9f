package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/advise/doctor"
	"eksdrift/internal/app"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drill"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/model/plain"
)

const doctorHelp = `Check the deployment, and print a fix under each fault. Without --drill it changes nothing. With
--table, the table's checks run even where there is no stack.

  stack           It exists, has not failed, and owns the table in use.
  trail           A trail is logging write management events in the stack's region.
  rule            The EventBridge rule is enabled. A call that it leaves out is named.
  subscribers     One of the topics has a confirmed subscriber.
  dead-letters    Each of the four dead-letter queues is empty.
  heartbeat       The schedule function has run in the last 10 minutes.
  accounts        Discovery could list every watched account.
  clusters        The table's clusters can be loaded. Each managed one gets the checks below.
  location        The cluster is in the stack's account and region, or its events are forwarded.
  readable        The stack's last read of it succeeded.
  audit           Its last successful audit is no older than twice the interval.
  authentication  It is not in authentication mode CONFIG_MAP.
  mode            Its mode is not above MaxMode.

A check is ok, a fault, unchecked (it was denied, or a first audit is still to come) or skipped (it
needs another that did not pass). A fix's command may need more rights than an operator has.

--drill proves the event path. With your credentials, whatever the stack's MaxMode, it creates an
access entry for a role of the stack's that nobody can assume, updates the entry, associates and
disassociates the view policy on one namespace, and deletes the entry. It then shows whether each
call's event arrived, after how long, and what was read from it, and whether the topics took the
stack's test message. A drill pages nobody and counts against no limit. It deletes its entry when
interrupted. A killed drill's entry admits nobody, and is undeclared until the next drill deletes it.
A failure names the broken hop: trail, forwarding, rule, intake, record, queue, reconcile or topic.

-o json prints health (healthy, faults or incomplete) and checks. Each check has check, status,
summary and, where they apply, cluster and fix, a list of advice and command. A drill adds drill,
with calls, testMessage and brokenHop.

Exit codes: 0 healthy, 2 faults, 1 if a check could not be made.`

type doctorOptions struct {
	testAlert, drill, showRecords bool
	cluster                       clusterName
	wait                          span
}

func (in *invocation) doctorCommand() *cobra.Command {
	o := doctorOptions{wait: span(2 * time.Minute)}
	cmd := &cobra.Command{
		Use:   "doctor [--test-alert] [--drill --cluster C]",
		Short: "Check the deployment, and name the fix for each fault",
		Long:  doctorHelp,
		Example: `  eksdrift doctor --test-alert
  eksdrift doctor --drill --cluster prod
  eksdrift doctor -o json | jq '.checks[] | select(.status != "ok")'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.drill && o.cluster == "" {
				return errors.New("a drill needs a cluster; name one with --cluster")
			}
			if !o.drill && slices.ContainsFunc([]string{"cluster", "wait", "show-records"}, cmd.Flags().Changed) {
				return errors.New("--cluster, --wait and --show-records are for a drill; add --drill, or leave them out")
			}
			if time.Duration(o.wait) > doctor.LongestWait {
				return fmt.Errorf("a drill waits for %s at most; give a shorter --wait", plain.Span(doctor.LongestWait))
			}
			return in.doctor(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.testAlert, "test-alert", false, "also send one message, of type test and severity info, to the topics' subscribers")
	flags.BoolVar(&o.drill, "drill", false, "also make five harmless changes to a cluster, and follow their events")
	flags.Var(&o.cluster, "cluster", "the name or ARN of the drill's cluster")
	flags.Var(&o.wait, "wait", "how long the drill's events have to arrive, up to "+plain.Span(doctor.LongestWait))
	flags.BoolVar(&o.showRecords, "show-records", false, "print the drill's CloudTrail records without identities, and the rest to stderr")
	return cmd
}

func (in *invocation) doctor(ctx context.Context, o doctorOptions) error {
	session, err := in.session(ctx, o.cluster)
	if err != nil {
		return err
	}
	cfg := session.Fleet.AWS
	if cfg.Region == "" {
		return errors.New("no AWS region is configured; pass the stack's with --region, or set AWS_REGION")
	}
	target := doctor.Target{Profile: in.flags.Profile, Region: access.Region(cfg.Region), Stack: in.flags.Stack, Table: in.flags.Table}
	facts := doctor.Gatherer{AWS: cfg, Clock: in.env.Clock, Target: target, TestAlert: o.testAlert}.Gather(ctx)
	if o.drill {
		drilled, err := in.drill(ctx, session, facts, o)
		if err != nil {
			return err
		}
		facts.Drill = &drilled
	}
	report := doctor.Evaluate(facts)
	if o.showRecords {
		// The report names accounts and clusters, so it stays out of what goes into a bug report.
		in.stderr().Doctor(report)
		err = plain.JSON(in.env.Stdout, facts.Drill.Records())
	} else {
		err = in.printResult(report, func(p view.Printer) { p.Doctor(report) })
	}
	if err != nil {
		return err
	}
	return map[doctor.Health]error{doctor.Faulty: errFindings, doctor.Incomplete: errReported}[report.Health]
}

// drill runs a drill, if the stack is fit for one.
func (in *invocation) drill(ctx context.Context, session *app.Session, facts doctor.Facts, o doctorOptions) (doctor.DrillFacts, error) {
	role, fit := facts.DrillRole()
	if !fit {
		return doctor.DrillFacts{}, nil
	}
	store, storeErr := session.Store()
	person, personErr := session.Person()
	cluster, clusterErr := session.Cluster(ctx, string(o.cluster))
	if err := cmp.Or(storeErr, personErr, clusterErr); err != nil {
		return doctor.DrillFacts{}, err
	}
	in.windDown.Store(new(doctor.WindDown))
	in.say("Making and deleting an access entry for %s, whose events have %s to arrive.", role.Name(), &o.wait)
	return doctor.Driller{
		Cluster: cluster, Drill: drill.Drill{ID: journal.NewID(in.env.Clock.Now()), Role: role, By: person},
		Store: store, EKS: session.Fleet.SignedWriter(cluster, role.Name()),
		Clock: in.env.Clock, Wait: time.Duration(o.wait),
	}.Run(ctx), nil
}

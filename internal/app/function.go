// Package app reads configuration and wires the other packages together, for the functions,
// the CLI and the sandbox alike.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"eksdrift/internal/aws/iam"
	"eksdrift/internal/aws/metric"
	"eksdrift/internal/aws/notify"
	"eksdrift/internal/aws/queue"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/audit"
	"eksdrift/internal/engine/discover"
	"eksdrift/internal/engine/intake"
	"eksdrift/internal/engine/monitor"
	"eksdrift/internal/engine/outbox"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/engine/schedule"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/members"
)

// Runtime is what a function's process starts with.
type Runtime struct {
	AWS    aws.Config
	Getenv func(string) string
	Clock  clock.Clock
	Log    *slog.Logger
}

// Function makes a Lambda function's handler, once for each cold start.
type Function func(Runtime) (lambda.Handler, error)

// MemoryLimit returns the soft limit, in bytes, for a function with that many MB, as Lambda states them. Left to itself
// the heap grows to twice what is live, which on the largest cluster is more than a function of 128 MB has.
func MemoryLimit(megabytes string) int64 {
	size, err := strconv.ParseInt(megabytes, 10, 64)
	if err != nil {
		return math.MaxInt64
	}
	return size * (40 << 20) / 128
}

// Main runs a function under the Lambda runtime.
func Main(function Function) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(MemoryLimit(os.Getenv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE")))
	}
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	cfg, err := config.LoadDefaultConfig(context.Background())
	var handler lambda.Handler
	if err == nil {
		handler, err = function(Runtime{AWS: cfg, Getenv: os.Getenv, Clock: clock.System{}, Log: log})
	}
	if err != nil {
		log.Error("the function cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(handler)
}

// Intake is the intake function.
func Intake(rt Runtime) (lambda.Handler, error) {
	env := environment{Runtime: rt}
	store := env.store()
	handler := &intake.Intake{Repairs: env.queue("EKSDRIFT_REPAIR_QUEUE"), Inbox: store, Traces: store, Log: rt.Log}
	handler.DrillRole = setting(&env, "EKSDRIFT_DRILL_ROLE", members.ParseRoleName)
	handler.OwnRole = setting(&env, "EKSDRIFT_OWN_ROLE", access.ParsePrincipal)
	// At alert the stack writes nowhere, so a call that looks like its own is not.
	if layout := env.layout(); !layout.Alone() && env.maxMode() != desired.Alert {
		handler.Layout = layout
	}
	return lambda.NewHandler(handler.Handle), env.err
}

// Schedule is the schedule function.
func Schedule(rt Runtime) (lambda.Handler, error) {
	env := environment{Runtime: rt}
	store, settings := env.store(), env.limits()
	settings.AuditInterval = time.Duration(setting(&env, "EKSDRIFT_AUDIT_INTERVAL_MINUTES", positive)) * time.Minute
	handler := &schedule.Scheduler{
		Store: store, Repairs: env.queue("EKSDRIFT_REPAIR_QUEUE"), Audits: env.queue("EKSDRIFT_AUDIT_QUEUE"),
		DeadLetters: env.queue("EKSDRIFT_REPAIR_DEAD_LETTERS"), Clock: rt.Clock, Log: rt.Log, Settings: settings,
		Outbox: env.outbox(store, env.sender()),
	}
	return lambda.NewHandler(handler.Tick), env.err
}

// Audit returns the audit function. It is given what lists an organisation's accounts, so that
// the other functions are built without that client.
func Audit(accounts func(context.Context, aws.Config) ([]access.Account, error)) Function {
	return func(rt Runtime) (lambda.Handler, error) {
		env := environment{Runtime: rt}
		store, layout := env.store(), env.layout()
		fleet := env.fleet(layout)
		fleet.Kubernetes.Live = env.Getenv("EKSDRIFT_READ_KUBERNETES") == "on"
		handler := &audit.Auditor{
			Store: store, Clusters: fleet, Repairs: env.queue("EKSDRIFT_REPAIR_QUEUE"), Clock: rt.Clock, Log: rt.Log, MaxMode: env.maxMode(),
			Monitor: &monitor.Monitor{
				Store: store, Clock: rt.Clock, Log: rt.Log, Metrics: env.metrics(),
				DigestHour: setting(&env, "EKSDRIFT_DIGEST_HOUR", health.ParseHour),
			},
			Discoverer: &discover.Discoverer{
				Layout: layout, Places: fleet, Store: store, Clock: rt.Clock, Log: rt.Log,
				Organization: func(ctx context.Context) ([]access.Account, error) { return accounts(ctx, rt.AWS) },
			},
		}
		return lambda.NewHandler(handler.Handle), env.err
	}
}

// Reconcile is the reconcile function.
func Reconcile(rt Runtime) (lambda.Handler, error) {
	env := environment{Runtime: rt}
	store, settings, sender := env.store(), env.limits(), env.sender()
	handler := &reconcile.Reconciler{
		Store: store, Clusters: env.fleet(settings.Layout), Clock: rt.Clock, Log: rt.Log, Settings: &settings, Metrics: env.metrics(),
		Outbox: env.outbox(store, sender), Topics: sender,
	}
	return lambda.NewHandler(handler.Handle), env.err
}

// environment reads a function's variables, and gathers every fault in them.
type environment struct {
	Runtime
	err error
}

func setting[T any](env *environment, name string, parse func(string) (T, error)) T {
	value, err := parse(env.Getenv(name))
	if env.Getenv(name) == "" {
		err = errors.New("it is not set; template.yaml sets it")
	}
	if err != nil {
		env.err = errors.Join(env.err, fmt.Errorf("%s: %w", name, err))
	}
	return value
}

func positive(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a whole number above zero", s)
	}
	return n, nil
}

func (env *environment) text(name string) string {
	return setting(env, name, func(s string) (string, error) { return s, nil })
}

func (env *environment) maxMode() desired.Mode {
	return setting(env, "EKSDRIFT_MAX_MODE", desired.ParseMode)
}

func (env *environment) limits() plan.Settings {
	return plan.Settings{MaxMode: env.maxMode(), MaxRemovals: setting(env, "EKSDRIFT_MAX_REMOVALS", positive), Layout: env.layout()}
}

func (env *environment) store() *table.Store {
	return table.New(env.AWS, env.text("EKSDRIFT_TABLE"), env.Clock)
}

func (env *environment) queue(name string) *queue.Queue { return queue.New(env.AWS, env.text(name)) }

func (env *environment) outbox(store *table.Store, sender *notify.Sender) *outbox.Outbox {
	return &outbox.Outbox{Store: store, Sender: sender, Clock: env.Clock}
}

func (env *environment) sender() *notify.Sender {
	topics := notify.Topics{
		notify.Alerts: env.text("EKSDRIFT_TOPIC"), notify.Pager: env.text("EKSDRIFT_PAGER_TOPIC"),
		notify.Chat: env.Getenv("EKSDRIFT_CHAT_TOPIC"),
	}
	return notify.NewSender(env.AWS, topics, env.text("EKSDRIFT_BUS"))
}

func (env *environment) metrics() metric.Stack { return metric.Stack(env.text("EKSDRIFT_STACK")) }

func (env *environment) layout() members.Layout {
	accounts, accountsErr := members.ParseAccounts(env.Getenv("EKSDRIFT_MEMBER_ACCOUNTS"))
	regions, regionsErr := members.ParseList(env.Getenv("EKSDRIFT_REGIONS"), access.ParseRegion)
	if err := errors.Join(accountsErr, regionsErr); err != nil {
		env.err = errors.Join(env.err, fmt.Errorf("the stack's MemberAccounts or Regions: %w", err))
	}
	layout := members.Layout{
		Hub: setting(env, "EKSDRIFT_ACCOUNT", access.ParseAccount), Home: access.Region(env.AWS.Region),
		Accounts: accounts, Regions: regions, Organization: members.OrganizationID(env.Getenv("EKSDRIFT_ORGANIZATION")),
	}
	if !layout.Alone() {
		layout.ReadRole = setting(env, "EKSDRIFT_READ_ROLE", members.ParseRoleName)
		layout.WriteRole = setting(env, "EKSDRIFT_WRITE_ROLE", members.ParseRoleName)
	}
	return layout
}

func (env *environment) fleet(layout members.Layout) *Fleet {
	route := func(account access.Account) (*Route, error) {
		if !layout.IsMember(account) {
			return nil, nil
		}
		return &Route{ReadRole: layout.ReadRole, WriteRole: layout.WriteRole, Session: members.StackSession}, nil
	}
	return &Fleet{
		AWS: env.AWS, Clock: env.Clock, Members: &Members{Route: route, Roles: iam.NewRoles(env.Clock)},
		Account: func(context.Context) (access.Account, error) { return layout.Hub, nil },
	}
}

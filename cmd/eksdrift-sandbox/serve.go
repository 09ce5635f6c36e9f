package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/plain"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

// mailCheck is how often the topic is looked at for new alerts.
const mailCheck = 100 * time.Millisecond

// updateTime is how long a cluster takes to be created, updated or deleted, so that nobody waits the minutes that EKS needs.
const updateTime = 5 * time.Second

const stackHint = `
Paste those lines into another shell. There, declare the cluster prod as it is now, then break it:

  eksdrift import live --cluster prod > prod.yaml
  eksdrift push prod.yaml
  aws eks delete-access-entry --cluster-name prod --principal-arn %s

Push it with the line "settings: {mode: repair}" to have that undone. To act as a pipeline, take
the credentials that "aws sts assume-role" gives for the role terraform-ci. Alerts appear below;
a push's comes with the next minute's schedule. Nothing is kept after Ctrl-C.
`

const lookHint = `
Paste those lines into another shell. There, try:

  eksdrift import live --cluster prod > prod.yaml
  eksdrift plan -f prod.yaml
  eksdrift who-can get secrets -n payments --cluster prod

No function runs in this scope, so there are no alerts. Nothing is kept after Ctrl-C.
`

type serveFlags struct {
	address, maxMode, scope string
	verbose                 bool
}

func newServe() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Keep the sandbox running, for eksdrift, the AWS CLI or Terraform to talk to",
		Long: "Keep the sandbox running in real time, with a cluster named prod.\n" +
			"The export lines go to stdout; hints and alerts go to stderr.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return serve(cmd.Context(), flags, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&flags.address, "address", "127.0.0.1:0", "loopback address to listen on; port 0 is any free one")
	cmd.Flags().StringVar(&flags.maxMode, "max-mode", "enforce", "the stack's MaxMode: alert, repair or enforce")
	cmd.Flags().StringVar(&flags.scope, "scope", "stack", "what is deployed: stack, table or none")
	cmd.Flags().BoolVar(&flags.verbose, "verbose", false, "show all of the functions' logs, not only their errors")
	return cmd
}

func (f serveFlags) options(logs io.Writer) (sandbox.Options, error) {
	scope, ok := map[string]sandbox.Scope{"stack": sandbox.WholeStack, "table": sandbox.TableOnly, "none": sandbox.NoStack}[f.scope]
	if !ok {
		return sandbox.Options{}, fmt.Errorf("--scope is %q; use stack, table or none", f.scope)
	}
	level := slog.LevelError
	if f.verbose {
		level = slog.LevelInfo
	}
	return sandbox.Options{
		Factory: rig.Factory(slog.New(slog.NewTextHandler(logs, &slog.HandlerOptions{Level: level}))),
		Scope:   scope, Clock: clock.System{}, Address: f.address,
		Parameters: map[string]string{"MaxMode": f.maxMode, "ReadKubernetes": "on"},
	}, nil
}

// serve runs until ctx ends.
func serve(ctx context.Context, flags serveFlags, stdout, stderr io.Writer) (err error) {
	options, err := flags.options(stderr)
	if err != nil {
		return err
	}
	r, err := rig.New(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	seedKubernetes(r.Sandbox, seedProd(r.Sandbox, access.AuthAPI))
	r.EKS.SetUpdateTime(updateTime)

	env, hint := r.Env(), lookHint
	switch options.Scope {
	case sandbox.WholeStack:
		seedOnCall(r.Sandbox)
		hint = fmt.Sprintf(stackHint, r.RoleARN("web-dev"))
	case sandbox.TableOnly:
		env = append(env, "EKSDRIFT_TABLE="+r.Table)
	case sandbox.NoStack:
	}
	if _, err := io.WriteString(stdout, exports(env)); err != nil {
		return err
	}
	fmt.Fprint(stderr, hint)

	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return r.Run(running) })
	group.Go(func() error { return followAlerts(running, r, stderr) })
	return group.Wait()
}

func exports(env []string) string {
	var lines strings.Builder
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&lines, "export %s=%s\n", name, plain.Command(value))
	}
	return lines.String()
}

// followAlerts shows alerts as they are published, until ctx ends.
func followAlerts(ctx context.Context, r *rig.Rig, w io.Writer) error {
	for r.Clock.Sleep(ctx, mailCheck) == nil {
		alerts, err := r.NewAlerts()
		if err != nil {
			return err
		}
		for _, a := range alerts {
			fmt.Fprint(w, email(a))
		}
	}
	return nil
}

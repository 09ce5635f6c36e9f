// Package cli is the eksdrift command line. Each command has its own file, and only wires:
// decisions are made in the packages that the Lambda functions use too.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/model/plain"
)

// The exit codes, which users' scripts depend on.
const (
	exitClean    = 0
	exitError    = 1
	exitFindings = 2
)

// A command returns one of these to set the exit code once it has printed its result.
var (
	errFindings = errors.New("findings remain")
	errReported = errors.New("failed, for reasons already printed")
)

// invocation is what the commands of one run share.
type invocation struct {
	env   Env
	flags globalFlags
	// stdin is shared so that one question does not swallow the answer to the next.
	stdin *bufio.Reader
	// windDown is set once a command has begun something that an interrupt must not cut short.
	windDown atomic.Pointer[time.Duration]
}

func newInvocation(ctx context.Context, env Env) *invocation {
	return &invocation{env: env, stdin: bufio.NewReaderSize(interruptible{ctx, env.Stdin}, 64<<10)}
}

// Run runs one command. It returns 0 if all is clean or done, 2 if findings remain, and 1 after
// an error or an incomplete read.
func Run(ctx context.Context, env Env) int {
	in := newInvocation(ctx, env)
	if env.Exit != nil {
		defer context.AfterFunc(ctx, in.abandon)()
	}
	root := in.rootCommand()
	// Given nil, cobra would read the process's own arguments.
	root.SetArgs(append([]string{}, env.Args...))
	root.SetOut(env.Stdout)
	root.SetErr(env.Stderr)
	return in.exitCode(root.ExecuteContext(ctx))
}

// How long an interrupted command has to end by itself. One that writes needs the time to record what it did, and to give
// back its lease.
const (
	windDownReading = 200 * time.Millisecond
	windDownWriting = 10 * time.Second
)

// abandon ends the process if a command has not heeded an interrupt, as a parser or a blocked open does not.
func (in *invocation) abandon() {
	wait := cmp.Or(in.windDown.Load(), new(windDownReading))
	_ = in.env.Clock.Sleep(context.Background(), *wait) // Nothing ends that context.
	in.env.Exit(in.exitCode(errors.New("interrupted")))
}

func (in *invocation) exitCode(err error) int {
	//nolint:errorlint // Joined with another error, neither sentinel may hide it.
	switch err {
	case nil:
		return exitClean
	case errFindings:
		return exitFindings
	case errReported:
		return exitError
	}
	if none, ok := errors.AsType[*noCredentialsError](err); ok {
		err = none
	}
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(err.Error(), "\n\t", "\n  ")), "\n")
	for i, line := range lines {
		lines[i] = plain.Text(line)
	}
	fmt.Fprintln(in.env.Stderr, in.stderr().Colours.Paint(view.Red, "error:"), strings.Join(lines, "\n"))
	return exitError
}

package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/term"

	"eksdrift/internal/model/clock"
)

// Env is all that a run of the CLI takes from its process.
type Env struct {
	// Args leaves out the program's name.
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Terminal       Terminals
	Getenv         func(name string) string
	Clock          clock.Clock
	// AWS, if set, stands in for the standard credential chain.
	AWS *aws.Config
	// Exit, if set, ends the process. It is called if a command outlasts an interrupt.
	Exit func(code int)
	// Version is what the build was stamped with, if anything.
	Version string
}

// Terminals says which of the standard streams are terminals.
type Terminals struct{ Stdin, Stdout, Stderr bool }

// Main runs the CLI as this process and returns its exit code.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second interrupt ends the process, whatever it is doing.
	context.AfterFunc(ctx, stop)

	isTerminal := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
	return Run(ctx, Env{
		Args:     os.Args[1:],
		Stdin:    os.Stdin,
		Stdout:   os.Stdout,
		Stderr:   os.Stderr,
		Terminal: Terminals{Stdin: isTerminal(os.Stdin), Stdout: isTerminal(os.Stdout), Stderr: isTerminal(os.Stderr)},
		Getenv:   os.Getenv,
		Clock:    clock.System{},
		Exit:     os.Exit,
		Version:  version,
	})
}

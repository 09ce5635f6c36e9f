package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"eksdrift/internal/app"
	"eksdrift/internal/model/clock"
)

// testEnv returns an Env with those variables, and what is written to its stdout and stderr.
func testEnv(variables map[string]string) (Env, *strings.Builder) {
	var out strings.Builder
	return Env{
		Clock: clock.System{}, Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out,
		Getenv: func(name string) string { return variables[name] },
	}, &out
}

func TestExitCode(t *testing.T) {
	for name, c := range map[string]struct {
		err     error
		code    int
		printed string
	}{
		"done":                        {nil, 0, ""},
		"findings remain":             {errFindings, 2, ""},
		"a reported failure":          {errReported, 1, ""},
		"an error is printed inertly": {errors.New("a\x1b[2J"), 1, "error: a\\x1b[2J\n"},
		"an error outranks findings":  {errors.Join(errors.New("denied"), errFindings), 1, "error: denied\nfindings remain\n"},
	} {
		t.Run(name, func(t *testing.T) {
			env, out := testEnv(nil)
			if code := newInvocation(t.Context(), env).exitCode(c.err); code != c.code || out.String() != c.printed {
				t.Errorf("got %d and %q, want %d and %q", code, out, c.code, c.printed)
			}
		})
	}
}

func TestColour(t *testing.T) {
	for name, c := range map[string]struct {
		terminal  Terminals
		variables map[string]string
		want      bool
	}{
		"is on for a terminal":       {Terminals{Stderr: true}, nil, true},
		"is off for a pipe":          {Terminals{Stdin: true, Stdout: true}, nil, false},
		"is off under NO_COLOR":      {Terminals{Stderr: true}, map[string]string{"NO_COLOR": "1"}, false},
		"is off for a dumb terminal": {Terminals{Stderr: true}, map[string]string{"TERM": "dumb"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			env, out := testEnv(c.variables)
			env.Args, env.Terminal = []string{"validate", "-"}, c.terminal
			if code := Run(t.Context(), env); code != exitError || strings.Contains(out.String(), "\x1b[") != c.want {
				t.Errorf("got %d and %q", code, out)
			}
		})
	}
}

func TestConfirmation(t *testing.T) {
	person := Terminals{Stdin: true, Stderr: true}
	for name, c := range map[string]struct {
		flags    []string
		terminal Terminals
		typed    string
		want     []error
	}{
		"--yes needs no terminal":           {[]string{"--yes"}, Terminals{}, "", []error{nil}},
		"a piped yes does not count":        {nil, Terminals{Stderr: true}, "y\n", []error{errNobodyToAsk}},
		"an unseen question is not asked":   {nil, Terminals{Stdin: true}, "y\n", []error{errNobodyToAsk}},
		"each question gets its own answer": {nil, person, "y\n YES\r\n\nyep\n", []error{nil, nil, errDeclined, errDeclined}},
		"the end of input is no":            {nil, person, "y", []error{errDeclined}},
	} {
		t.Run(name, func(t *testing.T) {
			env, _ := testEnv(nil)
			env.Terminal, env.Stdin = c.terminal, strings.NewReader(c.typed)
			cmd := &cobra.Command{}
			consent := newInvocation(t.Context(), env).confirmation(cmd)
			if err := cmd.ParseFlags(c.flags); err != nil {
				t.Fatal(err)
			}
			for i, want := range c.want {
				if got := consent.ask("Go?"); !errors.Is(got, want) {
					t.Errorf("answer %d is %v, want %v", i+1, got, want)
				}
			}
		})
	}
}

func TestInterruptEndsAQuestion(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	keys, keyboard := io.Pipe()
	t.Cleanup(func() { _ = keyboard.Close() })
	go func() {
		_, _ = io.WriteString(keyboard, "y") // This returns once the question is waiting.
		interrupt()
	}()
	env, _ := testEnv(nil)
	env.Stdin, env.Terminal = keys, Terminals{Stdin: true, Stderr: true}
	if err := newInvocation(ctx, env).confirmation(&cobra.Command{}).ask("Go?"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}

func TestTableFlagOutranksItsVariable(t *testing.T) {
	env, _ := testEnv(map[string]string{"EKSDRIFT_TABLE": "variable"})
	for flag, want := range map[string]string{"": "variable", "flag": "flag"} {
		flags := globalFlags{Options: app.Options{Table: flag, Concurrency: 1}}
		if err := flags.complete(env.Getenv); err != nil || flags.Table != want {
			t.Errorf("the table is %q (%v), want %q", flags.Table, err, want)
		}
	}
}

func TestUnwritableResultIsAnError(t *testing.T) {
	env, out := testEnv(nil)
	reader, writer := io.Pipe()
	reader.CloseWithError(errors.New("disk full"))
	env.Args, env.Stdout = []string{"version"}, writer
	if code := Run(t.Context(), env); code != exitError || out.String() != "error: disk full\n" {
		t.Errorf("got %d and %q", code, out)
	}
}

package cli_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"eksdrift/internal/cli"
	"eksdrift/internal/sim/simclock"
)

// stuck is an output that takes nothing, as a full pipe does. It stands for any work that heeds no context.
type stuck struct {
	interrupt func()
	release   chan struct{}
}

func (s stuck) Write([]byte) (int, error) {
	s.interrupt()
	<-s.release
	return 0, io.ErrClosedPipe
}

func TestAnInterruptEndsACommandThatDoesNotHeedIt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	var (
		stderr strings.Builder
		said   string
		code   int
	)
	release := make(chan struct{})
	cli.Run(ctx, cli.Env{
		Args: []string{"version"}, Stdout: stuck{interrupt, release}, Stderr: &stderr, Getenv: func(string) string { return "" },
		Clock: simclock.New(), Exit: func(c int) {
			code, said = c, stderr.String()
			close(release)
		},
	})
	if code != 1 || said != "error: interrupted\n" {
		t.Errorf("the process ends with %d, after %q", code, said)
	}
}

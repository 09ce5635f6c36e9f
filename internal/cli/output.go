package cli

import (
	"io"
	"strings"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/plain"
)

// printer returns a printer to a stream, which shows colour only on a terminal.
func (in *invocation) printer(out io.Writer, terminal bool) view.Printer {
	colours := terminal && in.env.Getenv("NO_COLOR") == "" && in.env.Getenv("TERM") != "dumb"
	return view.Printer{Out: out, Colours: view.Colours(colours), Now: in.env.Clock.Now()}
}

func (in *invocation) stderr() view.Printer { return in.printer(in.env.Stderr, in.env.Terminal.Stderr) }

// perCluster is the JSON result of a command that has one for each cluster.
type perCluster[T any] struct {
	Clusters []T `json:"clusters"`
}

// printResult writes a command's result to stdout: value under -o json, else what text writes.
// A failed write is an error, so that a full disk does not pass for a short result.
func (in *invocation) printResult(value any, text func(view.Printer)) error {
	if in.flags.output == jsonOutput {
		return plain.JSON(in.env.Stdout, value)
	}
	return in.printText(text)
}

// printComment is printResult for a command that also takes -o markdown.
func (in *invocation) printComment(value any, comment view.Comment, text func(view.Printer)) error {
	if in.flags.output != markdownOutput {
		return in.printResult(value, text)
	}
	_, err := io.WriteString(in.env.Stdout, comment.Markdown(in.env.Clock.Now(), text))
	return err
}

func (in *invocation) printText(text func(view.Printer)) error {
	var out strings.Builder
	text(in.printer(&out, in.env.Terminal.Stdout))
	_, err := io.WriteString(in.env.Stdout, out.String())
	return err
}

// printChange shows what a command is about to do. That is part of a text result, and goes to
// stderr where stdout is for JSON, or is hidden from the person who will be asked.
func (in *invocation) printChange(text func(view.Printer)) error {
	terminal := in.env.Terminal
	if in.flags.output == jsonOutput || (terminal.Stdin && terminal.Stderr && !terminal.Stdout) {
		text(in.stderr())
	}
	if in.flags.output == jsonOutput {
		return nil
	}
	return in.printText(text)
}

// say writes a line to stderr.
func (in *invocation) say(format string, args ...any) { in.stderr().Line(view.Plain, format, args...) }

func (in *invocation) warn(format string, args ...any) {
	in.stderr().Line(view.Yellow, "warning: "+format, args...)
}

// warnIfStopped says so when nothing is watching the clusters.
func (in *invocation) warnIfStopped(settings plan.Settings) {
	const effect = "so nothing is audited, repaired or alerted by itself"
	switch now := in.env.Clock.Now(); {
	case settings.Heartbeat.IsZero():
		in.warn("no stack has left a heartbeat in this table, %s; a new stack leaves one within a minute", effect)
	case !settings.Alive(now):
		in.warn("the stack's last heartbeat was %s ago, %s; `eksdrift doctor` looks for the cause",
			plain.Span(now.Sub(settings.Heartbeat)), effect)
	}
}

// printProblems writes the problems of files to stderr, and returns errReported if any is an error.
func (in *invocation) printProblems(problems textfile.Problems) error {
	stderr := in.stderr()
	for _, problem := range problems {
		tint := view.Yellow
		if problem.Severity == textfile.Error {
			tint = view.Red
		}
		stderr.Line(tint, "%s", problem)
	}
	if !problems.Failed() {
		return nil
	}
	stderr.Line(view.Plain, "Found %s.", plain.Count(problems.Count(textfile.Error), "error", "errors"))
	return errReported
}

// orEmpty returns an empty list in place of nil, which JSON would show as null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

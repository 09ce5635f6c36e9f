// Package view prints plans, pushes, status and history for a terminal. Every line goes through plain.Text on its way
// out, so no view can forget to escape users' text.
package view

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// Colour is the parameter of an ANSI graphics sequence.
type Colour string

// The colours.
const (
	Plain  Colour = ""
	Bold   Colour = "1"
	Faint  Colour = "2"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// Colours says whether a stream shows colour.
type Colours bool

// Paint escapes control characters in text, and colours it.
func (on Colours) Paint(c Colour, text string) string {
	if !on || c == Plain {
		return plain.Text(text)
	}
	return "\x1b[" + string(c) + "m" + plain.Text(text) + "\x1b[0m"
}

// Printer writes views to a stream.
type Printer struct {
	Out     io.Writer
	Colours Colours
	// Now is what ages are measured from.
	Now time.Time
	// signsFirst puts a difference's sign at the start of its line, where a diff's highlighting looks for it.
	signsFirst bool
}

// Line writes one line, with control characters escaped.
func (p Printer) Line(c Colour, format string, args ...any) {
	fmt.Fprintln(p.Out, p.Colours.Paint(c, fmt.Sprintf(format, args...)))
}

// Gap writes an empty line.
func (p Printer) Gap() { fmt.Fprintln(p.Out) }

// Source writes YAML or Terraform configuration as it is to be pasted.
func (p Printer) Source(text string) {
	for line := range strings.Lines(text) {
		p.Line(Plain, "%s", strings.TrimSuffix(line, "\n"))
	}
}

// marker says what kind of difference a line shows.
type marker struct {
	sign   string
	colour Colour
}

var (
	added   = marker{"+", Green}
	changed = marker{"~", Yellow}
	removed = marker{"-", Red}
	// flagged is a difference that is left as it is.
	flagged = marker{"!", Bold + ";" + Yellow}
	// open is something that is not known.
	open = marker{"?", Yellow}
)

func (p Printer) marked(indent int, m marker, format string, args ...any) {
	if p.signsFirst {
		p.Line(m.colour, "%s%*s %s", m.sign, indent, "", fmt.Sprintf(format, args...))
		return
	}
	p.Line(m.colour, "%*s%s %s", indent, "", m.sign, fmt.Sprintf(format, args...))
}

type cell struct {
	text   string
	colour Colour
}

func cells(c Colour, texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i] = cell{text, c}
	}
	return row
}

// table aligns columns. text/tabwriter would count the colour sequences as text.
func (p Printer) table(rows [][]cell) {
	width := func(c cell) int { return utf8.RuneCountInString(plain.Text(c.text)) }
	widths := map[int]int{}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], width(c))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			line.WriteString(p.Colours.Paint(c.colour, c.text) + strings.Repeat(" ", widths[i]-width(c)+2))
		}
		fmt.Fprintln(p.Out, strings.TrimRight(line.String(), " "))
	}
}

// Time formats a moment, in UTC as CloudTrail does.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05Z") }

// relative formats a moment as "5m ago" or "in 2h".
func (p Printer) relative(t time.Time) string {
	switch {
	case t.IsZero():
		return "never"
	case t.After(p.Now):
		return "in " + plain.Span(t.Sub(p.Now))
	}
	return plain.Span(p.Now.Sub(t)) + " ago"
}

func (p Printer) heading(cluster access.ClusterARN) {
	fmt.Fprintln(p.Out, p.Colours.Paint(Bold, cluster.Name())+"  "+p.Colours.Paint(Faint, string(cluster)))
}

package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// Severity says whether a problem makes its file unusable.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is something wrong in a file, and what to do about it.
type Problem struct {
	File string `json:"file"`
	// Line is zero when the problem is the whole file's.
	Line     int      `json:"line,omitempty"`
	Severity Severity `json:"severity"`
	Cause    string   `json:"cause"`
	Fix      string   `json:"fix"`
	// More is set on a problem that only stands for so many others of its severity, which are not listed.
	More int `json:"more,omitempty"`
}

// String returns "file:line: cause; fix", safe to print. A warning says that it is one.
func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	if p.Severity == Warning {
		place += ": warning"
	}
	return plain.Text(fmt.Sprintf("%s: %s; %s", place, p.Cause, p.Fix))
}

// Problems is a list of problems.
type Problems []Problem

// MaxProblems is how many problems are listed.
const MaxProblems = 100

// Abridged returns the first MaxProblems, and a count of the rest for each severity. No warning takes an error's place.
func (ps Problems) Abridged() (listed Problems) {
	errorRoom := min(MaxProblems, ps.Count(Error))
	room, rest := map[Severity]int{Error: errorRoom, Warning: MaxProblems - errorRoom}, map[Severity]Problem{}
	for _, p := range ps {
		if p.More == 0 && room[p.Severity] > 0 {
			listed = append(listed, p)
			room[p.Severity]--
		} else {
			rest[p.Severity] = Problem{File: cmp.Or(rest[p.Severity].File, p.File), More: rest[p.Severity].More + max(1, p.More)}
		}
	}
	for _, severity := range []Severity{Error, Warning} {
		if p, left := rest[severity]; left {
			p.Severity, p.Fix = severity, "correct those above, and run this again"
			p.Cause = plain.Count(p.More, fmt.Sprintf("more %s is", severity), fmt.Sprintf("more %ss are", severity)) + " not shown"
			listed = append(listed, p)
		}
	}
	return listed
}

// Count returns how many problems of a severity there are, listed or not.
func (ps Problems) Count(s Severity) (count int) {
	for _, p := range ps.Only(s) {
		count += max(1, p.More)
	}
	return count
}

// Only returns the problems of one severity.
func (ps Problems) Only(s Severity) Problems {
	return access.Filter(ps, func(p Problem) bool { return p.Severity == s })
}

// Failed reports whether any problem is an error.
func (ps Problems) Failed() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return p.Severity == Error })
}

// Err returns the errors as one, a line each, or nil if there are only warnings.
func (ps Problems) Err() error {
	var errs []error
	for _, p := range ps.Only(Error) {
		errs = append(errs, errors.New(p.String()))
	}
	return errors.Join(errs...)
}

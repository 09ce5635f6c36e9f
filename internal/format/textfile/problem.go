package textfile

import (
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

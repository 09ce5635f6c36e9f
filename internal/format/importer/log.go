// Package importer holds what the importers of other tools' files share: how a broken row is
// reported, and how rows become a desired-state document. Each format has a package below it.
package importer

import (
	"fmt"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
)

// Place is where a row is in its file.
type Place struct {
	Line int
	// Name is the file's own word for the row, such as mapRoles[2] or a Terraform address.
	Name string
}

// Log gathers the problems of one file. A fault of the whole file is always an error. A fault of
// a row is an error too, since a shorter list would take access away, unless the user allows it.
type Log struct {
	textfile.Report
	// SkipInvalid turns a row's errors into warnings which say that it was left out.
	SkipInvalid bool
	Pending     []Pending

	invalid map[Place]bool
}

// Pending is a row of a preview that has values which only apply will tell.
type Pending struct {
	Name    string `json:"address"`
	Unknown string `json:"unknown"`
	// Gives is set if the preview may lack what the row gives. Powerful is set if that may be powerful access.
	Gives    string `json:"gives,omitempty"`
	Powerful bool   `json:"powerful,omitempty"`
}

// NewLog returns the log of a file, in which a broken row is an error.
func NewLog(file string) *Log { return &Log{Report: textfile.Report{File: file}} }

// Invalid notes why a row cannot be imported.
func (l *Log) Invalid(at Place, err error) {
	reason := access.AsInvalid(err)
	l.invalidAt(at, at.Line, reason.Cause, reason.Fix)
}

func (l *Log) invalidAt(at Place, line int, cause, fix string) {
	if l.invalid == nil {
		l.invalid = map[Place]bool{}
	}
	l.invalid[at] = true
	if l.SkipInvalid {
		l.Warn(line, fmt.Sprintf("skipped %s: %s", at.Name, cause), fix)
	} else {
		l.Error(line, fmt.Sprintf("%s: %s", at.Name, cause), fix)
	}
}

// InvalidRows counts the rows that could not be imported.
func (l *Log) InvalidRows() int { return len(l.invalid) }

// Note warns about a row.
func (l *Log) Note(at Place, cause, fix string) {
	l.Warn(at.Line, fmt.Sprintf("%s: %s", at.Name, cause), fix)
}

// Row lets read report on one row, and says whether the row is valid.
func (l *Log) Row(at Place, read func(*textfile.Report)) bool {
	var row textfile.Report
	read(&row)
	for _, problem := range row.Problems() {
		if problem.Severity == textfile.Error {
			l.invalidAt(at, problem.Line, problem.Cause, problem.Fix)
		} else {
			l.Note(Place{Line: problem.Line, Name: at.Name}, problem.Cause, problem.Fix)
		}
	}
	return row.Errors() == 0
}

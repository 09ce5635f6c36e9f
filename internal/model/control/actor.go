package control

import (
	"time"

	"eksdrift/internal/model/journal"
)

// Actor is who makes a run: the stack, or a person with the CLI.
//
// The stack waits out every delay, and MaxMode bounds all that the stack writes. A person has
// looked at the plan and writes with their own credentials, so a person waits for nothing.
type Actor struct {
	person bool
	Name   string
	// RepairsHeld has held findings treated like any other.
	RepairsHeld bool
	// OverLimit lifts the removal limits.
	OverLimit bool
}

// Stack returns the actor that the Lambda functions are.
func Stack() Actor { return Actor{Name: journal.Stack} }

// Person returns the actor who runs a command.
func Person(name string) Actor { return Actor{person: true, Name: name} }

// IsPerson reports whether a person acts.
func (a Actor) IsPerson() bool { return a.person }

// IsStack reports whether the stack acts.
func (a Actor) IsStack() bool { return !a.person }

// Run is one pass over a cluster.
type Run struct {
	// ID is empty for a dry run.
	ID    journal.RunID
	Actor Actor
	Now   time.Time
}

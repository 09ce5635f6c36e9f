package access

import (
	"errors"
	"fmt"
	"regexp"
)

// InvalidError says why EKS would refuse a value, and what to write instead.
type InvalidError struct {
	// Field is the part of an entry at fault, when a whole entry was checked.
	Field Field
	// Item is the group or policy at fault, when the field is one of those lists.
	Item  string
	Cause string
	Fix   string
}

func (e *InvalidError) Error() string { return e.Cause + "; " + e.Fix }

// Field is a part of an entry, spelt as in the desired-state format.
type Field string

// The parts of an entry.
const (
	FieldPrincipal Field = "principal"
	FieldType      Field = "type"
	FieldUsername  Field = "username"
	FieldGroups    Field = "groups"
	FieldPolicies  Field = "policies"
)

// Invalid returns an error with a fix, and a cause that is formatted as by fmt.Sprintf.
func Invalid(fix, format string, args ...any) *InvalidError {
	return &InvalidError{Cause: fmt.Sprintf(format, args...), Fix: fix}
}

// AsInvalid splits an error into its cause and its fix.
func AsInvalid(err error) InvalidError {
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		return *invalid
	}
	return InvalidError{Cause: err.Error(), Fix: "correct it"}
}

func (e *InvalidError) in(f Field) *InvalidError {
	e.Field = f
	return e
}

func (e *InvalidError) at(f Field, item string) *InvalidError {
	e.Item = item
	return e.in(f)
}

// placeholder leaves out EKS's own templates, such as {{SessionName}}, which a username may hold.
var placeholder = regexp.MustCompile(`\$\{[^}]*\}?|\$\([^)]*\)|\$[A-Z_][A-Z0-9_]+|<[^<>]+>|\{\{[\s.-][^}]*\}\}`)

// CheckPlaceholder refuses text that still holds a template's variable, such as ${ACCOUNT_ID}.
func CheckPlaceholder(s string) error {
	if found := placeholder.FindString(s); found != "" {
		return Invalid("put the real value in its place", "%q holds the placeholder %q", s, found)
	}
	return nil
}

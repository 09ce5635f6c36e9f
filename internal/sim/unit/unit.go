// Package unit holds what the table tests of the pure packages share. It uses no part of the simulator.
package unit

import (
	"reflect"
	"strings"
	"testing"

	"eksdrift/internal/model/access"
)

// Entry returns an entry that holds policies on the whole cluster.
func Entry(p access.Principal, policies ...access.Policy) *access.Entry {
	e := (&access.Entry{Principal: p}).Normal()
	for _, policy := range policies {
		e = e.WithScope(policy, access.ClusterScope())
	}
	return e
}

// Equal fails the test unless two values are deeply equal.
func Equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// Contains fails the test unless a text has a part.
func Contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q does not say %q", text, part)
	}
}

package desired_test

import (
	"slices"
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

func TestModeCap(t *testing.T) {
	for name, c := range map[string]struct{ mode, limit, want desired.Mode }{
		"a lower limit lowers":          {desired.Enforce, desired.Repair, desired.Repair},
		"alert stops every write":       {desired.Repair, desired.Alert, desired.Alert},
		"a higher limit does not raise": {desired.Alert, desired.Enforce, desired.Alert},
		"no limit leaves the mode":      {desired.Enforce, "", desired.Enforce},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.mode.Cap(c.limit); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
	t.Run("a limit of unknown meaning allows no write", func(t *testing.T) {
		if got := desired.Enforce.Cap("future"); got.Allows(desired.Repair) {
			t.Errorf("%s allows repairs", got)
		}
	})
}

func TestSettingsChanges(t *testing.T) {
	for name, c := range map[string]struct {
		before, after desired.Settings
		want          []string
	}{
		"spelling the defaults out changes nothing": {after: desired.Settings{Mode: desired.Alert, Settle: new(5 * time.Minute),
			MaxRemovals: new(3)}},
		"the order of patterns changes nothing": {before: desired.Settings{Ignore: access.Patterns{"a", "b"}},
			after: desired.Settings{Ignore: access.Patterns{"b", "a"}}},
		"zero is not the default": {
			after: desired.Settings{Settle: new(time.Duration(0)), MaxRemovals: new(0)},
			want:  []string{"settle: 5m0s -> 0s", "maxRemovals: 3 -> 0"},
		},
		"every other setting is named": {
			after: desired.Settings{Mode: desired.Repair, AuthenticationMode: access.AuthAPI, TrustedWriters: access.Patterns{"a"},
				Ignore: access.Patterns{"b"}},
			want: []string{"mode: alert -> repair", "authenticationMode: any -> API", "trustedWriters: [] -> [a]", "ignore: [] -> [b]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.before.Changes(c.after); !slices.Equal(got, c.want) || c.before.Equal(c.after) != (c.want == nil) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

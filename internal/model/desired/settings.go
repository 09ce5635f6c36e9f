package desired

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/model/access"
)

// Mode says which writes eksdrift may make.
type Mode string

// The modes, from the least to the most that may be written.
const (
	// Alert writes nothing.
	Alert Mode = "alert"
	// Repair gives declared access back, and takes none away.
	Repair Mode = "repair"
	// Enforce also takes away what is not declared.
	Enforce Mode = "enforce"
)

// Modes lists the modes in order.
func Modes() []Mode { return []Mode{Alert, Repair, Enforce} }

// ParseMode checks a mode.
func ParseMode(s string) (Mode, error) {
	if !slices.Contains(Modes(), Mode(s)) {
		return "", access.Invalid("write alert, repair or enforce", "%q is not a mode", s)
	}
	return Mode(s), nil
}

// Allows reports whether m permits every write that other does.
func (m Mode) Allows(other Mode) bool {
	return slices.Index(Modes(), m) >= slices.Index(Modes(), other)
}

// Cap returns m, lowered to limit. An empty limit is no limit.
func (m Mode) Cap(limit Mode) Mode {
	if limit == "" || limit.Allows(m) {
		return m
	}
	return limit
}

// The values of settings that are left out.
const (
	DefaultSettle      = 5 * time.Minute
	DefaultMaxRemovals = 3
)

// Settings are a cluster's, whichever source brings them. What is left out is zero.
type Settings struct {
	Mode               Mode            `json:"mode,omitempty"`
	AuthenticationMode access.AuthMode `json:"authenticationMode,omitempty"`
	TrustedWriters     access.Patterns `json:"trustedWriters,omitempty"`
	Ignore             access.Patterns `json:"ignore,omitempty"`
	Settle             *time.Duration  `json:"settle,omitempty"`
	MaxRemovals        *int            `json:"maxRemovals,omitempty"`
}

// ModeOrDefault returns the cluster's mode.
func (s Settings) ModeOrDefault() Mode { return cmp.Or(s.Mode, Alert) }

// SettleOrDefault returns how long drift of unknown cause must last before anything is done.
func (s Settings) SettleOrDefault() time.Duration {
	return *cmp.Or(s.Settle, new(DefaultSettle))
}

// MaxRemovalsOrDefault returns how many writes may take access away in one hour.
func (s Settings) MaxRemovalsOrDefault() int { return *cmp.Or(s.MaxRemovals, new(DefaultMaxRemovals)) }

// Equal reports whether both have the same effect.
func (s Settings) Equal(other Settings) bool { return len(s.Changes(other)) == 0 }

// Changes describes, one line each, how other differs from s.
func (s Settings) Changes(other Settings) []string {
	var changes []string
	before, after := s.values(), other.values()
	for i := range before {
		if before[i] != after[i] {
			changes = append(changes, fmt.Sprintf("%s: %s -> %s", before[i].name, before[i].value, after[i].value))
		}
	}
	return changes
}

type setting struct{ name, value string }

func (s Settings) values() []setting {
	return []setting{
		{"mode", string(s.ModeOrDefault())},
		{"authenticationMode", cmp.Or(string(s.AuthenticationMode), "any")},
		{"trustedWriters", "[" + access.List(s.TrustedWriters) + "]"},
		{"ignore", "[" + access.List(s.Ignore) + "]"},
		{"settle", s.SettleOrDefault().String()},
		{"maxRemovals", fmt.Sprint(s.MaxRemovalsOrDefault())},
	}
}

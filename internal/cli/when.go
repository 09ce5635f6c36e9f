package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
)

const whenUsage = "an age such as 24h or 7d, a date in UTC, or an RFC 3339 time"

// parseWhen reads the value of a flag that names a moment. A date stands for its start.
func parseWhen(flag, s string, now time.Time) (time.Time, error) {
	if number, ok := strings.CutSuffix(s, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if age, err := time.ParseDuration(s); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02 15:04:05Z07:00"} {
		if t, err := time.Parse(layout, s); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("--%s %q is neither an age nor a date; write it like 24h, 7d, 2026-01-31 or 2026-01-31T09:00:00Z", flag, s)
}

// parseSince reads the value of --since. Its default counts back from the end of the period, unless that is zero.
func parseSince(cmd *cobra.Command, s string, end, now time.Time) (time.Time, error) {
	if !cmd.Flags().Changed("since") {
		now = cmp.Or(end, now)
	}
	return parseWhen("since", s, now)
}

// parseAt reads the value of --at.
func parseAt(s string, now time.Time) (time.Time, error) {
	at, err := parseWhen("at", s, now)
	switch {
	case err != nil:
	case at.After(now):
		err = fmt.Errorf("--at %s lies in the future; leave it out to ask about now", view.Time(at))
	case at.Unix() <= 0:
		err = fmt.Errorf("--at %s lies before any record", view.Time(at))
	}
	return at, err
}

// parseUntil reads the value of --until, which includes all of a date.
func parseUntil(s string, now time.Time) (time.Time, error) {
	if day, err := time.Parse(time.DateOnly, s); err == nil {
		return day.AddDate(0, 0, 1).Add(-time.Nanosecond), nil
	}
	return parseWhen("until", s, now)
}

package cli

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"eksdrift/internal/model/plain"
)

// maxSpan bounds pauses and grants, so that a slip of the unit cannot make one permanent.
const maxSpan = 30 * 24 * time.Hour

const spanUsage = "how long, such as 30m, 2h or 1d; at most 30d"

// span is the value of --for: a positive length of time, which may begin with days.
type span time.Duration

func (s *span) String() string {
	if *s == 0 {
		return ""
	}
	return plain.Span(time.Duration(*s))
}

func (*span) Type() string { return "DURATION" }

func (s *span) Set(text string) error {
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		days, rest = "0", text
	}
	n, daysErr := strconv.ParseUint(days, 10, 16)
	d, restErr := time.ParseDuration(cmp.Or(rest, "0"))
	total := time.Duration(n)*24*time.Hour + d
	switch {
	case errors.Is(daysErr, strconv.ErrRange), d > maxSpan, total > maxSpan:
		return errors.New("give at most 30d; what should last longer belongs in desired state")
	case daysErr != nil, restErr != nil, d < 0, total <= 0:
		return errors.New("give a length of time above zero, such as 30m, 2h or 1d12h")
	}
	*s = span(total)
	return nil
}

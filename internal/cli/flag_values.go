package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/members"
	"eksdrift/internal/model/plain"
)

// textFlag is a flag whose text is checked as it is given.
type textFlag[T ~string] struct {
	value *T
	// placeholder stands for the value in the help.
	placeholder string
	parse       func(string) (T, error)
}

func (f *textFlag[T]) String() string { return string(*f.value) }

func (f *textFlag[T]) Type() string { return f.placeholder }

func (f *textFlag[T]) Set(s string) (err error) {
	*f.value, err = f.parse(s)
	return err
}

// sourceFlag gives a command a --source flag, which cannot be given empty.
func sourceFlag(cmd *cobra.Command, source *desired.SourceName, usage string) {
	cmd.Flags().Var(&textFlag[desired.SourceName]{source, "SOURCE", desired.ParseSourceName}, "source", usage)
}

// clusterName is the value of --cluster: an ARN or a name. It is empty only if the flag is not
// given, so that an unset shell variable never stands for every cluster.
type clusterName string

func (c *clusterName) String() string { return string(*c) }

func (*clusterName) Type() string { return "CLUSTER" }

func (c *clusterName) Set(s string) error {
	if strings.TrimSpace(s) == "" {
		return errors.New("give a cluster's name or ARN")
	}
	*c = clusterName(s)
	return nil
}

// optional gives a command a --cluster flag, and says what it does without one.
func (c *clusterName) optional(cmd *cobra.Command, otherwise string) {
	cmd.Flags().Var(c, "cluster", fmt.Sprintf("the cluster's name or ARN (default: %s)", otherwise))
}

// required gives a command a --cluster flag that must be given.
func (c *clusterName) required(cmd *cobra.Command) {
	cmd.Flags().Var(c, "cluster", "the cluster's name or ARN (required)")
	_ = cmd.MarkFlagRequired("cluster") // This fails only for a flag that does not exist.
}

// nameFlag is a flag that names a principal.
type nameFlag access.Name

func (n *nameFlag) String() string { return n.Text }

func (*nameFlag) Type() string { return "PRINCIPAL" }

func (n *nameFlag) Set(s string) error {
	name, err := access.ParseName(s)
	*n = nameFlag(name)
	return err
}

// listFlag is a flag that takes values between commas, and may be repeated.
type listFlag[T ~string] struct {
	values []T
	parse  func(string) (T, error)
}

func (*listFlag[T]) String() string { return "" }

func (*listFlag[T]) Type() string { return "LIST" }

func (l *listFlag[T]) Set(s string) error {
	values, err := members.ParseList(s, l.parse)
	if err == nil && len(values) == 0 {
		return errors.New("give one or more, with commas between them")
	}
	l.values = access.Set(append(l.values, values...))
	return err
}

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

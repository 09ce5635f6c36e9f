package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"eksdrift/internal/model/plain"
)

var (
	errNobodyToAsk = errors.New("stopped, because there is no terminal to confirm on; pass --yes to go ahead")
	errDeclined    = errors.New("stopped, because the answer was not yes")
)

// confirmation is the consent that a command needs before it pushes state or writes to EKS.
type confirmation struct {
	in  *invocation
	yes bool
}

// confirmation gives a command the --yes flag.
func (in *invocation) confirmation(cmd *cobra.Command) *confirmation {
	c := &confirmation{in: in}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "go ahead without asking")
	return c
}

// ask returns nil only if --yes was given, or a person who can see the question says yes.
func (c *confirmation) ask(question string) error {
	env := c.in.env
	switch {
	case c.yes:
		return nil
	case !env.Terminal.Stdin || !env.Terminal.Stderr:
		return errNobodyToAsk
	}
	fmt.Fprintf(env.Stderr, "%s [y/N] ", plain.Text(question))
	answer, err := c.in.stdin.ReadString('\n')
	if err != nil {
		fmt.Fprintln(env.Stderr)
		if errors.Is(err, io.EOF) {
			return errDeclined
		}
		return fmt.Errorf("read the answer: %w", err)
	}
	if word := strings.ToLower(strings.TrimSpace(answer)); word != "y" && word != "yes" {
		return errDeclined
	}
	return nil
}

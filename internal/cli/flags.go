package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/app"
	"eksdrift/internal/model/members"
)

// defaultConcurrency is modest because EKS does not publish its request rates.
const defaultConcurrency = 10

// globalFlags are the flags that every command takes.
type globalFlags struct {
	app.Options
	output outputFormat
}

func (f *globalFlags) register(root *cobra.Command) {
	f.output = textOutput
	flags := root.PersistentFlags()
	flags.StringVar(&f.Profile, "profile", "", "AWS profile (default: the standard credential chain)")
	flags.StringVar(&f.Region, "region", "", "AWS region (default: the profile's or the environment's)")
	flags.StringVar(&f.Table, "table", "", "DynamoDB table (default: $EKSDRIFT_TABLE, else the stack's)")
	flags.StringVar(&f.Stack, "stack", "eksdrift", "CloudFormation stack whose outputs name the table")
	flags.Var(&textFlag[members.RoleName]{&f.ReadRole, "NAME", members.ParseRoleName},
		"read-role", "role to read other accounts with (default: the stack's)")
	flags.Var(&textFlag[members.RoleName]{&f.WriteRole, "NAME", members.ParseRoleName},
		"write-role", "role to write to other accounts with (default: the stack's)")
	flags.VarP(&textFlag[outputFormat]{&f.output, "text|json", parseOutputFormat}, "output", "o",
		"format of the result; plan, preflight and push --dry-run also take markdown")
	flags.IntVar(&f.Concurrency, "concurrency", defaultConcurrency, "most EKS reads in flight at once on a cluster")
	// This fails only for a flag that does not exist.
	_ = root.RegisterFlagCompletionFunc("output",
		cobra.FixedCompletions([]string{string(textOutput), string(jsonOutput), string(markdownOutput)}, cobra.ShellCompDirectiveNoFileComp))
}

// complete fills in what the environment gives, and checks the result.
func (f *globalFlags) complete(getenv func(string) string) error {
	f.Table = cmp.Or(f.Table, getenv("EKSDRIFT_TABLE"))
	if f.Concurrency < 1 {
		return fmt.Errorf("--concurrency is %d; give 1 or more", f.Concurrency)
	}
	return nil
}

// outputFormat is the value of --output.
type outputFormat string

const (
	textOutput     outputFormat = "text"
	jsonOutput     outputFormat = "json"
	markdownOutput outputFormat = "markdown"
)

// takesMarkdown annotates the commands that have that format.
var takesMarkdown = map[string]string{string(markdownOutput): "yes"}

func parseOutputFormat(s string) (outputFormat, error) {
	if format := outputFormat(s); format == textOutput || format == jsonOutput || format == markdownOutput {
		return format, nil
	}
	return "", errors.New("give text or json, or markdown where --help says so")
}

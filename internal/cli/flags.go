package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/members"
)

// defaultConcurrency is modest because EKS does not publish its request rates.
const defaultConcurrency = 10

// globalFlags are the flags that every command takes.
type globalFlags struct {
	profile, region string
	// table is empty if it is to be found from the stack's outputs.
	table, stack        string
	readRole, writeRole roleFlag
	output              outputFormat
	concurrency         int
}

func (f *globalFlags) register(root *cobra.Command) {
	f.output = textOutput
	flags := root.PersistentFlags()
	flags.StringVar(&f.profile, "profile", "", "AWS profile (default: the standard credential chain)")
	flags.StringVar(&f.region, "region", "", "AWS region (default: the profile's or the environment's)")
	flags.StringVar(&f.table, "table", "", "DynamoDB table (default: $EKSDRIFT_TABLE, else the stack's)")
	flags.StringVar(&f.stack, "stack", "eksdrift", "CloudFormation stack whose outputs name the table")
	flags.Var(&f.readRole, "read-role", "role to read other accounts with (default: the stack's)")
	flags.Var(&f.writeRole, "write-role", "role to write to other accounts with (default: the stack's)")
	flags.VarP(&f.output, "output", "o", "format of the result")
	flags.IntVar(&f.concurrency, "concurrency", defaultConcurrency, "most EKS reads in flight at once on a cluster")
	// This fails only for a flag that does not exist.
	_ = root.RegisterFlagCompletionFunc("output",
		cobra.FixedCompletions([]string{string(textOutput), string(jsonOutput)}, cobra.ShellCompDirectiveNoFileComp))
}

// complete fills in what the environment gives, and checks the result.
func (f *globalFlags) complete(getenv func(string) string) error {
	f.table = cmp.Or(f.table, getenv("EKSDRIFT_TABLE"))
	if f.concurrency < 1 {
		return fmt.Errorf("--concurrency is %d; give 1 or more", f.concurrency)
	}
	return nil
}

// outputFormat is the value of --output.
type outputFormat string

const (
	textOutput outputFormat = "text"
	jsonOutput outputFormat = "json"
)

func (o *outputFormat) String() string { return string(*o) }

func (*outputFormat) Type() string { return "text|json" }

func (o *outputFormat) Set(s string) error {
	*o = outputFormat(s)
	if *o != textOutput && *o != jsonOutput {
		return errors.New("give text or json")
	}
	return nil
}

// roleFlag is the name of a role that other accounts have.
type roleFlag struct{ name members.RoleName }

func (r *roleFlag) String() string { return string(r.name) }

func (*roleFlag) Type() string { return "NAME" }

func (r *roleFlag) Set(s string) (err error) {
	r.name, err = members.ParseRoleName(s)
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

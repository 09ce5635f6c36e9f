package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// group is a heading in the help, and the commands under it.
type group struct {
	title    string
	commands []*cobra.Command
}

const otherCommands = "Other"

// groups lists every command, in the order of the help.
func (in *invocation) groups() []group {
	return []group{
		{"Desired state", []*cobra.Command{
			in.importCommand(),
			in.validateCommand(),
			in.pushCommand(),
			in.pullCommand(),
			in.sourcesCommand(),
			in.rollbackCommand(),
			in.forgetCommand(),
		}},
		{"Drift", []*cobra.Command{
			in.planCommand(),
			in.reconcileCommand(),
			in.statusCommand(),
			in.historyCommand(),
			in.reportCommand(),
		}},
		{"Access", []*cobra.Command{
			in.whoCanCommand(),
			in.scanCommand(),
		}},
		{"Incidents", []*cobra.Command{
			in.pauseCommand(),
			in.resumeCommand(),
			in.grantCommand(),
			in.revokeCommand(),
			in.acceptCommand(),
			in.undoCommand(),
		}},
		{"Terraform and aws-auth", []*cobra.Command{
			in.preflightCommand(),
			in.explainCommand(),
			in.migrateCommand(),
		}},
		{otherCommands, []*cobra.Command{
			in.doctorCommand(),
			in.versionCommand(),
		}},
	}
}

func (in *invocation) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "eksdrift",
		Short: "Keep the access entries of EKS clusters equal to a declared state",
		Long: `eksdrift keeps the access entries of Amazon EKS clusters equal to a declared state.

A PRINCIPAL is the ARN of a role, a user or an STS session, a role's or a user's name, or
the name of a permission set. A name that could mean several is refused.

Results go to stdout; progress, warnings and questions go to stderr.
Exit codes: 0 clean or done, 2 findings remain, 1 error or incomplete.`,
		Version:           in.version().Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: in.checkFlags,
	}
	in.flags.register(root)
	root.SetVersionTemplate("eksdrift {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	for _, g := range in.groups() {
		root.AddGroup(&cobra.Group{ID: g.title, Title: g.title + ":"})
		for _, command := range g.commands {
			command.GroupID = g.title
			root.AddCommand(command)
		}
	}
	root.SetHelpCommandGroupID(otherCommands)
	root.SetCompletionCommandGroupID(otherCommands)
	return root
}

// checkFlags makes cobra's own checks before cobra does, whose errors would name no remedy.
func (in *invocation) checkFlags(cmd *cobra.Command, _ []string) error {
	if err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
		return usageError(cmd, err)
	}
	if in.flags.output == markdownOutput && cmd.Annotations[string(markdownOutput)] == "" {
		return usageError(cmd, errNoMarkdown)
	}
	return in.flags.complete(in.env.Getenv)
}

var errNoMarkdown = errors.New("only plan, preflight and push --dry-run take -o markdown; give text or json")

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// oneArgument accepts exactly one argument, and otherwise fails with the advice.
func oneArgument(advice string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usageError(cmd, errors.New(advice))
		}
		return nil
	}
}

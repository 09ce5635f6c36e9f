package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"eksdrift/internal/app"
	"eksdrift/internal/format/rbacfile"
	"eksdrift/internal/format/textfile"
)

const kubernetesUsage = "also read aws-auth and RBAC from the cluster's API server"

// kubernetesOptions say what a command takes aws-auth and RBAC from.
type kubernetesOptions struct {
	live          bool
	rbac, awsAuth string
}

func (o *kubernetesOptions) fileFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.rbac, "rbac", "", "all roles and bindings as kubectl prints them, in a `FILE`; - is stdin")
	cmd.Flags().StringVar(&o.awsAuth, "aws-auth", "", awsAuthUsage)
}

func (o *kubernetesOptions) hasFiles() bool { return o.rbac != "" || o.awsAuth != "" }

// kubernetes reads the options' files, and prints their problems.
func (in *invocation) kubernetes(o kubernetesOptions) (app.Kubernetes, error) {
	k := app.Kubernetes{Live: o.live}
	if o.rbac == stdinArgument && o.awsAuth == stdinArgument {
		return k, errors.New("stdin can be read only once, so give - once")
	}
	if o.awsAuth != "" {
		config, broken, err := in.readAWSAuth(o.awsAuth)
		if err != nil {
			return k, err
		}
		if broken > 0 {
			return k, errors.New("a row of aws-auth that cannot be read could change the answer; correct it, or leave --aws-auth out")
		}
		k.Files.AWSAuth = config.Effective()
	}
	if o.rbac == "" {
		return k, nil
	}
	name, file := in.open(o.rbac)
	defer file.Close()
	report := &textfile.Report{File: name}
	k.Files.RBAC = rbacfile.Read(report, file)
	return k, in.printProblems(report.Problems())
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/format/statefile"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// stdinArgument is the FILE that stands for standard input.
const stdinArgument = "-"

// someFiles checks the arguments of a command that takes FILE….
func someFiles(cmd *cobra.Command, files []string) error {
	if len(files) == 0 {
		return usageError(cmd, errors.New("name at least one file, or - for stdin"))
	}
	if at := slices.Index(files, stdinArgument); at >= 0 && slices.Contains(files[at+1:], stdinArgument) {
		return usageError(cmd, errors.New("stdin can be read only once, so give - once"))
	}
	return nil
}

// withGlobbedFiles adds a command's arguments to the files of -f, since a shell turns `-f *.yaml` into
// one flag and further arguments. Without -f an argument is an error, which suggests the given flags.
func withGlobbedFiles(cmd *cobra.Command, files *[]string, arguments []string, flags string) error {
	switch {
	case len(*files) > 0:
		*files = append(*files, arguments...)
		return someFiles(cmd, *files)
	case len(arguments) > 0:
		return usageError(cmd, fmt.Errorf("give %q with %s", arguments[0], flags))
	}
	return nil
}

// open opens a FILE argument, and returns what messages should call it. A file that cannot be
// opened fails when it is read, so that it is reported along with the problems of the others.
func (in *invocation) open(argument string) (name string, file io.ReadCloser) {
	if argument == stdinArgument {
		return "stdin", io.NopCloser(in.stdin)
	}
	file, err := os.Open(argument)
	if err != nil {
		return argument, io.NopCloser(unreadable{err})
	}
	return argument, file
}

// parseDesired reads FILE arguments as desired state.
func (in *invocation) parseDesired(arguments []string) ([]desired.Document, textfile.Problems) {
	inputs := make([]statefile.Input, len(arguments))
	for i, argument := range arguments {
		name, file := in.open(argument)
		defer file.Close()
		inputs[i] = statefile.Input{Name: name, Reader: file}
	}
	return statefile.ParseAll(inputs...)
}

// readDesired returns the documents of FILE arguments by cluster, and prints their problems.
func (in *invocation) readDesired(arguments []string) (byCluster, error) {
	documents, problems := in.parseDesired(arguments)
	if err := in.printProblems(problems); err != nil {
		return nil, err
	}
	return groupByCluster(documents), nil
}

type byCluster = map[access.ClusterARN][]desired.Document

func groupByCluster(documents []desired.Document) byCluster {
	grouped := byCluster{}
	for _, doc := range documents {
		grouped[doc.Cluster] = append(grouped[doc.Cluster], doc)
	}
	return grouped
}

type unreadable struct{ err error }

func (u unreadable) Read([]byte) (int, error) { return 0, u.err }

// interruptible is a reader that gives up when its context ends, as a terminal's does not.
type interruptible struct {
	ctx    context.Context
	reader io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	var (
		n   int
		err error
	)
	// The read may outlive this call, so it cannot be given p.
	buffer, done := make([]byte, min(len(p), 64<<10)), make(chan struct{})
	go func() {
		defer close(done)
		n, err = r.reader.Read(buffer)
	}()
	select {
	case <-done:
		return copy(p, buffer[:n]), err
	case <-r.ctx.Done():
		return 0, context.Cause(r.ctx)
	}
}

const awsAuthUsage = "the aws-auth ConfigMap as kubectl prints it, in a `FILE`; - is stdin"

// readAWSAuth reads a FILE argument as the ConfigMap, and counts the broken rows that it warns of.
func (in *invocation) readAWSAuth(argument string) (config awsauth.ConfigMap, broken int, err error) {
	name, file := in.open(argument)
	defer file.Close()
	log := importer.NewLog(name)
	log.SkipInvalid = true
	config = awsauth.Read(log, file)
	return config, log.InvalidRows(), in.printProblems(log.Problems())
}

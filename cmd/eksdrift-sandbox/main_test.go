package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"eksdrift"
	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/cli"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/sandbox"
)

func execute(ctx context.Context, stdout io.Writer, args ...string) error {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(io.Discard)
	return root.ExecuteContext(ctx)
}

func TestTheDemoShowsEachAlertAsAnEmailAndLeavesAReport(t *testing.T) {
	var out strings.Builder
	report := filepath.Join(t.TempDir(), "new", "report.html")
	if err := execute(t.Context(), &out, "demo", "--report", report); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	if got := strings.Count(out.String(), "┌─ [eksdrift "); got != 11 {
		t.Errorf("got %d emails, want 11:\n%s", got, &out)
	}
	page, err := os.ReadFile(report)
	if !strings.Contains(string(page), "the access entry is not declared") || !strings.Contains(out.String(), report) {
		t.Errorf("no report with the open finding was left and named: %v\n%s", err, &out)
	}
}

func TestTheDemoFailsWhenTheStackDoesNotDoItsJob(t *testing.T) {
	for name, options := range map[string]sandbox.Options{
		"it may not repair": {Parameters: map[string]string{"MaxMode": "alert"}},
		"it misses an event": {
			Parameters: map[string]string{"MaxMode": "repair"},
			Template:   strings.Replace(eksdrift.Template(), "- DisassociateAccessPolicy\n", "- Other\n", 1),
		},
	} {
		t.Run(name, func(t *testing.T) {
			err := runDemo(t.Context(), options, filepath.Join(t.TempDir(), "report.html"), io.Discard)
			if err == nil || !strings.Contains(err.Error(), "should have been told") {
				t.Errorf("got %v, want a complaint about the alerts", err)
			}
		})
	}
}

func TestServeRefusesBadFlags(t *testing.T) {
	for flag, want := range map[string]string{
		"--scope=all":         "use stack, table or none",
		"--max-mode=fix":      "use one of alert, repair, enforce",
		"--address=somewhere": "give a loopback address",
	} {
		if err := execute(t.Context(), io.Discard, "serve", flag); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flag, err, want)
		}
	}
}

// served starts serve, and returns the configuration that its export lines give.
func served(t *testing.T) aws.Config {
	t.Helper()
	lines, stdout := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- execute(t.Context(), stdout, "serve")
		_ = stdout.Close()
	}()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Errorf("serve ended with %v", err)
		}
	})
	env := map[string]string{}
	for scanner := bufio.NewScanner(lines); env["AWS_EC2_METADATA_DISABLED"] == "" && scanner.Scan(); {
		name, value, _ := strings.Cut(strings.TrimPrefix(scanner.Text(), "export "), "=")
		env[name] = value
	}
	if !strings.HasPrefix(env["AWS_ENDPOINT_URL"], "http://127.0.0.1:") {
		t.Fatalf("got the variables %v, want a loopback endpoint", env)
	}
	return aws.Config{
		Region: env["AWS_REGION"], BaseEndpoint: new(env["AWS_ENDPOINT_URL"]),
		Credentials: credentials.NewStaticCredentialsProvider(env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"], ""),
	}
}

func TestARoleMadeByHandCanBeGivenAnEntry(t *testing.T) {
	cfg, ctx := served(t), t.Context()
	roles := iam.NewFromConfig(cfg)
	create := &iam.CreateRoleInput{RoleName: new("data"), Path: new("/teams/"), AssumeRolePolicyDocument: new("{}")}
	role, err := roles.CreateRole(ctx, create)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := roles.CreateRole(ctx, create); !awserr.Is(err, "EntityAlreadyExists") {
		t.Errorf("a second role of that name: got %v", err)
	}
	input := &eks.CreateAccessEntryInput{ClusterName: new("prod"), PrincipalArn: role.Role.Arn}
	if _, err := eks.NewFromConfig(cfg).CreateAccessEntry(ctx, input); err != nil {
		t.Error(err)
	}
	if _, err := roles.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: new("data")}); err != nil {
		t.Error(err)
	}
	if _, err := roles.GetRole(ctx, &iam.GetRoleInput{RoleName: new("data")}); !awserr.Is(err, "NoSuchEntity") {
		t.Errorf("a deleted role: got %v", err)
	}
}

func TestDoctorFindsOnCallSubscribed(t *testing.T) {
	var out strings.Builder
	cli.Run(t.Context(), cli.Env{
		Args: []string{"doctor"}, Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out,
		Getenv: func(string) string { return "" }, Clock: clock.System{}, AWS: new(served(t)),
	})
	if !strings.Contains(out.String(), "1 confirmed subscriber") {
		t.Errorf("got:\n%s", &out)
	}
}

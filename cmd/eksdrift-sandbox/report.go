package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"eksdrift/internal/cli"
	"eksdrift/internal/model/access"
)

// report leaves the page that `eksdrift report` writes, after giving it something to show.
func (d *demo) report(ctx context.Context, path string) error {
	d.heading("The access review")
	d.say("On-call is granted more for two hours, and contractor is made an admin again.\n")
	console, contractor := d.Console(access.ClusterARN(d.prod.ARN())), d.role("contractor")
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	quietly := func(args ...string) error {
		_, err := d.cli(ctx, args...)
		return err
	}
	if err := errors.Join(
		quietly("grant", d.RoleARN("oncall"), "--cluster=prod", "--policy=AmazonEKSEditPolicy",
			"--for=2h", "--manual-expiry", "--reason=checkout is down", "--yes"),
		console.Create(ctx, access.Entry{Principal: contractor}),
		console.Associate(ctx, contractor, access.ClusterAdminPolicy),
		d.Advance(ctx, 5*time.Minute),
		os.MkdirAll(filepath.Dir(path), 0o755),
		quietly("report", "--html", path),
	); err != nil {
		return err
	}
	d.checked("`eksdrift report` wrote a page to open in a browser: " + path)
	return nil
}

// cli runs eksdrift as the operator, and returns what it printed.
func (d *demo) cli(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	code := cli.Run(ctx, cli.Env{
		Args: args, Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out,
		Getenv: func(string) string { return "" }, Clock: d.Clock, AWS: new(d.Config(d.Operator)),
	})
	if code != 0 {
		return "", fmt.Errorf("eksdrift %s exited with %d:\n%s", args[0], code, &out)
	}
	return out.String(), nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
)

// scene is something that a person does, and what must follow.
type scene struct {
	// title is empty for a scene that continues the previous one.
	title, story string
	act          func(context.Context) error
	// wait is how much time then passes, on top of the rechecks that follow any change.
	wait time.Duration
	// told is the one finding that on-call must be alerted to, as its status and kind.
	told  string
	check func() error
}

func (d *demo) scenes(ctx context.Context) []scene {
	cluster, contractor := access.ClusterARN(d.prod.ARN()), d.role("contractor")
	console, oncall := d.Console(cluster), d.Editor(cluster, d.Session("oncall", "pager"))
	return []scene{{
		title: "1. A policy is removed in the console",
		story: "A developer takes AmazonEKSEditPolicy away from web-dev.",
		act: func(ctx context.Context) error {
			return console.Disassociate(ctx, d.role("web-dev"), "AmazonEKSEditPolicy")
		},
		told: "repaired missing-association", check: d.expectRightAccess,
	}, {
		title: "2. A node role's entry is deleted",
		story: "While tidying up, a developer deletes the entry that Karpenter's nodes sign in with.",
		act:   func(ctx context.Context) error { return console.Delete(ctx, d.role("karpenter-node")) },
		told:  "repaired missing-entry", check: d.expectRightAccess,
	}, {
		title: "3. Someone makes an admin that nobody declared",
		story: "The role contractor is made a cluster admin.",
		act: func(ctx context.Context) error {
			return errors.Join(
				console.Create(ctx, access.Entry{Principal: contractor}),
				console.Associate(ctx, contractor, access.ClusterAdminPolicy),
			)
		},
		told: "open undeclared-entry", check: func() error { return d.expectKept(contractor) },
	}, {
		story: "On-call deletes it.",
		act:   func(ctx context.Context) error { return oncall.Delete(ctx, contractor) },
		told:  "resolved undeclared-entry", check: d.expectRightAccess,
	}, {
		title: "4. An admin comes and goes",
		story: "The role contractor is a cluster admin for 20 seconds, and is gone before any event arrives.",
		act: func(ctx context.Context) error {
			return errors.Join(
				console.Create(ctx, access.Entry{Principal: contractor}),
				console.Associate(ctx, contractor, access.ClusterAdminPolicy),
				d.Clock.Sleep(ctx, 20*time.Second),
				console.Delete(ctx, contractor),
			)
		},
		told: "noticed transient-access", check: d.expectRightAccess,
	}, {
		title: "5. A back door through aws-auth",
		story: "Someone maps contractor to system:masters with kubectl. No entry changes and CloudTrail sees nothing, but the audit does.",
		act: func(context.Context) error {
			backDoor := fmt.Sprintf("- {rolearn: %q, username: helper, groups: [\"system:masters\"]}\n", contractor)
			d.kubernetes.SetAWSAuth(map[string]string{"mapRoles": nodeMapping + backDoor})
			return nil
		},
		wait: time.Hour, told: "open aws-auth-access", check: func() error { return d.expectSecretReader(ctx, contractor) },
	}, {
		story: "On-call takes the mapping out, and scans the cluster so as not to wait for the next audit.",
		act: func(ctx context.Context) error {
			d.kubernetes.SetAWSAuth(map[string]string{"mapRoles": nodeMapping})
			_, err := d.cli(ctx, "scan", "--cluster=prod")
			return err
		},
		told: "resolved aws-auth-access", check: d.expectRightAccess,
	}, {
		title: "6. The authentication mode changes",
		story: "A developer switches the cluster to API, which turns aws-auth off and cannot be undone.",
		act:   func(ctx context.Context) error { return console.SetAuthMode(ctx, access.AuthAPI) },
		told:  "noticed authentication-mode", check: d.expectRightAccess,
	}, {
		title: "7. The endpoint is opened to the internet",
		story: "To work from home, a developer lets every address reach the API server. EKS takes minutes over that.",
		act: func(ctx context.Context) error {
			return console.SetEndpoint(ctx, access.EndpointSpec{Blocks: access.Internet()})
		},
		wait: ekssim.EndpointDuration, told: "open endpoint-access", check: d.expectOpenEndpoint,
	}, {
		story: "On-call puts the office's block back, as the alert's command does.",
		act: func(ctx context.Context) error {
			return oncall.SetEndpoint(ctx, access.NewEndpoint(true, true, access.NewBlocks(netip.MustParsePrefix(office))).Spec())
		},
		wait: ekssim.EndpointDuration, told: "resolved endpoint-access", check: d.expectRightAccess,
	}, {
		title: "8. An event is lost",
		story: "The role oncall loses its policy, and CloudTrail's event never arrives. The hourly audit finds it.",
		act: func(ctx context.Context) error {
			defer d.TakeEvents()
			return console.Disassociate(ctx, d.role("oncall"), "AmazonEKSViewPolicy")
		},
		wait: 70 * time.Minute, told: "repaired missing-association", check: d.expectRightAccess,
	}}
}

func (d *demo) play(ctx context.Context, s scene) error {
	const rechecks = 5 * time.Minute
	if s.title != "" {
		d.heading(s.title)
	}
	d.say(s.story)
	if err := s.act(ctx); err != nil {
		return err
	}
	if err := d.Advance(ctx, s.wait+rechecks); err != nil {
		return err
	}
	if err := d.expectAlerts(s.told); err != nil {
		return err
	}
	return s.check()
}

// expectSecretReader shows who can read the Secrets of payments, which a principal must be among.
func (d *demo) expectSecretReader(ctx context.Context, p access.Principal) error {
	args := []string{"who-can", "get", "secrets", "-n", "payments", "--cluster", "prod"}
	answer, err := d.cli(ctx, args...)
	if err != nil {
		return err
	}
	fmt.Fprintf(d.out, "   $ eksdrift %s\n", strings.Join(args, " "))
	for line := range strings.Lines(answer) {
		fmt.Fprintln(d.out, strings.TrimRight("   "+line, " \n"))
	}
	if !strings.Contains(answer, string(p)+"\n") {
		return fmt.Errorf("who-can does not list %s", p)
	}
	d.checked("The answer joins access policies, aws-auth and RBAC, and shows the back door.")
	return nil
}

func (d *demo) expectOpenEndpoint() error {
	if !slices.Equal(d.prod.Plane().Endpoint.Blocks, access.Internet().Texts()) {
		return errors.New("eksdrift changed the endpoint")
	}
	d.checked("The endpoint is still open: closing it can lock people and nodes out, so a person decides.")
	return nil
}

func (d *demo) expectKept(p access.Principal) error {
	if _, kept := d.prod.Entry(string(p)); !kept {
		return errors.New("eksdrift took access away in repair mode")
	}
	d.checked("The entry is still there: repair mode never takes access away.")
	return nil
}

package timing_test

import (
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

const (
	view access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
	edit access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
)

var (
	noon  = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	never time.Time

	person       = control.Run{ID: "this-run", Actor: control.Person("oncall")}
	withPipeline = desired.Settings{TrustedWriters: access.Patterns{"arn:aws:iam::111122223333:role/terraform-ci"}}
)

// minute returns the time so many minutes after noon.
func minute(n time.Duration) time.Time { return noon.Add(n * time.Minute) }

func kind(k drift.Kind) drift.Finding { return drift.Finding{Key: drift.Key{Kind: k}} }

func by(author timing.Author) timing.Attribution { return timing.Attribution{Author: author} }

// atNoon fills in what a case leaves out: the stack runs, it is noon, and the view policy is missing.
func atNoon(c timing.Case) timing.Case {
	if c.Run.ID == "" {
		c.Run = control.Run{ID: "this-run", Actor: control.Stack()}
	}
	if c.Kind == "" {
		c.Finding = drift.Finding{Key: drift.Key{Kind: drift.MissingAssociation, Policy: view}, Severity: drift.Warning}
	}
	c.Run.Now = noon
	return c
}

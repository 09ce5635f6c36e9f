package importer

import (
	"context"
	"io"
	"slices"
	"strings"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// IAM knows the roles and users of an account.
type IAM interface {
	// Spelling returns the ARN, path included, of the role or user that has p's name.
	Spelling(ctx context.Context, p access.Principal) (arn access.Principal, exists bool, err error)
}

// Locator completes the ARN of a cluster that a file names only in part.
type Locator interface {
	// Locate takes an empty region if the file gives none.
	Locate(ctx context.Context, name string, region access.Region) (access.ClusterARN, error)
	// Caller returns whose credentials have been used so far, or "" if none have.
	Caller() access.Principal
}

// Target is the cluster that the user asked for: an ARN, a name, or nothing.
type Target struct {
	// ARN is empty if only a name was given.
	ARN  access.ClusterARN
	Name string
}

// ParseTarget reads a cluster's name or ARN.
func ParseTarget(s string) (Target, error) {
	if !strings.Contains(s, ":") {
		return Target{Name: s}, access.CheckPlaceholder(s)
	}
	arn, err := access.ParseClusterARN(s)
	return Target{ARN: arn, Name: arn.Name()}, err
}

// Admits reports whether a cluster may be the target. An empty region is unknown.
func (t Target) Admits(name string, region access.Region) bool {
	return t.Name == "" || (t.Name == name && (t.ARN == "" || region == "" || region == t.ARN.Region()))
}

// Job is one import.
type Job struct {
	Log      *Log
	Target   Target
	Clusters Locator
	// IAM is nil offline.
	IAM IAM
	// ControlPlane asks for that section too.
	ControlPlane bool
	// Preview asks for the best that a plan tells, which is to be shown and never stored. The log's Pending has the rest.
	Preview bool
}

// Imported is what a file declares for one cluster.
type Imported struct {
	// Document has no source yet, and never settings: pushing those would reset the stored ones.
	desired.Document
	// AuthMode is empty unless the file declares one.
	AuthMode access.AuthMode
}

// Format imports one kind of file. The file's faults go to the job's log; the error is any other.
type Format func(ctx context.Context, job Job, file io.Reader) ([]Imported, error)

// Run imports a file. It returns nothing if it fails or the log has an error.
func (j Job) Run(ctx context.Context, format Format, file io.Reader) ([]Imported, error) {
	all, err := format(ctx, j, file)
	if err != nil {
		return nil, err
	}
	emptied := len(all) == 0 || slices.ContainsFunc(all, func(one Imported) bool { return len(one.Entries) == 0 })
	if j.Log.Errors() == 0 && j.Log.InvalidRows() > 0 && emptied {
		j.Log.Error(0, "skipping leaves a cluster with no entry, which would declare that nobody has access", "correct the rows")
	}
	if j.Log.Errors() > 0 {
		return nil, nil
	}
	return all, nil
}

// Resolve returns the target's ARN if the user gave it, and otherwise locates the named cluster.
func (j Job) Resolve(ctx context.Context, name string, region access.Region) (access.ClusterARN, error) {
	if j.Target.ARN != "" {
		return j.Target.ARN, nil
	}
	return j.Clusters.Locate(ctx, name, region)
}

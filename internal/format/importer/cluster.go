package importer

import (
	"context"
	"strings"

	"eksdrift/internal/model/access"
)

// Locator completes the ARN of a cluster that a file names only in part.
type Locator interface {
	// Locate takes an empty region if the file gives none.
	Locate(ctx context.Context, name string, region access.Region) (access.ClusterARN, error)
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

// Package access models the ways into an EKS cluster, its access entries and its control plane: their
// names, the defaults EKS gives them and the rules it holds them to. It does no I/O.
package access

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Account is a twelve-digit AWS account id.
type Account string

// Partition is a group of AWS regions, such as "aws" or "aws-us-gov".
type Partition string

// Region is an AWS region, such as "eu-west-1".
type Region string

// ClusterARN names an EKS cluster.
type ClusterARN string

var (
	accountForm     = regexp.MustCompile(`^\d{12}$`)
	partitionForm   = regexp.MustCompile(`^aws(-[a-z]+)*$`)
	regionForm      = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)
	clusterNameForm = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]{0,99}$`)
)

// The fields of an ARN, which colons separate.
const (
	fieldPartition = iota + 1
	fieldService
	fieldRegion
	fieldAccount
	fieldResource
)

// field returns one field of an ARN, or "" if it has too few.
func field(arn string, index int) string {
	for range index {
		_, arn, _ = strings.Cut(arn, ":")
	}
	if index < fieldResource {
		arn, _, _ = strings.Cut(arn, ":")
	}
	return arn
}

// ParseAccount checks an account id.
func ParseAccount(s string) (Account, error) {
	if !accountForm.MatchString(s) {
		return "", Invalid("write all twelve digits, leading zeros included", "%q is not an AWS account id", s)
	}
	return Account(s), nil
}

// ParseRegion checks a region's name.
func ParseRegion(s string) (Region, error) {
	if !regionForm.MatchString(s) {
		return "", Invalid("write a region such as eu-west-1", "%q is not an AWS region", s)
	}
	return Region(s), nil
}

// Partition returns the partition that the region belongs to.
func (r Region) Partition() Partition {
	for prefix, partition := range map[string]Partition{
		"cn-": "aws-cn", "us-gov-": "aws-us-gov", "us-iso-": "aws-iso", "us-isob-": "aws-iso-b",
		"eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f", "eusc-": "aws-eusc",
	} {
		if strings.HasPrefix(string(r), prefix) {
			return partition
		}
	}
	return "aws"
}

// NewClusterARN names the cluster of that name in an account and region.
func NewClusterARN(account Account, region Region, name string) (ClusterARN, error) {
	return ParseClusterARN(fmt.Sprintf("arn:%s:eks:%s:%s:cluster/%s", region.Partition(), region, account, name))
}

// ParseClusterARN checks a cluster's ARN.
func ParseClusterARN(s string) (ClusterARN, error) {
	const fix = "write arn:aws:eks:REGION:ACCOUNT:cluster/NAME"
	if err := CheckPlaceholder(s); err != nil {
		return "", err
	}
	c := ClusterARN(s)
	if !strings.HasPrefix(s, "arn:") || !partitionForm.MatchString(string(c.Partition())) ||
		field(s, fieldService) != "eks" || !strings.HasPrefix(field(s, fieldResource), "cluster/") {
		return "", Invalid(fix, "%q is not the ARN of an EKS cluster", s)
	}
	if _, err := ParseRegion(string(c.Region())); err != nil {
		return "", err
	}
	if _, err := ParseAccount(string(c.Account())); err != nil {
		return "", err
	}
	if !clusterNameForm.MatchString(c.Name()) {
		return "", Invalid("use up to 100 letters, digits, hyphens and underscores", "%q is not a cluster name", c.Name())
	}
	if want := c.Region().Partition(); want != c.Partition() {
		return "", Invalid(fmt.Sprintf("begin the ARN with arn:%s:", want), "region %s is not in partition %s", c.Region(), c.Partition())
	}
	return c, nil
}

// Partition returns the cluster's partition.
func (c ClusterARN) Partition() Partition { return Partition(field(string(c), fieldPartition)) }

// Region returns the cluster's region.
func (c ClusterARN) Region() Region { return Region(field(string(c), fieldRegion)) }

// Account returns the cluster's account.
func (c ClusterARN) Account() Account { return Account(field(string(c), fieldAccount)) }

// Name returns the cluster's name, which is unique only within its account and region.
func (c ClusterARN) Name() string {
	return strings.TrimPrefix(field(string(c), fieldResource), "cluster/")
}

// AuthMode says where a cluster looks for the identities it admits.
type AuthMode string

// The authentication modes, in the only order in which a cluster can pass through them.
const (
	AuthConfigMap       AuthMode = "CONFIG_MAP"
	AuthAPIAndConfigMap AuthMode = "API_AND_CONFIG_MAP"
	AuthAPI             AuthMode = "API"
)

// AuthModes lists the authentication modes in order.
func AuthModes() []AuthMode { return []AuthMode{AuthConfigMap, AuthAPIAndConfigMap, AuthAPI} }

// ParseAuthMode checks an authentication mode.
func ParseAuthMode(s string) (AuthMode, error) {
	if !slices.Contains(AuthModes(), AuthMode(s)) {
		return "", Invalid("write API, API_AND_CONFIG_MAP or CONFIG_MAP", "%q is not an authentication mode", s)
	}
	return AuthMode(s), nil
}

// StepsTo counts the updates that lead from m to other. It is negative if other lies behind,
// where no update leads.
func (m AuthMode) StepsTo(other AuthMode) int {
	return slices.Index(AuthModes(), other) - slices.Index(AuthModes(), m)
}

// APIServer is where a cluster's Kubernetes answers.
type APIServer struct {
	URL string
	// Authorities holds the certificates to trust, in PEM and then base64. While they are rotated there are two.
	Authorities string
}

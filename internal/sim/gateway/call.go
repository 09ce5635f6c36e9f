package gateway

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Caller is who makes a call, and how CloudTrail will describe them.
type Caller struct {
	// ARN is an IAM user or role, with its path.
	ARN string
	// Session names a role's session.
	Session string
	// Console marks credentials that came from a console sign-in.
	Console bool
	// SourceIP and UserAgent replace what the request shows.
	SourceIP, UserAgent string
	// InvokedBy is the AWS service that calls on the principal's behalf.
	InvokedBy string
	// Function is the stack's function that holds the credentials, if any.
	Function string
	// Process tells apart processes with the same identity, so that one of them can crash.
	Process int
}

// Account is the account that the caller's calls act on.
func (c Caller) Account() string { return ARNField(c.ARN, 4) }

// IsRole reports whether the caller is a role session.
func (c Caller) IsRole() bool { return strings.HasPrefix(ARNField(c.ARN, 5), "role/") }

// Name is the user's or role's name, without its path.
func (c Caller) Name() string { return LastSegment(c.ARN) }

// Identity is the ARN that GetCallerIdentity gives.
func (c Caller) Identity() string {
	if !c.IsRole() {
		return c.ARN
	}
	return "arn:" + ARNField(c.ARN, 1) + ":sts::" + c.Account() + ":assumed-role/" + c.Name() + "/" + c.Session
}

// Call is one HTTP request to a service. Each of the SDK's retries is a call of its own.
type Call struct {
	Caller Caller
	// Service is the signing name, such as "eks" or "events".
	Service string
	// Action is the operation, such as "CreateAccessEntry".
	Action    string
	Region    string
	RequestID string
	Time      time.Time
	Request   *http.Request
	Body      []byte
	// Params holds the form of a query-protocol call, or the decoded path and query of a REST call.
	Params url.Values
	// Answer is set once the service has served the call, for a Hook to see. The caller may never get it.
	Answer Response
}

// ARN names a resource of the called service in the caller's account and the call's region.
func (c *Call) ARN(resource string) string {
	return "arn:" + Partition(c.Region) + ":" + c.Service + ":" + c.Region + ":" + c.Caller.Account() + ":" + resource
}

// Partition is the partition that holds region.
func Partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	default:
		return "aws"
	}
}

// ARNField returns a field of an ARN, or "": 1 is the partition, 3 the region, 4 the account, 5 the resource.
func ARNField(arn string, n int) string {
	if fields := strings.SplitN(arn, ":", 6); n < len(fields) {
		return fields[n]
	}
	return ""
}

// LastSegment returns what follows the last slash.
func LastSegment(s string) string { return s[strings.LastIndexByte(s, '/')+1:] }

// UUID returns an id that depends only on seed, so that a simulated history can be replayed.
func UUID(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	h := hex.EncodeToString(sum[:16])
	return h[:8] + "-" + h[8:12] + "-4" + h[13:16] + "-8" + h[17:20] + "-" + h[20:]
}

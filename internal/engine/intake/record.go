package intake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/model/access"
)

// Record is the part of a CloudTrail record that eksdrift reads.
type Record struct {
	EventSource        string           `json:"eventSource"`
	EventName          access.Call      `json:"eventName"`
	EventID            access.EventID   `json:"eventID"`
	EventTime          time.Time        `json:"eventTime"`
	RequestID          access.RequestID `json:"requestID"`
	Region             access.Region    `json:"awsRegion"`
	RecipientAccountID access.Account   `json:"recipientAccountId"`
	ErrorCode          string           `json:"errorCode"`
	SourceIPAddress    string           `json:"sourceIPAddress"`
	UserAgent          string           `json:"userAgent"`
	// FromConsole is the text "true", or absent.
	FromConsole  json.RawMessage `json:"sessionCredentialFromConsole"`
	UserIdentity struct {
		ARN            string `json:"arn"`
		InvokedBy      string `json:"invokedBy"`
		SessionContext struct {
			SessionIssuer struct {
				ARN string `json:"arn"`
			} `json:"sessionIssuer"`
		} `json:"sessionContext"`
	} `json:"userIdentity"`
	// Either of these may be null, or left out of a large record.
	RequestParameters elements[requestFields]  `json:"requestParameters"`
	ResponseElements  elements[responseFields] `json:"responseElements"`
}

// elements is a part of a record whose shape each call decides, and AWS does not document.
type elements[T any] struct {
	known T
	raw   json.RawMessage
}

// UnmarshalJSON leaves out a value of an unexpected type and keeps the rest, which still says where to look.
func (e *elements[T]) UnmarshalJSON(data []byte) error {
	e.raw = slices.Clone(data)
	err := json.Unmarshal(data, &e.known)
	if _, unexpected := errors.AsType[*json.UnmarshalTypeError](err); unexpected {
		return nil
	}
	return err
}

type requestFields struct {
	names
	AccessScope struct {
		Type       string   `json:"type"`
		Namespaces []string `json:"namespaces"`
	} `json:"accessScope"`
	Groups []string `json:"kubernetesGroups"`
}

type responseFields struct {
	names
	AccessEntry names `json:"accessEntry"`
	Cluster     names `json:"cluster"`
	Update      struct {
		ID access.UpdateID `json:"id"`
	} `json:"update"`
}

// names holds the fields in which a call names its cluster, principal and policy.
type names struct {
	Name         string `json:"name"`
	ClusterName  string `json:"clusterName"`
	PrincipalARN string `json:"principalArn"`
	PolicyARN    string `json:"policyArn"`
}

// Watched reports whether the record is of a call that can change access.
func (r Record) Watched() bool {
	return r.EventSource == "eks.amazonaws.com" && slices.Contains(access.Calls(), r.EventName)
}

// Refused reports whether the call is known to have changed nothing. A server error may have
// taken effect, and so may a code that is not known here.
func (r Record) Refused() bool {
	return slices.Contains([]string{
		"AccessDenied", "UnauthorizedOperation", "InvalidParameter", "InvalidRequest", "ResourceInUse", "ResourceNotFound",
		"ResourceLimitExceeded", "Client", "Throttling", "TooManyRequests", "Validation", "BadRequest", "NotFound",
	}, strings.TrimSuffix(r.ErrorCode, "Exception"))
}

// ClusterName returns the name of the cluster that the call was about, or "".
func (r Record) ClusterName() string {
	request, response := r.RequestParameters.known, r.ResponseElements.known
	return cmp.Or(request.Name, request.ClusterName, response.AccessEntry.ClusterName, response.ClusterName, response.Cluster.Name)
}

// Cluster returns the cluster that the call was about.
func (r Record) Cluster() (access.ClusterARN, error) {
	if r.ClusterName() == "" {
		return "", errors.New("it names no cluster")
	}
	return access.NewClusterARN(r.RecipientAccountID, r.Region, r.ClusterName())
}

// Change returns who did what. The principal is empty if the record does not name a valid one.
func (r Record) Change() access.Change {
	request, response := r.RequestParameters.known, r.ResponseElements.known
	change := access.Change{
		ID: r.EventID, Time: r.EventTime.UTC(), Call: r.EventName, Request: r.RequestID, Actor: r.actor(), Update: response.Update.ID,
	}
	if r.EventName.StartsUpdate() {
		change.Sets = updateOf(r.RequestParameters.raw)
	}
	if r.EventName.OnCluster() {
		return change
	}
	// The response has the principal as EKS stores it, which may differ from the request in path or case.
	principal := unescape(cmp.Or(response.AccessEntry.PrincipalARN, response.PrincipalARN, request.PrincipalARN))
	change.Principal, _ = access.ParsePrincipal(principal)
	if change.Principal != "" && request.PolicyARN != "" {
		change.Policy, _ = access.ParsePolicy(unescape(request.PolicyARN), change.Principal.Partition())
	}
	change.Scope, change.Groups = access.Namespaces(request.AccessScope.Namespaces...), access.Set(request.Groups)
	if request.AccessScope.Type == "cluster" {
		change.Scope = access.ClusterScope()
	}
	return change
}

// unescape decodes an ARN that was part of a URL path, which CloudTrail logs as it was sent.
// A plain ARN is left alone, since an IAM path may hold a percent sign.
func unescape(arn string) string {
	if decoded, err := url.PathUnescape(arn); err == nil && strings.Contains(strings.ToUpper(arn), "ARN%3A") {
		return decoded
	}
	return arn
}

func (r Record) actor() access.Actor {
	const longestAgent = 200
	identity := r.UserIdentity
	actor := access.Actor{
		ARN: identity.ARN, Service: identity.InvokedBy, SourceIP: r.SourceIPAddress,
		UserAgent: fmt.Sprintf("%.*s", longestAgent, r.UserAgent), Console: strings.Trim(string(r.FromConsole), `"`) == "true",
	}
	if role, ok := access.SessionRole(identity.ARN); ok {
		actor.Principal = role
	}
	if principal, err := access.ParsePrincipal(cmp.Or(identity.SessionContext.SessionIssuer.ARN, identity.ARN)); err == nil {
		actor.Principal = principal
	}
	return actor
}

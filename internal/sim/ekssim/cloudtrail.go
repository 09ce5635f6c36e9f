package ekssim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"eksdrift/internal/sim/eventsim"
	"eksdrift/internal/sim/gateway"
)

// defaultSourceIP is from a range reserved for documentation.
const defaultSourceIP = "203.0.113.10"

// record is a CloudTrail record. AWS does not document their shapes. Those of CreateAccessEntry and AssociateAccessPolicy
// follow records that others have published, and those of the other calls on entries are inferred. For UpdateClusterConfig
// and the calls on OIDC providers, the parameters are taken to be the request's.
type record struct {
	EventVersion       string                     `json:"eventVersion"`
	UserIdentity       identity                   `json:"userIdentity"`
	EventTime          string                     `json:"eventTime"`
	EventSource        string                     `json:"eventSource"`
	EventName          string                     `json:"eventName"`
	AWSRegion          string                     `json:"awsRegion"`
	SourceIPAddress    string                     `json:"sourceIPAddress"`
	UserAgent          string                     `json:"userAgent"`
	ErrorCode          string                     `json:"errorCode,omitempty"`
	RequestParameters  map[string]json.RawMessage `json:"requestParameters"`
	ResponseElements   json.RawMessage            `json:"responseElements"`
	RequestID          string                     `json:"requestID"`
	EventID            string                     `json:"eventID"`
	ReadOnly           bool                       `json:"readOnly"`
	EventType          string                     `json:"eventType"`
	ManagementEvent    bool                       `json:"managementEvent"`
	RecipientAccountID string                     `json:"recipientAccountId"`
	EventCategory      string                     `json:"eventCategory"`
	FromConsole        string                     `json:"sessionCredentialFromConsole,omitempty"`
}

type identity struct {
	Type           string          `json:"type"`
	PrincipalID    string          `json:"principalId"`
	ARN            string          `json:"arn"`
	AccountID      string          `json:"accountId"`
	UserName       string          `json:"userName,omitempty"`
	SessionContext *sessionContext `json:"sessionContext,omitempty"`
	InvokedBy      string          `json:"invokedBy,omitempty"`
}

type sessionContext struct {
	SessionIssuer identity `json:"sessionIssuer"`
}

// Record implements gateway.Recorder: every write, refused or not, becomes a CloudTrail event.
func (s *Service) Record(c *gateway.Call, answer gateway.Response, refusal *gateway.Error) {
	if c.Action == "" || c.Request.Method == http.MethodGet || strings.HasPrefix(c.Action, "Describe") {
		return
	}
	s.lock()
	defer s.mu.Unlock()
	r := s.newRecord(c, s.requestParameters(c))
	switch {
	case refusal != nil:
		// Real records of refusals have no errorMessage.
		r.ErrorCode, r.ResponseElements = refusal.Code, json.RawMessage(`{"message":`+string(quote(refusal.Message))+`}`)
		if s.quirks.ShortErrorCodes || refusal.Status == http.StatusForbidden {
			r.ErrorCode = strings.TrimSuffix(r.ErrorCode, "Exception")
		}
	case !s.quirks.NoResponseElements && string(answer.Body) != "{}":
		r.ResponseElements = answer.Body
	}
	s.publish(c, r)
}

func (s *Service) requestParameters(c *gateway.Call) map[string]json.RawMessage {
	var parameters map[string]json.RawMessage
	if json.Unmarshal(c.Body, &parameters) != nil || parameters == nil {
		parameters = map[string]json.RawMessage{}
	}
	_, labels := s.match(c)
	for label, value := range labels {
		if s.quirks.PlainARNsInEvents {
			value = c.Params.Get(label)
		}
		parameters[label] = quote(value)
	}
	aboutProvider := strings.HasSuffix(c.Action, "IdentityProviderConfig")
	if (c.Action == "CreateCluster" && s.quirks.ClusterNameInCreateEvent) || (aboutProvider && s.quirks.ClusterNameInProviderEvents) {
		parameters["clusterName"] = parameters["name"]
		delete(parameters, "name")
	}
	return parameters
}

func (s *Service) newRecord(c *gateway.Call, parameters map[string]json.RawMessage) record {
	who := c.Caller
	r := record{
		EventVersion: "1.09", EventSource: "eks.amazonaws.com", EventType: "AwsApiCall", EventCategory: "Management", ManagementEvent: true,
		UserIdentity: s.identify(who), EventTime: c.Time.UTC().Format(time.RFC3339), EventName: c.Action, AWSRegion: c.Region,
		SourceIPAddress:   cmp.Or(who.SourceIP, who.InvokedBy, defaultSourceIP),
		UserAgent:         cmp.Or(who.UserAgent, who.InvokedBy, c.Request.UserAgent()),
		RequestParameters: parameters, RequestID: c.RequestID, EventID: gateway.UUID("record " + c.RequestID),
		RecipientAccountID: who.Account(),
	}
	if who.Console {
		r.FromConsole, r.UserAgent = "true", cmp.Or(who.UserAgent, "Mozilla/5.0")
	}
	return r
}

func (s *Service) identify(who gateway.Caller) identity {
	id := identity{Type: "IAMUser", PrincipalID: s.iam.UserID(who), ARN: who.Identity(), AccountID: who.Account(), InvokedBy: who.InvokedBy}
	if !who.IsRole() {
		id.UserName = who.Name()
		return id
	}
	roleID, _, _ := strings.Cut(id.PrincipalID, ":")
	id.Type = "AssumedRole"
	id.SessionContext = &sessionContext{
		identity{Type: "Role", PrincipalID: roleID, ARN: who.ARN, AccountID: who.Account(), UserName: who.Name()},
	}
	return id
}

func (s *Service) publish(c *gateway.Call, r record) {
	detail, _ := json.Marshal(r) // Cannot fail: every raw part was written or checked by encoding/json.
	s.emit(eventsim.Event{
		ID: gateway.UUID("envelope " + c.RequestID), DetailType: "AWS API Call via CloudTrail", Source: "aws.eks",
		Account: c.Caller.Account(), Time: c.Time, Region: c.Region, Detail: detail,
	})
}

func quote(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return quoted
}

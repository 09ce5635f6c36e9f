// Package queue carries requests between the functions, over SQS.
package queue

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
)

// version is the version of a request's format.
const version = 1

// Request asks for a look at a cluster. Whatever else is due there is looked at too, so a
// request that names only its cluster is how rechecks, pushes and expiries are run.
type Request struct {
	Cluster  access.ClusterARN  `json:"cluster"`
	Changes  []access.Change    `json:"changes,omitempty"`
	Suspects []access.Principal `json:"suspects,omitempty"`
	Audit    *plan.AuditReport  `json:"audit,omitempty"`
	// Glimpses holds the powerful access that audits have read, and of which the ledger did not know.
	Glimpses []ledger.Glimpse `json:"glimpses,omitempty"`
	// Departed says that the cluster is out of reach, in an account or region no longer watched.
	Departed bool `json:"departed,omitempty"`
	// Failing is when a run for this request first failed.
	Failing time.Time `json:"failing,omitzero"`
	// Recovered is set on a request that was taken back from the dead-letter queue, which happens only once.
	Recovered bool `json:"recovered,omitempty"`
	// Discover is set in place of all else, the cluster too.
	Discover *Discovery `json:"discover,omitempty"`
	// Health asks the audit function for the health check, in place of all else.
	Health bool `json:"health,omitempty"`
	// Sweep asks the audit function for a sweep in place of an audit.
	Sweep bool `json:"sweep,omitempty"`
}

// Discovery asks the audit function to list an account's clusters or, with none, the accounts.
type Discovery struct {
	Account access.Account `json:"account,omitempty"`
}

// Merge returns one request that asks for all that two of the same cluster do.
func (r Request) Merge(other Request) Request {
	r.Changes = slices.Concat(r.Changes, other.Changes)
	r.Glimpses = slices.Concat(r.Glimpses, other.Glimpses)
	r.Departed = r.Departed || other.Departed
	r.Recovered = r.Recovered || other.Recovered
	r.Failing = clock.Earliest(r.Failing, other.Failing)
	r.Suspects = access.Set(slices.Concat(r.Suspects, other.Suspects))
	if r.Audit == nil || (other.Audit != nil && other.Audit.Started.After(r.Audit.Started)) {
		r.Audit = other.Audit
	}
	return r
}

// EventIDs names the first few of the request's events, for a log.
func (r Request) EventIDs() []access.EventID {
	const few = 10
	var ids []access.EventID
	for _, change := range r.Changes[:min(len(r.Changes), few)] {
		ids = append(ids, change.ID)
	}
	return ids
}

type envelope struct {
	Version int `json:"version"`
	Request
}

// Parse reads a request about a cluster from the body of a message.
func Parse(body string) (Request, error) {
	request, err := ParseAudit(body)
	if request.Discover != nil || request.Health {
		return Request{}, errors.New("the request is for discovery or the health check, which only the audit queue takes")
	}
	return request, err
}

// ParseAudit is Parse for the audit queue, where a request may be about the whole stack.
func ParseAudit(body string) (Request, error) {
	var e envelope
	if err := json.Unmarshal([]byte(body), &e); err != nil {
		return Request{}, fmt.Errorf("the message is not a request: %w", err)
	}
	if e.Version != version {
		return Request{}, fmt.Errorf("the request has format version %d, and this release reads %d", e.Version, version)
	}
	if e.Health {
		return Request{Health: true}, nil
	}
	if e.Discover != nil {
		if _, err := access.ParseAccount(string(e.Discover.Account)); err != nil && e.Discover.Account != "" {
			return Request{}, fmt.Errorf("the request's account: %w", err)
		}
		return Request{Discover: e.Discover}, nil
	}
	if _, err := access.ParseClusterARN(string(e.Cluster)); err != nil {
		return Request{}, fmt.Errorf("the request's cluster: %w", err)
	}
	return e.Request, nil
}

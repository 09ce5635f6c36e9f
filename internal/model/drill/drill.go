// Package drill holds what the CLI and the functions share of a drill: five harmless writes to an access entry, whose
// events are followed from CloudTrail to the topics.
package drill

import (
	"encoding/json"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Drill is stored for a cluster before the first write, and expires soon after the last event is due. Meanwhile the role's
// entry is not compared, so no run reports or removes the entry. Powerful access on that entry pages all the same.
type Drill struct {
	// ID is also the id of the test message.
	ID   journal.ID       `json:"id"`
	Role access.Principal `json:"role"`
	By   string           `json:"by"`
}

// Involves reports whether a principal is the drill's role. A nil drill involves nobody.
func (d *Drill) Involves(p access.Principal) bool { return d != nil && d.Role == p }

// name is the username and the namespace that the entry gets.
const name = "eksdrift-drill"

// Steps returns the five writes, in order.
func (d *Drill) Steps() []drift.Step {
	view := access.PolicyName("AmazonEKSViewPolicy").In(d.Role.Partition())
	return []drift.Step{
		{Call: access.CreateEntry, Principal: d.Role, Entry: &access.Entry{Principal: d.Role, Type: access.Standard}},
		{Call: access.UpdateEntry, Principal: d.Role, Entry: &access.Entry{Principal: d.Role, Username: name}},
		{Call: access.AssociatePolicy, Principal: d.Role, Policy: view, Scope: access.Namespaces(name)},
		{Call: access.DisassociatePolicy, Principal: d.Role, Policy: view},
		d.Deletion(),
	}
}

// Deletion returns the last write, which also cleans up.
func (d *Drill) Deletion() drift.Step { return drift.Step{Call: access.DeleteEntry, Principal: d.Role} }

// Hop is one stretch of an event's way from EKS to on-call.
type Hop string

// The hops, in the order in which an event takes them.
const (
	Trail Hop = "trail"
	// Forwarding brings the events of another account or region to the stack's bus.
	Forwarding Hop = "forwarding"
	Rule       Hop = "rule"
	// Intake is the delivery to the intake function.
	Intake Hop = "intake"
	// Record is intake's reading of the CloudTrail record.
	Record Hop = "record"
	// Queue is intake's sending to the repair queue.
	Queue     Hop = "queue"
	Reconcile Hop = "reconcile"
	Topic     Hop = "topic"
)

// Trace is what a function says of one of a drill's events.
type Trace struct {
	// From is Intake or Reconcile.
	From Hop       `json:"from"`
	At   time.Time `json:"at"`
	// Cluster and Change are what intake read, as far as it could.
	Cluster access.ClusterARN `json:"cluster,omitempty"`
	Change  access.Change     `json:"change"`
	// Event is the whole event. Only intake sees it.
	Event json.RawMessage `json:"event,omitempty"`
	// Message is the test message with which reconcile answered the event, if the topics took one.
	Message journal.ID `json:"message,omitempty"`
	// Broken is the hop that failed in the function, if one did, and Problem is the error.
	Broken  Hop    `json:"broken,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// Failing returns the trace with a hop marked as broken, unless err is nil.
func (t Trace) Failing(hop Hop, err error) Trace {
	if err != nil {
		t.Broken, t.Problem = hop, err.Error()
	}
	return t
}

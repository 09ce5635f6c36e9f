// Package storm keeps one cause from paging once for every cluster that it reaches. From the fourth cluster on,
// the cause is a storm: its findings are folded into a summary, which the topics get in their place.
//
// Route decides that for each message, and Review updates and ends the summaries. A finding that joins a storm changes
// only its own cluster's Folds, so that the senders of a whole fleet do not compete for one stored value.
package storm

import (
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

const (
	// toldAlone is how many clusters get messages of their own about one cause.
	toldAlone = 3
	// Quiet is how long a cause may bring no finding before it is counted from the start again. After longest it is
	// counted from the start in any case, so that a steady trickle cannot keep it from paging for ever.
	Quiet   = time.Hour
	longest = 24 * time.Hour
	// ReviewInterval is how often storms are reviewed. A summary ends only after that long without a new finding.
	ReviewInterval = 5 * time.Minute
	// precision is how far Spread.Last may lag. It is far below ReviewInterval, so no storm ends while a finding joins it.
	precision = time.Minute
	// FoldLife is how long a folded finding that is not open is remembered, for a review to count its cluster.
	FoldLife = 24 * time.Hour
)

// ID names one spread of a cause.
type ID string

// Spread is how far one cause has got.
type Spread struct {
	Subject
	Since time.Time `json:"since"`
	// Last is when the cause last brought a finding.
	Last time.Time `json:"last"`
	// Clusters is in the order in which the clusters were noted. Of a storm's clusters, the later ones are noted by reviews.
	Clusters []access.ClusterARN `json:"clusters"`
	// Storm is nil until a summary has been sent.
	Storm *Storm `json:"storm,omitempty"`
}

// Storm is what the summaries of a spread have said.
type Storm struct {
	ID   ID        `json:"id"`
	Told []Urgency `json:"told"`
	// Example is the finding that the latest summary showed, and that updates show again.
	Example Finding `json:"example"`
	// Reported is when a summary or an update was last sent, and Count what it said.
	Reported time.Time `json:"reported"`
	Count    Count     `json:"count"`
}

// Count is the size of a storm: the clusters that it has reached, and those on which a folded finding is open.
type Count struct {
	Clusters int `json:"clusters"`
	Open     int `json:"open"`
}

// Spreads holds an origin's spreads.
type Spreads []Spread

// Storming reports whether any of the spreads has a summary that is still to be reviewed.
func (ss Spreads) Storming() bool {
	return slices.ContainsFunc(ss, func(s Spread) bool { return s.Storm != nil })
}

// current reports whether new findings of the cause belong to this spread.
func (s Spread) current(now time.Time) bool {
	return now.Sub(s.Last) < Quiet && now.Sub(s.Since) < longest
}

// openSeverity returns the highest severity with which the storm was reported as open, or "" if it never was.
func (s Storm) openSeverity() (highest drift.Severity) {
	for _, told := range s.Told {
		if told.Open && told.Severity.Compare(highest) > 0 {
			highest = told.Severity
		}
	}
	return highest
}

// Fold is a finding for which a summary stands.
type Fold struct {
	Finding alert.ID  `json:"finding"`
	Storm   ID        `json:"storm"`
	At      time.Time `json:"at"`
	Open    bool      `json:"open,omitempty"`
	// Told is set if the topics have also had the finding by itself, and so are owed its end.
	Told bool `json:"told,omitempty"`
}

// Folds holds one cluster's folded findings.
type Folds []Fold

// AnyOpen reports whether any of the findings has yet to end.
func (fs Folds) AnyOpen() bool { return slices.ContainsFunc(fs, func(f Fold) bool { return f.Open }) }

// Stage says where in a storm's life a notice stands.
type Stage int

// The stages.
const (
	// Began is the summary. It comes again only for a finding that is more urgent than any that it stood for.
	Began Stage = iota + 1
	// Changed is an update of the summary, and Ended the end of one that was open. Neither pages.
	Changed
	Ended
)

// Notice is one thing that on-call is told about a storm.
type Notice struct {
	Stage            Stage
	ID               alert.ID
	Status           alert.Status
	Severity, Closes drift.Severity
	Since            time.Time
	Example          Finding
	Clusters         []access.ClusterARN
	// Open counts the clusters on which a folded finding is open. Only a review knows it.
	Open int
}

// notice names a summary by its status too, since one of repairs has no end and must not stand in for an open one at a pager.
func (s Spread) notice(stage Stage, open bool, severity drift.Severity) Notice {
	n := Notice{Stage: stage, Status: alert.Noticed, Severity: severity, Since: s.Since, Example: s.Storm.Example, Clusters: s.Clusters}
	if open {
		n.Status = alert.Open
	}
	n.ID = alert.ID(access.Fingerprint(string(s.Storm.ID), string(n.Status)))
	return n
}

// including returns a list with a cluster in it, and leaves the given list as it is.
func including(clusters []access.ClusterARN, cluster access.ClusterARN) []access.ClusterARN {
	if slices.Contains(clusters, cluster) {
		return clusters
	}
	return append(slices.Clone(clusters), cluster)
}

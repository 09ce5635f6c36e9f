package message

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/storm"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// OfStorms returns one summary for some notices, of which there must be at least one. It is a message about findings
// that has no cluster of its own: its details are the ARNs of the clusters, and each finding shows one cluster's as an example.
func OfStorms(notices []storm.Notice, now time.Time) Message {
	notices = slices.SortedStableFunc(slices.Values(notices), func(a, b storm.Notice) int { return b.Severity.Compare(a.Severity) })
	m, listed := newMessage("", alert.Findings, now), map[access.ClusterARN]bool{}
	for _, n := range notices {
		m.Findings = append(m.Findings, itemOfStorm(n))
		for _, cluster := range n.Clusters {
			if !listed[cluster] {
				listed[cluster], m.Details = true, append(m.Details, string(cluster))
			}
		}
	}
	m.Severity, m.Title = notices[0].Severity, stormTitle(notices[0])
	if others := len(notices) - 1; others > 0 {
		m.Title += "; and " + plain.Count(others, "other finding", "other findings")
	}
	return m
}

// IsSummary reports whether OfStorms made the message.
func (m Message) IsSummary() bool {
	return m.Cluster == "" && len(m.Findings) > 0 && len(m.Details) > 0
}

// exampleOf returns the item that a storm's example was in its own cluster's message.
func exampleOf(n storm.Notice) Item {
	f := n.Example
	return Item{
		Status: f.Status, Key: f.Key, Summary: f.Summary, Desired: f.Desired, Before: f.Before, After: f.After, Setting: f.Setting,
		Cause: f.Cause, Guard: f.Guard,
	}
}

func stormTitle(n storm.Notice) string {
	example, clusters := exampleOf(n), len(n.Clusters)
	switch {
	case n.Stage == storm.Ended:
		return fmt.Sprintf("%d clusters: resolved: %s", clusters, example.about())
	case n.Stage == storm.Changed && n.Status == alert.Open:
		return fmt.Sprintf("%d clusters so far, %d still open: %s", clusters, n.Open, example.about())
	case n.Stage == storm.Changed:
		return fmt.Sprintf("%d clusters so far: %s", clusters, example.title())
	}
	return fmt.Sprintf("%d or more clusters: %s", clusters, example.title())
}

func itemOfStorm(n storm.Notice) Item {
	item, cluster := exampleOf(n), string(n.Example.Cluster)
	item.ID, item.Status, item.Severity, item.Closes, item.Since = n.ID, n.Status, n.Severity, n.Closes, n.Since
	if n.Stage == storm.Ended {
		// The entries are those of the example when it was open, and say nothing of how it ended.
		item.Key, item.Summary = drift.Key{Kind: item.Kind}, item.about()
		item.Desired, item.Before, item.After, item.Setting, item.Guard = nil, nil, nil, nil, ""
		item.Reason = "every finding that this summary stood for has ended"
		return item
	}
	item.Reason = n.Example.Reason
	item.Hints = []string{
		fmt.Sprintf("This is the finding as it was %s on %s.", n.Example.Status, cluster),
		fmt.Sprintf("Its cause has reached at least %d clusters, so this summary takes the place of their further messages.", len(n.Clusters)),
	}
	item.Next = []Command{
		{Purpose: "See what is open on every cluster", Command: "eksdrift status"},
		{Purpose: "See what happened on that cluster", Command: plain.Command("eksdrift", "history", "--cluster", cluster)},
	}
	return item
}

// ForStorms returns the message's findings as the rules of storms take them. first holds those that no earlier message reported.
func (m Message) ForStorms(first []alert.ID) []storm.Finding {
	findings, first := make([]storm.Finding, len(m.Findings)), access.Set(first)
	for i, item := range m.Findings {
		findings[i] = storm.Finding{
			Key: item.Key, Cluster: m.Cluster, ID: item.ID, Status: item.Status, Severity: item.Severity, Closes: item.Closes,
			Cause: item.Cause, Guard: item.Guard, Summary: item.Summary, Reason: item.Reason,
			Desired: item.Desired, Before: item.Before, After: item.After, Setting: item.Setting,
		}
		_, findings[i].First = slices.BinarySearch(first, item.ID)
	}
	return findings
}

// Without returns the message without the findings at some positions, in rising order, and whether anything is left to tell.
func (m Message) Without(positions []int) (rest Message, left bool) {
	if len(positions) == 0 {
		return m, true
	}
	rest = m
	rest.Findings, rest.Severity = nil, drift.Info
	for i, item := range m.Findings {
		if _, folded := slices.BinarySearch(positions, i); !folded {
			rest.Findings = append(rest.Findings, item)
			rest.Severity = slices.MaxFunc([]drift.Severity{rest.Severity, item.Severity}, drift.Severity.Compare)
		}
	}
	if len(rest.Findings) == 0 {
		return rest, false
	}
	rest.Title = title(rest.Findings)
	return rest, true
}

package past

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// Cover says how a cluster's record stands to a moment.
type Cover struct {
	Cluster access.ClusterARN
	// Recorded is set if the cluster was there and had been read. Absent is set if it is known not to have been there.
	Recorded, Absent bool
	// Begins is the first read after the moment, and Ended when the record ended before it. Either may be zero.
	Begins, Ended time.Time
}

// Cover says how the record stands to its moment.
func (r Record) Cover() Cover {
	last, next := r.InForce[effective.EntriesPart], r.Next[effective.EntriesPart]
	c := Cover{Cluster: r.Cluster, Recorded: last.Entries != nil}
	if c.Recorded {
		return c
	}
	c.Begins, c.Ended = next.At, last.At
	// Between the end of a record and the first read of a successor, only the successor's age tells.
	c.Absent = next.Created.After(r.At) || (next.At.IsZero() && !last.At.IsZero())
	return c
}

// reason says why the record has no answer. It is empty if it has one.
func (c Cover) reason() string {
	switch {
	case c.Recorded:
		return ""
	case !c.Begins.IsZero():
		return "its record begins at " + c.Begins.UTC().Format(time.RFC3339)
	case !c.Ended.IsZero():
		return "its record ended at " + c.Ended.UTC().Format(time.RFC3339) + ", when it was found deleted or no longer watched"
	}
	return "no read is on record; the next audit makes one, and so does `eksdrift scan`"
}

// Refusal returns the error for a moment about which no cluster's record has an answer, and otherwise nil.
func Refusal(covers []Cover, at time.Time) error {
	if slices.ContainsFunc(covers, func(c Cover) bool { return c.Recorded }) {
		return nil
	}
	if len(covers) == 0 || at.IsZero() {
		return errors.New("the table knows no cluster, so nothing is on record")
	}
	first := covers[0]
	for _, c := range covers {
		if !c.Begins.IsZero() && (first.Begins.IsZero() || c.Begins.Before(first.Begins)) {
			first = c
		}
	}
	if len(covers) > 1 {
		return fmt.Errorf("no cluster's access is known for %s; of %s, which comes nearest, %s",
			at.UTC().Format(time.RFC3339), first.Cluster.Name(), first.reason())
	}
	return fmt.Errorf("the access of %s is not known for %s: %s", first.Cluster.Name(), at.UTC().Format(time.RFC3339), first.reason())
}

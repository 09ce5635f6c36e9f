package campaign

import (
	"slices"
	"time"

	"eksdrift/internal/sim/gateway"
)

// recovery is how long AWS may take to hand work back after a failure: the repair queue hides a message for 330 seconds.
const recovery = 331 * time.Second

// outage is a fault that lasts. The zero value is none.
type outage struct {
	fault       Fault
	from, until time.Time
	// cluster is the one that EKS denies to the stack.
	cluster *cluster
}

// hindrance is a time in which the stack may be unable to tell on-call, however well it is built.
type hindrance struct {
	from, until time.Time
	// brief is set for a fault in one call.
	brief bool
	// readsOnly is set if only reading clusters was hindered, and cluster if that was so for one cluster alone.
	readsOnly bool
	cluster   *cluster
}

// beginOutage starts the history's outage, and has someone act in it.
func (w *world) beginOutage() {
	c, now := w.randomCluster(), w.clock.Now()
	w.react()
	w.outage = outage{fault: w.plot.outage, from: now, until: now.Add(pick(w, 8*time.Minute, 45*time.Minute, 3*time.Hour))}
	if w.outage.fault == EKSDenied {
		w.outage.cluster = c
	}
	w.hindrances = append(w.hindrances, hindrance{
		from: now, until: w.outage.until.Add(recovery), readsOnly: w.outage.cluster != nil, cluster: w.outage.cluster,
	})
	w.inject(w.outage.fault, "until "+w.outage.until.Format(time.TimeOnly))
	pick(w, c.apply, c.consoleEdit)()
}

// refusal returns how the outage answers one of eksdrift's calls, or nil if the call gets through.
func (o outage) refusal(s *session, call *gateway.Call, about *cluster) error {
	switch {
	case !call.Time.Before(o.until):
	case o.fault == EKSDenied && call.Service == "eks" && about == o.cluster && !s.byPerson:
		return gateway.Denied(call)
	case o.fault == map[string]Fault{"sqs": SQSDown, "dynamodb": DynamoDBDown, "sns": SNSDown}[call.Service]:
		return gateway.ServerError(call)
	}
	return nil
}

func (o outage) stopsQueues(now time.Time) bool { return o.fault == SQSDown && now.Before(o.until) }

// nextStop returns when the stack must next run for an outage to take its course, or the zero time. At first that is
// often enough for Lambda and SQS to use up their retries, and then it is when the outage ends.
func (o outage) nextStop(now time.Time) time.Time {
	retries := map[Fault]time.Duration{SQSDown: recovery, DynamoDBDown: 6 * recovery}[o.fault]
	switch next := now.Add(recovery); {
	case !now.Before(o.until):
		return time.Time{}
	case now.Before(o.from.Add(retries)) && next.Before(o.until):
		return next
	}
	return o.until
}

// hinder notes a brief fault that began at a time and has just ended.
func (w *world) hinder(fault Fault, call *gateway.Call, began time.Time) {
	stopsProcess := slices.Contains([]Fault{CrashBefore, CrashAfter, Stalled}, fault)
	w.hindrances = append(w.hindrances, hindrance{
		from: began, until: w.clock.Now().Add(recovery), brief: true, readsOnly: !stopsProcess && (call.Service == "eks" || call.Service == "iam"),
	})
}

// afterUnhindered returns when the stack will have been unhindered for a while since a time. needsRead says whether
// it has to read the cluster in that while.
func (c *cluster) afterUnhindered(from time.Time, while time.Duration, needsRead bool) time.Time {
	for _, h := range slices.SortedFunc(slices.Values(c.hindrances), func(a, b hindrance) int { return a.from.Compare(b.from) }) {
		switch {
		case !h.until.After(from), h.readsOnly && !needsRead, h.cluster != nil && h.cluster != c:
		case h.from.After(from.Add(while)):
			return from.Add(while)
		default:
			while, from = while-max(h.from.Sub(from), 0), h.until
		}
	}
	return from.Add(while)
}

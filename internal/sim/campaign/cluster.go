package campaign

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
)

// gone is the status of a cluster that does not exist.
const gone = ""

// cluster is one cluster's name in a history, with what the checks know of it.
type cluster struct {
	*world
	arn    access.ClusterARN
	orders orders
	past   past
	plane  planeRecord
	// gains holds the powerful access of which on-call has yet to be told.
	gains []*gain
	// vouched holds what trusted writers have given, until a run has seen it allowed.
	vouched []vouch
	// deletion is set from the cluster's deletion until eksdrift retires it.
	deletion *deletion
	// offstage keeps random moves away, and lieOnce has the stack's next DescribeCluster say that the cluster is gone.
	offstage, lieOnce bool
}

// past is what the checks remember of a cluster besides the simulator's log.
type past struct {
	// since is when the cluster was rebuilt. The log before that is its predecessor's.
	since time.Time
	// audited is when the last audit began that read the cluster without a fault. surveyed is when the first such audit
	// ended, since the cluster last gained or lost its own sources.
	audited, surveyed time.Time
	// unlogged is when a principal last changed in a way that EKS does not log: its role was
	// recreated, or its node group came or went.
	unlogged map[access.Principal]time.Time
	// bound holds the principals that have been declared from the start, and for which nobody
	// has asked for an entry since.
	bound map[access.Principal]bool
	// forcedRemoval is when eksdrift last wrote to a principal under a revocation or an expiry.
	forcedRemoval map[access.Principal]time.Time
	// granted holds what grants have given, and nothing else accounts for.
	granted map[access.Principal]rights
	// grantedAlone holds the principals that got a grant while they were ignored, or after the pipeline or an undo had
	// deleted their entry. The grant's end may take the entry away again, though the sources still declare it.
	grantedAlone map[access.Principal]bool
	// holdable holds the principals that the pipeline has written to, or an undo has named.
	holdable map[access.Principal]bool
	// applied holds the pipeline's last apply for each principal.
	applied map[access.Principal]race
	// writers holds the visit behind each of eksdrift's writes, by request id. lastWriter made the last of them.
	writers    map[string]*visit
	lastWriter *visit
	runs       []journal.RunID
	// retirement is the request that last retired sources.
	retirement []byte
	// nodeGroup is set while the cluster has its node group.
	nodeGroup bool
	// breakGlass is set once the break-glass role has been declared as such.
	breakGlass bool
}

func (w *world) addCluster(arn access.ClusterARN) *cluster {
	w.EKS.AddCluster(ekssim.Spec{ARN: string(arn), AuthenticationMode: pick(w, ekssim.API, ekssim.APIAndConfigMap), NoServiceRole: w.oneIn(2)})
	c := &cluster{world: w, arn: arn, orders: orders{accepted: map[access.Principal]acceptance{}}, past: past{
		unlogged: map[access.Principal]time.Time{}, bound: map[access.Principal]bool{}, forcedRemoval: map[access.Principal]time.Time{},
		granted: map[access.Principal]rights{}, grantedAlone: map[access.Principal]bool{}, holdable: map[access.Principal]bool{},
		applied: map[access.Principal]race{}, writers: map[string]*visit{},
	}}
	w.clusters = append(w.clusters, c)
	return c
}

// cluster returns the cluster with an ARN, or nil.
func (w *world) cluster(arn access.ClusterARN) *cluster {
	if i := slices.IndexFunc(w.clusters, func(c *cluster) bool { return c.arn == arn }); i >= 0 {
		return w.clusters[i]
	}
	return nil
}

// clusterOf returns the cluster that a call is about, or nil.
func (w *world) clusterOf(call *gateway.Call) *cluster {
	if call.Service == "eks" {
		return w.cluster(clusterPrefix + access.ClusterARN(call.Params.Get("name")))
	}
	// The end of a partition key, or of an ARN in JSON or in a form.
	prefix := map[string]string{"dynamodb": "#eu-west-1#", "sqs": ":cluster/", "events": ":cluster/", "sns": "%3Acluster%2F"}[call.Service]
	_, rest, found := bytes.Cut(call.Body, []byte(prefix))
	for _, c := range w.clusters {
		if found && bytes.HasPrefix(rest, []byte(c.String())) {
			return c
		}
	}
	return nil
}

func (c *cluster) String() string { return string(c.arn[len(clusterPrefix):]) }

// require evaluates one case of a check, and names the cluster if it fails.
func (c *cluster) require(check Check, holds bool, format string, args ...any) {
	c.world.require(check, holds, "on "+c.String()+", "+format, args...)
}

// simulated returns the cluster in the simulator, or nil while it does not exist.
func (c *cluster) simulated() *ekssim.Cluster { return c.EKS.Cluster(string(c.arn)) }

func (c *cluster) status() string {
	if simulated := c.simulated(); simulated != nil {
		return simulated.Spec().Status
	}
	return gone
}

// awaited reports whether a source has outlived the cluster, and waits for a successor.
func (c *cluster) awaited() bool {
	return c.orders.own.any() && c.deletion == nil && c.status() == gone
}

// stored returns what the table holds.
func (c *cluster) stored() *table.State {
	state, err := c.Store.Load(c.ctx, c.arn)
	c.must(err)
	if err != nil {
		return &table.State{}
	}
	return state
}

func (c *cluster) seedAsDeclared() {
	for _, p := range people() {
		if pushed := c.orders.own.declared(p).with(c.baseline.declared(p)...); len(pushed) > 0 {
			c.seed(p, pushed)
			c.past.bound[p] = p != breakGlass && c.compares(p)
		}
	}
}

// seed gives a principal an entry, with no event and no line in the log.
func (c *cluster) seed(p access.Principal, r rights) {
	values := func(name string) (found []string) {
		for _, fact := range r.about(name) {
			found = append(found, strings.TrimPrefix(fact, name+"="))
		}
		return found
	}
	entry := ekssim.Entry{Principal: string(p), Username: strings.Join(values("username"), ""), Groups: values("group")}
	for _, policy := range append(powerfulPolicies(), viewPolicy) {
		if namespaces := values(string(policy)); slices.Contains(namespaces, "*") {
			entry.Policies = append(entry.Policies, ekssim.Policy(string(policy)))
		} else if len(namespaces) > 0 {
			entry.Policies = append(entry.Policies, ekssim.Policy(string(policy), namespaces...))
		}
	}
	c.simulated().PutEntry(entry)
}

func (c *cluster) entry(p access.Principal) (ekssim.Entry, bool) {
	if simulated := c.simulated(); simulated != nil {
		return simulated.Entry(string(p))
	}
	return ekssim.Entry{}, false
}

// live returns what a principal truly has.
func (c *cluster) live(p access.Principal) rights {
	if entry, exists := c.entry(p); exists {
		return rightsOf(&entry)
	}
	return nil
}

// works reports whether a principal has an entry that is bound to its present role.
func (c *cluster) works(p access.Principal) bool {
	entry, exists := c.entry(p)
	role, _ := c.IAM.Lookup(string(p))
	return exists && entry.PrincipalID == role.ID
}

func (w *world) recreated(p access.Principal) bool { return !w.firstRecreated[p].IsZero() }

// writesTo returns the simulator's log for one principal.
func (c *cluster) writesTo(p access.Principal) []ekssim.Write {
	return slices.DeleteFunc(c.EKS.Writes(), func(write ekssim.Write) bool {
		return write.Principal != string(p) || write.Cluster != string(c.arn) || write.Time.Before(c.past.since)
	})
}

// unseen returns the writes to a principal that a read made at a time need not show.
func (c *cluster) unseen(p access.Principal, read time.Time) []ekssim.Write {
	return slices.DeleteFunc(c.writesTo(p), func(write ekssim.Write) bool { return write.Time.Before(read.Add(-c.quirks.StaleReads)) })
}

// readable returns every state of a principal that a read since a time may have shown.
func (c *cluster) readable(p access.Principal, since time.Time) []rights {
	states := []rights{c.live(p)}
	for _, write := range c.unseen(p, since) {
		states = append(states, rightsOf(write.Before))
	}
	return states
}

// contested reports whether a visit could not know a principal's true state: someone else
// changed it during the visit, or so shortly before that reads may be stale.
func (c *cluster) contested(v *visit, p access.Principal) bool {
	return v.unconfirmed || c.past.unlogged[p].After(v.started) ||
		slices.ContainsFunc(c.unseen(p, v.started), func(write ekssim.Write) bool { return c.past.writers[write.RequestID] != v })
}

package campaign

import (
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
)

// deletion is the end of a cluster, which eksdrift has yet to act on.
type deletion struct {
	at time.Time
	// lastAudited is when the cluster is last known to have been seen running.
	lastAudited time.Time
}

// denyExistence has EKS say once that the cluster is not there.
func (c *cluster) denyExistence() {
	c.lieOnce = true
	pick(c.world, c.audit, c.consoleEdit)()
}

// rebuild deletes the cluster, with an event or without, and mostly makes another of the same name. A source may be
// pushed for the successor, before it exists or after.
func (c *cluster) rebuild() {
	c.react()
	c.offstage = true
	c.destroy()
	if c.oneIn(5) {
		return
	}
	pushes := pick(c.world, "never", "before", "before", "after")
	if pushes == "before" {
		c.pushForSuccessor()
	}
	if c.status() != gone {
		c.pass(ekssim.DeleteDuration + time.Second)
	}
	if c.oneIn(2) {
		c.pass(pick(c.world, time.Minute, 6*time.Minute))
	}
	c.createSuccessor()
	if pushes == "after" {
		c.pushForSuccessor()
	}
	c.offstage = false
}

func (c *cluster) destroy() {
	c.clock.Add(2 * time.Second) // An event's time is in whole seconds, and must tell this from a push.
	c.deletion, c.gains = &deletion{at: c.clock.Now(), lastAudited: c.past.audited}, nil
	c.plane.forgetCluster(c.deletion.at)
	// EKS refuses to delete a cluster that is protected.
	if c.oneIn(2) && !c.simulated().Plane().DeletionProtection {
		c.say("%s is deleted", c)
		c.must(c.Console(c.arn).DeleteCluster(c.ctx))
	} else {
		c.say("%s vanishes", c)
		c.EKS.RemoveCluster(string(c.arn))
	}
	c.clock.Add(2 * time.Second)
}

func (c *cluster) createSuccessor() {
	c.say("%s is created anew", c)
	if c.oneIn(2) {
		c.must(c.Console(c.arn).CreateCluster(c.ctx))
		c.pass(ekssim.CreateDuration + time.Second)
	} else {
		c.EKS.AddCluster(ekssim.Spec{ARN: string(c.arn), Created: c.clock.Now()})
	}
	// The predecessor's sources would take this entry away.
	c.seed(deployer, policyFacts(string(viewPolicy), nil))
	c.seed(admin, policyFacts(string(access.ClusterAdminPolicy), nil))
	now := c.clock.Now()
	c.past.since, c.past.surveyed, c.past.runs = now, time.Time{}, nil
	for _, p := range everyone() {
		c.past.unlogged[p] = now
	}
	clear(c.past.bound)
	clear(c.past.granted)
	clear(c.past.applied)
}

func (c *cluster) pushForSuccessor() {
	doc := desired.Document{Cluster: c.arn, Source: platformSource, Entries: []desired.Declaration{adminDeclaration(admin)}}
	if c.oneIn(2) {
		doc.Settings = c.randomSettings()
	}
	c.push(doc)
}

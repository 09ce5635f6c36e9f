// Package bench holds the workloads behind docs/performance.md, and meters what they use.
// Its tests assert call counts; `make bench` also times the same workloads.
package bench

import (
	"fmt"
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/simclock"
)

// Latency is how long every call to AWS is taken to last.
const Latency = 20 * time.Millisecond

// Size describes a fleet.
type Size struct {
	Clusters, Entries int
	// Bindings, if set, gives each cluster an API server with that many, and has audits read those.
	Bindings int
	// MaxRemovals is the stack's hourly limit, if not the default.
	MaxRemovals int
	// Listening lets other processes reach the simulator.
	Listening bool
}

// Fleet is the stack beside clusters that all have the same entries, on a manual clock.
type Fleet struct {
	*rig.Rig
	Clusters []*ekssim.Cluster
	// Entries are one admin, and then developers with a group and a policy in two namespaces.
	Entries []desired.Declaration

	t       testing.TB
	clock   *simclock.Manual
	meter   *meter
	table   *table
	servers []*kubesim.Cluster
}

// New returns a fleet of which nothing has been pushed.
func New(t testing.TB, size Size) *Fleet {
	t.Helper()
	f := &Fleet{t: t, clock: simclock.New(), meter: newMeter()}
	if size.Listening {
		// Other processes go by the machine's clock.
		f.clock.Add(time.Since(f.clock.Now()))
	}
	parameters := map[string]string{"MaxMode": string(desired.Enforce)}
	if size.MaxRemovals > 0 {
		parameters["MaxRemovalsPerHour"] = fmt.Sprint(size.MaxRemovals)
	}
	if size.Bindings > 0 {
		parameters["ReadKubernetes"] = "on"
	}
	var err error
	f.Rig, err = rig.New(t.Context(), sandbox.Options{
		Factory: f.meter.factory, Clock: f.clock, InMemory: !size.Listening, Parameters: parameters,
	})
	f.must(err)
	t.Cleanup(func() {
		if failures := f.Failures(); len(failures) > 0 {
			t.Errorf("%d invocations failed; the first, of %s: %v", len(failures), failures[0].Function, failures[0].Err)
		}
		f.must(f.Close())
	})
	f.table, err = newTable(f.Stack, f.meter)
	f.must(err)
	f.Gateway.Mount("dynamodb", f.table)

	f.Entries = []desired.Declaration{scene.Holding(scene.Platform, scene.Admin)}
	for i := 1; i < size.Entries; i++ {
		team := fmt.Sprintf("team-%04d", i)
		developer := scene.Holding(scene.Role("teams/"+team+"-developer"), scene.Edit, team, team+"-staging")
		developer.Groups = []string{team}
		f.Entries = append(f.Entries, developer)
	}
	for i := range size.Clusters {
		cluster := f.EKS.AddCluster(ekssim.Spec{ARN: f.ClusterARN(fmt.Sprintf("prod-%d", i))})
		(&scene.Scene{Cluster: cluster}).Seed(f.Entries...)
		f.Clusters = append(f.Clusters, cluster)
		if size.Bindings > 0 {
			f.addKubernetes(cluster, size)
		}
	}
	return f
}

func (f *Fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// ARN names one of the clusters.
func (f *Fleet) ARN(cluster int) access.ClusterARN {
	return access.ClusterARN(f.Clusters[cluster].ARN())
}

// Document declares one of the clusters as it is, in mode enforce.
func (f *Fleet) Document(cluster int) desired.Document {
	return desired.Document{
		Cluster: f.ARN(cluster), Source: desired.DefaultSource, Settings: &desired.Settings{Mode: desired.Enforce}, Entries: f.Entries,
	}
}

// Declare pushes every cluster's document. The stack has yet to notice.
func (f *Fleet) Declare() *Fleet {
	f.t.Helper()
	for i := range f.Clusters {
		f.must(f.PushDocument(f.t.Context(), f.Document(i)))
	}
	return f
}

// Onboard pushes every cluster's document, and lets the stack make its first run and audit of each.
func (f *Fleet) Onboard() *Fleet {
	f.t.Helper()
	f.Declare().Pass(time.Minute)
	return f
}

// Pass lets time pass.
func (f *Fleet) Pass(d time.Duration) {
	f.t.Helper()
	f.must(f.Advance(f.t.Context(), d))
}

// Calls counts the calls that some work makes to a service, or with an empty name to any.
func (f *Fleet) Calls(service string, work func()) int {
	before := f.Gateway.Count(gateway.Tally{Service: service})
	work()
	return f.Gateway.Count(gateway.Tally{Service: service}) - before
}

// Delay makes every call last Latency in real time.
func (f *Fleet) Delay() {
	f.Gateway.SetHook(func(*gateway.Call, func() error) error {
		time.Sleep(Latency)
		return nil
	})
}

// Throttle is Delay under a rate limit, which counts in real time too.
func (f *Fleet) Throttle(limit gateway.RateLimit) {
	admit := limit.Hook()
	f.Gateway.SetHook(func(c *gateway.Call, serve func() error) error {
		defer time.Sleep(Latency)
		arrived := *c
		arrived.Time = time.Now()
		return admit(&arrived, serve)
	})
}

package push_test

import (
	"testing"

	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	. "eksdrift/internal/sim/scene"
)

const fleet = access.ClusterARN("arn:aws:eks:*:*:cluster/*")

type doc = desired.Document

func of(cluster access.ClusterARN, d doc) push.Request {
	d.Cluster, d.Source = cluster, desired.DefaultSource
	return push.Request{Cluster: cluster, Documents: []doc{d}}
}

func TestOnePushOfABaselineAndACluster(t *testing.T) {
	var (
		enforce  = &desired.Settings{Mode: desired.Enforce}
		ignoring = &desired.Settings{Mode: desired.Enforce, Ignore: access.Patterns{access.Pattern(Stranger)}}
		admin    = []desired.Declaration{Holding(Platform, Admin)}
		viewer   = []desired.Declaration{Holding(Stranger, View)}
		both     = []desired.Declaration{admin[0], viewer[0]}
	)
	// The cluster has declared its admin. The baseline is as in was, and the push brings the other two.
	for name, c := range map[string]struct {
		was, baseline, own doc
		refusal            string
	}{
		"enforce starts beside new entries": {baseline: doc{Settings: enforce}, own: doc{Entries: both}, refusal: "would start enforce"},
		"enforce starts beside an opt-out": {
			baseline: doc{Settings: enforce}, own: doc{Settings: &desired.Settings{Mode: desired.Alert}, Entries: admin},
			refusal: "would start enforce",
		},
		"enforce starts beside no change": {baseline: doc{Settings: enforce}, own: doc{Entries: admin}},
		"an ignore moves under enforce": {
			was: doc{Settings: ignoring}, baseline: doc{Settings: enforce}, own: doc{Settings: ignoring, Entries: admin},
			refusal: "settings enforced",
		},
		"a principal moves under enforce": {
			was: doc{Settings: enforce, Entries: viewer}, own: doc{Entries: both},
			refusal: "would take access from " + string(Stranger),
		},
		"two control planes change under enforce": {
			was: doc{Settings: enforce}, baseline: doc{ControlPlane: access.ControlPlane{DeletionProtection: new(true)}},
			own: doc{ControlPlane: access.ControlPlane{Logging: access.LogTypes()}, Entries: admin},
		},
		"a principal moves under alert":       {was: doc{Entries: viewer}, own: doc{Entries: both}},
		"a principal moves into the baseline": {was: doc{Settings: enforce}, baseline: doc{Entries: admin}},
		"a principal goes, and another comes": {was: doc{Settings: enforce, Entries: viewer}, own: doc{Entries: Baseline()}},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(t, Setup{})
			s.Commit(of(Prod, doc{Entries: admin}))
			s.Commit(of(fleet, c.was))
			all, err := s.Pusher.PrepareAll(s.Ctx, []push.Request{of(Prod, c.own), of(fleet, c.baseline)})
			if c.refusal != "" {
				refused(t, err, c.refusal)
				return
			}
			s.Must(err, s.Pusher.CommitAll(s.Ctx, all, func(int, push.Prepared) {}))
		})
	}
}

func TestClusterIsNotStoredWithoutTheBaselineThatItWasShownUnder(t *testing.T) {
	s := New(t, Setup{})
	all, err := s.Pusher.PrepareAll(s.Ctx, []push.Request{
		of(Prod, doc{Settings: &desired.Settings{Mode: desired.Enforce}, Entries: Baseline()}),
		of(fleet, doc{Settings: &desired.Settings{Ignore: access.Patterns{access.Pattern(Stranger)}}}),
	})
	s.Must(err)
	s.Commit(of(fleet, doc{}))
	err = s.Pusher.CommitAll(s.Ctx, all, func(_ int, stored push.Prepared) { t.Errorf("%s was stored", stored.Request.Cluster) })
	refused(t, err, "was not stored either")
}

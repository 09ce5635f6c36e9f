package push_test

import (
	"fmt"
	"testing"
	"time"

	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/desired"
	. "eksdrift/internal/sim/scene"
)

func TestPushWarnsOfTheRemovalLimitOnlyForEntriesThatMayBeLeft(t *testing.T) {
	for name, c := range map[string]struct{ deleted, kept int }{
		"four leavers exceed the limit of three":     {deleted: 0, kept: 4},
		"the pipeline has deleted one of their four": {deleted: 1, kept: 0},
	} {
		t.Run(name, func(t *testing.T) {
			setup := BesideTerraform(desired.Enforce)
			setup.Entries = Baseline()
			for i := range 4 {
				setup.Entries = append(setup.Entries, Holding(Role(fmt.Sprint("leaver", i)), View))
			}
			s := New(t, setup)
			for i := range c.deleted {
				s.Must(s.Pipeline.Delete(s.Ctx, Role(fmt.Sprint("leaver", i))))
			}
			s.Pass(2 * time.Minute)
			document := desired.Document{Cluster: Prod, Source: desired.DefaultSource, Entries: Baseline()}
			prepared, err := s.Pusher.Prepare(s.Ctx, push.Request{Cluster: Prod, Author: "ci", Documents: []desired.Document{document}})
			s.Must(err)
			if len(prepared.Kept) != c.kept {
				t.Errorf("%v keep access, want %d principals", prepared.Kept, c.kept)
			}
		})
	}
}

package drift_test

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

const dev = access.Principal("arn:aws-us-gov:iam::111122223333:role/teams/dev")

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may still choose another.
	os.Exit(m.Run())
}

// entries draws a normal STANDARD entry, or none.
func entries() *rapid.Generator[*access.Entry] {
	some := func(values ...string) *rapid.Generator[[]string] {
		return rapid.SliceOfN(rapid.SampledFrom(values), 0, 3)
	}
	return rapid.Custom(func(t *rapid.T) *access.Entry {
		if rapid.IntRange(0, 5).Draw(t, "absent") == 0 {
			return nil
		}
		e := &access.Entry{
			Principal: dev,
			Username:  rapid.SampledFrom([]string{"", "dev", access.DefaultUsername(dev)}).Draw(t, "username"),
			Groups:    some("a", "b").Draw(t, "groups"),
		}
		for _, policy := range []access.PolicyName{access.ClusterAdminPolicy, "AmazonEKSViewPolicy"} {
			scope := access.Namespaces(some("web", "dev-*").Draw(t, "namespaces")...)
			if rapid.Bool().Draw(t, "cluster") {
				scope = access.ClusterScope()
			}
			e = e.WithScope(policy.In(dev.Partition()), scope)
		}
		return e
	})
}

func apply(e *access.Entry, steps []drift.Step) *access.Entry {
	for _, step := range steps {
		e = step.Apply(e)
	}
	return e
}

func TestStepsLeadFromAnyEntryToAnyOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := entries().Draw(t, "from"), entries().Draw(t, "to")
		current, removing := from, false
		for _, step := range drift.Steps(from, to) {
			next := step.Apply(current)
			if step.Removes == next.Covers(current) || (removing && !step.Removes) {
				t.Fatalf("%s is marked wrongly, or follows a removal", step)
			}
			if step.RemovesAdmin != (current.IsClusterAdmin() && !next.IsClusterAdmin()) {
				t.Fatalf("%s is wrong about admin", step)
			}
			current, removing = next, step.Removes
		}
		if !current.Equal(to) {
			t.Fatalf("ended at %s", current)
		}
	})
}

func TestFixingEveryFindingLeavesNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, live := entries().Draw(t, "want"), entries().Draw(t, "live")
		findings := drift.Differences(want, live)
		if (len(findings) == 0) != want.Equal(live) {
			t.Fatalf("findings: %+v", findings)
		}
		for _, f := range findings {
			live = apply(live, f.Fix())
		}
		if left := drift.Differences(want, live); len(left) > 0 {
			t.Fatalf("left: %+v", left)
		}
	})
}

func TestRestoringTakesNothingAwayAndIsDoneOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, before := entries().Draw(t, "want"), entries().Draw(t, "live")
		live := before
		for _, f := range drift.Differences(want, before) {
			live = apply(live, f.Restore())
		}
		if !live.Covers(before) {
			t.Fatalf("%s lost access, and is now %s", before, live)
		}
		for _, f := range drift.Differences(want, live) {
			if steps := f.Restore(); len(steps) > 0 {
				t.Fatalf("a second run would %s", steps[0])
			}
		}
	})
}

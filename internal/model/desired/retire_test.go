package desired_test

import (
	"testing"
	"time"

	"eksdrift/internal/model/desired"
)

// In each case the predecessor had two sources and mode enforce, and one source is pushed again for the successor.
func TestOnlySettingsPushedForASuccessorKeepTheMode(t *testing.T) {
	const cluster = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	deleted, enforce := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC), &desired.Settings{Mode: desired.Enforce}
	for name, c := range map[string]struct {
		settings *desired.Settings
		want     desired.Mode
	}{
		"the same entries without settings": {nil, desired.Alert},
		"the same entries and settings":     {enforce, desired.Enforce},
	} {
		t.Run(name, func(t *testing.T) {
			change := desired.Change{Next: desired.Stored{Cluster: cluster}}
			var err error
			for _, push := range []desired.Push{
				{Time: deleted.Add(-time.Hour), Documents: []desired.Document{
					{Cluster: cluster, Source: "platform", Settings: enforce}, {Cluster: cluster, Source: "teams"},
				}},
				{Time: deleted.Add(time.Minute), Documents: []desired.Document{{Cluster: cluster, Source: "platform", Settings: c.settings}}},
			} {
				change, err = change.Next.Apply(push)
				if err != nil {
					t.Fatal(err)
				}
			}
			change, err = change.Next.Retire(deleted, "stack", deleted.Add(time.Hour))
			if err != nil {
				t.Fatal(err)
			}
			if got := change.Next.Pointer.Settings.Mode; got != c.want {
				t.Errorf("the mode is %s, want %s", got, c.want)
			}
		})
	}
}

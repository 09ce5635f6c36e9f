package desired_test

import (
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

func TestWhichPushLastChangedAPrincipal(t *testing.T) {
	const (
		cluster                  = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
		dev     access.Principal = "arn:aws:iam::111122223333:role/dev"
	)
	start := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	source := func(name desired.SourceName, groups ...string) []desired.Document {
		doc := desired.Document{Cluster: cluster, Source: name}
		if groups != nil {
			doc.Entries = []desired.Declaration{{Entry: access.Entry{Principal: dev, Groups: groups}}}
		}
		return []desired.Document{doc}
	}
	for name, c := range map[string]struct {
		bobs     desired.Push
		after    time.Duration
		baseline bool
		want     string
	}{
		"not a push of another source":         {bobs: desired.Push{Documents: source("other")}, want: "alice"},
		"not a push that changes nothing":      {bobs: desired.Push{Documents: source("team", "dev")}, want: "alice"},
		"one that changes the principal":       {bobs: desired.Push{Documents: source("team", "ops")}, want: "bob"},
		"one that forgets its source":          {bobs: desired.Push{Forget: []desired.SourceName{"team"}}, want: "bob"},
		"unknown after a much later push":      {bobs: desired.Push{Documents: source("other")}, after: 2 * time.Hour},
		"unknown after a baseline has changed": {bobs: desired.Push{Documents: source("other")}, baseline: true},
	} {
		t.Run(name, func(t *testing.T) {
			change, err := desired.Stored{Cluster: cluster}.Apply(desired.Push{Documents: source("team", "dev"), Author: "alice", Time: start})
			if err != nil {
				t.Fatal(err)
			}
			c.bobs.Author, c.bobs.Time = "bob", start.Add(c.after+time.Second)
			change, err = change.Next.Apply(c.bobs)
			if err != nil {
				t.Fatal(err)
			}
			if c.baseline {
				change.Next.Baselines = []desired.Stored{{Pointer: desired.Pointer{Changed: c.bobs.Time}}}
			}
			if got := change.Next.Editor(dev); got != c.want {
				t.Errorf("the editor is %q, want %q", got, c.want)
			}
		})
	}
}

package health_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
)

func noon() time.Time { return time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC) }

// in returns a cluster that heard its last event, and missed others, so many minutes before noon.
func in(region string, heard int, missed ...int) health.Cluster {
	ago := func(minutes int) time.Time { return noon().Add(-time.Duration(minutes) * time.Minute) }
	c := health.Cluster{Plan: plan.Without(access.ClusterARN("arn:aws:eks:"+region+":111122223333:cluster/prod"), plan.Clean, "")}
	c.EventPath.LastEvent = ago(heard)
	for _, minutes := range missed {
		c.EventPath.Missed = append(c.EventPath.Missed, ago(minutes))
	}
	return c
}

func TestCheckEventPaths(t *testing.T) {
	const west, east = "eu-west-1", "us-east-1"
	for name, c := range map[string]struct {
		clusters []health.Cluster
		want     []string
	}{
		"two lost events are chance":            {[]health.Cluster{in(west, 600, 90, 60)}, nil},
		"a third may be on its way":             {[]health.Cluster{in(west, 600, 90, 60, 5)}, nil},
		"a read just after an event is its own": {[]health.Cluster{in(west, 91, 90, 60, 30)}, nil},
		"a neighbour's event clears the place":  {[]health.Cluster{in(west, 600, 90, 60, 30), in(west, 45)}, nil},
		"another region's event does not":       {[]health.Cluster{in(west, 600, 90, 60, 30), in(east, 1)}, []string{"account 111122223333 in eu-west-1"}},
		"misses add up over the stack":          {[]health.Cluster{in(west, 600, 90, 60), in(east, 600, 30)}, []string{"any account or region"}},
		"one alert stands for all places":       {[]health.Cluster{in(west, 600, 90, 60, 30), in(east, 600, 90, 60, 30)}, []string{"any account or region"}},
	} {
		t.Run(name, func(t *testing.T) {
			var (
				memory health.Memory
				got    []string
			)
			fleet := health.Fleet{Now: noon(), Clusters: c.clusters}
			for _, notice := range slices.Concat(memory.CheckEventPaths(fleet), memory.CheckEventPaths(fleet)) {
				got = append(got, notice.String())
			}
			if ends := memory.CheckEventPaths(health.Fleet{Now: noon()}); !slices.Equal(got, c.want) || len(ends) != len(got) {
				t.Errorf("told of %q, want %q; %d ended with the clusters", got, c.want, len(ends))
			}
		})
	}
}

func TestALongSectionLeavesRoomForTheOthers(t *testing.T) {
	c := in("eu-west-1", 0)
	c.Findings = make([]guard.Verdict, 3000)
	c.Holds = map[access.Principal]*ledger.Hold{"arn:aws:iam::111122223333:role/web-dev": {}}
	lines := health.Fleet{Clusters: []health.Cluster{c}}.Digest(nil).Lines
	if text := fmt.Sprint(lines); len(lines) > 60 || !strings.Contains(text, "and 2950 more") || !strings.Contains(text, "web-dev") {
		t.Errorf("got %q", lines)
	}
}

func TestParseHour(t *testing.T) {
	for text, valid := range map[string]bool{"0": true, "23": true, "off": true, "24": false, "-1": false, "7am": false} {
		if _, err := health.ParseHour(text); (err == nil) != valid {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

package health_test

import (
	"time"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
)

const (
	west, east = "eu-west-1", "us-east-1"

	prod   access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	webDev access.Principal  = "arn:aws:iam::111122223333:role/web-dev"
)

func noon() time.Time { return time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC) }

// minute returns the time so many minutes after noon.
func minute(n time.Duration) time.Time { return noon().Add(n * time.Minute) }

// in returns a cluster that had its last event, and missed others, so many minutes before noon.
func in(region string, lastEvent int, missed ...int) health.Cluster {
	ago := func(minutes int) time.Time { return noon().Add(-time.Duration(minutes) * time.Minute) }
	c := health.Cluster{Plan: plan.Without(access.ClusterARN("arn:aws:eks:"+region+":111122223333:cluster/prod"), plan.Clean, "")}
	c.EventPath.LastEvent = ago(lastEvent)
	for _, minutes := range missed {
		c.EventPath.Missed = append(c.EventPath.Missed, ago(minutes))
	}
	return c
}

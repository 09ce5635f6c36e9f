package outbox_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/storm"
	"eksdrift/internal/engine/outbox"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/unit"
)

func TestARecreatedSSORolePagesFiveTimesAtMost(t *testing.T) {
	const role = "aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_OnCall_"
	old, next := Role(role+"0123456789abcdef"), Role(role+"aaaaaaaaaaaaaaaa")
	for _, mode := range []desired.Mode{desired.Alert, desired.Enforce} {
		t.Run(string(mode), func(t *testing.T) {
			f := newFleet(t, *clusters, mode,
				"{ssoPermissionSet: OnCall, policies: [{name: AmazonEKSClusterAdminPolicy, scope: cluster}]}", Holding(old, Admin))
			f.IAM.Delete(string(old))
			f.IAM.Create(string(next))
			f.Pass(80 * time.Minute)
			f.wantFew()
			unit.Equal(t, "clusters on the bus", f.onTheBus(drift.MissingEntry), *clusters)
			f.wantAnUnrelatedGrantToPage()
		})
	}
}

func TestAnEmptiedBaselinePagesFiveTimesAtMost(t *testing.T) {
	const auditor = `{principal: "arn:aws:iam::{account}:role/auditor", policies: [{name: AmazonEKSViewPolicy, scope: cluster}]}`
	f := newFleet(t, *clusters, desired.Enforce, auditor, Holding(Role("auditor"), View))
	f.pushBaseline("")
	f.Pass(4 * time.Minute)
	if f.wantFew()[drift.Critical] == 0 {
		t.Error("nobody was paged about the removals that the limit stopped")
	}
	unit.Equal(t, "clusters on the bus", f.onTheBus(drift.UndeclaredEntry), *clusters)

	// The storm has used up the stack's removals, and the grant is reversed all the same.
	unit.Equal(t, "the unrelated grant", f.wantAnUnrelatedGrantToPage().Status, alert.Repaired)

	f.pushBaseline(auditor)
	f.Pass(15 * time.Minute)
	f.wantAllEnded()
}

func TestADeniedAccountTellsFiveTimesAtMost(t *testing.T) {
	f := newFleet(t, *clusters, desired.Enforce, "")
	f.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Service == "eks" && c.Action != "ListClusters" {
			return gateway.Denied(c)
		}
		return nil
	})
	f.Pass(65 * time.Minute)
	unit.Equal(t, "warnings", f.wantFew()[drift.Warning], 4)
	unit.Equal(t, "clusters on the bus", f.onTheBus(alert.KindUnreadable), *clusters)
	f.Gateway.SetHook(nil)
	f.Pass(75 * time.Minute)
	f.wantAllEnded()
}

func TestAStormOfOpenFindingsFromItsSummaryToItsEnd(t *testing.T) {
	f := newFleet(t, 6, desired.Alert, "")
	takeBack := func(clusters ...int) {
		for _, i := range clusters {
			f.must(f.Console(f.ARN(i)).Disassociate(t.Context(), f.developer(), Admin))
		}
	}
	f.grant("mallory", 0, 1, 2)
	f.react()
	f.wantTold("critical open", "critical open", "critical open")
	f.grant("mallory", 3)
	f.react()
	summary := f.wantTold("critical open of 4")[0]
	for _, named := range []string{"developer/mallory", string(f.developer()), string(f.ARN(0)), string(f.ARN(3))} {
		unit.Contains(t, summary.Email, named)
	}
	paged := f.SNS.MessagesTo(f.Stack.Outputs["PagerTopicArn"])
	attributes := paged[len(paged)-1].Attributes
	unit.Equal(t, "severity to filter on", attributes["severity"], "critical")
	unit.Equal(t, "accounts to filter on", attributes["account"], `["111122223333"]`)
	unit.Contains(t, attributes["cluster"], fmt.Sprintf("%q", f.ARN(3)))

	f.grant("mallory", 4)
	f.grant("trudy", 5)
	f.react()
	unit.Equal(t, "the cluster of another actor's page", f.wantTold("critical open")[0].Cluster, f.ARN(5))
	f.Pass(storm.ReviewInterval)
	f.wantTold("info open of 5")

	takeBack(0, 1, 2, 3, 5)
	f.react()
	f.wantTold("info resolved", "info resolved", "info resolved", "info resolved")
	f.Pass(2 * storm.ReviewInterval)
	unit.Contains(t, f.wantTold("info open of 5")[0].Title, "1 still open")
	takeBack(4)
	f.Pass(storm.ReviewInterval)
	f.wantTold("info resolved of 5")
	f.wantAllEnded()
	if review, err := f.Store.Review(t.Context()); review != nil || err != nil {
		t.Errorf("reviews go on after the last storm: %v, %v", review, err)
	}

	f.grant("mallory", 4)
	f.react()
	f.wantTold("critical open")
}

func TestAStormOfRepairsEndsAfterAQuietHour(t *testing.T) {
	f := newFleet(t, 5, desired.Enforce, "")
	for i := range f.Clusters {
		f.grant("mallory", i)
		f.react()
	}
	f.Pass(storm.Quiet + time.Minute)
	f.wantTold("critical repaired", "critical repaired", "critical repaired", "critical noticed of 4", "info noticed of 5")
	f.grant("mallory", 4)
	f.react()
	f.wantTold("critical repaired")
}

func TestAFindingThatWasToldByItselfGetsItsEndThoughAStormTookItsUpdate(t *testing.T) {
	f := newFleet(t, 5, desired.Alert, "")
	for i := range f.Clusters {
		f.must(f.Editor(f.ARN(i), f.Session("developer", fmt.Sprint("person-", i))).Create(t.Context(), access.Entry{Principal: Stranger}))
	}
	f.react()
	unit.Equal(t, "messages about five actors", len(f.told()), 5)
	for i := range f.Clusters {
		f.must(f.Console(f.ARN(i)).Associate(t.Context(), Stranger, Admin))
		f.react()
	}
	f.wantTold("critical open", "critical open", "critical open", "critical open of 4")
	for i := range f.Clusters {
		f.must(f.Console(f.ARN(i)).Delete(t.Context(), Stranger))
	}
	f.Pass(2 * storm.ReviewInterval)
	f.wantAllEnded()
}

// stored returns a fleet in which each cluster has an unsent alert about one grant, and a sender of such alerts.
func stored(t *testing.T, size int) (*fleet, func(cluster int) error) {
	f := newFleet(t, size, desired.Alert, "")
	f.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Action == "UpdateItem" { // An alert that cannot be claimed stays as it was stored.
			return gateway.Denied(c)
		}
		return nil
	})
	for i := range size {
		f.grant("mallory", i)
	}
	f.react()
	f.Gateway.SetHook(nil)
	f.wantTold()
	f.must(f.Clock.Sleep(t.Context(), 30*time.Second))
	topics := notify.Topics{notify.Alerts: f.Stack.Outputs["AlertTopicArn"], notify.Pager: f.Stack.Outputs["PagerTopicArn"]}
	box := &outbox.Outbox{Store: f.Store, Sender: notify.NewSender(f.Config(f.Operator), topics, "default"), Clock: f.Clock}
	return f, func(cluster int) error { return box.Flush(t.Context(), f.ARN(cluster)) }
}

func TestSendersAtOnceSendThreeMessagesAndOneSummary(t *testing.T) {
	const size = 12
	f, flush := stored(t, size)
	var senders sync.WaitGroup
	for i := range 2 * size {
		senders.Go(func() {
			if err := flush(i / 2); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	alerts, err := f.NewAlerts()
	f.must(err)
	unit.Equal(t, "messages, repeats included", len(alerts), 4)
	unit.Equal(t, "summaries", len(access.Filter(alerts, rig.Alert.IsSummary)), 1)
	unit.Equal(t, "clusters on the bus", f.onTheBus(drift.ExtraAssociation), size)
}

func TestASenderThatStopsAtAnyCallLosesNothing(t *testing.T) {
	// The third cluster's message is the last that is sent, and the fourth's is the first that is folded.
	for _, failing := range []int{2, 3} {
		for calls, stopped := int32(0), true; stopped; calls++ {
			t.Run(fmt.Sprintf("cluster %d, call %d", failing+1, calls+1), func(t *testing.T) {
				f, flush := stored(t, 5)
				for i := range f.Clusters {
					if i != failing {
						f.must(flush(i))
						continue
					}
					var made atomic.Int32
					f.Gateway.SetHook(func(c *gateway.Call, serve func() error) error {
						n := made.Add(1)
						if n <= calls {
							return nil
						} else if n == calls+1 {
							_ = serve() // The call takes effect, and the sender never learns.
						}
						return gateway.Denied(c)
					})
					stopped = flush(i) != nil
					f.Gateway.SetHook(nil)
				}
				f.Pass(3 * time.Minute)
				pages := access.Filter(f.told(), func(a rig.Alert) bool { return a.Severity == drift.Critical })
				unit.Equal(t, "pages", len(pages), 4)
				unit.Equal(t, "summaries", len(access.Filter(pages, rig.Alert.IsSummary)), 1)
				unit.Equal(t, "clusters on the bus", f.onTheBus(drift.ExtraAssociation), 5)
				for i := range f.Clusters {
					f.must(f.Console(f.ARN(i)).Disassociate(t.Context(), f.developer(), Admin))
				}
				f.Pass(2 * storm.ReviewInterval)
				f.wantAllEnded()
			})
		}
	}
}

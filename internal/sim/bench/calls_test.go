package bench_test

import (
	"fmt"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/sim/bench"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/scene"
)

func one(t testing.TB, entries int) *bench.Fleet {
	t.Helper()
	return bench.New(t, bench.Size{Clusters: 1, Entries: entries})
}

func TestARestoreTakesSixCallsWhateverTheClustersSize(t *testing.T) {
	for _, entries := range []int{10, 300} {
		t.Run(fmt.Sprint(entries, " entries"), func(t *testing.T) {
			if got := one(t, entries).Onboard().Restore(0, 0); got.Calls > 6 || got.Recheck > 3 {
				t.Errorf("%d EKS calls and %d to recheck, want at most 6 and 3", got.Calls, got.Recheck)
			}
		})
	}
}

func TestAPlanTakesTwoCallsForAnEntryAndOneForAnOwner(t *testing.T) {
	const entries, owners = 250, 3
	f := one(t, entries).Declare()
	f.Clusters[0].PutNodeGroup(ekssim.NodeGroup{Name: "general", Role: string(scene.Role("node"))})
	f.Clusters[0].PutFargateProfile(ekssim.FargateProfile{Name: "jobs", Role: string(scene.Role("pod"))})
	f.Clusters[0].PutCapability(ekssim.Capability{Name: "ack", Role: string(scene.Role("ack"))})
	calls := f.Calls("eks", func() {
		if result, err := f.Reconciler.Plan(t.Context(), f.ARN(0), control.Person(f.Name)); err != nil || result.State != plan.Clean {
			t.Fatalf("the plan is %+v, %v; want it clean", result, err)
		}
	})
	if budget := bench.PlanBudget(len(f.Clusters[0].Entries())) + owners; calls > budget {
		t.Errorf("%d EKS calls, want at most %d", calls, budget)
	}
}

func TestASweepTakesAtMostThreeCalls(t *testing.T) {
	if calls := one(t, 100).Onboard().Sweep(); calls == 0 || calls > 3 {
		t.Errorf("%d EKS calls, want 1 to 3", calls)
	}
}

func TestABurstIsOneRepairAndOneAlert(t *testing.T) {
	if got := one(t, 10).Onboard().Burst(200); got.Repairs != 1 || got.Alerts != 1 || got.Calls > 100 {
		t.Errorf("got %+v, want one repair, one alert and at most one EKS call for two events", got)
	}
}

func TestRunsAtOnceUseExactlyTheStacksLimitAndAllTell(t *testing.T) {
	const clusters = 20
	for _, limit := range []int{clusters, clusters - 1, 1} {
		t.Run(fmt.Sprint("a limit of ", limit), func(t *testing.T) {
			f := bench.New(t, bench.Size{Clusters: clusters, Entries: 2, MaxRemovals: limit}).Onboard()
			if got := f.Wave(); got.Repaired != limit || got.Told != clusters || got.Messages > 5 {
				t.Errorf("got %+v, want %d repaired, all told, and at most 5 messages", got, limit)
			}
		})
	}
}

func TestAHundredClustersAreAllRepairedByTheirFirstRun(t *testing.T) {
	const clusters = 100
	got := bench.New(t, bench.Size{Clusters: clusters, Entries: 2, MaxRemovals: clusters}).Onboard().Wave()
	if want := (bench.Wave{Repaired: clusters, Told: clusters, Messages: 4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCallsGrowWithTheFleetAndATickReadsOnlyWhatIsDue(t *testing.T) {
	calls := func(clusters int) int {
		f := bench.New(t, bench.Size{Clusters: clusters, Entries: 5})
		return f.Calls("", func() {
			f.Onboard()
			for range 5 {
				if tick := f.NextTick(); tick.Read > tick.Queued {
					t.Errorf("a tick over %d clusters read %d items to queue %d", clusters, tick.Read, tick.Queued)
				}
			}
		})
	}
	if few, many := calls(3), calls(30); many > 11*few {
		t.Errorf("3 clusters take %d calls and 30 take %d, want at most 11 times as many", few, many)
	}
}

func TestTheBillCountsPacingAndIdlePolling(t *testing.T) {
	f := one(t, 100).Onboard()
	f.Pass(time.Hour)
	month := map[string]float64{}
	for _, charge := range f.Month().Charges {
		month[charge.What] = charge.Quantity
	}
	for what, least := range map[string]float64{
		"Lambda GB-seconds":             730 * 20 * 0.125, // an audit's 200 calls, at 10 a second
		"SQS requests, repair queue":    730 * 900,
		"SQS requests, audit queue":     730 * (900 + 3*12),
		"DynamoDB write units":          730 * (60 + 3*12), // heartbeats, and sweeps moving in the index
		"SNS alerts, each emailed once": 730 * 10,
	} {
		if month[what] < least {
			t.Errorf("%s: %.0f a month, want at least %.0f", what, month[what], least)
		}
	}
}

// BenchmarkRestore is for profiling: a repair and its recheck on the largest cluster, without latency.
func BenchmarkRestore(b *testing.B) {
	f := one(b, access.MaxEntries).Onboard()
	for n := 0; b.Loop(); n++ {
		f.Restore(n, 0)
	}
}

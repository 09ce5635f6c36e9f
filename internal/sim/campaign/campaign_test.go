package campaign_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"eksdrift/internal/sim/campaign"
)

var (
	histories   = flag.Uint64("histories", 24, "how many histories to play")
	replays     = flag.Uint64("replays", 4, "how many histories to play twice")
	first       = flag.Uint64("seed", 1, "the seed of the first history")
	traced      = flag.Bool("story", false, "print all that happens")
	maxFailures = flag.Int("failures", 20, "how many failing histories end the test early")
)

func TestPromisesHoldUnderFaults(t *testing.T) {
	// A history keeps little and allocates much.
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	var (
		story            io.Writer
		group            errgroup.Group
		mu               sync.Mutex
		played, failures int
	)
	if *traced {
		story = os.Stdout
	}
	total := campaign.NewTally()
	group.SetLimit(runtime.GOMAXPROCS(0))
	for seed := *first; seed < *first+*histories; seed++ {
		group.Go(func() error {
			mu.Lock()
			enough := failures >= *maxFailures
			mu.Unlock()
			if enough {
				return nil
			}
			tally, err := campaign.Play(t, seed, story)
			mu.Lock()
			defer mu.Unlock()
			total.Add(tally)
			played++
			if played%500 == 0 {
				t.Logf("%d histories played", played)
			}
			if err != nil {
				failures++
				t.Errorf("seed %d: %v\nreplay: go test ./internal/sim/campaign -v -run Promises -histories 1 -story -seed %d", seed, err, seed)
			}
			return nil
		})
	}
	_ = group.Wait() // Failures are reported as they happen.
	t.Logf("%d histories, %d failed\nchecked: %v\nfaults: %v", played, failures, total.Judged, total.Struck)
	if *histories < 24 {
		return
	}
	for _, check := range campaign.Checks() {
		if total.Judged[check] == 0 {
			t.Errorf("the check %q had nothing to judge", check)
		}
	}
	for _, fault := range campaign.Faults() {
		if total.Struck[fault] == 0 {
			t.Errorf("the fault %q never struck", fault)
		}
	}
}

func TestSeedAlwaysPlaysTheSameHistory(t *testing.T) {
	// Ids are random, and the log has the machine's time.
	chance := regexp.MustCompile(`(?m)^time=.*\n|\d{8}-\d{6}-\w{6}|\b[0-9a-f]{16}\b`)
	tell := func(seed uint64) string {
		var story strings.Builder
		_, err := campaign.Play(t, seed, &story)
		return chance.ReplaceAllString(fmt.Sprint(story.String(), err), "")
	}
	for seed := *first; seed < *first+*replays; seed++ {
		if diff := cmp.Diff(tell(seed), tell(seed)); diff != "" {
			t.Errorf("seed %d (-first +second):\n%s", seed, diff)
		}
	}
}

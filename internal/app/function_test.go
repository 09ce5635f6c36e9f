package app_test

import (
	"math"
	"testing"

	"eksdrift/internal/app"
)

func TestMemoryLimitFollowsTheFunctionsSize(t *testing.T) {
	for megabytes, want := range map[string]int64{"128": 40 << 20, "1024": 320 << 20, "": math.MaxInt64} {
		if got := app.MemoryLimit(megabytes); got != want {
			t.Errorf("a function of %q MB gets %d bytes, want %d", megabytes, got, want)
		}
	}
}

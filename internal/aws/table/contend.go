package table

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	// contendTries is more than the writers that can want one item at a time. A try is lost only to another writer's
	// success, so each of that many gets its turn even if the pauses do nothing to part them.
	contendTries = 250
	// The pause after a lost try is random, up to a bound that doubles from the first to the longest.
	firstPause, longestPause = 25 * time.Millisecond, time.Second
)

// pause waits after a try that met another writer. Tries are counted from 1.
func (s *Store) pause(ctx context.Context, try int) error {
	return s.clock.Sleep(ctx, rand.N(min(firstPause<<min(try, 10), longestPause)))
}

// Contend repeats an attempt for as long as it ends in lost, which says that another writer came first. Each attempt
// has to read again what it depends on.
func (s *Store) Contend(ctx context.Context, lost error, attempt func(again bool) error) error {
	for try := 1; ; try++ {
		err := attempt(try > 1)
		if !errors.Is(err, lost) || try == contendTries {
			return err
		}
		if stopped := s.pause(ctx, try); stopped != nil {
			return errors.Join(err, stopped)
		}
	}
}

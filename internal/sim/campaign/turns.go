package campaign

import (
	"cmp"
	"slices"
	"sync"
	"testing/synctest"
)

// turnstile lets overlapping calls through one at a time. The next is chosen only when every
// goroutine of the history has come to rest, so the order owes nothing to Go's scheduler.
type turnstile struct {
	mu      sync.Mutex
	waiting []turn
	// served counts the calls that have ended.
	served int
	// rung holds a value after a call has arrived.
	rung chan struct{}
}

type turn struct {
	ticket uint64
	open   chan struct{}
}

func newTurnstile() *turnstile { return &turnstile{rung: make(chan struct{}, 1)} }

// wait returns when no call with a lower ticket is waiting.
func (t *turnstile) wait(ticket uint64) {
	mine := turn{ticket: ticket, open: make(chan struct{})}
	t.mu.Lock()
	t.waiting = append(t.waiting, mine)
	t.mu.Unlock()
	select {
	case t.rung <- struct{}{}:
	default:
	}
	<-mine.open
}

// leave ends a call's turn. Taking the lock orders what the call did before the next call's turn. synctest.Wait
// alone does not show that order to the race detector if the caller's goroutine next blocks in a sync.WaitGroup.
func (t *turnstile) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.served++
}

// during admits calls until play returns. It must be called in a synctest bubble.
func (t *turnstile) during(play func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		play()
	}()
	for {
		select {
		case <-done:
			return
		case <-t.rung:
			for synctest.Wait(); t.admit(); {
				synctest.Wait()
			}
		}
	}
}

// admit lets the call with the lowest ticket go on, and reports whether there was one.
func (t *turnstile) admit() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.waiting) == 0 {
		return false
	}
	slices.SortFunc(t.waiting, func(a, b turn) int { return cmp.Compare(a.ticket, b.ticket) })
	close(t.waiting[0].open)
	t.waiting = t.waiting[1:]
	return true
}

package table

import (
	"context"
	"time"

	"eksdrift/internal/decide/health"
)

// SeedHealth makes the health check due if it is missing, and reads nothing.
func (s *Store) SeedHealth(ctx context.Context, now time.Time) error {
	return s.scheduleIf(ctx, dueItem("", string(TaskHealth), now), Due{Task: TaskHealth}, unchanged(""))
}

// HealthState is what the last health check left, as of one moment.
type HealthState struct {
	health.Memory
	tokens map[string]string
}

// LoadHealth reads what the last health check left.
func (s *Store) LoadHealth(ctx context.Context) (*HealthState, error) {
	tokens := map[string]string{}
	memory, err := load[health.Memory](ctx, s, keyOf("", skHealth), tokens)
	return &HealthState{Memory: memory, tokens: tokens}, err
}

// SaveHealth stores what a health check leaves, unless another has since it was loaded.
func (t *Tx) SaveHealth(state *HealthState) {
	replace(t, keyOf("", skHealth), state.tokens, state.Memory)
}

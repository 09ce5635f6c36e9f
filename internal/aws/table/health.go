package table

import (
	"context"
	"time"

	"eksdrift/internal/decide/health"
)

// SeedHealth makes the health check due if it is missing, and reads nothing.
func (s *Store) SeedHealth(ctx context.Context, now time.Time) error {
	it, err := pack(ctx, s, dueItem("", string(TaskHealth), now), Due{Task: TaskHealth})
	if err == nil {
		_, err = s.putIf(ctx, it, unchanged(""))
	}
	return err
}

// HealthState is what the last health check left, as of one moment.
type HealthState struct {
	health.Memory
	tokens map[string]string
}

// LoadHealth reads what the last health check left.
func (s *Store) LoadHealth(ctx context.Context) (*HealthState, error) {
	state := &HealthState{tokens: map[string]string{}}
	it, found, err := s.get(ctx, keyOf("", skHealth))
	if found {
		state.tokens[it.SK] = it.Token
		state.Memory, err = unpack[health.Memory](ctx, s, it)
	}
	return state, err
}

// SaveHealth stores what a health check leaves, unless another has since it was loaded.
func (t *Tx) SaveHealth(state *HealthState) {
	replace(t, keyOf("", skHealth), state.tokens, state.Memory)
}

package table

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/members"
)

// Settings are the deployed stack's parameters. schedule stores them every minute, which is
// how the CLI learns them, and that the stack is alive.
type Settings struct {
	MaxMode       desired.Mode   `json:"maxMode"`
	MaxRemovals   int            `json:"maxRemovals"`
	AuditInterval time.Duration  `json:"auditInterval"`
	Heartbeat     time.Time      `json:"heartbeat"`
	Layout        members.Layout `json:"layout,omitzero"`
}

// HeartbeatLimit is how long schedule may be silent before the stack counts as stopped.
const HeartbeatLimit = 10 * time.Minute

// Alive reports whether schedule has run lately.
func (s Settings) Alive(now time.Time) bool { return now.Sub(s.Heartbeat) < HeartbeatLimit }

// SaveSettings stores the stack's settings.
func (s *Store) SaveSettings(ctx context.Context, settings Settings) error {
	return save(ctx, s, newItem(keyOf("", skSettings)), settings)
}

// Stack is what is stored for all clusters together.
type Stack struct {
	// Settings is zero where no stack has run.
	Settings Settings
	Controls control.Controls
	Removals guard.Removals
	// Baselines lists the patterns that have, or have had, a source.
	Baselines []access.ClusterARN

	tokens map[string]string
}

// State is what is stored for one cluster, as of one moment. Transactions that depend on it
// fail if it has changed since.
type State struct {
	Cluster  access.ClusterARN
	Stored   desired.Stored
	Controls control.Controls
	Ledger   *ledger.Ledger
	Audit    plan.Audit
	Stack    Stack

	tokens map[string]string
	loaded time.Time
	// ledger is the item that Ledger was read from or last written to, and ledgerSum its content.
	ledger    item
	ledgerSum checksum
}

// auditGrace is how long an audit itself may take, beyond the one that may be missed.
const auditGrace = 15 * time.Minute

// Basis returns what the cluster is judged by.
func (st *State) Basis() (plan.Basis, error) {
	stack := plan.Stack{
		MaxMode: st.Stack.Settings.MaxMode, MaxRemovals: cmp.Or(st.Stack.Settings.MaxRemovals, guard.DefaultStackRemovals),
		Pauses: st.Stack.Controls.Pauses, Removals: st.Stack.Removals,
		AuditedSince: st.loaded.Add(-auditGrace - 2*cmp.Or(st.Stack.Settings.AuditInterval, time.Hour)),
	}
	return plan.NewBasis(st.Stored, st.Controls, stack, st.Ledger)
}

// Under makes the state that of a stack with these settings. A function knows its own, which the
// table may not hold yet.
func (st *State) Under(settings Settings) {
	st.Stack.Settings = settings
	st.Stored.Unwatched = settings.Layout.Hub != "" && !settings.Layout.Watches(st.Cluster)
}

// HasLedger reports whether any run has been made on the cluster.
func (st *State) HasLedger() bool { return st.ledger.Token != "" }

// Orders returns a text that changes whenever people change what the cluster is judged by.
func (st *State) Orders() string {
	return fmt.Sprintf("%.6s.%.6s.%.6s.%.6s.%s", st.tokens[skPointer], st.tokens[skControls], st.Stack.tokens[skBaselines], st.Stack.tokens[skControls], st.Stack.Settings.MaxMode)
}

// LoadStack reads what is stored for all clusters together.
func (s *Store) LoadStack(ctx context.Context) (Stack, error) {
	stack := Stack{tokens: map[string]string{}}
	for it, err := range s.items(ctx, beginningWith(keyOf("", skState))) {
		if err == nil {
			stack.tokens[it.SK] = it.Token
			switch it.SK {
			case skSettings:
				stack.Settings, err = unpack[Settings](ctx, s, it)
			case skControls:
				stack.Controls, err = unpack[control.Controls](ctx, s, it)
			case skBaselines:
				stack.Baselines, err = unpack[[]access.ClusterARN](ctx, s, it)
			case skRemovals:
				stack.Removals, err = unpack[guard.Removals](ctx, s, it)
			}
		}
		if err != nil {
			return Stack{}, err
		}
	}
	return stack, nil
}

// Load reads a cluster's state. A cluster of which nothing is stored has an empty one.
func (s *Store) Load(ctx context.Context, cluster access.ClusterARN) (*State, error) {
	stack, err := s.LoadStack(ctx)
	if err != nil {
		return nil, err
	}
	return s.LoadWith(ctx, cluster, stack)
}

// LoadWith is Load for a caller that reads many clusters, and the stack once.
func (s *Store) LoadWith(ctx context.Context, cluster access.ClusterARN, stack Stack) (*State, error) {
	st := &State{Cluster: cluster, Stored: desired.Stored{Cluster: cluster}, Ledger: &ledger.Ledger{}, Stack: stack, tokens: map[string]string{}, loaded: s.clock.Now()}
	_, st.ledgerSum = encodeLedger(st.Ledger)
	for it, err := range s.items(ctx, beginningWith(keyOf(cluster, skState))) {
		if err == nil {
			st.tokens[it.SK] = it.Token
			switch it.SK {
			case skPointer:
				st.Stored.Pointer, err = unpack[desired.Pointer](ctx, s, it)
			case skControls:
				st.Controls, err = unpack[control.Controls](ctx, s, it)
			case skAudit:
				st.Audit, err = unpack[plan.Audit](ctx, s, it)
			case skLedger:
				st.ledger = it
				st.Ledger, st.ledgerSum, err = s.unpackLedger(ctx, it)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	for _, revision := range st.Stored.Pointer.Revisions() {
		doc, err := s.Document(ctx, cluster, revision)
		if err != nil {
			return nil, err
		}
		st.Stored.Documents = append(st.Stored.Documents, doc)
	}
	st.Stored.Learnt = st.Ledger.Learnt
	st.Under(stack.Settings)
	for _, pattern := range stack.Baselines {
		if !pattern.Covers(cluster) {
			continue
		}
		baseline, err := s.LoadWith(ctx, pattern, stack)
		if err != nil {
			return nil, err
		}
		st.Stored.Baselines = append(st.Stored.Baselines, baseline.Stored)
	}
	return st, nil
}

// Clusters lists the clusters that the table knows, managed or not, sorted.
func (s *Store) Clusters(ctx context.Context) ([]access.ClusterARN, error) {
	var clusters []access.ClusterARN
	for it, err := range s.items(ctx, query{index: true, condition: expression.Key("gpk").Equal(expression.Value(indexCluster))}) {
		if err != nil {
			return nil, err
		}
		// Only a cluster's own partition can list it.
		if cluster := access.ClusterARN(it.GSK); it.key == keyOf(cluster, skCluster) {
			clusters = append(clusters, cluster)
		}
	}
	return clusters, nil
}

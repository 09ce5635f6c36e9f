package table

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"golang.org/x/sync/errgroup"

	"eksdrift/internal/decide/doors"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drill"
)

// SaveSettings stores the stack's settings, with the newest format that its functions read.
func (s *Store) SaveSettings(ctx context.Context, settings plan.Settings) error {
	settings.Format = Format
	return save(ctx, s, newItem(keyOf("", skSettings)), settings)
}

// Stack is what is stored for all clusters together.
type Stack struct {
	plan.Stack
	// Baselines lists the patterns that have, or have had, a source.
	Baselines []access.ClusterARN

	tokens map[string]string
}

// State is what was stored for one cluster when it was loaded. A transaction that depends on
// the state fails if someone else has changed the state since.
type State struct {
	Cluster  access.ClusterARN
	Stored   desired.Stored
	Controls control.Controls
	Ledger   ledger.Ledger
	Audit    plan.Audit
	Doors    doors.State
	Stack    Stack
	// Drill is nil unless one is under way, or has just ended.
	Drill *drill.Drill

	tokens map[string]string
	// ledger holds the ledger's items, by sort key.
	ledger map[string]ledgerItem
}

// Input returns the state in the form that decisions take.
func (st *State) Input() (plan.Input, error) {
	in, err := plan.NewInput(st.Stored, st.Controls, st.Stack.Stack, st.Ledger)
	in.Doors, in.Drill = st.Doors, st.Drill
	return in, err
}

// UseSettings replaces the stored settings. A function knows its own, which the table may not hold yet.
func (st *State) UseSettings(settings plan.Settings) {
	st.Stack.Settings = settings
	st.Stored.Unwatched = settings.Layout.Hub != "" && !settings.Layout.Watches(st.Cluster)
}

// InputVersion returns a text that changes with every push, every order and every change of MaxMode.
func (st *State) InputVersion() string {
	own, stack := st.tokens, st.Stack.tokens
	return fmt.Sprintf("%.6s.%.6s.%.6s.%.6s.%s",
		own[skPointer], own[skControls], stack[skBaselines], stack[skControls], st.Stack.Settings.MaxMode)
}

// LoadStack reads what is stored for all clusters together.
func (s *Store) LoadStack(ctx context.Context) (Stack, error) {
	stack := Stack{tokens: map[string]string{}}
	for it, err := range s.items(ctx, beginningWith(keyOf("", skState))) {
		if err == nil {
			stack.tokens[it.SK] = it.Token
			switch it.SK {
			case skSettings:
				stack.Settings, err = unpack[plan.Settings](ctx, s, it)
			case skControls:
				stack.Controls, err = unpack[control.Controls](ctx, s, it)
			case skBaselines:
				stack.Baselines, err = unpack[[]access.ClusterARN](ctx, s, it)
			case skDeaf:
				stack.Deaf, err = unpack[time.Time](ctx, s, it)
			case skRemovals, skReversals:
				err = stack.setTally(ctx, s, it.SK == skReversals, it)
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
	var (
		stack Stack
		group errgroup.Group
	)
	group.Go(func() (err error) {
		stack, err = s.LoadStack(ctx)
		return err
	})
	st, err := s.loadOwn(ctx, cluster)
	if err := cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}
	return st, s.addStack(ctx, st, stack)
}

// LoadWith is Load for a caller that reads many clusters, and the stack once.
func (s *Store) LoadWith(ctx context.Context, cluster access.ClusterARN, stack Stack) (*State, error) {
	st, err := s.loadOwn(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return st, s.addStack(ctx, st, stack)
}

// loadOwn reads what is in a cluster's own partition.
func (s *Store) loadOwn(ctx context.Context, cluster access.ClusterARN) (*State, error) {
	st := &State{Cluster: cluster, Stored: desired.Stored{Cluster: cluster}, tokens: map[string]string{}, ledger: map[string]ledgerItem{}}
	for it, err := range s.items(ctx, beginningWith(keyOf(cluster, skState))) {
		if err == nil {
			st.tokens[it.SK] = it.Token
			switch it.SK {
			case skPointer:
				st.Stored.Pointer, err = unpack[desired.Pointer](ctx, s, it)
			case skControls:
				st.Controls, err = unpack[control.Controls](ctx, s, it)
			case skEnds:
				// The query returns this item after the controls.
				var ends acceptanceEnds
				ends, err = unpack[acceptanceEnds](ctx, s, it)
				ends.restoreTo(st.Controls)
			case skAudit:
				st.Audit, err = unpack[plan.Audit](ctx, s, it)
			case skDoors:
				st.Doors, err = unpack[doors.State](ctx, s, it)
			case skDrill:
				st.Drill, err = unpack[*drill.Drill](ctx, s, it)
			default:
				if it.SK == skLedger || strings.HasPrefix(it.SK, skKind) {
					st.ledger[it.SK] = ledgerItem{item: it}
				}
			}
		}
		if err != nil {
			return nil, err
		}
	}
	// A large ledger takes about as long to decode as the documents take to arrive.
	var group errgroup.Group
	group.Go(func() error { return s.loadLedger(ctx, st) })
	group.Go(func() error { return s.loadDocuments(ctx, &st.Stored) })
	err := group.Wait()
	st.Stored.Learnt = st.Ledger.Learnt
	return st, err
}

// addStack completes a cluster's state with the stack's, and with the baselines that cover the cluster.
func (s *Store) addStack(ctx context.Context, st *State, stack Stack) error {
	st.Stack = stack
	st.UseSettings(stack.Settings)
	for _, pattern := range stack.Baselines {
		if pattern.Covers(st.Cluster) {
			baseline, err := s.LoadWith(ctx, pattern, stack)
			if err != nil {
				return err
			}
			st.Stored.Baselines = append(st.Stored.Baselines, baseline.Stored)
		}
	}
	return nil
}

// Clusters lists the clusters that the table knows, managed or not, sorted.
func (s *Store) Clusters(ctx context.Context) ([]access.ClusterARN, error) {
	return s.listed(ctx, indexCluster, skCluster)
}

// listed returns the clusters in one of the index's partitions, where their items have a sort key.
func (s *Store) listed(ctx context.Context, partition, sk string) ([]access.ClusterARN, error) {
	var clusters []access.ClusterARN
	for it, err := range s.items(ctx, query{index: true, condition: expression.Key("gpk").Equal(expression.Value(partition))}) {
		if err != nil {
			return nil, err
		}
		// Only a cluster's own partition can list the cluster.
		if cluster := access.ClusterARN(it.GSK); it.key == keyOf(cluster, sk) {
			clusters = append(clusters, cluster)
		}
	}
	return clusters, nil
}

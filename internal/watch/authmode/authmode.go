// Package authmode watches a cluster's authentication mode.
package authmode

import (
	"context"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch"
)

var key = drift.Key{Kind: drift.AuthenticationMode}

// New returns the kind.
func New(in plan.Input) watch.AnyKind {
	return watch.Of(kind{want: in.Desired.Settings.AuthenticationMode, known: in.Ledger.Cluster.AuthMode})
}

type kind struct {
	// want is empty if any mode will do, and known if the cluster has never been read.
	want, known access.AuthMode
}

func (kind) Name() drift.Watched               { return ledger.ModeKind }
func (kind) MakesCalls() bool                  { return false }
func (kind) Show(mode *access.AuthMode) string { return string(*mode) }
func (k kind) Declared() bool                  { return k.want != "" }

func (k kind) Read(_ context.Context, cluster drift.Cluster) (map[drift.Key]*access.AuthMode, error) {
	return map[drift.Key]*access.AuthMode{key: new(later(k.known, cluster.AuthMode))}, nil
}

// later returns the later of two modes. A mode never goes back, so a read or an event that says it has is stale.
func later(a, b access.AuthMode) access.AuthMode {
	if a.StepsTo(b) > 0 {
		return b
	}
	return a
}

func (kind) About(call access.Change) []drift.Key {
	if call.Call == access.UpdateCluster && (call.Sets == nil || call.Sets.AuthMode != "") {
		return []drift.Key{key}
	}
	return nil
}

func (kind) Apply(update access.Update, before, _ *access.AuthMode) *access.AuthMode {
	if before == nil {
		return nil
	}
	return new(later(*before, update.AuthMode))
}

func (k kind) Compare(_ drift.Key, _, live *access.AuthMode) *drift.Finding {
	if k.want == "" || live == nil || *live == k.want {
		return nil
	}
	return &drift.Finding{Key: key, Severity: drift.Warning, WantMode: k.want, LiveMode: *live}
}

// Weakened reports every change, since each changes who gets in. The released JSON has the earlier mode as the desired one.
func (kind) Weakened(_ drift.Key, before, after *access.AuthMode) *drift.Weakening {
	if before == nil || after == nil || before.StepsTo(*after) <= 0 {
		return nil
	}
	return &drift.Weakening{
		Finding: drift.Finding{Key: key, Severity: drift.Warning, WantMode: *before, LiveMode: *after}, Final: true,
		Reason: "the change cannot be taken back, and eksdrift never changes the mode by itself",
	}
}

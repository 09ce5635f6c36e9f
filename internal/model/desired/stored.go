package desired

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/access"
)

// Revision describes one immutable version of a source.
type Revision struct {
	Source SourceName `json:"source"`
	// Number rises with every new revision of any of the cluster's sources.
	Number  int       `json:"number"`
	Origin  Origin    `json:"origin,omitempty"`
	Entries int       `json:"entries"`
	Author  string    `json:"author"`
	Created time.Time `json:"created"`
	// Pushed is when the source was last pushed, changed or not.
	Pushed time.Time `json:"pushed"`
	// Settings are the cluster's as this revision left them, whether or not it brought any.
	Settings Settings `json:"settings,omitzero"`
	// Replaced holds the settings from before this revision, and is nil if the revision brought none.
	Replaced *Settings `json:"replaced,omitempty"`
	// ControlPlane lists the keys of that section that the revision declares.
	ControlPlane []PlaneKey `json:"controlPlane,omitempty"`
	// Key is where the store keeps the document.
	Key string `json:"key,omitempty"`
}

// Pointer names the current revision of each of a cluster's sources. Moving it is what makes
// a push of any size atomic.
type Pointer struct {
	Sources      map[SourceName]Revision `json:"sources,omitempty"`
	Settings     Settings                `json:"settings"`
	LastRevision int                     `json:"lastRevision"`
	// Changed is when a source was last revised or forgotten.
	Changed time.Time `json:"changed,omitzero"`
	// SettingsPushed is when a push last brought settings, changed or not.
	SettingsPushed time.Time `json:"settingsPushed,omitzero"`
	// Snapshot counts the times that a snapshot was pushed while the cluster had none.
	Snapshot int `json:"snapshot,omitempty"`
	// Yielded holds the principals of the snapshot that another source has declared, so that the snapshot no longer counts for them.
	Yielded []access.Principal `json:"yielded,omitempty"`
	// BreakGlass holds the principals whose last declaration was as break-glass.
	BreakGlass []access.Principal `json:"breakGlass,omitempty"`
	// Edits says which of the last pushes changed whose declaration, since several pushes can come between two runs.
	Edits map[access.Principal]Edit `json:"edits,omitempty"`
}

// Revisions lists the current revisions, by source.
func (p Pointer) Revisions() []Revision {
	var revisions []Revision
	for _, name := range slices.Sorted(maps.Keys(p.Sources)) {
		revisions = append(revisions, p.Sources[name])
	}
	return revisions
}

// Latest returns the revision that was pushed last, or the zero Revision.
func Latest(revisions []Revision) Revision {
	var latest Revision
	for _, revision := range revisions {
		if revision.Pushed.After(latest.Pushed) {
			latest = revision
		}
	}
	return latest
}

// Stored is a cluster's pointer with the documents that it names, sorted by source. A baseline
// is stored in the same way, under its pattern.
type Stored struct {
	Cluster   access.ClusterARN
	Pointer   Pointer
	Documents []Document
	// Baselines holds those whose pattern the cluster fits, sorted by pattern.
	Baselines []Stored
	// Unwatched is set for a cluster outside the stack's accounts and regions.
	Unwatched bool
	Learnt    Learnt
}

// TakesBaselines reports whether baselines apply. A stray event from elsewhere must not be
// enough for a pattern to take a cluster over.
func (s Stored) TakesBaselines() bool { return s.HasOwnSource() || !s.Unwatched }

func (s Stored) activeBaselines() []Stored {
	if !s.TakesBaselines() {
		return nil
	}
	return s.Baselines
}

// Managed reports whether anything is declared. A cluster without a source is unmanaged,
// which never means that nobody may have access.
func (s Stored) Managed() bool {
	return s.HasOwnSource() || slices.ContainsFunc(s.activeBaselines(), Stored.HasOwnSource)
}

// HasOwnSource reports whether the cluster has a source of its own. Without one, only its baselines'
// principals are compared.
func (s Stored) HasOwnSource() bool { return len(s.Documents) > 0 }

// ChangedSince reports whether a source, of the cluster or of a baseline, was revised or forgotten after a time.
func (s Stored) ChangedSince(t time.Time) bool {
	return s.Pointer.Changed.After(t) || slices.ContainsFunc(s.activeBaselines(), func(b Stored) bool { return b.ChangedSince(t) })
}

// Revisions lists the current revisions of the cluster's sources and of its baselines'.
func (s Stored) Revisions() []Revision {
	revisions := s.Pointer.Revisions()
	for _, baseline := range s.activeBaselines() {
		for _, revision := range baseline.Pointer.Revisions() {
			revision.Source = qualified(baseline.Cluster, revision.Source)
			revisions = append(revisions, revision)
		}
	}
	return revisions
}

// Current returns the documents as they now count: the snapshot without its yielded principals,
// and the cluster's settings on the first document alone.
func (s Stored) Current() []Document {
	documents := slices.Clone(s.Documents)
	for i, doc := range documents {
		documents[i] = doc.withoutYielded(s.Pointer.Yielded)
		documents[i].Settings = nil
	}
	if len(documents) > 0 {
		documents[0].Settings = &s.Pointer.Settings
	}
	return documents
}

// State merges the stored sources. A baseline's own state keeps its templates.
func (s Stored) State() (State, error) {
	merged := s.stateOfCluster
	if s.Cluster.IsPattern() {
		merged = func() (State, error) { return Merge(s.Current()) }
	}
	state, err := merged()
	for _, p := range s.Pointer.BreakGlass {
		state.BreakGlass[p] = true
	}
	return state, err
}

// PushedAt returns when one of the given sources was last pushed.
func (s Stored) PushedAt(sources []SourceName) time.Time {
	if len(sources) == 0 {
		return time.Time{}
	}
	revisions := access.Filter(s.Revisions(), func(r Revision) bool { return slices.Contains(sources, r.Source) })
	return Latest(revisions).Pushed
}

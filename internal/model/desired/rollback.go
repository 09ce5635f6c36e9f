package desired

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"eksdrift/internal/model/access"
)

// Rollback is the return of a source to an earlier revision.
type Rollback struct {
	To Revision
	// Settings are what the cluster's are to be, or nil if they stay.
	Settings *Settings
}

// Rollback picks the revision to return to from all that there have been, newest first. Source
// and number may be zero.
func (p Pointer) Rollback(history []Revision, source SourceName, number int) (Rollback, error) {
	to, err := p.rollbackTarget(history, source, number)
	if err != nil {
		return Rollback{}, err
	}
	if settings := p.settingsAt(history, to); !sameSettings(settings, p.Settings) {
		return Rollback{To: to, Settings: &settings}, nil
	}
	return Rollback{To: to}, nil
}

// settingsAt returns the cluster's settings once a source is back at a revision. If that source
// brought the settings of the time, and no other source has brought any since, they return whole,
// even if the cluster was forgotten meanwhile. Otherwise only the source's own later changes are
// undone, and not even those once a forget or another source has cleared the settings.
func (p Pointer) settingsAt(history []Revision, to Revision) Settings {
	settings, next := p.Settings, p.Settings
	onlySource, cleared := true, false
	for _, r := range history {
		if r.Replaced == nil {
			continue
		}
		// Between two revisions, only a forget changes the settings.
		cleared, next = cleared || !sameSettings(r.Settings, next), *r.Replaced
		switch {
		case r.Source != to.Source:
			onlySource, cleared = false, cleared || sameSettings(r.Settings, Settings{})
		case r.Number > to.Number && !cleared:
			settings = settings.reverted(r.Settings, *r.Replaced)
		case r.Number <= to.Number && onlySource:
			return to.Settings
		}
	}
	return settings
}

func (p Pointer) rollbackTarget(history []Revision, source SourceName, number int) (Revision, error) {
	revisions := access.Filter(history, func(r Revision) bool {
		return (source == "" || r.Source == source) && (number == 0 || r.Number == number)
	})
	switch {
	case len(revisions) == 0:
		return Revision{}, errors.New("there is no such revision")
	case number != 0:
		return revisions[0], nil
	case slices.ContainsFunc(revisions, func(r Revision) bool { return r.Source != revisions[0].Source }):
		return Revision{}, errors.New("it has had several sources, so give --source or --to")
	}
	current, stored := p.Sources[revisions[0].Source]
	for _, revision := range revisions {
		if !stored || revision.Number < current.Number {
			return revision, nil
		}
	}
	return Revision{}, fmt.Errorf("source %s has no revision before its current one", current.Source)
}

// reverted undoes a change of settings: each setting that still has its value in from gets its value in to.
func (s Settings) reverted(from, to Settings) Settings {
	revert(&s.Mode, from.Mode, to.Mode)
	revert(&s.AuthenticationMode, from.AuthenticationMode, to.AuthenticationMode)
	revert(&s.TrustedWriters, from.TrustedWriters, to.TrustedWriters)
	revert(&s.Ignore, from.Ignore, to.Ignore)
	revert(&s.Settle, from.Settle, to.Settle)
	revert(&s.MaxRemovals, from.MaxRemovals, to.MaxRemovals)
	return s
}

func revert[T Mode | access.AuthMode | access.Patterns | *time.Duration | *int](setting *T, from, to T) {
	if reflect.DeepEqual(*setting, from) {
		*setting = to
	}
}

package desired

import "time"

// Retire works out what becomes of the sources of a cluster that was deleted. Those pushed until the cluster was last
// known to exist are forgotten, and later ones are meant for a successor. What stays may be only a part of the successor's
// desired state, so the mode falls back to alert unless one of those later pushes brought the settings.
func (s Stored) Retire(lastAlive time.Time, author string, now time.Time) (Change, error) {
	push := Push{Author: author, Time: now}
	for _, doc := range s.Documents {
		if !s.Pointer.Sources[doc.Source].Pushed.After(lastAlive) {
			push.Forget = append(push.Forget, doc.Source)
		}
	}
	if len(push.Forget) > 0 && !s.Pointer.SettingsPushed.After(lastAlive) {
		s.Pointer.Settings.Mode = Alert
	}
	change, err := s.Apply(push)
	change.Next.Pointer.Edits = nil // No push is to blame for what the successor lacks.
	return change, err
}

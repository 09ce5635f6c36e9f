package desired

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/access"
)

const (
	// editsLast is how long after a push the next one keeps its edits. A run has normally taken them in within a minute.
	editsLast = time.Hour
	// maxEdits keeps the pointer small, which every run reads.
	maxEdits = 50
)

// Edit is a push that changed a principal's declaration.
type Edit struct {
	Author string    `json:"author"`
	Time   time.Time `json:"time"`
}

// noteEdits remembers whose declarations a push changes, for as many as there is room.
func (c *Change) noteEdits(push Push) {
	edits := map[access.Principal]Edit{}
	maps.Copy(edits, c.Next.Pointer.Edits)
	maps.DeleteFunc(edits, func(_ access.Principal, e Edit) bool { return push.Time.Sub(e.Time) > editsLast })
	for _, changed := range c.Entries {
		delete(edits, changed.Principal)
		if len(edits) < maxEdits {
			edits[changed.Principal] = Edit{Author: push.Author, Time: push.Time}
		}
	}
	c.Next.Pointer.Edits = edits
}

// Editor returns the author of the push that last changed a principal's declaration, or "" if that is not known.
func (s Stored) Editor(p access.Principal) string {
	edit, known := s.Pointer.Edits[p]
	// A baseline names templates and not principals, so a later revision of a baseline may have changed anyone.
	if !known || slices.ContainsFunc(s.activeBaselines(), func(b Stored) bool { return b.ChangedSince(edit.Time) }) {
		return ""
	}
	return edit.Author
}

package guard

import (
	"fmt"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Writes are the writes of an order, which a person asks for by name, outside any plan.
type Writes struct {
	Steps []drift.Step
	// Urgent passes pauses, as grants and revocations do.
	Urgent bool
	// Rebind lets a recreated principal be given access.
	Rebind bool
	// Force passes the last admin.
	Force bool
}

// RefusedError says which guard refuses an order.
type RefusedError struct {
	Guard     Name
	Principal access.Principal
	Reason    string
}

func (e *RefusedError) Error() string {
	if e.Principal == "" {
		return "refused: " + e.Reason
	}
	return fmt.Sprintf("refused for %s: %s", e.Principal, e.Reason)
}

// NeedsOtherAdmin reports whether a step of an order may be taken only while another admin
// works. An entry that is known to admit nobody is no admin to lose.
func (s Situation) NeedsOtherAdmin(order Writes, step drift.Step) bool {
	return step.RemovesAdmin && !order.Force && !s.Live.Dead(step.Principal)
}

// Check refuses an order as a whole, or not at all.
func (s Situation) Check(order Writes) error {
	if len(s.Pauses) > 0 && !order.Urgent && len(order.Steps) > 0 {
		return &RefusedError{Guard: Paused, Reason: s.pauseReason()}
	}
	for _, step := range order.Steps {
		p := step.Principal
		if s.Live.OwnedByAWS(p) {
			return &RefusedError{Guard: Protected, Principal: p, Reason: "AWS manages this entry"}
		}
		gives := step.Call == access.CreateEntry || !s.Live.Entry(p).Covers(step.Apply(s.Live.Entry(p)))
		rebinds := order.Rebind && s.Live.Identities[p].Presence != drift.Gone
		if guard, reason := s.identityProblem(p); gives && guard != "" && !rebinds {
			return &RefusedError{Guard: guard, Principal: p, Reason: reason}
		}
		if s.NeedsOtherAdmin(order, step) && !s.adminRemains(order.Steps) {
			return &RefusedError{Guard: LastAdmin, Principal: p, Reason: s.noOtherAdmin()}
		}
	}
	return nil
}

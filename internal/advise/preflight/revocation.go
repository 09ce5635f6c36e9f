package preflight

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// checkRevocations looks for access that the plan gives to a principal that is revoked.
func (ch *checker) checkRevocations() {
	written := access.Filter(slices.Concat(ch.entries, ch.associations), writes)
	if ch.ControlsErr != nil && len(written) > 0 {
		ch.report.cannotCheck("whether a principal is revoked: %v", ch.ControlsErr)
	}
	told := map[access.Principal]bool{}
	for _, c := range written {
		p := c.After.Principal
		if order, revoked := ch.Controls.Revocation(p); revoked && !told[p] {
			told[p] = true
			ch.report.predict(c, Problem{
				Kind: Revoked,
				Summary: fmt.Sprintf("%s revoked this principal at %s, so the stack deletes its entry while the apply runs, which then fails",
					order.By, order.At.UTC().Format(time.RFC3339)),
				Fix: fmt.Sprintf("Remove the principal from the configuration, or ask whoever revoked it to run `%s`.",
					plain.Command("eksdrift", "revoke", string(p), "--lift", "--cluster", string(ch.Cluster))),
			})
		}
	}
}

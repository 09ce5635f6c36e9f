package message_test

import (
	"strings"
	"testing"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	. "eksdrift/internal/sim/scene"
)

func TestAdviceFitsTheFinding(t *testing.T) {
	node := (&access.Entry{Principal: Role("nodes"), Type: access.EC2Linux}).Normal()
	paused, pushed := unrepaired(entry(Dev, Edit), nil), unrepaired(entry(Dev, Edit), nil)
	paused.Guard, pushed.Cause = guard.Paused, drift.Cause{Kind: drift.PushCause}
	for name, c := range map[string]struct {
		update       alert.Update
		says, spares string
	}{
		"a pause may be the stack's":            {paused, "eksdrift resume --all\n", "accept"},
		"nodes cannot do without their entry":   {unrepaired(node, nil), "retire its node group", "accept"},
		"an admin has no node group":            {repaired(entry(Platform, Admin), nil), "change desired state first", "node"},
		"accepting after a push overrides that": {pushed, "in spite of the push", "Keep the change"},
	} {
		t.Run(name, func(t *testing.T) {
			if text := of(c.update).Text(); !strings.Contains(text, c.says) || strings.Contains(text, c.spares) {
				t.Errorf("want %q and no %q in:\n%s", c.says, c.spares, text)
			}
		})
	}
}

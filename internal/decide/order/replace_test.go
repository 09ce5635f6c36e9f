package order_test

import (
	"testing"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

func TestReplace(t *testing.T) {
	replace, remade := oncall.Replace(webDev), []string{"delete the entry", "create the entry"}
	check(t, map[string]row{
		"it changes a type": {order: replace, declared: node(), live: entry(webDev), steps: remade, severity: drift.Warning},
		"it binds a recreated principal": {
			order: replace, declared: entry(webDev), live: entry(webDev), given: recreated, steps: remade, severity: drift.Warning,
		},
		"it remakes a node group's entry": {order: replace, live: entry(webDev), given: ofNodeGroup, steps: remade, severity: drift.Warning},
		"it keeps granted access": {
			order: replace, declared: entry(webDev), live: entry(webDev, edit), given: grantedEdit,
			steps: []string{"delete the entry", "create the entry", "associate AmazonEKSEditPolicy (cluster)"}, severity: drift.Warning,
		},
		"it is refused for an undeclared principal": {order: replace, live: entry(webDev), refusal: "is not declared"},
		"it is refused for an ignored principal":    {order: replace, declared: entry(webDev), given: ignored, refusal: "is not declared"},
		"it is refused for a revoked principal":     {order: replace, declared: entry(webDev), given: revoked, refusal: "was revoked by"},
		"it is refused while paused":                {order: replace, declared: entry(webDev), given: paused, refusal: "paused writes"},
		"it is refused for the last admin": {
			order: replace, declared: entry(webDev, admin), live: entry(webDev, admin), given: noOtherAdmin, refusal: guard.NoOtherAdmin,
		},
		"it is refused where the mode in effect is alert": {
			order: replace, declared: entry(webDev), given: func(f *order.Facts) { f.Stack.Settings.MaxMode = desired.Alert },
			refusal: "the mode in effect is alert",
		},
	})
}

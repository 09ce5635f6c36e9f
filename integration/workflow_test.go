//go:build integration

package integration

import (
	"path/filepath"
	"testing"
)

func TestTheWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	workflows, err := filepath.Glob(inCheckout(t, "infra/github/*.yml"))
	check(t, err)
	if len(workflows) == 0 {
		t.Fatal("there is no workflow")
	}
	actionlint := isolated(t, tool(t, "actionlint/bin/actionlint"))
	actionlint.run(t, append([]string{"-shellcheck", tool(t, "actionlint/bin/shellcheck")}, workflows...)...)
}

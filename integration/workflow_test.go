//go:build integration

package integration

import (
	"path/filepath"
	"testing"
)

func TestTheWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{".github/workflows", "infra/github"} {
		workflows, err := filepath.Glob(inCheckout(t, folder+"/*.yml"))
		check(t, err)
		if len(workflows) == 0 {
			t.Fatalf("there is no workflow in %s", folder)
		}
		actionlint := isolated(t, tool(t, "actionlint/bin/actionlint"))
		actionlint.run(t, append([]string{"-shellcheck", tool(t, "actionlint/bin/shellcheck")}, workflows...)...)
	}
}

//go:build integration

package integration

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

// cfnLint is cfn-lint's entry point. The launcher in its conda package does not start.
const cfnLint = "from cfnlint.runner import main; main()"

func TestTemplates(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(inCheckout(t, "infra/*.yaml"))
	check(t, err)
	for _, path := range append(paths, inCheckout(t, "template.yaml")) {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		t.Run(name+" passes cfn-lint", func(t *testing.T) {
			python(t).run(t, "-c", cfnLint, path)
		})
		t.Run(name+" is transformed and created", func(t *testing.T) {
			template := transform(t, path)
			startMoto(t).createStack(t, name, template, requiredParameters(t, template))
		})
	}
}

// requiredParameters gives a value to each parameter that has no default.
func requiredParameters(t *testing.T, template string) map[string]string {
	t.Helper()
	samples := memberParameters()
	type parameter struct{ Default json.RawMessage }
	values := map[string]string{}
	for name, p := range decode[struct{ Parameters map[string]parameter }](t, template).Parameters {
		if p.Default != nil {
			continue
		}
		values[name] = samples[name]
		if values[name] == "" {
			t.Fatalf("parameter %s has no default; give it a sample in requiredParameters", name)
		}
	}
	return values
}

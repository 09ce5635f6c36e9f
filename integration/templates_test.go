//go:build integration

package integration

import (
	"encoding/json"
	"maps"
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
	maps.Copy(samples, pagerDutyParameters())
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

func pagerDutyParameters() map[string]string {
	const topics = "arn:aws:sns:" + region + ":" + account + ":"
	bucket, key, _ := strings.Cut(strings.TrimPrefix(codeURI, "s3://"), "/")
	return map[string]string{
		"PagerTopicArn": topics + "pager", "AlertTopicArn": topics + "alerts", "RoutingKey": strings.Repeat("0", 32),
		"CodeBucket": bucket, "CodeKey": key,
	}
}

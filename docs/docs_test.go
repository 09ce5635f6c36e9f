// These tests hold the manual to the product. The CLI reference has its own, in internal/cli.
package docs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"eksdrift/internal/format/statefile"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

// pages returns the text of the README and of every page, by path.
func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[path] = string(content)
	}
	return all
}

var (
	yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	anyBlock  = regexp.MustCompile("(?s)```.*?```")
	link      = regexp.MustCompile(`\]\(([^)]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

// asDocument completes an example of desired state, and reports false for other YAML.
func asDocument(example string) (string, bool) {
	const head = "apiVersion: eksdrift/v1\ncluster: arn:aws:eks:eu-west-1:111122223333:cluster/prod\n"
	switch {
	case strings.Contains(example, "apiVersion: eksdrift"):
		return example, true
	case strings.HasPrefix(example, "settings:"):
		return head + example + "entries: []\n", true
	case strings.Contains(example, "- principal:"):
		return head + "entries:\n" + strings.Replace(example, "entries:\n", "", 1), true
	}
	return example, false
}

func TestEveryYAMLExampleIsValid(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("eksdrift.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for path, text := range pages(t) {
		for _, block := range yamlBlock.FindAllStringSubmatch(text, -1) {
			example, ours := asDocument(block[1])
			var value map[string]any
			if err := yaml.Unmarshal([]byte(example), &value); err != nil {
				t.Errorf("%s: %v in\n%s", path, err, example)
			}
			if !ours {
				continue
			}
			checked++
			if _, problems := statefile.Parse(path, strings.NewReader(example)); len(problems) > 0 {
				t.Errorf("%v in\n%s", problems, example)
			}
			if err := schema.Validate(value); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			value["entries"] = []any{map[string]any{"principal": "web-dev"}}
			if schema.Validate(value) == nil {
				t.Error("the schema takes a principal that is no ARN")
			}
		}
	}
	if checked == 0 {
		t.Error("no example was found")
	}
}

func anchors(text string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(anyBlock.ReplaceAllString(text, ""), -1) {
		words := regexp.MustCompile(`[^a-z0-9 _-]`).ReplaceAllString(strings.ToLower(match[1]), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for path, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(anyBlock.ReplaceAllString(text, ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			if strings.HasPrefix(file, "https://") {
				continue
			}
			target := filepath.Join(filepath.Dir(path), file)
			if file == "" {
				target = path
			}
			content, _ := os.ReadFile(target)
			if _, err := os.Stat(target); err != nil || (anchor != "" && !slices.Contains(anchors(string(content)), anchor)) {
				t.Errorf("%s links to %s", path, match[1])
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	all := pages(t)
	for path := range all {
		if !strings.Contains(path, "README") && !strings.Contains(all["../README.md"], "](docs/"+path+") |") {
			t.Errorf("the README's table lacks %s", path)
		}
	}
}

func TestTheREADMEShowsRealOutput(t *testing.T) {
	// Other tests hold these files to what the product prints.
	sources := []string{"../internal/cli/testdata/script/plan.txtar", "alerts.md"}
	samples := regexp.MustCompile("(?s)```text\n(.*?)```").FindAllStringSubmatch(pages(t)["../README.md"], -1)
	if len(samples) != len(sources) {
		t.Fatalf("the README has %d samples", len(samples))
	}
	for i, source := range sources {
		if content, err := os.ReadFile(source); err != nil || !strings.Contains(string(content), samples[i][1]) {
			t.Errorf("the README's sample is no longer the one in %s: %v", source, err)
		}
	}
}

func TestTheREADMERepeatsTheMeasuredFigures(t *testing.T) {
	all := pages(t)
	for _, pattern := range []struct{ row, headline string }{
		{`3000 entries: p99 +\| ([\d.]+ s)`, "is back %s after its event"},
		{`association, 3000 entries: EKS calls +\| (\d+)`, "for %s EKS calls"},
		{"`plan` of 200 entries: time .*?\\(([\\d.]+ s)", "`plan` of 200 entries takes %s"},
		{"`terraform plan` of 200 entries +\\| ([\\d.]+ s)", "`terraform plan` takes %s"},
		{`A month of 100 clusters of 100 entries +\| (\$[\d.]+)`, "cost %s a month"},
	} {
		measured := regexp.MustCompile(pattern.row).FindStringSubmatch(all["performance.md"])
		if measured == nil {
			t.Fatalf("performance.md has no row like %s", pattern.row)
		}
		if want := fmt.Sprintf(pattern.headline, measured[1]); !strings.Contains(all["../README.md"], want) {
			t.Errorf("the README should say %q", want)
		}
	}
}

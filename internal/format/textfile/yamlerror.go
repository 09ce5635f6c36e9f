package textfile

import (
	"bytes"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// templateVariable matches what envsubst, Terraform, Helm and Jinja fill in, and none of EKS's own templates.
var templateVariable = regexp.MustCompile(`\$\{[^}]*\}|\{\{[\s.-][^}]*\}\}|\{%[^}]*%\}`)

// refuseYAML words a syntax error, which the library gives only as text.
func refuseYAML(s source, err error, report *Report) {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause, line := parts[2], max(line, 1)
	if strings.Contains(cause, "exceeded max depth") {
		refuseDepth(s.line(line), report)
		return
	}
	if Size(len(s.text)) <= MiB { // Beyond that, the search would hold up the refusal.
		lines := bytes.SplitAfter(s.text, []byte("\n"))
		line = firstFailingLine(lines, err)
		if variable := templateVariable.Find(lines[line-1]); variable != nil {
			report.Error(s.line(line), fmt.Sprintf("the placeholder %q keeps this from being YAML", variable),
				"put the real value in its place, or render the template first, as envsubst does")
			return
		}
	}
	report.Error(s.line(line), "this is not valid YAML: "+cause, yamlFix(cause))
}

// firstFailingLine finds the shortest start of the text that fails in the same way. The library
// names the line where the enclosing list began, which can be far from the mistake.
func firstFailingLine(lines [][]byte, failure error) int {
	return 1 + sort.Search(len(lines)-1, func(i int) bool {
		err := decodeYAML(bytes.Join(lines[:i+1], nil), func(*yaml.Node) {})
		return err != nil && err.Error() == failure.Error()
	})
}

// yamlFix returns the fix for one of the library's errors.
func yamlFix(cause string) string {
	switch {
	case strings.Contains(cause, "cannot start any token"), strings.Contains(cause, "tab character"):
		return "indent with plain spaces, not tabs, and remove or quote text that begins with `, @ or %"
	case strings.Contains(cause, "unknown anchor"), strings.Contains(cause, "alphabetic or numeric"):
		return "put a value that begins with * in quotes, or define the anchor before its use"
	case strings.Contains(cause, "end of stream"), strings.Contains(cause, "expected ','"):
		return "close every quote and bracket, and put a value that holds {{ in quotes"
	}
	return "check the indentation here, use plain spaces and hyphens, and put values with special characters in quotes"
}

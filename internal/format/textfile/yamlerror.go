package textfile

import (
	"bytes"
	"regexp"
	"sort"
	"strconv"
	"strings"
)

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// typographicDash finds an item of a list whose dash a word processor has replaced.
var typographicDash = regexp.MustCompile(`(?m)^ *[\x{2010}-\x{2015}\x{2212}] `)

const plainDashFix = "replace the typographic dash that begins an item with a plain one: -"

// refuseYAML words a syntax error, which the library gives only as text.
func refuseYAML(s source, err error, report *Report) {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause, line := parts[2], max(line, 1)
	if strings.Contains(cause, "exceeded max depth") {
		refuseDepth(s.line(line), report)
		return
	}
	lines := bytes.SplitAfter(s.text, []byte("\n"))
	if Size(len(s.text)) <= MiB { // Beyond that, the search would hold up the refusal.
		line = firstFailingLine(lines, err)
	}
	report.Error(s.line(line), "this is not valid YAML: "+cause, yamlFix(cause, lines[:min(line, len(lines))]))
}

// firstFailingLine finds the shortest start of the text that fails in the same way. The library
// names the line where the enclosing list began, which can be far from the mistake.
func firstFailingLine(lines [][]byte, failure error) int {
	return 1 + sort.Search(len(lines)-1, func(i int) bool {
		_, err := decodeYAML(bytes.Join(lines[:i+1], nil))
		return err != nil && err.Error() == failure.Error()
	})
}

// yamlFix guesses the cure from the lines up to the failing one.
func yamlFix(cause string, lines [][]byte) string {
	line := string(lines[len(lines)-1])
	// A key that lacks its space fails only on the next line.
	lastTwo := bytes.Join(lines[max(0, len(lines)-2):], nil)
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
	switch {
	case bytes.HasPrefix(lines[0], []byte("Name: ")) && len(lines) > 1 && bytes.HasPrefix(lines[1], []byte("Namespace: ")):
		return "this is what `kubectl describe` prints, so use `kubectl get` with `-o yaml` instead"
	case strings.ContainsAny(indent, "\t\u00a0"):
		return "indent with plain spaces, not tabs or no-break spaces"
	case bytes.Contains(lastTwo, []byte(":\u00a0")):
		return "replace the no-break space after the colon, here or on the line above, with a plain one"
	case typographicDash.Match(lastTwo):
		return plainDashFix
	case strings.HasPrefix(line, "```"):
		return "remove the Markdown fence"
	case strings.HasPrefix(line, "<<<<<<<"), strings.HasPrefix(line, "======="):
		return "resolve the merge conflict"
	case strings.Contains(cause, "unknown anchor"), strings.Contains(cause, "alphabetic or numeric"):
		return "put a value that begins with * in quotes, or define the anchor before its use"
	case strings.Contains(cause, "end of stream"), strings.Contains(cause, "expected ','"):
		return "close every quote and bracket, and put a value that holds {{ in quotes"
	}
	return "check the indentation here, and put values with special characters in quotes"
}

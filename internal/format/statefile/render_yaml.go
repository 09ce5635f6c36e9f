package statefile

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	// alwaysQuoted matches patterns, templates, and text that is not all visible ASCII. The library
	// would leave a typographic quote bare, and Parse refuses that.
	alwaysQuoted = regexp.MustCompile(`[*{]|[^!-~]`)
	// unprintable matches what the library leaves unescaped though nobody can see it, such as a
	// no-break space, or a direction override that a terminal would obey.
	unprintable = regexp.MustCompile(`[^\pL\pM\pN\pP\pS \n]`)
)

// marshalYAML returns a value as YAML, with a margin before each line.
func marshalYAML[T writtenDocument | []writtenEntry | *writtenPlane](value T, margin string) (string, error) {
	var root yaml.Node
	if err := root.Encode(value); err != nil {
		return "", err
	}
	setStyles(&root)
	var text, out strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&root), encoder.Close())
	for line := range strings.Lines(unprintable.ReplaceAllStringFunc(text.String(), escape)) {
		out.WriteString(margin + line)
	}
	return out.String(), err
}

// escape spells a character as Go does. That is YAML's way too in double quotes, which alwaysQuoted ensures.
func escape(char string) string { return strings.Trim(strconv.Quote(char), `"`) }

// setStyles lays YAML out as the manual does: a policy or a list of one value takes one line, and
// double quotes are preferred, since only they can hold escapes.
func setStyles(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && (n.Style != 0 || alwaysQuoted.MatchString(n.Value)) {
		n.Style = yaml.DoubleQuotedStyle
	}
	if n.Kind == yaml.SequenceNode && len(n.Content) == 1 && n.Content[0].Kind == yaml.ScalarNode {
		n.Style = yaml.FlowStyle
	}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 && n.Content[i-1].Value == "policies" {
			for _, policy := range child.Content {
				policy.Style = yaml.FlowStyle
			}
		}
		setStyles(child)
	}
}

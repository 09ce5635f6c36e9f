package eventsim

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Pattern is a rule's event pattern.
type Pattern struct{ root matcher }

// matcher tests a decoded JSON value, which may be absent.
type matcher func(value any, present bool) bool

// ParsePattern reads a pattern. It knows exact values, prefix, suffix, wildcard, equals-ignore-case, exists,
// anything-but and $or. Any other operator is an error, so that a misspelt one cannot pass.
func ParsePattern(text []byte) (Pattern, error) {
	var tree any
	if err := json.Unmarshal(text, &tree); err != nil {
		return Pattern{}, fmt.Errorf("event pattern: %w", err)
	}
	root, err := compileObject(tree)
	if err != nil {
		return Pattern{}, fmt.Errorf("event pattern: %w", err)
	}
	return Pattern{root: root}, nil
}

// Matches reports whether the JSON of an event matches.
func (p Pattern) Matches(event []byte) bool {
	var tree any
	return json.Unmarshal(event, &tree) == nil && p.root(tree, true)
}

func compileObject(pattern any) (matcher, error) {
	fields, ok := pattern.(map[string]any)
	if !ok || len(fields) == 0 {
		return nil, fmt.Errorf("%v must be an object with fields, or a list of values", pattern)
	}
	var all []matcher
	for name, sub := range fields {
		m, err := compileField(name, sub)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, m)
	}
	return func(value any, present bool) bool {
		return !slices.ContainsFunc(all, func(m matcher) bool { return !m(value, present) })
	}, nil
}

func compileField(name string, pattern any) (matcher, error) {
	list, isList := pattern.([]any)
	if name == "$or" {
		return compileAny(list, compileObject)
	}
	var m matcher
	var err error
	if isList {
		m, err = compileAny(list, compileValue)
	} else {
		m, err = compileObject(pattern)
	}
	return func(parent any, _ bool) bool {
		fields, _ := parent.(map[string]any)
		value, present := fields[name]
		if items, ok := value.([]any); ok && len(items) > 0 {
			return slices.ContainsFunc(items, func(item any) bool { return m(item, true) })
		} else if ok {
			return m(nil, false)
		}
		return m(value, present)
	}, err
}

func compileAny(patterns []any, compile func(any) (matcher, error)) (matcher, error) {
	if len(patterns) == 0 {
		return nil, errors.New("needs a list that is not empty")
	}
	choices := make([]matcher, len(patterns))
	for i, pattern := range patterns {
		var err error
		choices[i], err = compile(pattern)
		if err != nil {
			return nil, err
		}
	}
	return func(value any, present bool) bool {
		return slices.ContainsFunc(choices, func(m matcher) bool { return m(value, present) })
	}, nil
}

func compileValue(pattern any) (matcher, error) {
	switch p := pattern.(type) {
	case []any:
		return nil, errors.New("a list cannot hold a list")
	case map[string]any:
		for name, operand := range p {
			if len(p) == 1 {
				return compileOperator(name, operand)
			}
		}
		return nil, fmt.Errorf("%v must name one operator", p)
	default:
		return func(value any, present bool) bool { return present && value == pattern }, nil
	}
}

func compileOperator(name string, operand any) (matcher, error) {
	if want, ok := operand.(bool); ok && name == "exists" {
		return func(value any, present bool) bool {
			_, isObject := value.(map[string]any) // Only leaves exist.
			return (present && !isObject) == want
		}, nil
	}
	if name == "anything-but" {
		list, ok := operand.([]any)
		if !ok {
			list = []any{operand}
		}
		excluded, err := compileAny(list, compileValue)
		return func(value any, present bool) bool { return present && !excluded(value, true) }, err
	}
	text, isText := operand.(string)
	quoted := regexp.QuoteMeta(text)
	expression, known := map[string]string{
		"prefix":             "^" + quoted,
		"suffix":             quoted + "$",
		"equals-ignore-case": "(?i)^" + quoted + "$",
		"wildcard":           "(?s)^" + strings.ReplaceAll(quoted, `\*`, ".*") + "$",
	}[name]
	if !known || !isText {
		return nil, fmt.Errorf("operator %q with %v is not known", name, operand)
	}
	re, err := regexp.Compile(expression)
	return func(value any, _ bool) bool {
		s, ok := value.(string)
		return ok && re.MatchString(s)
	}, err
}

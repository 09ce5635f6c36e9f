package terraform

import (
	"regexp"
	"strings"
)

// step is one part of an address or a reference, such as this["ci"]. The key has its brackets.
type step struct{ name, key string }

var stepForm = regexp.MustCompile(`([^.\[]+)(\[(?:\d+|"(?:[^"\\]|\\.)*")\])?`)

func stepsOf(address string) (steps []step) {
	for _, match := range stepForm.FindAllStringSubmatch(address, -1) {
		steps = append(steps, step{match[1], match[2]})
	}
	return steps
}

func joinSteps(steps []step) string {
	texts := make([]string, len(steps))
	for i, s := range steps {
		texts[i] = s.name + s.key
	}
	return strings.Join(texts, ".")
}

// withoutKeys returns the address of the block that an instance comes from.
func withoutKeys(address string) string {
	steps := stepsOf(address)
	for i := range steps {
		steps[i].key = ""
	}
	return joinSteps(steps)
}

// splitKey returns the address of an instance's resource, in its instance of a module, and the instance's own key.
func splitKey(address string) (resource, key string) {
	if steps := stepsOf(address); len(steps) > 0 {
		key = steps[len(steps)-1].key
	}
	return strings.TrimSuffix(address, key), key
}

// moduleOf returns the instance of a module that a managed resource is in.
func moduleOf(address string) string {
	steps := stepsOf(address)
	return joinSteps(steps[:max(0, len(steps)-2)])
}

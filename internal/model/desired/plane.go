package desired

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"eksdrift/internal/model/access"
)

// PlaneKey is a key of the section `controlPlane`, with dots between its levels.
type PlaneKey string

// planeKey is a key on which two declarations can conflict.
type planeKey struct {
	name PlaneKey
	// text words the key's value, and is empty if the key is left out.
	text func(access.ControlPlane) string
	// same is set where one value can be written in several ways.
	same func(a, b access.ControlPlane) bool
}

var planeKeys = []planeKey{
	{name: "endpoint.public", text: func(c access.ControlPlane) string { return flag(c.Endpoint.Public) }},
	{name: "endpoint.private", text: func(c access.ControlPlane) string { return flag(c.Endpoint.Private) }},
	{
		name: "endpoint.publicCidrs", text: func(c access.ControlPlane) string { return list(c.Endpoint.Blocks) },
		same: func(a, b access.ControlPlane) bool { return a.Endpoint.Blocks.Equal(b.Endpoint.Blocks) },
	},
	{
		// Each list asks for at least its types, so two lists never conflict.
		name: "logging", text: func(c access.ControlPlane) string { return list(c.Logging) },
		same: func(_, _ access.ControlPlane) bool { return true },
	},
	{name: "deletionProtection", text: func(c access.ControlPlane) string { return flag(c.DeletionProtection) }},
	{name: "oidcProviders", text: func(c access.ControlPlane) string { return list(c.Providers) }},
}

func flag(value *bool) string {
	if value == nil {
		return ""
	}
	return strconv.FormatBool(*value)
}

func list[S ~[]T, T any](values S) string {
	if values == nil {
		return ""
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return "[" + access.Join(texts) + "]"
}

// conflicts reports whether both declare the key, with different values.
func (k planeKey) conflicts(a, b access.ControlPlane) bool {
	x, y := k.text(a), k.text(b)
	return x != "" && y != "" && x != y && (k.same == nil || !k.same(a, b))
}

// PlaneChanges describes, one line each, how the declaration of a control plane changes.
func PlaneChanges(before, after access.ControlPlane) []string {
	var changes []string
	for _, key := range planeKeys {
		if x, y := key.text(before), key.text(after); x != y {
			changes = append(changes, fmt.Sprintf("controlPlane.%s: %s -> %s", key.name, cmp.Or(x, "any"), cmp.Or(y, "any")))
		}
	}
	return changes
}

// mergePlanes merges the control planes of one cluster's documents key by key, and reports every conflict between them.
// The snapshot gives way to every other source, as it does for entries.
func mergePlanes(documents []Document) (merged access.ControlPlane, problems []error) {
	var snapshot access.ControlPlane
	declaredBy := map[PlaneKey]SourceName{}
	for _, doc := range documents {
		plane := doc.ControlPlane
		if doc.Source == SnapshotSource {
			snapshot = plane
			continue
		}
		conflict := func(earlier, key PlaneKey, cause string) {
			invalid := access.Invalid("make them agree, or keep one", "sources %s and %s conflict: %s", declaredBy[earlier], doc.Source, cause)
			problems = append(problems, &ConflictError{Source: doc.Source, PlaneKey: key, InvalidError: invalid})
		}
		for _, key := range planeKeys {
			if key.conflicts(merged, plane) {
				conflict(key.name, key.name, fmt.Sprintf("controlPlane.%s is %s and also %s", key.name, key.text(merged), key.text(plane)))
			} else if key.text(merged) == "" && key.text(plane) != "" {
				declaredBy[key.name] = doc.Source
			}
		}
		const unreachable = "together they turn off both public and private access, which EKS refuses"
		if merged.Endpoint.Private == nil && (access.EndpointSpec{Public: merged.Endpoint.Public, Private: plane.Endpoint.Private}).Unreachable() {
			conflict("endpoint.public", "endpoint.private", unreachable)
		}
		if merged.Endpoint.Public == nil && (access.EndpointSpec{Public: plane.Endpoint.Public, Private: merged.Endpoint.Private}).Unreachable() {
			conflict("endpoint.private", "endpoint.public", unreachable)
		}
		merged = withFallback(merged, plane)
	}
	if merged.Logging != nil {
		snapshot.Logging = nil
	}
	return withFallback(merged, snapshot), problems
}

// withFallback returns a declaration with another's keys filled in where its own are left out. Log types unite.
func withFallback(own, fallback access.ControlPlane) access.ControlPlane {
	flags := access.EndpointSpec{
		Public: cmp.Or(own.Endpoint.Public, fallback.Endpoint.Public), Private: cmp.Or(own.Endpoint.Private, fallback.Endpoint.Private),
	}
	if !flags.Unreachable() {
		own.Endpoint.Public, own.Endpoint.Private = flags.Public, flags.Private
	}
	if own.Endpoint.Blocks == nil {
		own.Endpoint.Blocks = fallback.Endpoint.Blocks
	}
	if fallback.Logging != nil {
		own.Logging = append([]access.LogType{}, access.Set(slices.Concat(own.Logging, fallback.Logging))...)
	}
	own.DeletionProtection = cmp.Or(own.DeletionProtection, fallback.DeletionProtection)
	if own.Providers == nil {
		own.Providers = fallback.Providers
	}
	return own
}

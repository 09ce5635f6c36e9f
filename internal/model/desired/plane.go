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

// The keys.
const (
	PublicKey     PlaneKey = "endpoint.public"
	PrivateKey    PlaneKey = "endpoint.private"
	BlocksKey     PlaneKey = "endpoint.publicCidrs"
	LoggingKey    PlaneKey = "logging"
	ProtectionKey PlaneKey = "deletionProtection"
	ProvidersKey  PlaneKey = "oidcProviders"
)

// planeKey is a key on which two declarations can conflict.
type planeKey struct {
	name PlaneKey
	// text words the key's value, and is empty if the key is left out.
	text func(access.ControlPlane) string
	// same is set where one value can be written in several ways.
	same func(a, b access.ControlPlane) bool
}

var planeKeys = []planeKey{
	{name: PublicKey, text: func(c access.ControlPlane) string { return flag(c.Endpoint.Public) }},
	{name: PrivateKey, text: func(c access.ControlPlane) string { return flag(c.Endpoint.Private) }},
	{
		name: BlocksKey, text: func(c access.ControlPlane) string { return list(c.Endpoint.Blocks) },
		same: func(a, b access.ControlPlane) bool { return a.Endpoint.Blocks.Equal(b.Endpoint.Blocks) },
	},
	{name: LoggingKey, text: func(c access.ControlPlane) string { return list(c.Logging) }},
	{name: ProtectionKey, text: func(c access.ControlPlane) string { return flag(c.DeletionProtection) }},
	{name: ProvidersKey, text: func(c access.ControlPlane) string { return list(c.Providers) }},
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

func (k planeKey) agrees(a, b access.ControlPlane) bool {
	return k.text(a) == k.text(b) || (k.same != nil && k.same(a, b))
}

// conflicts reports whether both declare the key, with different values. A list of logs asks for at least its types, so two never conflict.
func (k planeKey) conflicts(a, b access.ControlPlane) bool {
	return k.name != LoggingKey && k.text(a) != "" && k.text(b) != "" && !k.agrees(a, b)
}

// PlaneChanges describes, one line each, how the declaration of a control plane changes.
func PlaneChanges(before, after access.ControlPlane) []string {
	var changes []string
	loosened := Loosened(before, after)
	for _, key := range planeKeys {
		if x, y := key.text(before), key.text(after); x != y {
			line := fmt.Sprintf("controlPlane.%s: %s -> %s", key.name, cmp.Or(x, "any"), cmp.Or(y, "any"))
			if slices.Contains(loosened, key.name) {
				line += " (looser)"
			}
			changes = append(changes, line)
		}
	}
	return changes
}

// Loosened lists the keys that were declared, and now allow a more open or less guarded control plane.
func Loosened(before, after access.ControlPlane) []PlaneKey {
	is := func(flag *bool, value bool) bool { return flag != nil && *flag == value }
	was, now := before.Endpoint, after.Endpoint
	looser := map[PlaneKey]bool{
		PublicKey:     is(was.Public, false) && !is(now.Public, false),
		BlocksKey:     !is(now.Public, false) && (now.Blocks == nil || !was.Blocks.Covers(now.Blocks)),
		LoggingKey:    slices.ContainsFunc(before.Logging, func(t access.LogType) bool { return !slices.Contains(after.Logging, t) }),
		ProtectionKey: is(before.DeletionProtection, true) && !is(after.DeletionProtection, true),
		ProvidersKey: after.Providers == nil ||
			slices.ContainsFunc(after.Providers, func(p access.Provider) bool { return !slices.ContainsFunc(before.Providers, p.Same) }),
	}
	return access.Filter(PlaneKeys(before), func(key PlaneKey) bool { return looser[key] })
}

// mergePlanes merges the control planes of one cluster's documents key by key, and reports every conflict between them.
// They win over the baselines, and the snapshot gives way to both, as it does for entries.
func mergePlanes(documents []Document, baselines ...Stored) (merged access.ControlPlane, problems []error) {
	var snapshot access.ControlPlane
	declaredBy := map[PlaneKey]SourceName{}
	for _, doc := range documents {
		plane := doc.ControlPlane
		if doc.Source == SnapshotSource {
			snapshot = plane
			continue
		}
		conflict := func(earlier, key PlaneKey, cause string) {
			invalid := access.Invalid("make them agree, or keep one",
				"sources %s and %s conflict: %s", declaredBy[earlier], doc.Source, cause)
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
		before, next := merged.Endpoint, plane.Endpoint
		if before.Private == nil && (access.EndpointSpec{Public: before.Public, Private: next.Private}).Unreachable() {
			conflict(PublicKey, PrivateKey, unreachable)
		}
		if before.Public == nil && (access.EndpointSpec{Public: next.Public, Private: before.Private}).Unreachable() {
			conflict(PrivateKey, PublicKey, unreachable)
		}
		merged = withFallback(merged, plane)
	}
	for _, baseline := range baselines {
		plane, _ := mergePlanes(baseline.Documents) // The baseline's push has refused any conflict.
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

package desired

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
)

// PlaneKeys lists the keys that a declaration has, in the order of a file.
func PlaneKeys(plane access.ControlPlane) []PlaneKey {
	var names []PlaneKey
	for _, key := range planeKeys {
		if key.text(plane) != "" {
			names = append(names, key.name)
		}
	}
	return names
}

// PlanePart returns a declaration with only some of its keys.
func PlanePart(plane access.ControlPlane, keys ...PlaneKey) access.ControlPlane {
	var part access.ControlPlane
	for _, key := range keys {
		switch key {
		case PublicKey:
			part.Endpoint.Public = plane.Endpoint.Public
		case PrivateKey:
			part.Endpoint.Private = plane.Endpoint.Private
		case BlocksKey:
			part.Endpoint.Blocks = plane.Endpoint.Blocks
		case LoggingKey:
			part.Logging = plane.Logging
		case ProtectionKey:
			part.DeletionProtection = plane.DeletionProtection
		case ProvidersKey:
			part.Providers = plane.Providers
		}
	}
	return part
}

// SameKey reports whether two declarations give a key the same meaning, or both leave it out.
func SameKey(key PlaneKey, a, b access.ControlPlane) bool {
	return slices.ContainsFunc(planeKeys, func(k planeKey) bool { return k.name == key && k.agrees(a, b) })
}

// Declares reports whether the document has a key of the control plane.
func (d Document) Declares(key PlaneKey) bool { return slices.Contains(PlaneKeys(d.ControlPlane), key) }

// Declaring returns the cluster's own documents that count for a key of the control plane. The snapshot counts only
// if no other source and no baseline has it.
func (s Stored) Declaring(key PlaneKey) []Document {
	documents := access.Filter(s.Documents, func(d Document) bool { return d.Declares(key) })
	if len(documents) > 1 || len(s.BaselinesDeclaring(key)) > 0 {
		return access.Filter(documents, func(d Document) bool { return d.Source != SnapshotSource })
	}
	return documents
}

// BaselinesDeclaring returns the documents of the cluster's baselines that have a key of the control plane.
func (s Stored) BaselinesDeclaring(key PlaneKey) []Document {
	return access.Filter(s.baselineDocuments(), func(d Document) bool { return d.Declares(key) })
}

// Overridden lists the keys of a baseline's control plane that do not hold on a cluster, where another source wins.
func Overridden(baseline, cluster State) []PlaneKey {
	return access.Filter(PlaneKeys(baseline.ControlPlane), func(key PlaneKey) bool {
		return key != LoggingKey && !SameKey(key, baseline.ControlPlane, cluster.ControlPlane)
	})
}

// KeyPushed returns when a source or a baseline that has a key of the control plane was last pushed.
func (s Stored) KeyPushed(key PlaneKey) time.Time {
	return Latest(access.Filter(s.Revisions(), func(r Revision) bool { return slices.Contains(r.ControlPlane, key) })).Pushed
}

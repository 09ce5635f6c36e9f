package drift

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// KubernetesNeverWritten is why eksdrift leaves aws-auth and RBAC as it finds them.
const KubernetesNeverWritten = "eksdrift never writes to Kubernetes"

// Access returns a read of a cluster's entries, which began at a time and ended with an error, together with whatever
// was read of Kubernetes beside it.
func (l Live) Access(cluster access.ClusterARN, at time.Time, err error) effective.Snapshot {
	s := *cmp.Or(l.Kubernetes, &effective.Snapshot{Cluster: cluster, Created: l.Cluster.Created, AuthMode: l.Cluster.AuthMode})
	read, entries := effective.Read{At: at}, effective.Content{}
	switch {
	case err != nil:
		read.Failure = err.Error()
	case !l.Cluster.Running():
		read.Failure = "the cluster's status is " + string(l.Cluster.Status)
	}
	if l.Cluster.Running() {
		entries.Entries = &effective.Entries{Owned: slices.Sorted(maps.Keys(l.Owners))}
		for _, p := range l.Principals() {
			if entry := l.Entry(p); entry != nil {
				entries.Entries.List = append(entries.Entries.List, entry)
			}
			if l.Entry(p) != nil && l.Dead(p) {
				entries.Entries.Dead = append(entries.Entries.Dead, p)
			}
		}
	}
	reads := map[effective.Part]effective.Read{effective.EntriesPart: read}
	return s.Take(effective.EntriesPart, effective.Snapshot{Content: entries, Reads: reads})
}

// NodeRoles returns the roles of managed nodes among some owners, and whether those nodes are in service.
func NodeRoles(owners map[access.Principal]Owner) map[access.Principal]bool {
	roles := map[access.Principal]bool{}
	for p, owner := range owners {
		if owner.NodeType != "" {
			roles[p] = !owner.InFlux
		}
	}
	return roles
}

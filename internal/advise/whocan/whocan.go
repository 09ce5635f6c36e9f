// Package whocan answers who may make a request on a cluster, and says what the answer leaves out. It reads nothing itself.
package whocan

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// Answer is who may make a request on one cluster.
type Answer struct {
	Cluster access.ClusterARN `json:"cluster"`
	// ReadAt is the oldest read that the answer rests on, and Reads has the times of each part.
	ReadAt time.Time `json:"readAt,omitzero"`
	Gaps
	Subjects []effective.Holder                `json:"subjects"`
	Reads    map[effective.Part]effective.Read `json:"reads"`
	// Unfollowed holds, for the past, the calls before that moment whose effect the answer may lack.
	Unfollowed []access.Change `json:"unfollowed,omitempty"`
	// Notes name access that no read can show.
	Notes []string `json:"notes,omitempty"`
}

// Unread is a part of a cluster's access, or the name of a policy whose rules are unknown.
type Unread string

// Gaps names what could add to an answer, and says why each is not known.
type Gaps struct {
	Unread  []Unread          `json:"unread"`
	Reasons map[Unread]string `json:"reasons,omitempty"`
}

// GapsOf returns the gaps that are some parts of a snapshot.
func GapsOf(s effective.Snapshot, parts []effective.Part) Gaps {
	g := Gaps{Unread: []Unread{}, Reasons: map[Unread]string{}}
	for _, part := range parts {
		g.Unread, g.Reasons[Unread(part)] = append(g.Unread, Unread(part)), s.WhyUnread(part)
	}
	return g
}

// Of answers from what is known of a cluster.
func Of(s effective.Snapshot, r access.Request) Answer {
	a := Answer{Cluster: s.Cluster, ReadAt: s.ReadAt(), Gaps: GapsOf(s, s.Unread()), Subjects: s.WhoCan(r), Reads: s.Reads}
	others, eksOwn := s.UnknownPolicies(s.Identities(), r)
	for _, held := range byPolicy(others) {
		name := Unread(held.policy)
		a.Unread = append(a.Unread, name)
		a.Reasons[name] = "AWS has not published this policy's rules; it is held by " + access.List(held.by)
	}
	for _, held := range byPolicy(eksOwn) {
		a.Notes = append(a.Notes, fmt.Sprintf("%s, whose rules are not published, which EKS gave to its own role %s",
			held.policy, held.by[0].Name()))
	}
	if s.Reads[effective.RBACPart].File && s.WhyUnread(effective.RBACPart) == "" {
		for _, kind := range s.RBAC.MissingKinds() {
			a.Notes = append(a.Notes, "whatever a "+kind+" gives, since the file holds none")
		}
	}
	if s.AuthMode == access.AuthConfigMap {
		a.Notes = append(a.Notes, "the cluster's creator, who in mode CONFIG_MAP is an admin that nothing lists")
	}
	return a
}

type heldPolicy struct {
	policy access.PolicyName
	by     []access.Principal
}

func byPolicy(paths []effective.Path) (held []heldPolicy) {
	holders := map[access.PolicyName][]access.Principal{}
	for _, path := range paths {
		name := path.Policy.Name()
		holders[name] = append(holders[name], access.Principal(path.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(holders)) {
		held = append(held, heldPolicy{name, holders[name]})
	}
	return held
}

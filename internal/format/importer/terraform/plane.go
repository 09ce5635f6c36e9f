package terraform

import (
	"cmp"
	"fmt"
	"slices"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/model/access"
)

const afterApply = "import the state after apply, or write the value as a literal"

// controlPlane returns what the file declares of a cluster's control plane, and names what it leaves out.
func (cr *clusterResolver) controlPlane(cluster access.ClusterARN) access.ControlPlane {
	var plane access.ControlPlane
	found := access.Filter(cr.file.Resources, func(r Resource) bool { return r.Kind == ClusterKind && r.mayBeOn(cluster) })
	switch {
	case len(found) == 0:
		cr.Log.Warn(0, fmt.Sprintf("the file has no %s named %s, so its endpoint, logging and deletion protection are left out",
			ClusterKind, cluster.Name()), "import the state that holds the cluster, under a --source of its own")
	case len(found) > 1:
		cr.Log.Note(found[1].place(), fmt.Sprintf("it and %s may both be %s, so their settings are left out", found[0].Address, cluster),
			"import the state after apply")
	case found[0].Plane.Unread:
		cr.Log.Note(found[0].place(), "its endpoint, logging and deletion protection are not read, and so are left out",
			"`eksdrift import live --control-plane` prints those")
	default:
		plane = found[0].settings(cr.Log)
	}
	plane.Providers = cr.providers(cluster)
	return plane
}

func (r Resource) mayBeOn(cluster access.ClusterARN) bool {
	return cmp.Or(r.ClusterARN, cluster) == cluster && r.clusterRef().fits(cluster)
}

// settings returns what an aws_eks_cluster declares.
func (r Resource) settings(log *importer.Log) access.ControlPlane {
	v := r.Plane
	knows := func(a Attribute) bool {
		unknown := slices.Contains(v.Unknown, a)
		if unknown {
			log.Note(r.place(), fmt.Sprintf("left out %s, which only apply will tell", a), afterApply)
		}
		return !unknown
	}
	var plane access.ControlPlane
	if knows(PublicAccess) {
		plane.Endpoint.Public = v.Public
	}
	if knows(PrivateAccess) {
		plane.Endpoint.Private = v.Private
	}
	// The state keeps the blocks of an endpoint that is no longer public.
	if public := plane.Endpoint.Public; (public == nil || *public) && knows(PublicBlocks) {
		plane.Endpoint.Blocks = access.NewBlocks(parseEach(log, r, v.Blocks, importer.ParseBlock)...)
		if public != nil && len(v.Blocks) == 0 {
			plane.Endpoint.Blocks = access.Internet()
		}
	}
	if err := plane.Endpoint.Check(); err != nil {
		log.Fault(r.place(), err)
	}
	if knows(LogTypes) {
		plane.Logging = append([]access.LogType{}, access.Set(parseEach(log, r, v.Logs, access.ParseLogType))...)
	}
	if knows(DeletionProtection) {
		plane.DeletionProtection = v.DeletionProtection
	}
	return plane
}

func parseEach[T any](log *importer.Log, r Resource, texts []string, parse func(string) (T, error)) []T {
	var values []T
	for _, text := range texts {
		if value, err := parse(text); err != nil {
			log.Fault(r.place(), err)
		} else {
			values = append(values, value)
		}
	}
	return values
}

// providers returns a cluster's OIDC providers, or nil unless the file has some and tells them all. A file without any
// does not prove that no other state has one.
func (cr *clusterResolver) providers(cluster access.ClusterARN) []access.Provider {
	var rows []importer.ProviderRow
	whole := true
	leaveOut := func(r Resource, why, fix string) {
		cr.Log.Note(r.place(), fmt.Sprintf("%s, so `oidcProviders` of %s is left out", why, cluster.Name()), fix)
		whole = false
	}
	for _, r := range cr.file.Providers {
		switch {
		case !r.Knows(ClusterName):
			leaveOut(r, "only apply will tell its "+string(ClusterName), afterApply)
		case !r.mayBeOn(cluster):
		case len(cr.candidates(r)) > 1:
			leaveOut(r, "the file does not tell which cluster of that name it is on", "import the state after apply")
		case len(r.Plane.Unknown) > 0:
			leaveOut(r, "only apply will tell its "+access.Join(r.Plane.Unknown), afterApply)
		default:
			rows = append(rows, importer.ProviderRow{Place: r.place(), Provider: r.Plane.Provider})
		}
	}
	if !whole || len(rows) == 0 {
		return nil
	}
	return cr.Log.Providers(rows)
}

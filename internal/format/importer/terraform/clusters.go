package terraform

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/model/access"
)

// clusterResolver decides which cluster each resource is on. Only entries and clusters that exist carry an
// ARN; the others have a name, and a region only from version 6 of the provider.
type clusterResolver struct {
	importer.Job
	file File
	// known are the clusters whose ARN the file has. entries holds the resources that have such an ARN.
	known   []access.ClusterARN
	entries map[entryKey][]Resource
	located map[clusterRef]access.ClusterARN
}

// clusterRef names a cluster without its account. The region is empty if the file does not tell it.
type clusterRef struct {
	name   string
	region access.Region
}

func (r Resource) clusterRef() clusterRef { return clusterRef{r.Cluster, r.Region} }

func (ref clusterRef) fits(c access.ClusterARN) bool {
	return c.Name() == ref.name && cmp.Or(ref.region, c.Region()) == c.Region()
}

func newClusterResolver(job importer.Job, file File) *clusterResolver {
	cr := &clusterResolver{Job: job, file: file, entries: map[entryKey][]Resource{}, located: map[clusterRef]access.ClusterARN{}}
	for _, r := range file.Resources {
		if r.ClusterARN != "" {
			cr.known = append(cr.known, r.ClusterARN)
			cr.entries[r.key()] = append(cr.entries[r.key()], r)
		}
	}
	for _, c := range file.Changes {
		if c.Before != nil && c.Before.ClusterARN != "" {
			cr.known = append(cr.known, c.Before.ClusterARN)
		}
	}
	cr.known = access.Set(cr.known)
	return cr
}

// targeted returns the entries, and then the associations, that may be on the target.
func (cr *clusterResolver) targeted() []Resource {
	var found []Resource
	for _, kind := range []Kind{EntryKind, AssociationKind} {
		for _, r := range cr.file.Resources {
			elsewhere := cr.Target.ARN != "" && cmp.Or(r.ClusterARN, cr.Target.ARN) != cr.Target.ARN
			if r.Kind == kind && !elsewhere && cr.Target.Admits(cmp.Or(r.Cluster, cr.Target.Name), r.Region) {
				found = append(found, r)
			}
		}
	}
	return found
}

// clusterOf returns a resource's cluster, or "" if that is not the target or cannot be told.
func (cr *clusterResolver) clusterOf(ctx context.Context, r Resource) (access.ClusterARN, error) {
	switch candidates := cr.candidates(r); {
	case len(candidates) == 0:
		return cr.locate(ctx, r.clusterRef())
	case len(candidates) > 1:
		cr.Log.Invalid(r.place(), access.Invalid("keep each cluster's resources in a module or a state of its own",
			"the file does not tell which of %s it is on", access.Join(candidates)))
	case cmp.Or(cr.Target.ARN, candidates[0]) == candidates[0]:
		return candidates[0], nil
	}
	return "", nil
}

// candidates narrows the file's clusters to those that a resource can be on.
func (cr *clusterResolver) candidates(r Resource) []access.ClusterARN {
	if r.ClusterARN != "" {
		return []access.ClusterARN{r.ClusterARN}
	}
	at := r.clusterRef()
	var withEntry, inModule []access.ClusterARN
	for _, entry := range cr.entries[r.key()] {
		if r.Kind == AssociationKind && at.fits(entry.ClusterARN) {
			withEntry = append(withEntry, entry.ClusterARN)
			if moduleOf(entry.Address) == moduleOf(r.Address) {
				inModule = append(inModule, entry.ClusterARN)
			}
		}
	}
	for _, narrowest := range [][]access.ClusterARN{inModule, withEntry} {
		if len(narrowest) > 0 {
			return access.Set(narrowest)
		}
	}
	return access.Filter(cr.known, at.fits)
}

// locate asks once for each cluster that no resource has the ARN of.
func (cr *clusterResolver) locate(ctx context.Context, at clusterRef) (cluster access.ClusterARN, err error) {
	cluster = cr.located[at]
	if cluster == "" {
		cluster, err = cr.resolve(ctx, at)
		cr.located[at] = cluster
	}
	return cluster, err
}

// resolve takes the user's ARN, or else a data source's, before it looks for the name in AWS.
func (cr *clusterResolver) resolve(ctx context.Context, at clusterRef) (access.ClusterARN, error) {
	switch consulted := cr.file.ConsultedAs(at.name, at.region); {
	case cr.Target.ARN != "":
		if len(consulted) > 0 && !slices.Contains(consulted, cr.Target.ARN) {
			cr.Log.Warn(0, fmt.Sprintf("the file's data sources know %s as %s, not %s", at.name, access.Join(consulted), cr.Target.ARN),
				"check --cluster")
		}
		return cr.Target.ARN, nil
	case len(consulted) == 1:
		return consulted[0], nil
	case len(consulted) > 1:
		return "", ambiguous(at.name, consulted)
	}
	cluster, err := cr.Clusters.Locate(ctx, at.name, at.region)
	if err == nil {
		cr.Log.Warn(0, fmt.Sprintf("the file does not give the account of %s, which is assumed to be %s", at.name, cluster.Account()),
			"give --cluster an ARN if it is in another")
	}
	return cluster, err
}

// complete adds the target to rows even if it has no entries, and warns of the
// clusters that get no document.
func (cr *clusterResolver) complete(ctx context.Context, rows map[access.ClusterARN][]importer.Row) error {
	switch {
	case cr.Target.Name != "" && len(rows) > 1:
		return ambiguous(cr.Target.Name, slices.Sorted(maps.Keys(rows)))
	case len(rows) == 0 && cr.Log.InvalidRows() > 0:
		return nil
	case cr.Target.Name != "" && len(rows) == 0:
		cluster, err := cr.emptyTarget(ctx)
		rows[cluster] = nil
		return err
	case len(rows) == 0 && len(cr.Log.Pending) > 0:
		cr.Log.Error(0, "only apply will tell which cluster the plan's entries are on", "name it with --cluster")
	case len(rows) == 0 && slices.ContainsFunc(cr.file.Unread, func(u Unread) bool { return u.Door == WritesAuth }):
		cr.Log.Error(0, "the file gives access through aws-auth, and has no access entry or policy association", importAWSAuth)
	case len(rows) == 0:
		cr.Log.Error(0, "the file has no access entry or policy association", "pass --cluster to declare that this source has none there")
	case cr.Target.Name == "":
		for _, cluster := range cr.known {
			if rows[cluster] == nil {
				cr.Log.Warn(0, fmt.Sprintf("the file has nothing to import for %s, so what was pushed for it earlier stays", cluster),
					"import again with --cluster to declare that this source has no entries there")
			}
		}
	}
	return nil
}

// emptyTarget finds a target on which the file has no entries.
func (cr *clusterResolver) emptyTarget(ctx context.Context) (access.ClusterARN, error) {
	at := clusterRef{name: cr.Target.Name}
	var others []string
	for _, r := range cr.file.Resources {
		switch {
		case cr.Target.Admits(r.Cluster, r.Region) && (r.ClusterARN == "" || cmp.Or(cr.Target.ARN, r.ClusterARN) == r.ClusterARN):
			at.region = r.Region
		case r.ClusterARN != "":
			others = append(others, string(r.ClusterARN))
		case r.Cluster != "" && !slices.ContainsFunc(cr.known, r.clusterRef().fits):
			others = append(others, strings.TrimSuffix(r.Cluster+" in "+string(r.Region), " in "))
		}
	}
	if len(others) > 0 {
		target := cmp.Or(string(cr.Target.ARN), at.name)
		cr.Log.Warn(0, fmt.Sprintf("the file has no entries for %s, but knows %s", target, access.List(others)), "check --cluster")
	}
	switch known := access.Filter(cr.known, clusterRef{name: at.name}.fits); {
	case cr.Target.ARN != "" || len(known) == 0:
		return cr.locate(ctx, at)
	case len(known) == 1:
		return known[0], nil
	default:
		return "", ambiguous(at.name, known)
	}
}

func ambiguous(name string, clusters []access.ClusterARN) error {
	return fmt.Errorf("the file has %d clusters named %s; give --cluster one of their ARNs: %s", len(clusters), name, access.Join(clusters))
}

// resourceOf returns the resource of a cluster, which is zero if the file has none.
func (cr *clusterResolver) resourceOf(cluster access.ClusterARN) Resource {
	for _, r := range cr.file.Resources {
		if r.Kind == ClusterKind && r.mayBeOn(cluster) {
			return r
		}
	}
	return Resource{}
}

// nodesOf returns the machines that the file gives each role on a cluster.
func (cr *clusterResolver) nodesOf(cluster access.ClusterARN) importer.Nodes {
	nodes := importer.Nodes{}
	for _, r := range cr.file.Owners {
		if r.Type != "" && r.mayBeOn(cluster) {
			nodes.Add(r.Principal, access.Nodes{Name: r.Address, Type: r.Type})
		}
	}
	return nodes
}

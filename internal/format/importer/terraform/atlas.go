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

// atlas decides which cluster each resource is on. Only entries and clusters that exist carry an
// ARN; the others have a name, and a region only from version 6 of the provider.
type atlas struct {
	importer.Job
	file File
	// known are the clusters whose ARN the file has, and holders those on which it has each entry.
	known   []access.ClusterARN
	holders map[entryKey][]Resource
	located map[site]access.ClusterARN
}

type site struct {
	name   string
	region access.Region
}

func (s site) fits(c access.ClusterARN) bool {
	return c.Name() == s.name && cmp.Or(s.region, c.Region()) == c.Region()
}

func newAtlas(job importer.Job, file File) *atlas {
	a := &atlas{Job: job, file: file, holders: map[entryKey][]Resource{}, located: map[site]access.ClusterARN{}}
	for _, r := range file.Resources {
		if r.ClusterARN != "" {
			a.known = append(a.known, r.ClusterARN)
			a.holders[r.key()] = append(a.holders[r.key()], r)
		}
	}
	for _, c := range file.Changes {
		if c.Before != nil && c.Before.ClusterARN != "" {
			a.known = append(a.known, c.Before.ClusterARN)
		}
	}
	a.known = access.Set(a.known)
	return a
}

// targeted returns the entries, and then the associations, that may be on the target.
func (a *atlas) targeted() []Resource {
	var found []Resource
	for _, kind := range []Kind{EntryKind, AssociationKind} {
		for _, r := range a.file.Resources {
			elsewhere := a.Target.ARN != "" && cmp.Or(r.ClusterARN, a.Target.ARN) != a.Target.ARN
			if r.Kind == kind && !elsewhere && a.Target.Admits(cmp.Or(r.Cluster, a.Target.Name), r.Region) {
				found = append(found, r)
			}
		}
	}
	return found
}

// clusterOf returns a resource's cluster, or "" if that is not the target or cannot be told.
func (a *atlas) clusterOf(ctx context.Context, r Resource) (access.ClusterARN, error) {
	switch candidates := a.candidates(r); {
	case len(candidates) == 0:
		return a.locate(ctx, site{r.Cluster, r.Region})
	case len(candidates) > 1:
		a.Log.Invalid(r.place(), importer.Refusal("keep each cluster's resources in a module or a state of its own",
			"the file does not tell which of %s it is on", list(candidates)))
	case cmp.Or(a.Target.ARN, candidates[0]) == candidates[0]:
		return candidates[0], nil
	}
	return "", nil
}

// candidates narrows the file's clusters to those that a resource can be on.
func (a *atlas) candidates(r Resource) []access.ClusterARN {
	if r.ClusterARN != "" {
		return []access.ClusterARN{r.ClusterARN}
	}
	at := site{r.Cluster, r.Region}
	var withEntry, inModule []access.ClusterARN
	for _, entry := range a.holders[r.key()] {
		if r.Kind == AssociationKind && at.fits(entry.ClusterARN) {
			withEntry = append(withEntry, entry.ClusterARN)
			if moduleOf(entry) == moduleOf(r) {
				inModule = append(inModule, entry.ClusterARN)
			}
		}
	}
	for _, narrowest := range [][]access.ClusterARN{inModule, withEntry} {
		if len(narrowest) > 0 {
			return access.Set(narrowest)
		}
	}
	return a.knownAt(at)
}

func (a *atlas) knownAt(at site) []access.ClusterARN {
	return slices.DeleteFunc(slices.Clone(a.known), func(c access.ClusterARN) bool { return !at.fits(c) })
}

func moduleOf(r Resource) string {
	module, _, _ := strings.Cut(r.Address, string(r.Kind)+".")
	return module
}

// locate asks once for each cluster that no resource has the ARN of.
func (a *atlas) locate(ctx context.Context, at site) (cluster access.ClusterARN, err error) {
	if cluster = a.located[at]; cluster == "" {
		cluster, err = a.resolve(ctx, at)
		a.located[at] = cluster
	}
	return cluster, err
}

// resolve takes the user's ARN, or else a data source's, before it looks for the name in AWS.
func (a *atlas) resolve(ctx context.Context, at site) (access.ClusterARN, error) {
	switch consulted := a.file.ConsultedAs(at.name, at.region); {
	case a.Target.ARN != "":
		if len(consulted) > 0 && !slices.Contains(consulted, a.Target.ARN) {
			a.Log.Warn(0, fmt.Sprintf("the file's data sources know %s as %s, not %s", at.name, list(consulted), a.Target.ARN), "check --cluster")
		}
		return a.Target.ARN, nil
	case len(consulted) == 1:
		return consulted[0], nil
	case len(consulted) > 1:
		return "", ambiguous(at.name, consulted)
	}
	cluster, err := a.Clusters.Locate(ctx, at.name, at.region)
	if err == nil {
		a.Log.Warn(0, fmt.Sprintf("the file does not give the account of %s, which is assumed to be %s", at.name, cluster.Account()),
			"give --cluster an ARN if it is in another")
	}
	return cluster, err
}

// complete gives the target a place among the clusters that have rows, even if it has none, and
// names the clusters that get no document.
func (a *atlas) complete(ctx context.Context, rows map[access.ClusterARN][]importer.Row) error {
	switch {
	case a.Target.Name != "" && len(rows) > 1:
		return ambiguous(a.Target.Name, slices.Sorted(maps.Keys(rows)))
	case len(rows) == 0 && a.Log.InvalidRows() > 0:
		return nil
	case a.Target.Name != "" && len(rows) == 0:
		cluster, err := a.emptyTarget(ctx)
		rows[cluster] = nil
		return err
	case len(rows) == 0:
		a.Log.Error(0, "the file has no access entry or policy association", "pass --cluster to declare that this source has none there")
	case a.Target.Name == "":
		for _, cluster := range a.known {
			if rows[cluster] == nil {
				a.Log.Warn(0, fmt.Sprintf("the file has nothing to import for %s, so what was pushed for it earlier stays", cluster),
					"import again with --cluster to declare that this source has no entries there")
			}
		}
	}
	return nil
}

// emptyTarget finds a target on which the file has no entries.
func (a *atlas) emptyTarget(ctx context.Context) (access.ClusterARN, error) {
	at := site{name: a.Target.Name}
	var others []string
	for _, r := range a.file.Resources {
		switch {
		case a.Target.Admits(r.Cluster, r.Region) && (r.ClusterARN == "" || cmp.Or(a.Target.ARN, r.ClusterARN) == r.ClusterARN):
			at.region = r.Region
		case r.ClusterARN != "":
			others = append(others, string(r.ClusterARN))
		case r.Cluster != "" && len(a.knownAt(site{r.Cluster, r.Region})) == 0:
			others = append(others, strings.TrimSuffix(r.Cluster+" in "+string(r.Region), " in "))
		}
	}
	if len(others) > 0 {
		a.Log.Warn(0, fmt.Sprintf("the file has no entries for %s, but knows %s", cmp.Or(string(a.Target.ARN), at.name), list(access.Set(others))), "check --cluster")
	}
	switch known := a.knownAt(site{name: at.name}); {
	case a.Target.ARN != "" || len(known) == 0:
		return a.locate(ctx, at)
	case len(known) == 1:
		return known[0], nil
	default:
		return "", ambiguous(at.name, known)
	}
}

func ambiguous(name string, clusters []access.ClusterARN) error {
	return fmt.Errorf("the file has %d clusters named %s; give --cluster one of their ARNs: %s", len(clusters), name, list(clusters))
}

func (a *atlas) authMode(cluster access.ClusterARN) access.AuthMode {
	for _, r := range a.file.Resources {
		if r.Kind == ClusterKind && cmp.Or(r.ClusterARN, cluster) == cluster && (site{r.Cluster, r.Region}).fits(cluster) {
			mode, _ := access.ParseAuthMode(string(r.AuthMode)) // One that is not known is not mentioned.
			return mode
		}
	}
	return ""
}

package terraform

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// Import returns what a state or plan declares for each cluster that the job asks for.
func Import(ctx context.Context, job importer.Job, r io.Reader) ([]importer.Imported, error) {
	file := read(&job.Log.Report, r)
	if job.Log.Errors() > 0 {
		return nil, nil
	}
	warnIfIncomplete(job.Log, file)
	nameUnread(job, file)
	clusters := newClusterResolver(job, file)
	rows, err := rowsByCluster(ctx, job.Log, clusters)
	if err != nil {
		return nil, err
	}
	if err := clusters.complete(ctx, rows); err != nil {
		return nil, err
	}
	var all []importer.Imported
	for _, cluster := range slices.Sorted(maps.Keys(rows)) {
		doc := desired.Document{Cluster: cluster, Origin: desired.FromTerraform}
		doc.Entries = job.Log.Entries(cluster, rows[cluster], clusters.nodesOf(cluster))
		if job.ControlPlane && cluster != "" {
			doc.ControlPlane = clusters.controlPlane(cluster)
		}
		own := clusters.resourceOf(cluster)
		config := own.Config()
		if !own.Configured {
			config.CreatorAdmin = nil // It matters only to a cluster that is yet to be created.
		}
		job.Log.CheckConfig(own.place(), config, doc.Entries)
		mode, _ := access.ParseAuthMode(string(own.AuthMode)) // One that is not known is not mentioned.
		all = append(all, importer.Imported{Document: doc, AuthMode: mode})
	}
	return all, nil
}

func rowsByCluster(ctx context.Context, log *importer.Log, clusters *clusterResolver) (map[access.ClusterARN][]importer.Row, error) {
	rows := map[access.ClusterARN][]importer.Row{}
	skipped := map[entryKey]string{}
	for _, r := range clusters.targeted() {
		if clusters.Preview && len(r.Unknown) > 0 {
			known, cluster, err := clusters.preview(ctx, r)
			if _, listed := rows[cluster]; !listed && cluster != "" {
				rows[cluster] = nil
			}
			if err != nil {
				return nil, err
			} else if known == nil {
				continue
			}
			r = *known
		}
		row, faults := r.row()
		if entry, ok := skipped[r.key()]; ok && faults == nil && r.Kind == AssociationKind {
			// Alone, the policy would declare the entry with defaults that it does not have.
			faults = append(faults, access.Invalid("correct that first", "its entry, %s, was skipped", entry))
		}
		before := log.InvalidRows()
		for _, fault := range faults {
			log.Invalid(r.place(), fault)
		}
		if faults == nil {
			if cluster, err := clusters.clusterOf(ctx, r); err != nil {
				return nil, err
			} else if cluster != "" && log.Check(cluster, row) {
				r.warnOfReplacement(log)
				rows[cluster] = append(rows[cluster], row)
			}
		}
		if log.SkipInvalid && log.InvalidRows() > before && r.Kind == EntryKind {
			skipped[r.key()] = r.Address
		}
	}
	return rows, nil
}

func warnIfIncomplete(log *importer.Log, file File) {
	if file.Blank {
		log.Warn(0, "the state holds no resource of any type", "unless all were destroyed, check the directory, backend and workspace")
	}
	if file.Partial {
		log.Warn(0, "the plan is partial, so what it leaves out is imported as it is in the state", "import the state after the last apply")
	}
}

// entryKey is what ties an association to its entry.
type entryKey struct {
	cluster   string
	principal access.Principal
}

func (r Resource) key() entryKey { return entryKey{r.Cluster, r.Principal} }

func (r Resource) place() importer.Place { return importer.Place{Line: r.Line, Name: r.Address} }

// row returns what an entry or an association declares, or why it cannot be imported on any cluster.
func (r Resource) row() (importer.Row, []*access.InvalidError) {
	faults := r.Check(r.Kind, "")
	if len(r.Unknown) > 0 {
		faults = append(faults, access.Invalid(afterApply+"; `eksdrift push --dry-run --source SOURCE` takes the plan as it is",
			"only apply will tell its %s", access.Join(r.Unknown)))
	} else if r.Cluster == "" {
		faults = append(faults, access.Invalid(howToSave, "it has no %s", ClusterName))
	}
	if r.Kind == AssociationKind {
		r.Policy = r.Policy.Name().In(r.Principal.Partition())
	}
	return importer.Row{Place: r.place(), Declaration: desired.Declaration{Entry: r.Entry()}, Associates: r.Kind == AssociationKind}, faults
}

// warnOfReplacement warns of a resource that a later apply will replace.
func (r Resource) warnOfReplacement(log *importer.Log) {
	if r.Tainted {
		log.Note(r.place(), "it is tainted, so the next apply replaces it", "it is imported as it is; import again after that apply")
	}
	if r.Kind == EntryKind && IsClusterCreator(r.Address) {
		log.Note(r.place(),
			fmt.Sprintf("its principal is whoever runs Terraform, now %s, so another person's apply replaces it", r.Principal.Name()),
			"turn enable_cluster_creator_admin_permissions off, and declare a literal ARN with a `moved` block")
	}
}

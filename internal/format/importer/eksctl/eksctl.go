// Package eksctl imports the access entries, identity mappings and control plane of eksctl's ClusterConfig.
package eksctl

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// Import returns what a file's ClusterConfigs declare for each cluster that the job asks for.
func Import(ctx context.Context, job importer.Job, file io.Reader) ([]importer.Imported, error) {
	documents := job.Log.Read(file, importer.MaxFileSize)
	job.Log.NameManifests(documents)
	configs := choose(job, documents)
	for _, c := range configs {
		c.read(job.Log)
		if job.ControlPlane {
			c.plane = planeReader{job.Log, c.root}.read()
		}
	}
	// The file's faults are reported before anything is asked of AWS.
	if job.Log.Errors() > 0 {
		job.Log.NameFormat(textfile.Eksctl)
		return nil, nil
	}
	var all []importer.Imported
	lines := map[access.ClusterARN]int{}
	for _, c := range configs {
		cluster, err := job.Resolve(ctx, c.name, c.region)
		if err != nil {
			return nil, err
		}
		if line, ok := lines[cluster]; ok {
			job.Log.Error(c.root.Line, fmt.Sprintf("the cluster %s is already configured on line %d", c.name, line),
				"join the two, or import each under its own --source")
		}
		lines[cluster] = c.root.Line
		mapped, err := awsauth.Converter{Log: job.Log, Cluster: cluster, IAM: job.IAM}.Rows(ctx, c.mappings)
		if err != nil {
			return nil, err
		}
		entries := job.Log.Entries(cluster, slices.Concat(c.entries, withoutMasked(job.Log, mapped, c.entries)), c.nodes())
		c.warnOfSetup(job, entries)
		doc := desired.Document{Cluster: cluster, ControlPlane: c.plane, Entries: entries}
		all = append(all, importer.Imported{Document: doc, AuthMode: c.access.Mode})
	}
	if job.Target.Name != "" && len(all) > 1 && job.Log.Errors() == 0 {
		return nil, fmt.Errorf("the file has %d clusters named %s; give --cluster the ARN of one", len(all), job.Target.Name)
	}
	return all, nil
}

// withoutMasked drops the mappings of principals that have an entry, as EKS ignores them. Uniting the
// two would grant what the principal does not have.
func withoutMasked(log *importer.Log, mapped, entries []importer.Row) []importer.Row {
	masks := map[access.Principal]string{}
	for _, entry := range entries {
		masks[entry.Principal.NameKey()] = entry.Place.Name
	}
	return slices.DeleteFunc(mapped, func(row importer.Row) bool {
		entry, masked := masks[row.Principal.NameKey()]
		if masked {
			log.Note(row.Place, fmt.Sprintf("left out, since %s is for the same principal and EKS then ignores the mapping", entry),
				"move what it needs into that entry")
		}
		return masked
	})
}

// choose returns the ClusterConfigs of the target. Other Kubernetes objects may share the file.
func choose(job importer.Job, documents []*node) []*config {
	var (
		chosen []*config
		others []string
	)
	for _, doc := range documents {
		switch kind := get(doc, "kind"); {
		case kind.IsNull() && isFragment(doc) && job.Target.Name != "" && len(documents) == 1:
			job.Log.Warn(doc.Line, "this is a part of a ClusterConfig, and is taken to have all of its access", "check that nothing is left out")
			chosen = append(chosen, identify(job, asConfig(doc)))
		case kind.IsNull():
			job.Log.Error(doc.Line, "this is not a whole ClusterConfig: it has no `kind`",
				"give the file that eksctl takes, or give its `accessConfig` alone and name the cluster with --cluster")
			// The fragment's entries are checked too, or their faults would show only on a second run.
			importer.Rows(job.Log, get(cmp.Or(get(doc, accessConfigKey), doc), entriesKey), entriesKey, readEntry)
		case strings.EqualFold(kind.Text, "ClusterConfig"):
			if c := identify(job, doc); job.Target.Admits(cmp.Or(c.name, job.Target.Name), c.region) {
				chosen = append(chosen, c)
			} else {
				others = append(others, strings.TrimSuffix(c.name+" in "+string(c.region), " in "))
			}
		case get(doc, accessConfigKey) != nil || get(doc, mappingsKey) != nil:
			job.Log.Error(kind.Line, fmt.Sprintf("the kind is %q", kind.Text), "write `kind: ClusterConfig`")
		}
	}
	switch {
	case len(chosen) > 0 || job.Log.Errors() > 0:
	case len(others) > 0:
		target := cmp.Or(string(job.Target.ARN), job.Target.Name)
		job.Log.Error(0, fmt.Sprintf("the file configures %s, not %s", strings.Join(others, ", "), target), "check --cluster, or leave it out")
	default:
		job.Log.Error(0, "the file holds no ClusterConfig", "give the file that `eksctl create cluster -f` takes")
	}
	return chosen
}

// isFragment reports whether a document without a kind is the part about access that someone has cut out. A whole file that is
// cut short has its apiVersion.
func isFragment(doc *node) bool {
	list := cmp.Or(get(get(doc, accessConfigKey), entriesKey), get(doc, entriesKey), get(doc, mappingsKey), &node{})
	return get(doc, "apiVersion") == nil && get(doc, "metadata") == nil && len(list.Items) > 0
}

// asConfig returns a fragment with its keys where a ClusterConfig has them.
func asConfig(fragment *node) *node {
	if get(fragment, entriesKey) == nil || get(fragment, accessConfigKey) != nil {
		return fragment
	}
	accessConfig := textfile.Field{Key: accessConfigKey, Line: fragment.Line, Value: fragment}
	return &node{Kind: textfile.Mapping, Line: fragment.Line, Fields: []textfile.Field{accessConfig}}
}

// identify reads which cluster a config is for. The target stands in for what a template leaves open.
func identify(job importer.Job, root *node) *config {
	c := &config{root: root}
	read := func(key, fallback string) string {
		n := get(get(root, "metadata"), key)
		text := job.Log.Text(n, "`metadata."+key+"`")
		err := access.CheckPlaceholder(text)
		if err != nil && fallback == "" {
			job.Log.Error(n.Line, fmt.Sprintf("metadata.%s: %s", key, access.AsInvalid(err).Cause),
				"put the real value in its place, or give --cluster the cluster's ARN")
		}
		if err != nil || n.IsNull() {
			return fallback
		}
		return text
	}
	before := job.Log.Errors()
	c.name, c.region = read("name", job.Target.Name), access.Region(read("region", string(job.Target.ARN.Region())))
	if c.name == "" && job.Log.Errors() == before {
		job.Log.Error(root.LineOf("metadata"), "`metadata.name` is missing or empty", "name the cluster there, or with --cluster")
	}
	if _, err := access.ParseRegion(string(c.region)); err != nil && c.region != "" {
		job.Log.Refuse(get(get(root, "metadata"), "region").Line, err)
	}
	return c
}

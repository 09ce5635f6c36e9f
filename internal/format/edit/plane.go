package edit

import (
	"slices"
	"strings"

	"eksdrift/internal/format/hcl"
	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// OfControlPlane returns the edit that declares a control plane. accepted has only the keys to change, with their live
// values: every log that is on, and every provider with its claims, which Terraform needs.
func OfControlPlane(stored desired.Stored, accepted access.ControlPlane) (Edit, error) {
	declared, err := stored.State()
	if err != nil {
		return Edit{}, err
	}
	keys := access.Filter(desired.PlaneKeys(accepted), func(key desired.PlaneKey) bool {
		return !desired.SameKey(key, declared.ControlPlane, accepted)
	})
	targets := access.Filter(stored.Documents, func(doc desired.Document) bool { return len(keysOf(stored, doc, keys)) > 0 })
	edit := newEdit(targets)
	if len(keys) == 0 {
		edit.comment("The sources already say this, so there is nothing to commit.")
		return edit, nil
	}
	for _, doc := range targets {
		part := desired.PlanePart(accepted, keysOf(stored, doc, keys)...)
		if doc.Origin == desired.FromTerraform {
			edit.terraformPlane(stored.Cluster, doc, part)
			continue
		}
		edit.comment("In source %s, set this under `controlPlane:`, and keep its other keys.", doc.Source)
		if err := edit.yamlPlane(part); err != nil {
			return Edit{}, err
		}
	}
	err = edit.addKeys(stored, accepted, keys)
	return edit, err
}

// keysOf returns those of the keys for which a document counts.
func keysOf(stored desired.Stored, doc desired.Document, keys []desired.PlaneKey) []desired.PlaneKey {
	return access.Filter(keys, func(key desired.PlaneKey) bool {
		return slices.ContainsFunc(stored.Declaring(key), func(d desired.Document) bool { return d.Source == doc.Source })
	})
}

// addKeys says what to do about the baselines, and about the keys that none of the cluster's own sources has.
func (e *Edit) addKeys(stored desired.Stored, accepted access.ControlPlane, keys []desired.PlaneKey) error {
	var added []desired.PlaneKey
	overrides := false
	for _, key := range keys {
		baselines := stored.BaselinesDeclaring(key)
		if key == desired.LoggingKey && e.baselineLogs(baselines, accepted.Logging) || len(stored.Declaring(key)) > 0 {
			continue
		}
		added, overrides = append(added, key), overrides || len(baselines) > 0
		if len(baselines) > 0 && key != desired.LoggingKey {
			e.comment("Only a baseline declares %s, in source %s. The cluster's own source wins over it.", key, baselines[0].Source)
		}
	}
	if len(added) == 0 {
		return nil
	}
	// The next import would overwrite an edit to a source that comes from Terraform, and the snapshot gives way to a baseline.
	own := newEdit(access.Filter(stored.Documents, func(d desired.Document) bool {
		return d.Origin != desired.FromTerraform && (d.Source != desired.SnapshotSource || !overrides)
	}))
	switch {
	case len(own.Sources) > 0:
		e.comment("Add this under `controlPlane:` in source %s.", own.sourceList(" or "))
		e.Sources = access.Set(slices.Concat(e.Sources, own.Sources))
	case stored.HasOwnSource():
		e.comment("Put this under `controlPlane:` in a new source of the cluster, with `entries: []`.")
	default:
		e.comment("The cluster has no source of its own, and with one all its entries are compared.")
		e.comment("Start one with `eksdrift import live --source default`, and put this under `controlPlane:` there.")
	}
	return e.yamlPlane(desired.PlanePart(accepted, added...))
}

// baselineLogs names the baselines that ask for a log which is off, and reports whether there are any.
func (e *Edit) baselineLogs(baselines []desired.Document, on []access.LogType) (found bool) {
	for _, doc := range baselines {
		if off := access.Filter(doc.ControlPlane.Logging, func(t access.LogType) bool { return !slices.Contains(on, t) }); len(off) > 0 {
			e.comment("Log types unite, so no source of the cluster can turn off what a baseline asks for.")
			e.comment("Take %s out of `logging` in source %s, which changes every cluster that it covers.", access.Join(off), doc.Source)
			e.Sources, found = append(e.Sources, doc.Source), true
		}
	}
	return found
}

// yamlPlane adds keys as YAML, which in an edit for Terraform is a comment.
func (e *Edit) yamlPlane(plane access.ControlPlane) error {
	var out strings.Builder
	err := statefile.RenderControlPlane(&out, plane)
	for line := range strings.Lines(out.String()) {
		if e.Language == HCL {
			e.Text += "# "
		}
		e.Text += line
	}
	return err
}

func (e *Edit) terraformPlane(cluster access.ClusterARN, doc desired.Document, plane access.ControlPlane) {
	if settings := hcl.ClusterSettings(plane); settings != "" {
		e.comment("In source %s, set this in the aws_eks_cluster, and keep its other arguments.", doc.Source)
		e.Text += settings
	}
	if plane.Providers == nil {
		return
	}
	for _, old := range doc.ControlPlane.Providers {
		if !slices.ContainsFunc(plane.Providers, old.Same) {
			e.comment("From source %s, delete the aws_eks_identity_provider_config of %s.", doc.Source, old)
		}
		if slices.ContainsFunc(plane.Providers, func(p access.Provider) bool { return p.Name == old.Name && !p.Same(old) }) {
			e.comment("Take it out of the state too, with `terraform state rm`, or the apply removes the provider that now has its name.")
		}
	}
	for _, p := range plane.Providers {
		if !slices.ContainsFunc(doc.ControlPlane.Providers, p.Same) {
			e.comment("Add this to source %s. Check that the plan only imports it: any other claim or prefix replaces the provider.", doc.Source)
			e.Text += hcl.Provider(cluster, p)
		}
	}
}

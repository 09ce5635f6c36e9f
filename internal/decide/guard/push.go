package guard

import (
	"errors"
	"fmt"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/plain"
)

// MaxDropped is how many live entries a push may stop declaring without being forced, over all clusters together.
const MaxDropped = 5

// CheckPush refuses a change that leaves a cluster without an admin, as a cut-off file or the wrong Terraform workspace would.
func CheckPush(change desired.Change) error {
	if !change.Next.HasOwnSource() || change.Next.Cluster.IsPattern() {
		// Nothing is removed from a cluster without a source of its own, and a baseline is
		// checked on each cluster that it covers.
		return nil
	}
	if len(change.Before.Admins()) > 0 && len(change.After.Admins()) == 0 {
		return errors.New("this would leave no cluster admin declared; declare one, or pass --force")
	}
	return nil
}

// Dropped holds, for each cluster, the principals that a push stops declaring.
type Dropped map[access.ClusterARN][]access.Principal

// DroppedBy returns what a push drops with its changes, which are in the order in which they are stored. A baseline counts by
// its changes to the clusters that it covers. A principal that a later change declares again is not dropped. Nor is anyone on
// a cluster that is left unmanaged, or whose last source is forgotten, since that is asked for by name and removes nothing.
func DroppedBy(changes []desired.Change) Dropped {
	dropped := Dropped{}
	for _, change := range changes {
		cluster := change.Next.Cluster
		letGo := !change.Next.Managed() || (len(change.Forgotten) > 0 && !change.Next.HasOwnSource())
		still := access.Filter(access.Set(slices.Concat(dropped[cluster], change.Dropped())), func(p access.Principal) bool {
			return change.After.Entries[p] == nil
		})
		delete(dropped, cluster)
		if len(still) > 0 && !letGo && !cluster.IsPattern() {
			dropped[cluster] = still
		}
	}
	return dropped
}

// Check refuses a push that drops so many live entries that it looks like an accident.
func (d Dropped) Check() error {
	total, clusters := 0, []access.ClusterARN{}
	for cluster, principals := range d {
		if len(principals) > 0 {
			total, clusters = total+len(principals), append(clusters, cluster)
		}
	}
	if total <= MaxDropped {
		return nil
	}
	where := string(slices.Min(clusters))
	if others := len(clusters) - 1; others > 0 {
		where += " and " + plain.Count(others, "other cluster", "other clusters")
	}
	return fmt.Errorf("%s: this would stop declaring %d entries that are still live, and more than %d needs --force", where, total, MaxDropped)
}

// CheckGap refuses two changes to one cluster that are stored one after the other, where a run
// between the two could take away access that neither change means to take.
func CheckGap(first, then desired.Change, startsEnforcing bool) error {
	switch {
	case first.After.Settings.Mode != desired.Enforce:
		return nil
	case startsEnforcing && (then.ChangesSettings() || len(then.Entries) > 0):
		return errors.New("would start enforce before the rest of this push is stored")
	case first.ChangesSettings() && then.ChangesSettings():
		return errors.New("would have its settings enforced before the others of this push are stored")
	}
	for _, lost := range first.Entries {
		if after := then.After.Entries[lost.Principal]; !lost.After.Covers(lost.Before) && !lost.After.Equal(after) {
			return fmt.Errorf("would take access from %s before the rest of this push is stored", lost.Principal)
		}
	}
	return nil
}

// CheckWriters refuses to let eksdrift write to a cluster that Terraform also writes to, until
// trustedWriters tells Terraform's changes from a stranger's. No flag passes this check. Nor does a
// MaxMode that holds the cluster at alert, since nothing is checked when someone raises MaxMode.
func CheckWriters(change desired.Change) error {
	settings := change.After.Settings
	if settings.ModeOrDefault() == desired.Alert || len(settings.TrustedWriters) > 0 {
		return nil
	}
	for _, doc := range change.Next.Documents {
		if doc.Origin == desired.FromTerraform {
			return fmt.Errorf("source %s comes from Terraform, and in mode %s eksdrift would undo its applies; "+
				"first push settings with the role that runs Terraform in trustedWriters", doc.Source, settings.Mode)
		}
	}
	return nil
}

package guard

import (
	"errors"
	"fmt"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// MaxDropped is how many live entries a push may stop declaring without being forced.
const MaxDropped = 5

// CheckPush refuses a push that looks like an accident, such as a cut-off file or the wrong
// Terraform workspace. isLive says whether a principal may still have an entry.
func CheckPush(change desired.Change, isLive func(access.Principal) bool) error {
	if !change.Next.HasOwnSource() || change.Next.Cluster.IsPattern() {
		// Nothing is removed from a cluster without a source of its own, and a baseline is
		// checked on each cluster that it covers.
		return nil
	}
	if len(change.Before.Admins()) > 0 && len(change.After.Admins()) == 0 {
		return errors.New("this would leave no cluster admin declared; declare one, or pass --force")
	}
	dropped := change.Dropped()
	if len(dropped) > MaxDropped {
		dropped = access.Filter(dropped, isLive)
	}
	if len(dropped) > MaxDropped {
		return fmt.Errorf("this would stop declaring %d entries that are still live, and more than %d needs --force", len(dropped), MaxDropped)
	}
	return nil
}

// CheckGap refuses two changes to one cluster that are stored one after the other, where a run
// between the two could take away access that neither change means to take.
func CheckGap(first, then desired.Change, startsEnforcing bool) error {
	switch {
	case first.After.Settings.Mode != desired.Enforce:
		return nil
	case startsEnforcing && (len(then.Settings()) > 0 || len(then.Entries) > 0):
		return errors.New("would start enforce before the rest of this push is stored")
	case len(first.Settings()) > 0 && len(then.Settings()) > 0:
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

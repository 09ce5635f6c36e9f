package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"eksdrift/internal/app"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

func controlPlaneFlag(cmd *cobra.Command, wanted *bool) {
	cmd.Flags().BoolVar(wanted, "control-plane", false, "also print the endpoint, logging, deletion protection and OIDC providers")
}

// liveRead is what `import live` has read of a cluster.
type liveRead struct {
	drift.Live
	// providers is nil if they were not asked for, or if unread says why they could not be read.
	providers []access.Provider
	unread    error
}

func (o *importLiveOptions) read(ctx context.Context, fleet *app.Fleet, cluster access.ClusterARN) (read liveRead, err error) {
	read.Live, err = fleet.Reader(cluster).Entries(ctx)
	if err != nil || !o.controlPlane || !read.Cluster.Running() || !read.Cluster.HasEntries() {
		return read, err
	}
	read.providers, read.unread = fleet.Client(cluster).Providers(ctx)
	return read, context.Cause(ctx)
}

// declaredPlane returns the section for a live cluster, and warns of what that leaves out.
func (in *invocation) declaredPlane(read liveRead) access.ControlPlane {
	if read.unread != nil {
		in.warn("left out `oidcProviders` of %s, since they could not be read: %v", read.Cluster.ARN, read.unread)
	}
	config := read.Cluster.Configuration
	config.Logging = access.Filter(config.Logging, func(logType access.LogType) bool {
		known := slices.Contains(access.LogTypes(), logType)
		if !known {
			in.warn("left out the log type %q of %s, which this release does not know", logType, read.Cluster.ARN)
		}
		return known
	})
	return config.Declared(read.providers)
}

// providersComment says that a document leaves the OIDC providers out, if it does.
func providersComment(doc desired.Document) string {
	if doc.ControlPlane.Providers != nil {
		return ""
	}
	return fmt.Sprintf("# The OIDC providers of %s are not declared here. If it has none, add \"oidcProviders: []\" to a controlPlane.\n",
		doc.Cluster.Name())
}

package watch

import (
	"fmt"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// Remedy returns the `aws eks` command that does something on a cluster. The arguments must name the cluster, but not its region.
func Remedy(cluster access.ClusterARN, does, warning string, args ...string) drift.Remedy {
	return drift.Remedy{
		Purpose: fmt.Sprintf("To %s, in account %s", does, cluster.Account()), Warning: warning,
		Command: plain.Command(slices.Concat([]string{"aws", "eks"}, args, []string{"--region", string(cluster.Region())})...),
	}
}

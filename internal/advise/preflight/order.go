package preflight

import (
	"fmt"
	"slices"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
)

// checkOrder looks for calls that Terraform may make before what they need is there.
func (ch *checker) checkOrder() {
	cluster := ch.part.cluster()
	for _, c := range access.Filter(slices.Concat(ch.entries, ch.associations), creates) {
		makers := access.Filter(slices.Concat(ch.entries, ch.owners), func(maker terraform.Change) bool {
			return c.Kind == terraform.AssociationKind && creates(maker) && maker.After.Principal == c.After.Principal
		})
		switch {
		case slices.ContainsFunc(makers, func(maker terraform.Change) bool { return c.WaitsFor(maker) == terraform.Ordered }):
		case len(makers) > 0 && (ch.Live.Entry(c.After.Principal) == nil || deletes(makers[0])):
			ch.mustWait(c, makers[0], "its entry exists, and then fails with 404 ResourceNotFoundException",
				"Take principal_arn from that resource, or add it to depends_on.")
		case creates(cluster):
			ch.mustWait(c, cluster, "the cluster exists, and then fails with 404 ResourceNotFoundException", waitForCluster)
		case writes(cluster) && ch.Live.Cluster.AuthMode == access.AuthConfigMap:
			ch.mustWait(c, cluster, "the authentication mode has left CONFIG_MAP, and then fails", waitForCluster)
		}
	}
}

const waitForCluster = "Take cluster_name from that resource, or add it to depends_on."

func (ch *checker) mustWait(c, first terraform.Change, needed, fix string) {
	switch c.WaitsFor(first) {
	case terraform.Unordered:
		ch.report.warn(c, Problem{
			Kind: Unordered, Fix: fix, Summary: fmt.Sprintf("it does not depend on %s, so it can be created before %s", first.Address, needed),
		})
	case terraform.Hidden:
		ch.report.cannotCheck("%s: it has to wait for %s, and does so only if a local value refers to that", c.Address, first.Address)
	case terraform.Ordered, terraform.Untold:
	}
}

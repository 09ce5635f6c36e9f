package eksctl

import (
	"cmp"
	"slices"
	"strings"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

func isOff(n *node) bool {
	return slices.Contains([]string{"false", "no", "n", "off"}, strings.ToLower(text(n)))
}

// nodes returns the node groups and Fargate profiles that name their role.
func (c *config) nodes() importer.Nodes {
	nodes := importer.Nodes{}
	items := func(key string) []*node { return cmp.Or(get(c.root, key), &node{}).Items }
	for _, group := range slices.Concat(items("managedNodeGroups"), items("nodeGroups")) {
		nodes.Add(access.Principal(text(get(get(group, "iam"), "instanceRoleARN"))),
			access.Nodes{Name: "node group " + text(get(group, "name")), Type: access.NodeTypeFor(text(get(group, "amiFamily")))})
	}
	for _, profile := range items("fargateProfiles") {
		nodes.Add(access.Principal(text(get(profile, "podExecutionRoleARN"))),
			access.Nodes{Name: "Fargate profile " + text(get(profile, "name")), Type: access.FargateLinux})
	}
	return nodes
}

// warnOfSetup warns of what eksctl does besides making the listed entries. Those of managed node groups, Fargate and
// Auto Mode need no declaration.
func (c *config) warnOfSetup(job importer.Job, all []desired.Declaration) {
	const seeLive = "`eksdrift import live` shows what to declare"
	log, at := job.Log, importer.Place{Line: c.root.LineOf(accessConfigKey), Name: accessConfigKey}
	for _, unlisted := range []struct{ key, cause string }{
		{"nodeGroups", "the role of each self-managed node group gets an entry that the file does not list"},
		{"karpenter", "the role of Karpenter's nodes gets access that the file does not list"},
		{"remoteNetworkConfig", "the role of hybrid nodes gets an entry that the file does not list"},
		{"capabilities", "the role of each capability gets an entry, whose `accessPolicies` are left out"},
	} {
		if n := get(c.root, unlisted.key); n != nil && len(n.Items)+len(n.Fields) > 0 {
			log.Warn(c.root.LineOf(unlisted.key), unlisted.cause, seeLive)
		}
	}
	if n := get(c.root, "identityProviders"); n != nil && len(n.Items) > 0 && !job.ControlPlane {
		log.Warn(n.Line, "left out `identityProviders`, though their users can sign in", "add --control-plane to declare them")
	}
	if c.access.Mode == access.AuthAPI && len(c.mappings.Mappings) > 0 {
		log.Warn(c.root.LineOf(mappingsKey), "a cluster in mode API ignores aws-auth, so these mappings give nothing until they are pushed",
			"move those that are meant to `accessEntries`, and remove the rest")
	}
	if c.access.Mode == access.AuthConfigMap && len(c.entries) == 0 {
		all = nil // Mappings are what this mode takes.
	}
	log.CheckConfig(at, c.access, all)
	if !*c.access.CreatorAdmin {
		return
	}
	caller := job.Clusters.Caller()
	listed := slices.IndexFunc(c.entries, func(row importer.Row) bool { return row.Principal.SameName(caller) })
	switch {
	case listed >= 0:
		log.Note(c.entries[listed].Place, "these are your credentials, and EKS gives the cluster's creator an entry itself, "+
			"so if you create the cluster, this entry fails with 409 ResourceInUseException", "set `"+creatorKey+": false`")
	case len(c.entries) > 0:
		log.Warn(at.Line, "the cluster's creator gets an admin entry that the file does not list; listing the creator gives a 409", seeLive)
	default:
		log.Warn(at.Line, "the cluster's creator gets an admin entry that the file does not list", seeLive)
	}
}

package terraform

import (
	"cmp"
	"slices"
	"strings"

	"eksdrift/internal/model/access"
)

type resourceChange struct {
	PreviousAddress string `json:"previous_address"`
	Deposed         string `json:"deposed"`
	Reason          string `json:"action_reason"`
	Change          struct {
		Before    *attributes `json:"before"`
		After     *attributes `json:"after"`
		Unknown   unknowns    `json:"after_unknown"`
		Importing *struct {
			ID string `json:"id"`
		} `json:"importing"`
	} `json:"change"`
}

// planReader turns the changes of one plan into a File.
type planReader struct {
	*document
	unknownValues
	// named and clusters hold the IAM names and the clusters' names, by address.
	named    map[string]IAMName
	clusters map[string]string
	waits    map[string]*Waits
}

func (d *document) plan() File {
	file := File{Plan: true, Partial: d.Complete != nil && !*d.Complete, Unread: d.unreadInPlan()}
	r := planReader{d, newUnknownValues(d), map[string]IAMName{}, map[string]string{}, map[string]*Waits{}}
	for _, item := range d.Changes.items {
		if before := item.value.Change.Before; item.kind.isIAM() && before != nil && slices.Contains(item.Change.Actions, Delete) {
			file.Removed = append(file.Removed, access.Principal(before.ARN))
		}
		switch after := item.value.Change.After; {
		case after == nil:
		case item.kind == ClusterKind:
			r.clusters[item.Address] = after.Name
		case item.kind.isIAM() && item.changes():
			name := IAMName{Role: item.kind == roleKind, Path: after.Path, Name: cmp.Or(after.Name, after.RoleName, after.UserName)}
			r.named[item.Address], file.Named = name, append(file.Named, name)
		}
	}
	changed := map[string]bool{}
	for _, item := range access.Filter(d.Changes.items, func(item located[resourceChange]) bool { return !item.kind.isIAM() }) {
		change := r.change(item)
		for _, c := range slices.Concat([]Change{change}, r.inlineChanges(item, change), r.autoMode(item, change)) {
			file.Changes = append(file.Changes, c)
			if !c.Deposed && c.After != nil && !slices.Equal(c.Actions, []Action{Forget}) {
				file.Resources = append(file.Resources, Resource{Address: c.Address, Line: c.Line, Kind: c.Kind, Values: *c.After, Before: c.Before})
			}
		}
		if !change.Deposed {
			changed[change.Address], changed[change.PreviousAddress] = true, true
		}
	}
	// A targeted or refresh-only plan has no change for what it leaves alone.
	prior := d.PriorState.Values.Root.file().Resources
	file.Resources = append(file.Resources, slices.DeleteFunc(prior, func(r Resource) bool { return changed[r.Address] })...)
	return file
}

const creatorFlag = "access_config.bootstrap_cluster_creator_admin_permissions"

func (r planReader) change(item located[resourceChange]) Change {
	planned := item.value.Change
	c := Change{
		Address: item.Address, PreviousAddress: item.value.PreviousAddress, Line: item.line, Kind: item.kind,
		CloudControl: strings.HasPrefix(item.Type, "awscc_"), Deposed: item.value.Deposed != "", Actions: item.Change.Actions,
		Reason: item.value.Reason,
	}
	if planned.Importing != nil {
		c.Importing, c.ImportID = true, planned.Importing.ID
	}
	if planned.Before != nil {
		c.Before = new(planned.Before.values(c.Kind))
	}
	if planned.After == nil {
		return c
	}
	c.After = new(planned.After.values(c.Kind))
	c.After.Configured = c.Does(Create)
	r.explainUnknowns(item, c.After)
	if _, unknown := planned.Unknown.find(creatorFlag); c.Before == nil && len(planned.After.AccessConfig) > 0 && !unknown && !c.CloudControl {
		// Given the block without the flag, the provider aws sends false.
		c.After.CreatorAdmin = cmp.Or(c.After.CreatorAdmin, new(false))
	}
	if at, found := r.root.site(c.Address); found {
		if _, unknown := planned.Unknown.find("region"); !unknown {
			c.After.Region = cmp.Or(c.After.Region, r.Configuration.region(at.block.Provider))
		}
		block := withoutKeys(c.Address)
		if r.waits[block] == nil {
			r.waits[block] = r.root.waitsOf(block)
		}
		c.Waits = r.waits[block]
	}
	// A replacement loses its ARN, but not its cluster.
	if b, a := c.Before, c.After; b != nil && a.Cluster == b.Cluster && cmp.Or(a.Region, b.Region) == b.Region {
		a.ClusterARN, a.Region = cmp.Or(a.ClusterARN, b.ClusterARN), b.Region
	}
	return c
}

// autoMode returns the change to a cluster's Auto Mode nodes, for whose role EKS makes an entry.
func (r planReader) autoMode(item located[resourceChange], cluster Change) []Change {
	const path = "compute_config.node_role_arn"
	planned := item.value.Change
	if cluster.Kind != ClusterKind || cluster.After == nil || !cluster.After.AutoMode {
		return nil
	}
	v := Values{Cluster: cluster.After.Cluster, Region: cluster.After.Region, Type: access.EC2, Principal: planned.After.Compute[0].NodeRole}
	if _, unknown := planned.Unknown.find(path); unknown {
		v.Unknown, v.Origin = []Attribute{PrincipalARN}, r.principalsOrigin(item.Address, path)
	} else if v.Principal == "" {
		return nil
	}
	nodes := Change{
		Address: cluster.Address, Line: cluster.Line, Kind: NodeGroupKind, Actions: []Action{NoOp}, After: &v, Waits: cluster.Waits,
	}
	if cluster.Does(Create) || cluster.Before == nil || !cluster.Before.AutoMode || planned.Before.Compute[0].NodeRole != v.Principal {
		nodes.Actions = []Action{Create}
	}
	return []Change{nodes}
}

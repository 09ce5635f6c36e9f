package eks

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

type owners map[access.Principal]drift.Owner

// add records a role's owner. If a role has several owners, nodes outrank other owners, nodes in service outrank nodes
// that are being created or deleted, and Windows nodes outrank Linux nodes, which can use a Windows entry.
func (o owners) add(role *string, owner drift.Owner) {
	rank := func(owner drift.Owner) int {
		switch {
		case owner.NodeType == "":
			return 0
		case owner.InFlux:
			return 1
		case owner.NodeType == access.EC2Windows:
			return 3
		}
		return 2
	}
	p := access.Principal(aws.ToString(role))
	if earlier, known := o[p]; p != "" && (!known || rank(owner) > rank(earlier)) {
		o[p] = owner
	}
}

func inFlux[S ~string](status S) bool {
	return !slices.Contains([]S{"ACTIVE", "UPDATING", "DEGRADED"}, status)
}

// Owners returns the roles for which EKS makes entries by itself, and on whose behalf.
func (c *Client) Owners(ctx context.Context, cluster drift.Cluster) (drift.Ownership, error) {
	found := owners{}
	found.add(aws.String(string(cluster.AutoModeRole)), drift.Owner{Name: "Auto Mode"})
	found.add(aws.String(string(cluster.AutoNodeRole)), drift.Owner{
		Name: "Auto Mode", NodeType: access.EC2, InFlux: cluster.Status != drift.Active,
	})
	// Read side by side but added in order, so that neither owner nor error depends on timing.
	reads := []struct {
		read func(context.Context, owners) error
		// dispensable is set if the rest may go on when the read is denied.
		dispensable drift.OwnerKind
		found       owners
		err         error
	}{
		{read: c.nodeGroups},
		{read: c.fargateProfiles, dispensable: drift.FargateProfiles},
		{read: c.capabilities, dispensable: drift.Capabilities},
	}
	var group sync.WaitGroup
	for i := range reads {
		kind := &reads[i]
		kind.found = owners{}
		group.Go(func() { kind.err = kind.read(ctx, kind.found) })
	}
	group.Wait()
	ownership := drift.Ownership{Owners: found}
	for _, kind := range reads {
		if kind.dispensable != "" && awserr.Denied(kind.err) {
			ownership.OwnersDenied = append(ownership.OwnersDenied, kind.dispensable)
		} else if kind.err != nil {
			return drift.Ownership{}, kind.err
		}
		for p, owner := range kind.found {
			found.add(aws.String(string(p)), owner)
		}
	}
	return ownership, nil
}

func (c *Client) nodeGroups(ctx context.Context, found owners) error {
	for pages := eks.NewListNodegroupsPaginator(c.api, &eks.ListNodegroupsInput{ClusterName: c.name}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return awserr.Wrap(err, "list node groups")
		}
		for _, name := range page.Nodegroups {
			out, err := c.api.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: c.name, NodegroupName: &name})
			if awserr.Is(err, codeNotFound) {
				continue
			}
			if err != nil {
				return awserr.Wrap(err, "describe node group "+name)
			}
			group := out.Nodegroup
			found.add(group.NodeRole, drift.Owner{
				Name: "node group " + name, NodeType: access.NodeTypeFor(string(group.AmiType)), InFlux: inFlux(group.Status),
			})
		}
	}
	return nil
}

func (c *Client) fargateProfiles(ctx context.Context, found owners) error {
	for pages := eks.NewListFargateProfilesPaginator(c.api, &eks.ListFargateProfilesInput{ClusterName: c.name}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return awserr.Wrap(err, "list Fargate profiles")
		}
		for _, name := range page.FargateProfileNames {
			out, err := c.api.DescribeFargateProfile(ctx, &eks.DescribeFargateProfileInput{ClusterName: c.name, FargateProfileName: &name})
			if awserr.Is(err, codeNotFound) {
				continue
			}
			if err != nil {
				return awserr.Wrap(err, "describe Fargate profile "+name)
			}
			profile := out.FargateProfile
			found.add(profile.PodExecutionRoleArn, drift.Owner{
				Name: "Fargate profile " + name, NodeType: access.FargateLinux, InFlux: inFlux(profile.Status),
			})
		}
	}
	return nil
}

func (c *Client) capabilities(ctx context.Context, found owners) error {
	for pages := eks.NewListCapabilitiesPaginator(c.api, &eks.ListCapabilitiesInput{ClusterName: c.name}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if c.lacksCapabilities(err) {
			return nil
		}
		if err != nil {
			return awserr.Wrap(err, "list capabilities")
		}
		for _, summary := range page.Capabilities {
			name := aws.ToString(summary.CapabilityName)
			out, err := c.api.DescribeCapability(ctx, &eks.DescribeCapabilityInput{ClusterName: c.name, CapabilityName: &name})
			if awserr.Is(err, codeNotFound) {
				continue
			}
			if err != nil {
				return awserr.Wrap(err, "describe capability "+name)
			}
			found.add(out.Capability.RoleArn, drift.Owner{Name: "capability " + name})
		}
	}
	return nil
}

// lacksCapabilities reports whether a failed listing means that the region does not offer them.
// GovCloud says so by denying access, which only outside the main partition is taken that way.
func (c *Client) lacksCapabilities(err error) bool {
	return awserr.Status(err) == http.StatusNotFound || awserr.Is(err, "UnknownOperationException") ||
		(awserr.Denied(err) && c.arn.Partition() != "aws")
}

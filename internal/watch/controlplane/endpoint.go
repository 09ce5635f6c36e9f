package controlplane

import (
	"fmt"
	"strings"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// meetingEndpoint returns an endpoint as it would be if it met a declaration. It opens to some blocks if none are declared.
func meetingEndpoint(want access.EndpointSpec, e access.Endpoint, blocks access.Blocks) access.Endpoint {
	if !e.Public {
		e.Blocks = blocks
	}
	// EKS refuses an endpoint that is neither public nor private.
	switch met := want.Over(e); {
	case met.Public || met.Private:
	case want.Private == nil:
		want.Private = new(true)
	default:
		want.Public = new(true)
	}
	return want.Over(e)
}

func endpointDifference(want access.EndpointSpec, live, to access.Endpoint) difference {
	d := difference{severity: drift.Warning, desired: want.String(), remedy: "put the endpoint back"}
	opened, closed := live.Blocks.Without(to.Blocks), to.Blocks.Without(live.Blocks)
	var faults, warnings []string
	switch {
	case live.Blocks.Covers(access.Internet()) && !to.Blocks.Covers(access.Internet()):
		faults = append(faults, "is open to the whole internet")
	case len(opened) > 0 && !to.Public:
		faults = append(faults, "is public")
	case len(opened) > 0 && len(closed) > 0:
		faults = append(faults, "is open to "+someOf(opened)+" in place of "+someOf(closed))
	case len(opened) > 0:
		faults = append(faults, "is also open to "+someOf(opened))
	case len(closed) > 0 && !live.Public:
		faults = append(faults, "is not public")
	case len(closed) > 0:
		faults = append(faults, "is closed to "+someOf(closed))
	}
	if live.Private != to.Private {
		faults = append(faults, "has private access "+access.OnOff(live.Private))
	}
	d.summary = "the endpoint " + strings.Join(faults, ", and ")

	switch {
	case live.Public && !to.Public:
		warnings = append(warnings, "The command cuts off everyone outside the VPC and its connected networks, which may be you or hybrid nodes.")
	case len(opened) > 0:
		warnings = append(warnings, "The command cuts off everyone who comes from the addresses that it takes out.")
	case to.Blocks.Covers(access.Internet()) && !live.Public && len(want.Blocks) == 0:
		warnings = append(warnings, "The command opens the endpoint to the whole internet, since no blocks are declared. Narrow them first.")
	}
	switch {
	case to.Private && !live.Private:
		warnings = append(warnings, "Callers in the VPC then need its DNS, and port 443 in the cluster's security group.")
	case !to.Private && !to.Blocks.Covers(access.Internet()) && (live.Private || len(opened) > 0):
		warnings = append(warnings, "Without private access, nodes and Fargate pods are cut off unless their NAT address is in the blocks.")
	}
	d.warning = strings.Join(warnings, " ")
	if len(opened) > 0 {
		d.severity = drift.Critical
	}
	// EKS's behaviour on a field that is left out is not documented, so the command sets them all.
	config := fmt.Sprintf("endpointPublicAccess=%t,endpointPrivateAccess=%t", to.Public, to.Private)
	if to.Public {
		config += ",publicAccessCidrs=" + strings.Join(to.Blocks.Texts(), ",")
	}
	d.flags = []string{"--resources-vpc-config", config}
	return d
}

// someOf names the first few blocks. What one block adds to another can take dozens to write.
func someOf(blocks access.Blocks) string {
	const few = 3
	if len(blocks) > few {
		return fmt.Sprintf("%s and %d more blocks", blocks[:few-1], len(blocks)-few+1)
	}
	return blocks.String()
}

package migrate

import (
	"fmt"

	"eksdrift/internal/format/hcl"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// Terraform returns a resource for each entry that the migration creates or adopts, and an
// import for each that exists by now, since Terraform fails to create those.
func (p Plan) Terraform() string {
	blocks := []string{comment("In the aws_eks_cluster, set authentication_mode = %q.", p.AuthMode) + hcl.KeepCreatorFlag +
		comment("Leave out whatever a Terraform state has already.")}
	if p.AuthMode == access.AuthConfigMap {
		blocks[0] = comment("Set authentication_mode = %q in the aws_eks_cluster, and apply that alone.", access.AuthAPIAndConfigMap) +
			hcl.KeepCreatorFlag + comment("EKS then makes some entries itself, so print this again for their import blocks.")
	}
	for _, row := range p.Rows {
		switch row.Action {
		case Create, Extend, Adopt:
			blocks = append(blocks, p.declare(row.Live, row.After)...)
		case LeaveToEKS:
			blocks = append(blocks, comment("Declare nothing for %s: %s.", row.Principal, row.Reason))
		case Drop, Blocked:
		}
	}
	for _, entry := range p.OtherAdmins {
		blocks = append(blocks, p.declare(entry, entry)...)
	}
	return hcl.Join(blocks...)
}

func (p Plan) declare(live, after *access.Entry) []string {
	blocks := []string{hcl.Entry(p.Cluster, after)}
	if live == nil {
		return blocks
	}
	// The empty policy stands for the entry itself.
	for _, policy := range append([]access.Policy{""}, live.PolicyList()...) {
		r := hcl.Resource{Cluster: p.Cluster, Principal: live.Principal, Policy: policy}
		blocks = append(blocks, hcl.Import(r.Address(), r))
	}
	return blocks
}

func comment(format string, args ...any) string {
	return "# " + plain.Text(fmt.Sprintf(format, args...)) + "\n"
}

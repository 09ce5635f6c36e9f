package explain

import (
	"cmp"
	"slices"
	"strings"

	"eksdrift/internal/format/message"
	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// leastPolicy is suggested where nothing says how much a principal should have.
const leastPolicy access.PolicyName = "AmazonEKSViewPolicy"

// Fix says how to give the identity access.
type Fix struct {
	Advice string `json:"advice"`
	// Declaration goes under `entries:` in a desired-state file.
	Declaration string `json:"declaration,omitempty"`
	// Commands do the same with the AWS CLI.
	Commands []string `json:"commands,omitempty"`
}

// giveAccess returns the fix that gives a principal an entry with some access.
func (f Facts) giveAccess(p access.Principal) *Fix {
	switch {
	case f.Live.Cluster.AuthMode == access.AuthConfigMap:
		return &Fix{
			Advice:   "Map the principal to a group in aws-auth, or migrate the cluster and then give the principal an access entry.",
			Commands: []string{plain.Command("eksdrift", "migrate", "--cluster", string(f.Live.Cluster.ARN), "--aws-auth", "aws-auth.yaml")},
		}
	case f.Live.OwnedByAWS(p):
		return &Fix{Advice: "AWS manages the entry of this role, so turn to the service that uses it."}
	}
	live := f.Live.Entry(p)
	want, advice := f.wanted(p, live)
	return f.fix(advice, want, drift.Steps(live, want))
}

func (f Facts) wanted(p access.Principal, live *access.Entry) (want *access.Entry, advice string) {
	if implied := f.Live.Implied(p); implied != nil {
		return implied, "Give the role the entry that " + f.Live.Owners[p].Name + " needs."
	}
	if m, mapped := f.mapping(p); mapped && m.Admits(p) && len(m.Groups) > 0 {
		declared, err := m.Declaration()
		declared.Principal = p
		if err == nil && len(access.CheckNew(declared.Entry, f.Live.Cluster.ARN)) == 0 && (live == nil || !declared.IsNode()) {
			return declared.Normal(), "Give the principal the access of its aws-auth mapping."
		}
	}
	return cmp.Or(live, &access.Entry{Principal: p}).WithScope(leastPolicy.In(p.Partition()), access.ClusterScope()),
		"Give the principal a policy. AmazonEKSViewPolicy only reads; AmazonEKSEditPolicy and AmazonEKSClusterAdminPolicy allow more."
}

func (f Facts) replace(live, want *access.Entry, advice string) *Fix {
	return f.fix(advice, want, drift.Replace(live, want))
}

func (f Facts) fix(advice string, want *access.Entry, steps []drift.Step) *Fix {
	if faults := access.CheckNew(*want.Brief(), f.Live.Cluster.ARN); len(faults) > 0 {
		return &Fix{Advice: "EKS would refuse the entry: " + faults[0].Error() + "."}
	}
	var declaration strings.Builder
	_ = statefile.RenderEntries(&declaration, desired.Declaration{Entry: *want.Brief()}) // A Builder does not fail.
	fix := &Fix{Advice: advice, Declaration: declaration.String()}
	for _, step := range steps {
		if subcommand, flags := message.EKSCommand(step, message.ShortFlags); subcommand != "" {
			target := []string{"--cluster-name", f.Live.Cluster.ARN.Name(), "--principal-arn", string(step.Principal)}
			fix.Commands = append(fix.Commands, f.eks(subcommand, append(target, flags...)...))
		}
	}
	return fix
}

func (f Facts) eks(verb string, flags ...string) string {
	return plain.Command(slices.Concat([]string{"aws", "eks", verb, "--region", string(f.Live.Cluster.ARN.Region())}, flags)...)
}

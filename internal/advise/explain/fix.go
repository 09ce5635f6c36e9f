package explain

import (
	"cmp"
	"slices"
	"strings"

	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// leastPolicy is suggested where nothing says how much a principal should have.
const leastPolicy access.PolicyName = "AmazonEKSViewPolicy"

// Fix is what would end a cause.
type Fix struct {
	Advice string `json:"advice"`
	// Declaration goes under `entries:` in a desired-state file.
	Declaration string `json:"declaration,omitempty"`
	// Commands do the same with the AWS CLI.
	Commands []string `json:"commands,omitempty"`
}

// give returns the fix that gives a principal an entry with some access.
func (f Facts) give(p access.Principal) *Fix {
	switch {
	case f.Live.Cluster.AuthMode == access.AuthConfigMap:
		return &Fix{
			Advice:   "Map it to a group in aws-auth, or move the cluster to access entries and then give it one.",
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
		return implied, "Give it the entry that " + f.Live.Owners[p].Name + " needs."
	}
	if live.IsNode() {
		return live.WithScope(access.AutoNodePolicy.In(p.Partition()), access.ClusterScope()), "Give it the policy that Auto Mode nodes need."
	}
	if m, mapped := f.mapping(p); mapped && m.Admits(p) && len(m.Groups) > 0 {
		declared, err := m.Declaration()
		declared.Principal = p
		if err == nil && len(access.Check(declared.Entry, f.Live.Cluster.ARN)) == 0 && (live == nil || !declared.IsNode()) {
			return declared.Normal(), "Give it what its aws-auth mapping says."
		}
	}
	return cmp.Or(live, &access.Entry{Principal: p}).WithScope(leastPolicy.In(p.Partition()), access.ClusterScope()),
		"Give it a policy. This one only reads; AmazonEKSEditPolicy and AmazonEKSClusterAdminPolicy allow more."
}

func (f Facts) replace(live, want *access.Entry, advice string) *Fix {
	return f.fix(advice, want, drift.Replace(live, want))
}

func (f Facts) fix(advice string, want *access.Entry, steps []drift.Step) *Fix {
	var declaration strings.Builder
	_ = statefile.RenderEntries(&declaration, desired.Declaration{Entry: *want.Brief()}) // A Builder does not fail.
	fix := &Fix{Advice: advice, Declaration: declaration.String()}
	for _, step := range steps {
		fix.Commands = append(fix.Commands, f.command(step))
	}
	return fix
}

// command spells a step for the AWS CLI.
func (f Facts) command(step drift.Step) string {
	on := func(verb string, more ...string) string {
		return f.eks(verb, slices.Concat([]string{"--cluster-name", f.Live.Cluster.ARN.Name(), "--principal-arn", string(step.Principal)}, more)...)
	}
	switch step.Call {
	case access.CreateEntry:
		return on("create-access-entry", entryFlags(step.Entry.Brief())...)
	case access.UpdateEntry:
		return on("update-access-entry", entryFlags(step.Entry.Brief())...)
	case access.DeleteEntry:
		return on("delete-access-entry")
	case access.DisassociatePolicy:
		return on("disassociate-access-policy", "--policy-arn", string(step.Policy))
	default:
		scope := "type=cluster"
		if !step.Scope.Cluster {
			scope = "type=namespace,namespaces=" + strings.Join(step.Scope.Namespaces, ",")
		}
		return on("associate-access-policy", "--policy-arn", string(step.Policy), "--access-scope", scope)
	}
}

func entryFlags(e *access.Entry) []string {
	var flags []string
	if e.Type != "" {
		flags = append(flags, "--type", string(e.Type))
	}
	if e.Username != "" {
		flags = append(flags, "--username", e.Username)
	}
	if len(e.Groups) > 0 {
		flags = append(append(flags, "--kubernetes-groups"), e.Groups...)
	}
	return flags
}

func (f Facts) eks(verb string, flags ...string) string {
	return plain.Command(slices.Concat([]string{"aws", "eks", verb, "--region", string(f.Live.Cluster.ARN.Region())}, flags)...)
}

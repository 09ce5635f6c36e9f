package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"eksdrift/internal/cli"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/simclock"
)

// verdict is what a command makes of an entry.
type verdict string

const (
	fine     verdict = "fine"
	doubtful verdict = "doubtful"
	invalid  verdict = "invalid"
)

// written is an entry as someone might write it. Its one policy, if any, is a name.
type written struct {
	principal, entryType, username, group, policy, namespace string
}

func generate(r *rand.Rand) written {
	const iam = "arn:aws:iam::111122223333:"
	// The first of each list is the usual choice, so that most entries have one fault or none.
	pick := func(usual string, others ...string) string {
		if r.IntN(3) > 0 {
			return usual
		}
		return others[r.IntN(len(others))]
	}
	return written{
		principal: pick(iam+"role/team/a", iam+"user/a", "arn:aws:iam::444455556666:role/a", "arn:aws:sts::111122223333:assumed-role/a/pat",
			iam+"role/AWSReservedSSO_A_0123456789abcdef", "arn:aws-cn:iam::111122223333:role/a", iam+"group/a", iam+"role/${NAME}",
			iam+"role/aws-service-role/batch.amazonaws.com/AWSServiceRoleForBatch"),
		entryType: pick("", "STANDARD", "EC2", "EC2", "EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "LINUX"),
		username:  pick("", "dev:{{SessionName}}", "{{SessionNameRaw}}", "system:node:{{EC2PrivateDNSName}}", "eks:a"),
		group:     pick("", "developers", "developers", "system:masters", "system:nodes", "iam:a"),
		policy: cmp.Or(pick("", "AmazonEKSAutoNodePolicy", "AmazonEKSAutoNodePolicy", "AmazonEKSComputePolicy", "AmazonEKSVeiwPolicy",
			"AWSBatchNamespacePolicy"), []string{"", "AmazonEKSViewPolicy"}[r.IntN(2)]),
		namespace: pick("", "web", "dev-*", "Web"),
	}
}

type object = map[string]any

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func listOf(item string) []string { return strings.Fields(item) }

func (w written) policyARN() string { return "arn:aws:eks::aws:cluster-access-policy/" + w.policy }

func (w written) scope() object {
	return object{"type": map[bool]string{true: "cluster", false: "namespace"}[w.namespace == ""], "namespaces": listOf(w.namespace)}
}

// onlyAssociates reports whether a tool would be told to add a policy to an entry of AWS's, and not to create that entry.
func (w written) onlyAssociates() bool {
	return access.Principal(w.principal).IsServiceLinked() && w.policy != "" && w.username+w.group == "" &&
		cmp.Or(w.entryType, "STANDARD") == "STANDARD"
}

func (w written) document(cluster string) string {
	entry := object{"principal": w.principal, "groups": listOf(w.group)}
	for key, value := range map[string]string{"type": w.entryType, "username": w.username} {
		if value != "" {
			entry[key] = value
		}
	}
	if w.policy != "" {
		scope := map[bool]any{true: "cluster"}[w.namespace == ""]
		entry["policies"] = []object{{"name": w.policy, "namespaces": listOf(w.namespace), "scope": scope}}
	}
	return encode(object{"apiVersion": "eksdrift/v1", "cluster": cluster, "entries": []object{entry}})
}

func (w written) terraformPlan(name string) string {
	var changes []object
	add := func(kind string, after object) {
		after["cluster_name"], after["principal_arn"] = name, w.principal
		changes = append(changes, object{
			"address": kind + ".a", "mode": "managed", "type": kind, "change": object{"actions": listOf("create"), "after": after},
		})
	}
	if !w.onlyAssociates() {
		add("aws_eks_access_entry", object{"type": w.entryType, "user_name": w.username, "kubernetes_groups": listOf(w.group)})
	}
	if w.policy != "" {
		add("aws_eks_access_policy_association", object{"policy_arn": w.policyARN(), "access_scope": []object{w.scope()}})
	}
	return encode(object{"format_version": "1.2", "resource_changes": changes})
}

func (w written) eksctl() string {
	entry := object{"principalARN": w.principal, "type": w.entryType, "kubernetesUsername": w.username, "kubernetesGroups": listOf(w.group)}
	if w.policy != "" {
		entry["accessPolicies"] = []object{{"policyARN": w.policyARN(), "accessScope": w.scope()}}
	}
	return encode(object{"kind": "ClusterConfig", "accessConfig": object{"accessEntries": []object{entry}}})
}

func (w written) live() ekssim.Entry {
	entry := ekssim.Entry{Principal: w.principal, Type: w.entryType, Username: w.username, Groups: listOf(w.group)}
	if w.policy != "" {
		entry.Policies = append(entry.Policies, ekssim.Policy(w.policy, listOf(w.namespace)...))
	}
	return entry
}

// judge runs a command, and reads its verdict from the words that it has for each.
func judge(t *testing.T, r *rig.Rig, stdin, refusal, doubt string, args ...string) (verdict, string) {
	var out strings.Builder
	cli.Run(t.Context(), cli.Env{
		Args: args, Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &out,
		Getenv: func(string) string { return "" }, Clock: r.Clock, AWS: new(r.Config(r.Operator)),
	})
	says := func(words string) bool {
		return slices.ContainsFunc(strings.Split(words, "|"), func(word string) bool { return strings.Contains(out.String(), word) })
	}
	switch {
	case says(refusal):
		return invalid, out.String()
	case says(doubt):
		return doubtful, out.String()
	}
	return fine, out.String()
}

// explain is asked about a live entry, and EKS holds none that it refuses. So for an invalid entry the simulator answers in its place.
func TestFiveCommandsAgreeOnAnEntry(t *testing.T) {
	r, err := rig.New(t.Context(), sandbox.Options{Scope: sandbox.NoStack, InMemory: true, Clock: simclock.New()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	random, seen := rand.New(rand.NewPCG(1, 2)), map[verdict]int{}
	for i := range 300 {
		w, name := generate(random), fmt.Sprint("c", i)
		arn := r.ClusterARN(name)
		cluster := r.EKS.AddCluster(ekssim.Spec{ARN: arn})
		r.IAM.Ensure(w.principal)
		if w.onlyAssociates() {
			cluster.PutEntry(ekssim.Entry{Principal: w.principal})
		}
		want, why := judge(t, r, w.document(arn), "Found ", "warning:", "validate", "-")
		seen[want]++
		agree := func(stdin, refusal, doubt string, args ...string) {
			if got, said := judge(t, r, stdin, refusal, doubt, args...); got != want {
				t.Errorf("%+v is %s to validate and %s to %s:\n%s\n%s", w, want, got, args[:2], why, said)
			}
		}
		agree(w.terraformPlan(name), "Found ", "warning:", "import", "terraform", "-", "--source", "s", "--cluster", arn)
		agree(w.terraformPlan(name), "! invalid:", "! warning:|! no-policy:", "preflight", "-", "--cluster", arn)
		agree(w.document(arn), "Found ", "warning: ", "plan", "-f", "-")
		if !w.onlyAssociates() {
			agree(w.eksctl(), "Found ", "warning: accessEntries", "import", "eksctl", "-", "--cluster", arn)
		}
		if refused := w.create(t, r, arn); want == invalid {
			// eksdrift also refuses what can only be a slip, such as a namespace that Kubernetes cannot have.
			if refused == nil && w.namespace != "Web" && !strings.Contains(w.principal, "AWSReservedSSO_") {
				t.Errorf("%+v is invalid, and EKS takes it: %s", w, why)
			}
			continue
		} else if refused != nil && want == fine {
			t.Errorf("%+v is fine, and EKS refuses it: %v", w, refused)
		}
		cluster.PutEntry(w.live())
		agree("", "error:", "no access|not an access policy|needs an entry", "explain", w.principal, "--cluster", arn)
	}
	if min(seen[fine], seen[doubtful], seen[invalid]) < 30 {
		t.Errorf("the entries were %v, which leaves one verdict hardly tried", seen)
	}
}

// create makes the entry through the SDK, as it is written.
func (w written) create(t *testing.T, r *rig.Rig, cluster string) error {
	optional := func(s string) *string { return map[bool]*string{true: &s}[s != ""] }
	client, name := eks.NewFromConfig(r.Config(r.Operator)), access.ClusterARN(cluster).Name()
	if !w.onlyAssociates() {
		_, err := client.CreateAccessEntry(t.Context(), &eks.CreateAccessEntryInput{
			ClusterName: &name, PrincipalArn: &w.principal, Type: optional(w.entryType), Username: optional(w.username),
			KubernetesGroups: listOf(w.group),
		})
		if err != nil || w.policy == "" {
			return err
		}
	}
	_, err := client.AssociateAccessPolicy(t.Context(), &eks.AssociateAccessPolicyInput{
		ClusterName: &name, PrincipalArn: &w.principal, PolicyArn: new(w.policyARN()),
		AccessScope: &types.AccessScope{Type: types.AccessScopeType(w.scope()["type"].(string)), Namespaces: listOf(w.namespace)},
	})
	return err
}

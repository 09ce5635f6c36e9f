package cli_test

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"eksdrift/internal/sim/ekssim"
)

// TestAdoption runs the scripts of preflight, explain and migrate.
func TestAdoption(t *testing.T) {
	commands := scriptCommands(t.Context())
	commands["capture"] = capture
	for name, command := range map[string]func(script, []string){
		"operator-policy": script.operatorPolicy, "created": script.created, "quirk": script.quirk, "tfplan": script.tfplan,
		"member": script.member, "tfconfig": script.tfconfig, "review-policy": script.reviewPolicy, "windows": script.windows,
	} {
		commands[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			command(script{t.Context(), ts, ts.Value(worldKey{}).(*world)}, args)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/adoption", Cmds: commands, UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROLE", "arn:aws:iam::111122223333:role")
			env.Setenv("SESSION", "arn:aws:sts::111122223333:assumed-role")
			env.Values[worldKey{}] = &world{}
			return nil
		},
	})
}

// created is `created [-auth MODE] CLUSTER CREATOR`: a cluster whose creator EKS makes an admin.
func (s script) created(args []string) {
	var spec ekssim.Spec
	args = s.parse(args, func(f *flag.FlagSet) { f.StringVar(&spec.AuthenticationMode, "auth", "", "") })
	spec.ARN, spec.Creator = s.clusterARN(args[0]), s.principal(args[1])
	s.IAM.Ensure(spec.Creator)
	s.EKS.AddCluster(spec)
}

// quirk is `quirk none|updates-fail|status-lags|reads-lag`.
func (s script) quirk(args []string) {
	quirks, known := map[string]ekssim.Quirks{
		"none": {}, "updates-fail": {UpdatesFail: true}, "status-lags": {ActiveWhileUpdating: true}, "reads-lag": {StaleReads: 5 * time.Second},
	}[args[0]]
	if !known {
		s.ts.Fatalf("there is no quirk %q", args[0])
	}
	s.EKS.SetQuirks(quirks)
}

// tfplan is `tfplan 'ACTIONS ADDRESS ATTRIBUTE=VALUE...'...`. It writes plan.json, with one
// resource change for each argument. ACTIONS are joined with commas, and `import` is a no-op that
// imports. A value is OLD>NEW where it changes, and ? where it is unknown. The cluster is prod,
// a principal is a role's name, and a policy its name without AmazonEKS and Policy.
func (s script) tfplan(args []string) {
	var changes []map[string]any
	for _, arg := range args {
		words := strings.Fields(arg)
		actions, address := commaList(words[0]), words[1]
		kind := regexp.MustCompile(`(aws|random)_\w+`).FindString(address)
		before, after, unknown := map[string]any{}, map[string]any{}, map[string]any{}
		for _, setting := range slices.Concat([]string{"cluster=prod"}, words[2:]) {
			name, value, _ := strings.Cut(setting, "=")
			old, planned, changed := strings.Cut(value, ">")
			if !changed {
				planned = old
			}
			key, typed := s.attribute(kind, name, old)
			before[key] = typed
			_, after[key] = s.attribute(kind, name, planned)
			if planned == "?" {
				after[key], unknown[key] = nil, true
			}
		}
		change := map[string]any{"actions": actions, "before": before, "after": after, "after_unknown": unknown}
		switch words[0] {
		case "create":
			change["before"] = nil
		case "delete":
			change["after"] = nil
		case "import":
			change["actions"], change["importing"] = []string{"no-op"}, map[string]string{"id": "an id"}
		}
		changes = append(changes, map[string]any{"address": address, "mode": "managed", "type": kind, "change": change})
	}
	text, err := json.Marshal(map[string]any{"format_version": "1.2", "planned_values": struct{}{}, "resource_changes": changes})
	s.ts.Check(err)
	s.ts.Check(os.WriteFile(s.ts.MkAbs("plan.json"), text, 0o600))
}

// tfconfig is `tfconfig 'ADDRESS ARGUMENT=REFERENCE...'...`. It gives plan.json the configuration of a root module.
func (s script) tfconfig(args []string) {
	var (
		plan      map[string]any
		resources []map[string]any
	)
	s.ts.Check(json.Unmarshal([]byte(s.ts.ReadFile("plan.json")), &plan))
	for _, arg := range args {
		words, expressions := strings.Fields(arg), map[string]any{}
		kind, _, _ := strings.Cut(words[0], ".")
		resource := map[string]any{"address": words[0], "mode": "managed", "type": kind, "expressions": expressions}
		for _, setting := range words[1:] {
			if name, value, _ := strings.Cut(setting, "="); name == "depends_on" {
				resource[name] = commaList(value)
			} else {
				expressions[name] = map[string]any{"references": commaList(value)}
			}
		}
		resources = append(resources, resource)
	}
	plan["configuration"] = map[string]any{"root_module": map[string]any{"resources": resources}}
	text, err := json.Marshal(plan)
	s.ts.Check(err)
	s.ts.Check(os.WriteFile(s.ts.MkAbs("plan.json"), text, 0o600))
}

// windows is `windows CLUSTER NAME ROLE`: a managed node group of Windows nodes.
func (s script) windows(args []string) {
	group := ekssim.NodeGroup{Name: args[1], Role: s.principal(args[2]), AMIType: "WINDOWS_CORE_2022_x86_64"}
	s.EKS.Cluster(s.clusterARN(args[0])).PutNodeGroup(group)
}

// attribute returns the provider's name and JSON for one of tfplan's settings.
func (s script) attribute(kind, name, value string) (key string, typed any) {
	switch name {
	case "cluster":
		if kind == "aws_eks_cluster" {
			return "name", value
		}
		return "cluster_name", value
	case "principal":
		return "principal_arn", s.principal(value)
	case "node_role_arn", "pod_execution_role_arn", "role_arn":
		return name, s.principal(value)
	case "policy":
		return "policy_arn", "arn:aws:eks::aws:cluster-access-policy/AmazonEKS" + value + "Policy"
	case "namespaces":
		return "access_scope", []map[string]any{{"type": "namespace", "namespaces": commaList(value)}}
	case "scope":
		return "access_scope", []map[string]string{{"type": value}}
	case "groups":
		return "kubernetes_groups", commaList(value)
	case "mode":
		mode, bootstrap := strings.CutSuffix(value, "+creator")
		return "access_config", []map[string]any{{"authentication_mode": mode, "bootstrap_cluster_creator_admin_permissions": bootstrap}}
	}
	return name, value
}

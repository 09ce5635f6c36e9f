//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/bench"
	"eksdrift/internal/sim/gateway"
	watch "eksdrift/internal/watch/entries"
)

// timePlan runs the built CLI's `plan -f` on a fleet's first cluster, which must be clean.
//
// The time is the median of five runs over HTTP, from start to exit, with 20 ms on every service. The CLI shares the
// machine's cores with the simulator.
func timePlan(t *testing.T, f *bench.Fleet) (took time.Duration, calls int) {
	t.Helper()
	cli := withDesiredState(t, f)
	f.Delay()
	took = median(func() (one time.Duration) {
		calls = f.Calls("eks", func() { one = timed(func() { cli.run(t, "plan", "-f", "desired.yaml") }) })
		return one
	})
	return took, calls
}

// withDesiredState returns the built CLI, in a folder whose desired.yaml declares a fleet's first cluster as it is.
func withDesiredState(t *testing.T, f *bench.Fleet) program {
	t.Helper()
	bin := t.TempDir()
	developer(t, "make").run(t, "build", "BIN="+bin)
	cli := isolated(t, filepath.Join(bin, "eksdrift"), f.Env()...)
	cli.write(t, "desired.yaml", cli.run(t, "import", "live", "--cluster", string(f.ARN(0))))
	return cli
}

// throttled times `plan` under a limit on each operation, of EKS and IAM alike. Each entry takes one call of three operations.
//
// Each limit is a bucket of 10 calls that fills at 10 a second, which lets 200 entries be read in 19 s. Audits are slower
// on purpose, and are not measured.
func (r *scorecard) throttled(t *testing.T) {
	const entries = 200
	limit := gateway.RateLimit{PerSecond: 10, Burst: 10}
	f := bench.New(t, bench.Size{Clusters: 1, Entries: entries, Listening: true})
	cli := withDesiredState(t, f)
	f.Throttle(limit)
	var printed string
	took := timed(func() { printed = cli.run(t, "plan", "-f", "desired.yaml") })
	if strings.Contains(printed, "unverified") || strings.Contains(printed, "not-checked") {
		t.Errorf("the plan left something out:\n%s", printed)
	}
	over := took.Seconds() / (float64(entries-limit.Burst) / limit.PerSecond)
	r.add(fmt.Sprintf("`plan` of %d entries at 10 calls a second for each operation", entries),
		fmt.Sprintf("%.2f× (%.1f s)", over, took.Seconds()), "1.3× what the limit allows", over <= 1.3)
}

// plan holds the time against that of the calls, ten at once. That target leaves out the start of the process and the calls
// that cannot overlap.
func (r *scorecard) plan(t *testing.T) {
	for _, entries := range []int{200, access.MaxEntries} {
		took, calls := timePlan(t, bench.New(t, bench.Size{Clusters: 1, Entries: entries, Listening: true}))
		what, budget := fmt.Sprintf("`plan` of %d entries", entries), bench.PlanBudget(entries)
		r.add(what+": EKS calls", fmt.Sprint(calls), fmt.Sprint("at most ", budget), calls <= budget)
		over := ratio(took, time.Duration(calls)*bench.Latency/watch.DefaultConcurrency)
		r.add(what+": time", fmt.Sprintf("%.2f× (%.2f s)", over, took.Seconds()), "1.3× calls × 20 ms ÷ 10", over <= 1.3)
	}
}

const fleetConfig = `locals {
  entries = { for entry in jsondecode(file("entries.json")) : entry.principal => entry }
}

resource "aws_eks_access_entry" "all" {
  for_each          = local.entries
  cluster_name      = "prod-0"
  principal_arn     = each.key
  kubernetes_groups = each.value.groups
}

resource "aws_eks_access_policy_association" "all" {
  for_each      = local.entries
  cluster_name  = "prod-0"
  principal_arn = each.key
  policy_arn    = each.value.policy

  access_scope {
    type       = each.value.namespaces == null ? "cluster" : "namespace"
    namespaces = each.value.namespaces
  }
}
`

// writeTerraform declares entries of one policy each, with a state that names them. That is
// all a plan needs to refresh them, and spares an apply.
func writeTerraform(t *testing.T, tf program, entries []desired.Declaration) {
	t.Helper()
	type declared struct {
		Principal  access.Principal `json:"principal"`
		Groups     []string         `json:"groups"`
		Policy     access.Policy    `json:"policy"`
		Namespaces []string         `json:"namespaces"`
	}
	type instance struct {
		Key        access.Principal  `json:"index_key"`
		Attributes map[string]string `json:"attributes"`
	}
	var (
		list                []declared
		owned, associations []instance
	)
	for _, e := range entries {
		policy := e.PolicyList()[0]
		list = append(list, declared{e.Principal, e.Groups, policy, e.Scope(policy).Namespaces})
		owned = append(owned, instance{e.Principal, map[string]string{"id": fmt.Sprintf("prod-0:%s", e.Principal)}})
		associations = append(associations, instance{e.Principal, map[string]string{"id": fmt.Sprintf("prod-0#%s#%s", e.Principal, policy)}})
	}
	const resource = `{"mode": "managed", "type": %q, "name": "all", ` +
		`"provider": "provider[\"registry.terraform.io/hashicorp/aws\"]", "instances": %s}`
	tf.write(t, "main.tf", fleetConfig)
	tf.write(t, "entries.json", encodeList(t, list))
	tf.write(t, "terraform.tfstate", fmt.Sprintf(`{"version": 4, "serial": 1, "lineage": "bench", "resources": [`+resource+`, `+resource+`]}`,
		"aws_eks_access_entry", encodeList(t, owned), "aws_eks_access_policy_association", encodeList(t, associations)))
}

func encodeList[T any](t *testing.T, list []T) string {
	t.Helper()
	encoded, err := json.Marshal(list)
	check(t, err)
	return string(encoded)
}

// terraform times one plan of the same entries, at Terraform's default parallelism, which finds no changes. Its calls alone
// would take under a second.
func (r *scorecard) terraform(t *testing.T) {
	f := bench.New(t, bench.Size{Clusters: 1, Entries: 200, Listening: true})
	tf := terraform(t, f.Rig, f.Operator)
	writeTerraform(t, tf, f.Entries)
	ours, _ := timePlan(t, f)
	var theirs, cpu time.Duration
	calls := f.Calls("eks", func() {
		cpu = cpuTime(t, syscall.RUSAGE_CHILDREN, func() { theirs = timed(func() { tf.run(t, "plan", "-detailed-exitcode") }) })
	})
	r.note("`terraform plan` of 200 entries", fmt.Sprintf("%.1f s, %.1f s of CPU, %d EKS calls", theirs.Seconds(), cpu.Seconds(), calls))
	r.add("`terraform plan` ÷ `plan`", fmt.Sprintf("%.1f×", ratio(theirs, ours)), "near 8× (6× or more)", theirs >= 6*ours)
}

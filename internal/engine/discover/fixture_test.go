package discover_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

const (
	hub    = sandbox.DefaultAccount
	blue   = "222222222222"
	green  = "333333333333"
	locked = "444444444444"

	home = sandbox.DefaultRegion
	far  = "us-east-1"

	edit = "AmazonEKSEditPolicy"
)

// fleet is a hub at enforce that watches two regions.
type fleet struct {
	*rig.Rig
	t *testing.T
}

func newFleet(t *testing.T, parameters map[string]string) fleet {
	t.Helper()
	options := sandbox.Options{InMemory: true, Parameters: map[string]string{"MaxMode": "enforce", "Regions": home + "," + far}}
	maps.Copy(options.Parameters, parameters)
	r, err := rig.New(t.Context(), options)
	f := fleet{r, t}
	f.must(err)
	t.Cleanup(func() {
		if letters := r.DeadLetters(); len(letters) > 0 {
			t.Errorf("dead letters: %v", letters)
		}
		f.must(r.Close())
	})
	return f
}

func listing(accounts ...string) map[string]string {
	return map[string]string{"MemberAccounts": strings.Join(accounts, ",")}
}

func (f fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fleet) pass(d time.Duration) {
	f.t.Helper()
	f.must(f.Advance(f.t.Context(), d))
}

// join deploys the member template in both regions of each account.
func (f fleet) join(maxMode string, accounts ...string) {
	f.t.Helper()
	for _, account := range accounts {
		for _, region := range []string{home, far} {
			_, err := f.AddMember(account, region, map[string]string{"MaxMode": maxMode, "OperatorRoleArns": f.Operator.ARN})
			f.must(err)
		}
	}
}

func role(account access.Account, name string) access.Principal {
	return access.Principal("arn:aws:iam::" + string(account) + ":role/" + name)
}

// prod makes a cluster of that name, whose developer has a namespace that no other cluster has.
func (f fleet) prod(account, region string) access.ClusterARN {
	arn := access.ClusterARN(fmt.Sprintf("arn:aws:eks:%s:%s:cluster/prod", region, account))
	c := f.EKS.AddCluster(ekssim.Spec{ARN: string(arn), Creator: string(role(arn.Account(), "admin"))})
	c.PutEntry(
		ekssim.Entry{Principal: string(role(arn.Account(), "dev")), Policies: []ekssim.Association{ekssim.Policy(edit, namespace(arn))}},
	)
	return arn
}

func namespace(c access.ClusterARN) string { return fmt.Sprintf("%s-%s", c.Region(), c.Account()) }

func (f fleet) declare(clusters ...access.ClusterARN) {
	f.t.Helper()
	for _, c := range clusters {
		f.must(f.Push(f.t.Context(), fmt.Sprintf(`apiVersion: eksdrift/v1
cluster: %s
settings: {mode: enforce}
entries:
  - {principal: %q, policies: [{name: AmazonEKSClusterAdminPolicy, scope: cluster}]}
  - {principal: %q, policies: [{name: %s, namespaces: [%s]}]}
`, c, role(c.Account(), "admin"), role(c.Account(), "dev"), edit, namespace(c))))
	}
}

func (f fleet) lockOut(editor rig.Editor, c access.ClusterARN) {
	f.t.Helper()
	f.must(editor.Disassociate(f.t.Context(), role(c.Account(), "dev"), edit))
	f.must(f.Settle(f.t.Context()))
}

func (f fleet) asDeclared(c access.ClusterARN) bool {
	entry, _ := f.EKS.Cluster(string(c)).Entry(string(role(c.Account(), "dev")))
	return len(entry.Policies) == 1 && slices.Equal(entry.Policies[0].Namespaces, []string{namespace(c)})
}

// told checks the findings that on-call has been told of since it was last called.
func (f fleet) told(want ...string) (items []message.Item) {
	f.t.Helper()
	alerts, err := f.NewAlerts()
	f.must(err)
	var got []string
	for _, a := range alerts {
		for _, item := range a.Findings {
			got, items = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", item.Status, item.Kind, a.Account, a.Region))), append(items, item)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Fatalf("alerts, -want +got:\n%s", diff)
	}
	return items
}

func (f fleet) are(want plan.State, clusters ...access.ClusterARN) {
	f.t.Helper()
	for _, c := range clusters {
		state, err := f.Store.Load(f.t.Context(), c)
		f.must(err)
		input, err := state.Input()
		f.must(err)
		if got := input.LastKnownStatus(state.Audit, f.Clock.Now()); got.State != want || state.Audit.Started.IsZero() {
			f.t.Errorf("%s is %s (%s), want %s after an audit", c, got.State, got.Reason, want)
		}
	}
}

func (f fleet) knows(want ...access.ClusterARN) {
	f.t.Helper()
	got, err := f.Store.Clusters(f.t.Context())
	f.must(err)
	if diff := cmp.Diff(access.Set(want), got); diff != "" {
		f.t.Errorf("clusters, -want +got:\n%s", diff)
	}
}

//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	review "eksdrift/internal/advise/report"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/kubesim"
)

// madeFleet returns the report of a made-up fleet, planned by the real planner. Of every 20 clusters
// the first has drifted and the third is unknown; of every 50, one is unmanaged and one not covered.
func madeFleet(t *testing.T, clusters, entries int) review.Report {
	t.Helper()
	now := time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC)
	fleet := review.Report{Made: now, Since: now.AddDate(0, 0, -30)}
	for i := range clusters {
		name := []string{"prod", "staging", "dev", "data"}[i%4]
		if i >= 4 {
			name = fmt.Sprintf("%s-%02d", name, i/4)
		}
		arn := access.ClusterARN(fmt.Sprintf("arn:aws:eks:eu-west-1:%d:cluster/%s", 111122223333+i/20, name))
		reading := madeReading(t, arn, i, madeEntries(arn, i, entries), now.Add(-time.Duration(7+i%50)*time.Minute))
		fleet.Clusters = append(fleet.Clusters, review.OfReading(reading, now))

		web := holder(arn, "web-dev", "AmazonEKSEditPolicy", "web")
		at := now.Add(-time.Duration(3+i) * time.Hour)
		fleet.History = append(fleet.History, journal.OfChange(arn, access.Change{
			ID: "6f1c2a9e-3b7d-4c55-9a10-d2e8b4f07c31", Time: at, Call: access.DisassociatePolicy,
			Principal: web.Principal, Policy: web.PolicyList()[0],
			Actor: access.Actor{ARN: fmt.Sprintf("arn:aws:sts::%s:assumed-role/developer/console", arn.Account()), SourceIP: "203.0.113.7"},
		}), journal.Record{
			Kind: journal.Write, Time: at.Add(4 * time.Second), Cluster: arn, By: journal.Stack, Summary: "associate AmazonEKSEditPolicy",
			Principals: []access.Principal{web.Principal},
			Write:      &journal.Written{Before: web.Bare(), After: web, Outcome: &journal.Outcome{Effect: journal.Applied}},
		})
	}
	return fleet
}

func holder(cluster access.ClusterARN, role string, policy access.PolicyName, namespaces ...string) *access.Entry {
	scope := access.ClusterScope()
	if len(namespaces) > 0 {
		scope = access.Namespaces(namespaces...)
	}
	entry := access.Entry{Principal: access.Principal(fmt.Sprintf("arn:aws:iam::%s:role/%s", cluster.Account(), role))}
	return entry.WithScope(policy.In("aws"), scope).Normal()
}

func madeEntries(arn access.ClusterARN, i, n int) []*access.Entry {
	entries := []*access.Entry{
		holder(arn, "platform-admin", access.ClusterAdminPolicy), holder(arn, "terraform-ci", access.ClusterAdminPolicy),
		holder(arn, "web-dev", "AmazonEKSEditPolicy", "web").WithIdentity("dev:{{SessionName}}", []string{"developers"}),
		holder(arn, "auditor", "AmazonEKSViewPolicy"),
		(&access.Entry{Principal: holder(arn, "karpenter-node", "").Principal, Type: access.EC2Linux}).Normal(),
	}
	for k := len(entries); k < n; k++ {
		team := []string{"payments", "search", "billing", "mobile", "ml"}[(k+i)%5]
		policy := []access.PolicyName{access.AdminPolicy, "AmazonEKSEditPolicy", "AmazonEKSViewPolicy"}[(k+i/2)%3]
		entries = append(entries, holder(arn, fmt.Sprintf("%s-team-%d", team, k/5), policy, team))
	}
	return entries
}

func madeReading(t *testing.T, arn access.ClusterARN, i int, entries []*access.Entry, at time.Time) review.Reading {
	t.Helper()
	live := drift.Live{
		Cluster: drift.Cluster{ARN: arn, Status: drift.Active, AuthMode: access.AuthAPI}, Whole: true, AllAdmins: true,
		Records: map[access.Principal]drift.Record{},
	}
	put := func(e *access.Entry) { live.Records[e.Principal] = drift.Record{Entry: e} }
	documents := []desired.Document{{Cluster: arn, Source: "platform"}}
	for _, entry := range entries {
		documents[0].Entries = append(documents[0].Entries, desired.Declaration{Entry: *entry.Brief()})
		put(entry)
	}
	switch i % 50 {
	case 33:
		documents = nil
	case 44:
		live.Cluster.AuthMode, live.Records = access.AuthConfigMap, nil
	}
	input, err := plan.OfDocuments(arn, map[access.ClusterARN][]desired.Document{arn: documents}, at)
	check(t, err)
	if i%20 == 0 {
		live.Cluster.AuthMode = access.AuthAPIAndConfigMap
		live.Kubernetes = madeKubernetes(arn, at)
		oncall := holder(arn, "oncall", "AmazonEKSEditPolicy")
		put(oncall)
		put(holder(arn, "contractor", access.ClusterAdminPolicy))
		put(entries[2].WithScope(entries[2].PolicyList()[0], access.ClusterScope()))
		input.Controls.AddGrant(control.Grant{
			Signature: control.Signature{By: "arn:aws:sts::111122223333:assumed-role/operator/oncall", Reason: "checkout is down", At: at},
			Principal: oncall.Principal, Policy: oncall.PolicyList()[0], Scope: access.ClusterScope(), Until: at.Add(2 * time.Hour),
		}, nil, nil)
	}
	decision := plan.Decide(input, nil, live, control.Run{Actor: control.Person("oncall"), Now: at})
	reading := review.Reading{Input: input, Plan: decision.Plan, Seen: live, At: at}
	if i%20 == 2 {
		reading.Plan.State, reading.Plan.Reason, reading.At = plan.Unknown, "list access entries: AccessDeniedException", at.Add(-26*time.Hour)
	}
	return reading
}

// madeKubernetes lets the developers read the Secrets of payments, and has a forgotten admin in aws-auth.
func madeKubernetes(arn access.ClusterARN, at time.Time) *effective.Snapshot {
	forgotten := effective.Mapping{Row: "mapRoles[0]", ARN: string(holder(arn, "jenkins", "").Principal), Groups: []string{effective.Masters}}
	return &effective.Snapshot{
		Reads: map[effective.Part]effective.Read{effective.RBACPart: {At: at}, effective.AWSAuthPart: {At: at}},
		Content: effective.Content{AWSAuth: &effective.AWSAuth{Mappings: []effective.Mapping{forgotten}}, RBAC: &effective.RBAC{
			Roles: []effective.Role{{Namespace: "payments", Name: "debug", Rules: access.Rules{kubesim.Rule("get", "", "secrets")}}},
			Bindings: []effective.Binding{{
				Namespace: "payments", Name: "debug", RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "debug"},
				Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "developers"}},
			}},
		}},
	}
}

func writePage(t *testing.T, fleet review.Report) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "report.html"))
	check(t, err)
	check(t, fleet.HTML(file))
	check(t, file.Close())
	return file.Name()
}

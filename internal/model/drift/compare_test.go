package drift_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

func holding(policies ...access.PolicyName) *access.Entry {
	e := (&access.Entry{Principal: dev}).Normal()
	for _, policy := range policies {
		e = e.WithScope(policy.In(dev.Partition()), access.ClusterScope())
	}
	return e
}

func node(t access.EntryType) *access.Entry {
	return (&access.Entry{Principal: dev, Type: t, Username: "system:node:{{EC2PrivateDNSName}}", Groups: []string{"system:nodes"}}).Normal()
}

func TestCompare(t *testing.T) {
	const admin, view = access.ClusterAdminPolicy, access.PolicyName("AmazonEKSViewPolicy")
	made := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		want     drift.Want
		live     drift.Record
		owner    *drift.Owner
		identity drift.Identity
		findings []string
	}{
		"a generated username is not drift": {
			want: drift.Want{Entry: holding()},
			live: drift.Record{Entry: holding().WithIdentity("arn:aws-us-gov:sts::111122223333:assumed-role/dev/{{SessionName}}", nil)},
		},
		"a node's username and groups are not drift": {
			want: drift.Want{Entry: &access.Entry{Principal: dev, Type: access.EC2Linux}}, live: drift.Record{Entry: node(access.EC2Linux)},
		},
		"a lost admin policy is critical, and a lesser extra one is not": {
			want: drift.Want{Entry: holding(admin)}, live: drift.Record{Entry: holding(view)},
			findings: []string{"missing-association critical", "extra-association warning"},
		},
		"admin within a namespace is not critical": {
			live:     drift.Record{Entry: holding().WithScope(admin.In(dev.Partition()), access.Namespaces("web"))},
			findings: []string{"undeclared-entry warning"},
		},
		"a node role with a STANDARD entry has the wrong type": {
			live: drift.Record{Entry: holding(admin)}, owner: &drift.Owner{NodeType: access.EC2Linux}, findings: []string{"type-changed critical"},
		},
		"one node entry serves a role's nodes of every kind": {
			live: drift.Record{Entry: node(access.EC2Windows)}, owner: &drift.Owner{NodeType: access.EC2Linux},
		},
		"policies that EKS will not list are not missing": {
			live: drift.Record{Entry: node(access.EC2), PoliciesHidden: true}, owner: &drift.Owner{NodeType: access.EC2},
		},
		"a capability's own policy is not extra beside declared ones": {
			want: drift.Want{Entry: holding(admin)}, live: drift.Record{Entry: holding(admin, "AmazonEKSArgoCDPolicy")}, owner: &drift.Owner{},
		},
		"a principal younger than its entry was recreated": {
			want: drift.Want{Entry: holding()}, live: drift.Record{Entry: holding(), Created: made},
			identity: drift.Identity{Presence: drift.Present, Created: made.Add(time.Hour)}, findings: []string{"principal-recreated warning"},
		},
		"a principal made with its entry was not, though IAM's time is finer": {
			want: drift.Want{Entry: holding()}, live: drift.Record{Entry: holding(), Created: made},
			identity: drift.Identity{Presence: drift.Present, Created: made.Add(400 * time.Microsecond)},
		},
		"a principal with a new id was recreated, though its entry is newer still": {
			want:     drift.Want{Entry: holding(), Binding: drift.Binding{ID: "AROAOLD"}},
			live:     drift.Record{Entry: holding(), Created: made.Add(time.Hour)},
			identity: drift.Identity{Presence: drift.Present, ID: "AROANEW", Created: made}, findings: []string{"principal-recreated warning"},
		},
		"an unverified principal is not gone": {
			want: drift.Want{Entry: holding(), Binding: drift.Binding{ID: "AROAOLD"}}, live: drift.Record{Entry: holding()},
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := drift.Live{
				Records:    map[access.Principal]drift.Record{dev: c.live},
				Identities: map[access.Principal]drift.Identity{dev: c.identity},
			}
			if c.owner != nil {
				live.Owners = map[access.Principal]drift.Owner{dev: *c.owner}
			}
			var got []string
			for _, f := range drift.Compare(c.want, live, dev) {
				got = append(got, fmt.Sprint(f.Kind, " ", f.Severity))
			}
			if !slices.Equal(got, c.findings) {
				t.Errorf("got %q, want %q", got, c.findings)
			}
		})
	}
}

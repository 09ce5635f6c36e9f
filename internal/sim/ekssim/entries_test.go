package ekssim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"eksdrift/internal/sim/ekssim"
)

type input = eks.CreateAccessEntryInput

func creating(in input) func(fixture) error { return func(f fixture) error { return f.create(in) } }

func TestRefusalsChangeNothing(t *testing.T) {
	for _, tc := range []struct {
		name, want string
		call       func(fixture) error
	}{
		{"an entry that exists", inUse, creating(input{PrincipalArn: new(dev)})},
		{"a role that IAM lacks", invalidParameter, creating(input{PrincipalArn: new(dev + "x")})},
		{"a role without its path", invalidParameter, creating(input{PrincipalArn: new("arn:aws:iam::111122223333:role/newcomer")})},
		{"a session", invalidParameter, creating(input{PrincipalArn: new("arn:aws:sts::111122223333:assumed-role/newcomer/x")})},
		{"an unknown type", invalidParameter, creating(input{Type: new("EC2_BSD")})},
		{"system:masters", invalidParameter, creating(input{KubernetesGroups: []string{"system:masters"}})},
		{"a reserved username", invalidParameter, creating(input{Username: new("eks:me")})},
		{"a session name with no colon before it", invalidParameter, creating(input{Username: new("{{SessionName}}")})},
		{"groups on a node", invalidParameter, creating(input{Type: new("EC2_LINUX"), KubernetesGroups: []string{"a"}})},
		{"deleting a service-linked role", invalidParameter, func(f fixture) error { return f.remove(serviceRole) }},
		{"deleting no entry", notFound, func(f fixture) error { return f.remove(newcomer) }},
		{"a policy on a node", invalidParameter, func(f fixture) error { return f.associate(node, view, "cluster") }},
		{"an unknown policy", notFound, func(f fixture) error { return f.associate(dev, policies+"Nope", "cluster") }},
		{"a policy's bare name", invalidParameter, func(f fixture) error { return f.associate(dev, "AmazonEKSEditPolicy", "cluster") }},
		{
			"a service's own policy", invalidParameter,
			func(f fixture) error { return f.associate(dev, policies+"AmazonEKSHybridPolicy", "cluster") },
		},
		{"no namespaces", invalidParameter, func(f fixture) error { return f.associate(dev, edit, "namespace") }},
		{"namespaces at cluster scope", invalidParameter, func(f fixture) error { return f.associate(dev, edit, "cluster", "web") }},
		{"a mode going back", invalidParameter, func(f fixture) error { return errorOf(f.setMode("API_AND_CONFIG_MAP")) }},
		{"a CONFIG_MAP cluster", invalidRequest, func(f fixture) error {
			f.cluster.SetAuthenticationMode(ekssim.ConfigMap)
			return f.remove(dev)
		}},
		{"a full cluster", "ResourceLimitExceededException", func(f fixture) error {
			for i := len(f.cluster.Entries()); i < 3000; i++ {
				f.cluster.PutEntry(ekssim.Entry{Principal: fmt.Sprint(dev, i)})
			}
			return f.create(input{})
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := newFixture(t, ekssim.Quirks{})
			equal(t, code(tc.call(f)), tc.want)
			equal(t, len(f.EKS.Writes()), 0)
			equal(t, len(f.Bus.Events("aws.eks")), 1)
		})
	}
}

func TestQuirksGoBothWays(t *testing.T) {
	type q = ekssim.Quirks
	typed := func(entryType string) func(fixture) error {
		return func(f fixture) error {
			f.cluster.PutEntry(ekssim.Entry{Principal: newcomer, Type: entryType})
			return f.associate(newcomer, policies+"AmazonEKSAutoNodePolicy", "cluster")
		}
	}
	for _, tc := range []struct {
		name          string
		quirks        ekssim.Quirks
		without, with string
		call          func(fixture) error
	}{
		{"absent policy", q{DisassociateAbsentSucceeds: true}, notFound, "", func(f fixture) error { return f.disassociate(dev, edit) }},
		{
			"policies of a node", q{NodesRefuseListPolicies: true}, "", invalidParameter,
			func(f fixture) error { return errorOf(f.associations(node)) },
		},
		{"case", q{FoldCase: true}, notFound, "", func(f fixture) error { return errorOf(f.describe(strings.Replace(dev, "dev", "Dev", 1))) }},
		{"empty username", q{EmptyUsernameRefused: true}, "", invalidParameter, creating(input{Username: new("")})},
		{"many groups", q{MaxGroups: 1}, "", invalidParameter, creating(input{KubernetesGroups: []string{"a", "b"}})},
		{
			"many namespaces", q{MaxNamespaces: 1}, "", invalidParameter,
			func(f fixture) error { return f.associate(dev, edit, "namespace", "a", "b") },
		},
		{
			"inner wildcard", q{InnerWildcardsRefused: true}, "", invalidParameter,
			func(f fixture) error { return f.associate(dev, edit, "namespace", "*-dev") },
		},
		{"service-linked role", q{ServiceLinkedDeletable: true}, invalidParameter, "", func(f fixture) error { return f.remove(serviceRole) }},
		{"Auto Mode node", q{AutoModeRefusesPolicies: true}, "", invalidParameter, typed(ekssim.EC2)},
		{"HyperPod node", q{HyperPodTakesPolicies: true}, invalidParameter, "", typed(ekssim.HyperPodLinux)},
		{"busy cluster", q{BusyRefusesEntryCalls: true}, "", invalidRequest, func(f fixture) error {
			f.cluster.SetStatus(ekssim.Updating)
			return f.remove(dev)
		}},
		{"no cluster", q{NoClusterIsClientError: true}, notFound, "ClientException", func(f fixture) error {
			f.EKS.RemoveCluster(f.cluster.ARN())
			return errorOf(f.describeCluster())
		}},
		{"new role", q{PrincipalDelay: time.Minute}, "", invalidParameter, func(f fixture) error {
			f.IAM.Create(newcomer)
			return f.create(input{})
		}},
		{"old token", q{TokenLifetime: time.Minute}, "", inUse, func(f fixture) error {
			ok(f.t, f.create(input{ClientRequestToken: new("once")}))
			f.wait(time.Hour)
			return f.create(input{ClientRequestToken: new("once")})
		}},
		{"token after a delete", q{TokensOutliveEntries: true}, "", notFound, func(f fixture) error {
			ok(f.t, f.create(input{ClientRequestToken: new("once")}))
			ok(f.t, f.remove(newcomer))
			ok(f.t, f.create(input{ClientRequestToken: new("once")}))
			return errorOf(f.describe(newcomer))
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			equal(t, code(tc.call(newFixture(t, ekssim.Quirks{}))), tc.without)
			equal(t, code(tc.call(newFixture(t, tc.quirks))), tc.with)
		})
	}
}

func TestEntriesGetDefaults(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{})
	const user = "arn:aws:iam::444455556666:user/auditor"
	f.IAM.Ensure(user)
	ok(t, f.create(input{}))
	ok(t, f.create(input{PrincipalArn: new(user)}))
	for principal, want := range map[string]string{
		newcomer: "STANDARD arn:aws:sts::111122223333:assumed-role/newcomer/{{SessionName}} []",
		user:     "STANDARD " + user + " []",
		node:     "EC2_LINUX system:node:{{EC2PrivateDNSName}} [system:nodes]",
	} {
		e, err := f.describe(principal)
		ok(t, err)
		equal(t, fmt.Sprintf("%s %s %v", *e.Type, *e.Username, e.KubernetesGroups), want)
	}
}

func TestUpdateResetsAnOmittedField(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{})
	out, err := f.client.UpdateAccessEntry(t.Context(), &eks.UpdateAccessEntryInput{
		ClusterName: f.name, PrincipalArn: new(dev), KubernetesGroups: []string{"c"},
	})
	ok(t, err)
	equal(t, *out.AccessEntry.Username, "arn:aws:sts::111122223333:assumed-role/dev/{{SessionName}}")
	w := f.EKS.Writes()[0]
	equal(t, w.Caller, f.Operator)
	equal(t, [][]string{w.Before.Groups, w.After.Groups}, [][]string{{"a", "b"}, {"c"}})
}

func TestAssociatingAgainReplacesTheScope(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{ReverseLists: true})
	ok(t, f.associate(dev, view, "namespace", "a", "b"))
	got, err := f.associations(dev)
	ok(t, err)
	equal(t, len(got), 1)
	equal(t, got[0].AccessScope.Namespaces, []string{"b", "a"})

	ok(t, f.remove(dev))
	ok(t, f.create(input{PrincipalArn: new(dev)}))
	got, err = f.associations(dev)
	ok(t, err)
	equal(t, len(got), 0)
}

func TestListingPagesAndFilters(t *testing.T) {
	for _, reverse := range []bool{false, true} {
		f := newFixture(t, ekssim.Quirks{ReverseLists: reverse})
		for i := range 247 {
			f.cluster.PutEntry(ekssim.Entry{Principal: fmt.Sprint(dev, i)})
		}
		var sizes []int
		seen := map[string]bool{}
		for pages := eks.NewListAccessEntriesPaginator(f.client, &eks.ListAccessEntriesInput{ClusterName: f.name}); pages.HasMorePages(); {
			page, err := pages.NextPage(t.Context())
			ok(t, err)
			sizes = append(sizes, len(page.AccessEntries))
			for _, principal := range page.AccessEntries {
				seen[principal] = true
			}
		}
		equal(t, sizes, []int{100, 100, 50})
		equal(t, len(seen), 250)
		holders, err := f.client.ListAccessEntries(t.Context(), &eks.ListAccessEntriesInput{ClusterName: f.name, AssociatedPolicyArn: new(view)})
		ok(t, err)
		equal(t, holders.AccessEntries, []string{dev})
	}
}

func TestStaleReadsCatchUpWithTheClock(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{StaleReads: 5 * time.Second})
	ok(t, f.disassociate(dev, view))
	ok(t, f.remove(dev))
	ok(t, f.create(input{}))
	old, err := f.associations(dev)
	ok(t, err)
	equal(t, len(old), 1)
	equal(t, code(errorOf(f.describe(newcomer))), notFound)
	equal(t, code(f.create(input{})), inUse)

	f.wait(5 * time.Second)
	equal(t, code(errorOf(f.describe(dev))), notFound)
	ok(t, errorOf(f.describe(newcomer)))
}

func TestAnEntryStaysBoundToTheRoleItWasMadeFor(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{})
	first := f.IAM.Ensure(dev)
	second := f.IAM.Create(dev)
	stored, _ := f.cluster.Entry(dev)
	equal(t, stored.PrincipalID, first.ID)
	e, err := f.describe(dev)
	ok(t, err)
	if first.ID == second.ID || !e.CreatedAt.After(first.Created) || !e.CreatedAt.Before(second.Created) {
		t.Errorf("entry of %v should lie between the roles %v and %v", e.CreatedAt, first, second)
	}
}

func TestTagsMerge(t *testing.T) {
	f := newFixture(t, ekssim.Quirks{})
	ok(t, f.create(input{Tags: map[string]string{"a": "1", "b": "2"}}))
	e, err := f.describe(newcomer)
	ok(t, err)
	ok(t, errorOf(f.client.TagResource(t.Context(), &eks.TagResourceInput{ResourceArn: e.AccessEntryArn, Tags: map[string]string{"c": "3"}})))
	ok(t, errorOf(f.client.UntagResource(t.Context(), &eks.UntagResourceInput{ResourceArn: e.AccessEntryArn, TagKeys: []string{"a"}})))
	out, err := f.client.ListTagsForResource(t.Context(), &eks.ListTagsForResourceInput{ResourceArn: e.AccessEntryArn})
	ok(t, err)
	equal(t, out.Tags, map[string]string{"b": "2", "c": "3"})
}

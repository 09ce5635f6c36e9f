package report_test

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/advise/report"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

const (
	prod access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	web  access.Principal  = "arn:aws:iam::111122223333:role/web"
	edit access.Policy     = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
)

func now() time.Time { return time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC) }

func holding(policy access.Policy, namespaces ...string) *access.Entry {
	return (&access.Entry{Principal: web}).WithScope(policy, access.Namespaces(namespaces...)).Normal()
}

// reading is of a cluster on which web is declared to edit the namespace a.
func reading(t *testing.T, live *access.Entry) report.Reading {
	t.Helper()
	document := desired.Document{Cluster: prod, Source: "platform", Entries: []desired.Declaration{{Entry: *holding(edit, "a")}}}
	input, err := plan.OfDocuments(prod, map[access.ClusterARN][]desired.Document{prod: {document}}, now())
	if err != nil {
		t.Fatal(err)
	}
	seen := drift.Live{Records: map[access.Principal]drift.Record{web: {Entry: live}}}
	return report.Reading{Input: input, Plan: plan.Without(prod, plan.Clean, ""), Seen: seen, At: now()}
}

func TestAnOriginAccountsForAllOfAPolicysScope(t *testing.T) {
	grant := func(namespace string, left time.Duration) control.Grant {
		return control.Grant{Principal: web, Policy: edit, Scope: access.Namespaces(namespace), Until: now().Add(left)}
	}
	for name, c := range map[string]struct {
		live   *access.Entry
		grants []control.Grant
		owner  *drift.Owner
		want   report.OriginKind
	}{
		"as declared":         {live: holding(edit, "a"), want: report.Declared},
		"wider than declared": {live: holding(edit, "a", "b"), want: report.Undeclared},
		"widened by a grant":  {live: holding(edit, "a", "b"), grants: []control.Grant{grant("b", time.Hour)}, want: report.Granted},
		"wider than the grant": {
			live: holding(edit, "b", "c"), grants: []control.Grant{grant("b", time.Hour)}, want: report.Undeclared,
		},
		"granted again after an expiry": {
			live: holding(edit, "b"), grants: []control.Grant{grant("b", -time.Hour), grant("b", time.Hour)}, want: report.Granted,
		},
		"expired beside a grant in force": {
			live: holding(edit, "b", "c"), grants: []control.Grant{grant("b", -time.Hour), grant("c", time.Hour)}, want: report.Expired,
		},
		"added to a node group's role": {live: holding(edit, "b"), owner: &drift.Owner{NodeType: access.EC2}, want: report.Undeclared},
		"admin on a role of AWS's":     {live: holding(access.AdminPolicy.In("aws"), "b"), owner: &drift.Owner{}, want: report.Undeclared},
	} {
		t.Run(name, func(t *testing.T) {
			r := reading(t, c.live)
			r.Input.Controls.Grants = c.grants
			if c.owner != nil {
				r.Seen.Owners = map[access.Principal]drift.Owner{web: *c.owner}
			}
			if got := report.OfReading(r, now()).Entries[0].Policies[0].Origin; got.Kind != c.want {
				t.Errorf("got %+v, want %s", got, c.want)
			}
		})
	}
}

func TestAnAcceptanceAccountsForAccessUntilItEnds(t *testing.T) {
	for name, c := range map[string]struct {
		until time.Time
		want  report.OriginKind
	}{
		"without a time": {time.Time{}, report.Accepted},
		"before its end": {now().Add(time.Hour), report.Accepted},
		"at its end":     {now(), report.Expired},
	} {
		t.Run(name, func(t *testing.T) {
			live := holding(edit, "a", "b")
			r := reading(t, live)
			r.Input = r.Input.WithControls(control.Controls{Overrides: map[access.Principal]control.Override{web: {Entry: live, Until: c.until}}})
			if got := report.OfReading(r, now()).Entries[0].Policies[0].Origin; got.Kind != c.want || !got.Until.Equal(c.until) {
				t.Errorf("got %+v, want %s until %s", got, c.want, c.until)
			}
		})
	}
}

func TestAnExtraGroupDoesNotHideBehindADeclaredPolicy(t *testing.T) {
	live := holding(edit, "a")
	entry := report.OfReading(reading(t, live.WithIdentity(live.Username, []string{"admins"})), now()).Entries[0]
	if entry.Origin.Kind != report.Undeclared || entry.Policies[0].Origin.Kind != report.Declared {
		t.Errorf("got %+v", entry)
	}
}

func TestALevelIsConfinedUnlessItsOwnPolicyIsClusterWide(t *testing.T) {
	view, everywhere := access.PolicyName("AmazonEKSViewPolicy").In("aws"), access.ClusterScope()
	for name, c := range map[string]struct {
		live *access.Entry
		want bool
	}{
		"edit in a namespace":                  {holding(edit, "a"), true},
		"edit in a namespace, view everywhere": {holding(edit, "a").WithScope(view, everywhere), true},
		"view in a namespace, edit everywhere": {holding(view, "a").WithScope(edit, everywhere), false},
		"no policy":                            {holding(edit, "a").Bare(), false},
	} {
		if got := report.OfReading(reading(t, c.live), now()).Entries[0].Confined; got != c.want {
			t.Errorf("%s: confined is %t", name, got)
		}
	}
}

func TestCSVHoldsNoFormulaAndNoControlCharacter(t *testing.T) {
	const usernameColumn = 11
	for username, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "  =1": "'  =1", "＝1": "'＝1", "a;=1": "a;'=1",
		"\t=1": `\t=1`, "a\n=1": `a\n=1`, "a\u202eb": `a\u202eb`, `a,"b"-c`: `a,"b"-c`,
	} {
		var out strings.Builder
		cluster := report.OfReading(reading(t, holding(edit, "a").WithIdentity(username, nil)), now())
		if err := (report.Report{Clusters: []report.Cluster{cluster}}).CSV(&out); err != nil {
			t.Fatal(err)
		}
		if records, err := csv.NewReader(strings.NewReader(out.String())).ReadAll(); err != nil || records[1][usernameColumn] != want {
			t.Errorf("%q became %q (%v), want %q", username, records, err, want)
		}
	}
}

func BenchmarkHTMLOf200ClustersOf100Entries(b *testing.B) {
	var fleet report.Report
	for i := range 200 {
		cluster := report.Cluster{ARN: prod + access.ClusterARN(fmt.Sprint(i)), State: plan.Clean, Read: now()}
		for j := range 100 {
			held := report.Access{
				Level:    report.Edit,
				Policies: []report.Association{{Policy: "AmazonEKSEditPolicy", Scope: report.Text(fmt.Sprint("namespaces team-", j))}},
			}
			cluster.Entries = append(cluster.Entries, report.Entry{
				Principal: web + access.Principal(fmt.Sprint(i/20, "-", j)), Read: now(), Access: held,
			})
		}
		fleet.Clusters = append(fleet.Clusters, cluster)
	}
	for b.Loop() {
		if err := fleet.HTML(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

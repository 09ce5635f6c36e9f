//go:build integration

package integration

import (
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	review "eksdrift/internal/advise/report"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

const (
	auditedProd  access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	auditedProd2 access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod-2"
	auditedLab   access.ClusterARN = "arn:aws:eks:eu-west-1:444455556666:cluster/lab"

	auditedRole    = "arn:aws:iam::111122223333:role/"
	auditedSession = "arn:aws:sts::111122223333:assumed-role/"
	ssoAdmin       = "AWSReservedSSO_AdministratorAccess_0123456789abcdef"
)

// auditedFleet returns a report with one case of each thing that an auditor could be misled by. The cluster lab has
// only a baseline.
func auditedFleet(t *testing.T) review.Report {
	t.Helper()
	const view, edit, ssoPath = "AmazonEKSViewPolicy", "AmazonEKSEditPolicy", "aws-reserved/sso.amazonaws.com/"
	now := time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC)
	describe := func(arn, target access.ClusterARN, declared, undeclared []*access.Entry) review.Cluster {
		document := desired.Document{Cluster: target, Source: "platform"}
		live := drift.Live{
			Cluster: drift.Cluster{ARN: arn, Status: drift.Active, AuthMode: access.AuthAPI}, Whole: true, AllAdmins: true,
			Records:    map[access.Principal]drift.Record{},
			Identities: map[access.Principal]drift.Identity{auditedRole + "leaver": {Presence: drift.Gone}},
		}
		for _, entry := range declared {
			document.Entries = append(document.Entries, desired.Declaration{Entry: *entry.Brief()})
		}
		for _, entry := range append(declared, undeclared...) {
			live.Records[entry.Principal] = drift.Record{Entry: entry}
		}
		input, err := plan.OfDocuments(arn, map[access.ClusterARN][]desired.Document{target: {document}}, now)
		check(t, err)
		return review.OfLive(input, plan.Decide(input, nil, live, control.Run{Actor: control.Person("oncall"), Now: now}).Plan, live, now)
	}
	web := holder(auditedProd, "web", edit, "web")
	fleet := review.Report{
		Made: now, Since: now.AddDate(0, 0, -30), Unlisted: []health.Gap{{Account: "777788889999", Reason: "access was denied"}},
		Clusters: []review.Cluster{
			describe(auditedProd, auditedProd, []*access.Entry{
				holder(auditedProd, ssoPath+ssoAdmin, access.ClusterAdminPolicy), web, holder(auditedProd, "web-dev", view),
				holder(auditedProd, "teams/data", edit, "data"), holder(auditedProd, "security", "AmazonEKSAdminViewPolicy"),
				holder(auditedProd, "leaver", view),
			}, []*access.Entry{web.WithScope(access.ClusterAdminPolicy.In("aws"), access.ClusterScope())}),
			describe(auditedProd2, auditedProd2, []*access.Entry{holder(auditedProd2, "platform", access.ClusterAdminPolicy)},
				[]*access.Entry{holder(auditedProd2, "data", view)}),
			describe(auditedLab, "arn:aws:eks:*:*:cluster/lab*", []*access.Entry{holder(auditedLab, "web", view)}, []*access.Entry{
				holder(auditedLab, ssoPath+"AWSReservedSSO_AdministratorAccess_fedcba9876543210", access.ClusterAdminPolicy),
			}),
		},
	}
	for i, role := range []string{ssoAdmin, "web", "web-dev"} {
		fleet.History = append(fleet.History, journal.OfChange(auditedProd, access.Change{
			Time: now.Add(-time.Duration(i+1) * time.Hour), Call: access.DisassociatePolicy, Principal: auditedRole + "security",
			Policy: web.PolicyList()[0], Actor: access.Actor{ARN: auditedSession + role + "/alice@example.com"},
		}))
	}
	return fleet
}

// entries is the access list, with each row as NAME@CLUSTER.
const entries = `[...document.querySelectorAll('#list tbody tr')].map((row) =>
	[...row.querySelectorAll('strong')].map((name) => name.textContent).join('@')).join(', ')`

// set gives a control a value, as typing or choosing does.
func (b tab) set(id, value string) {
	b.t.Helper()
	b.eval("Object.assign(document.getElementById('" + id + "'), {value: " + strconv.Quote(value) + "}).dispatchEvent(new Event('input'))")
}

func (b tab) back() {
	b.t.Helper()
	b.eval("null")
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](
		"new Promise((done) => { addEventListener('hashchange', () => done(true), {once: true}); history.back() })", chromedp.EvalAwaitPromise))
	check(b.t, err)
}

func TestReportAsAnAuditorInChromium(t *testing.T) {
	browser, path := startChromium(t), writePage(t, auditedFleet(t))
	open := func(t *testing.T, view string) tab {
		page := openTab(browser, t, path)
		page.visit(view)
		return page
	}

	t.Run("the overview claims no more than was listed and judged", func(t *testing.T) {
		page := open(t, "overview")
		page.shows(".banner", "account 777788889999 is not listed: access was denied")
		page.shows(".panel h2", "of 3 clusters; there may be more")
		page.want("document.querySelector('.shares').textContent", "1 baseline only2 drift")
		page.shows("#clusters tbody tr:last-child", "the other principals were not judged")
	})

	t.Run("level, origin and words fit the same policy", func(t *testing.T) {
		page := open(t, "access")
		for _, c := range []struct{ level, origin, search, want string }{
			{"cluster admin", "declared", "", "AdministratorAccess (SSO)@prod, platform@prod-2"},
			{"cluster admin", "undeclared", "", "web@prod"},
			{"edit", "undeclared", "", ""},
			{"", "declared", "ClusterAdminPolicy", "AdministratorAccess (SSO)@prod, platform@prod-2"},
			{"", "", "ClusterAdminPolicy EditPolicy", "web@prod"},
			{"edit", "declared", "", "web@prod, data@prod"},
		} {
			page.set("level", c.level)
			page.set("origin", c.origin)
			page.set("search", c.search)
			page.want(entries, c.want)
		}
		page.shows("#list .unmatched", "AmazonEKSClusterAdminPolicy")
	})

	t.Run("powerful access is marked, counted and filtered", func(t *testing.T) {
		page := open(t, "overview")
		page.shows("a[data-powerful] b", "5")
		page.do(chromedp.Click("a[data-powerful]"))
		page.shows("#matches", "5 of 10, filtered by powerful")
		page.shows("#list tbody tr:last-child .levels", "admin view\npowerful")
		page.set("origin", "declared")
		page.want(entries, "AdministratorAccess (SSO)@prod, platform@prod-2, security@prod")
		page.visit("matrix")
		page.want("document.querySelectorAll('#grid td.strong').length", "5")
	})

	t.Run("a whole ARN finds exactly what it names", func(t *testing.T) {
		page := open(t, "access")
		for search, want := range map[string]string{
			auditedRole + "web":                              "web@prod",
			`"` + auditedRole + `WEB",`:                      "web@prod",
			auditedRole + "we":                               "",
			auditedRole + "teams/":                           "data@prod",
			auditedRole + "teams/data":                       "data@prod",
			auditedRole + "data":                             "data@prod-2",
			auditedSession + "web/alice":                     "web@prod",
			auditedSession + "data/i-0abc":                   "data@prod, data@prod-2",
			auditedSession + ssoAdmin + "/alice@example.com": "AdministratorAccess (SSO)@prod",
			string(auditedProd) + " data":                    "data@prod",
		} {
			page.set("search", search)
			if got := page.eval(entries); got != want {
				t.Errorf("%s finds %q, want %q", search, got, want)
			}
		}
		page.visit("timeline")
		page.set("event-search", auditedRole+"web")
		page.shows("#event-matches", "1 of 3")
		page.shows("#events tbody", "web/alice@example.com")
	})

	t.Run("findings are filtered by cluster", func(t *testing.T) {
		const shown = "[...document.querySelectorAll('article')].filter((a) => a.checkVisibility()).map((a) => a.querySelector('code').innerText)"
		page := open(t, "overview")
		page.do(chromedp.Click(`a[href="#findings"][data-cluster="` + string(auditedProd2) + `"]`))
		page.want(shown, "undeclared-entry")
		page.shows("#finding-matches", "1 of 3, filtered by prod-2")
		page.set("finding-cluster", string(auditedProd))
		page.want(shown, "extra-association,principal-gone")
		page.set("finding-cluster", string(auditedLab))
		page.want(shown, "")
		page.shows("#finding-matches", "This cluster is baseline only.")
	})

	t.Run("a dead principal is marked", func(t *testing.T) {
		page := open(t, "access")
		page.search("dead")
		page.want(entries, "leaver@prod")
		page.shows("#list tbody", "dead: deleted in IAM")
		page.do(chromedp.Click(`nav a[href="#matrix"]`))
		page.want("document.querySelector('#grid td').ariaLabel", "view, dead principal")
	})

	t.Run("filters survive Back and a reload", func(t *testing.T) {
		page := open(t, "access")
		page.search("role/web & ?")
		page.do(chromedp.Reload())
		page.want("document.getElementById('search').value", "role/web & ?")
		page.set("search", "web")
		page.set("level", "cluster admin")
		page.do(chromedp.Click("#powerful"), chromedp.Click(`nav a[href="#overview"]`))
		page.do(chromedp.Click(`a[data-cluster="` + string(auditedLab) + `"]`))
		page.want(entries, "AdministratorAccess (SSO)@lab, web@lab")
		page.back()
		page.shows("main", "Coverage")
		page.back()
		page.want(entries, "web@prod")
		page.do(chromedp.Reload())
		page.shows("#matches", "1 of 10, filtered by “web” and cluster admin and powerful")

		page.visit("timeline")
		page.set("event-search", "web-dev")
		page.set("finding-cluster", string(auditedProd2))
		page.do(chromedp.Reload())
		page.shows("#event-matches", "1 of 3")
		page.do(chromedp.Click(`nav a[href="#findings"]`))
		page.shows("#finding-matches", "1 of 3")

		page.visit("access?cluster=elsewhere&level=%&nonsense")
		page.shows("#matches", "all 10")
	})

	t.Run("a role of IAM Identity Center goes by its permission set", func(t *testing.T) {
		page := open(t, "matrix")
		page.want("document.querySelector('#grid tbody th').innerText", "AdministratorAccess (SSO)\n2 accounts")
		page.want("((name) => name.scrollWidth > name.clientWidth)(document.querySelector('#grid tbody th span'))", "false")
		page.visit("timeline")
		page.shows("#events tbody tr", "AdministratorAccess (SSO)/alice@example.com")
	})

	t.Run("at 390 px nothing scrolls sideways or is cut off", func(t *testing.T) {
		const tooWide = `[document.documentElement, ...document.querySelectorAll('body *')].filter((e) => e.checkVisibility() &&
			(e.getBoundingClientRect().right > innerWidth || (!e.matches('input, select') && e.scrollWidth > e.clientWidth + 1)))
			.map((e) => e.outerHTML.slice(0, 80))`
		for _, path := range []string{path, writePage(t, madeFleet(t, 3, 8))} {
			page := openTab(browser, t, path)
			page.do(chromedp.EmulateViewport(390, 844))
			for _, view := range views {
				page.visit(view)
				page.eval("document.querySelector('#grid td')?.focus()")
				if got := page.eval(tooWide); got != "" {
					t.Errorf("the %s is too wide at %.500s", view, got)
				}
			}
		}
	})
}

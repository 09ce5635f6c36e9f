package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/plain"
)

//go:embed assets
var assets embed.FS

// page is what the template is given.
type page struct {
	Report
	Style  template.CSS
	Script template.JS
	// Policy is the content security policy. It admits only Style and Script.
	Policy string
	Data   data

	// Ranked holds the clusters, those that need attention first.
	Ranked []Cluster
	// Incomplete holds every reason why the report is not whole.
	Incomplete []Text
	Findings   []Finding
	Orders     []Order
	Totals     totals
}

type totals struct {
	Critical, Admins, Powerful int
	// Unexplained counts the entries with any access that is undeclared, expired or revoked.
	Unexplained int
	// AWSAuth and RBAC count the clusters on which that part matters, and is not known for certain.
	AWSAuth, RBAC int
}

// HTML writes the report as one page that needs no other file and makes no request.
func (r Report) HTML(w io.Writer) error {
	style, err := concatenate("style.css")
	if err != nil {
		return err
	}
	script, err := concatenate(
		"data.js", "search.js", "dom.js", "address.js", "list.js", "matrix.js", "findings.js", "who.js", "timeline.js", "main.js",
	)
	if err != nil {
		return err
	}
	layout, err := template.New("page.html").Funcs(template.FuncMap{
		"place": place, "stamp": stamp, "number": number, "name": nameOf[Text],
		"text": func(v any) Text { return Text(fmt.Sprint(v)) },
		"when": func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") },
	}).ParseFS(assets, "assets/*.html")
	if err != nil {
		return err
	}
	p := r.page()
	p.Style, p.Script = template.CSS(style), template.JS(script)
	p.Policy = fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'", hash(style), hash(script))
	return layout.Execute(w, p)
}

// byUrgency holds every standing, those that need attention first.
var byUrgency = []health.Standing{
	health.Drift, health.Unknown, health.UnknownUnmanaged, health.NotCovered, health.Unmanaged, health.BaselineOnly, health.Clean, Past,
}

func (r Report) page() page {
	p := page{Report: r, Data: r.data(), Orders: ordersOf("", control.Controls{Pauses: r.Pauses}, r.Made)}
	for _, standing := range byUrgency {
		p.Ranked = append(p.Ranked, access.Filter(r.Clusters, func(c Cluster) bool { return c.Standing == standing })...)
	}
	for _, gap := range r.Unlisted {
		p.Incomplete = append(p.Incomplete, Text(gap.String()))
	}
	p.Incomplete = append(p.Incomplete, r.Gaps...)
	if n := r.Unread(); n > 0 {
		p.Incomplete = append(p.Incomplete, Text(plain.Count(n, "cluster has", "clusters have")+" no recent, whole read. The overview says why."))
	}
	for _, c := range r.Clusters {
		p.Findings, p.Orders = append(p.Findings, c.Findings...), append(p.Orders, c.Orders...)
		p.Totals.Admins += len(c.Admins())
		p.Totals.Powerful += len(c.Powerful())
		p.Totals.Critical += len(access.Filter(c.Findings, func(f Finding) bool { return f.Severity == drift.Critical }))
		p.Totals.Unexplained += len(access.Filter(c.Entries, Entry.unexplained))
	}
	unread := func(part effective.Part) int {
		return len(access.Filter(r.Clusters, func(c Cluster) bool { return len(c.Doors) == 0 || slices.Contains(c.Unread(), part) }))
	}
	p.Totals.AWSAuth, p.Totals.RBAC = unread(effective.AWSAuthPart), unread(effective.RBACPart)
	slices.SortStableFunc(p.Findings, func(a, b Finding) int { return b.Severity.Compare(a.Severity) })
	return p
}

func (e Entry) unexplained() bool {
	bad := func(o Origin) bool { return o.Kind == Undeclared || o.Kind == Expired || o.Kind == Revoked }
	return bad(e.Origin) || slices.ContainsFunc(e.Policies, func(a Association) bool { return bad(a.Origin) })
}

func concatenate(names ...string) (string, error) {
	var all strings.Builder
	for _, name := range names {
		content, err := assets.ReadFile("assets/" + name)
		if err != nil {
			return "", err
		}
		all.Write(content)
	}
	// A browser hashes the text after making the same replacement, which matters in a Windows checkout.
	return strings.ReplaceAll(all.String(), "\r\n", "\n"), nil
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// number groups a count's digits in threes.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func place(c access.ClusterARN) Text { return Text(fmt.Sprintf("%s · %s", c.Account(), c.Region())) }

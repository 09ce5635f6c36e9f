//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	review "eksdrift/internal/advise/report"
)

const listed = "document.querySelectorAll('#list tbody tr').length"

var views = []string{"overview", "findings", "orders", "access", "matrix", "who", "timeline"}

func (b tab) visit(view string) {
	b.t.Helper()
	b.eval("location.hash = '" + view + "'")
}

func TestReportInChromium(t *testing.T) {
	browser, small, large := startChromium(t), writePage(t, madeFleet(t, 3, 8)), writePage(t, madeFleet(t, 200, 100))

	t.Run("search and filters narrow the list", func(t *testing.T) {
		page := openTab(browser, t, small)
		page.do(chromedp.Click(`nav a[href="#access"]`))
		page.want(listed, "26")
		page.shows("#list tbody tr", "contractor")
		page.search("WEB-dev staging")
		page.want(listed, "1")
		page.shows("#matches", "1 of 26")
		page.shows("#matches", "not fully known on 1 cluster")
		page.do(chromedp.Click("#clear"), chromedp.Focus("#origin"))
		page.press("granted")
		page.want(listed, "1")
		page.shows("#list tbody", "until 2026-03-02 11:23")

		page.visit("overview")
		page.do(chromedp.Click(`a[data-origin]`))
		page.want(listed, "2")
		page.shows("#list tbody", "beyond namespaces web")

		page.visit("timeline")
		page.search("developer/console staging")
		page.shows("#event-matches", "1 of 6")
	})

	t.Run("who can is answered by every door, for one namespace", func(t *testing.T) {
		page := openTab(browser, t, small)
		page.do(chromedp.Click(`nav a[href="#who"]`), chromedp.Focus("#who-cluster"))
		page.press("prod")
		page.do(chromedp.Focus("#namespace"))
		page.press("payments")
		page.shows("#who-matches", "8 can read secrets in payments on prod")
		page.shows("#holders", "group developers > RoleBinding/debug > Role/debug")
		page.shows("#holders", "aws-auth mapRoles[0] > group system:masters")
		if text := page.eval("document.querySelector('#who-matches').innerText"); strings.Contains(text, "not every door") {
			t.Errorf("a cluster that was read whole is doubted: %s", text)
		}
		page.do(chromedp.Focus("#question"))
		page.press("Do every")
		page.shows("#who-matches", "5 can do everything")
		page.visit("who")
		page.shows("#who-matches", "On 2 clusters not every door was read")
	})

	t.Run("the keyboard reaches the matrix and moves in it", func(t *testing.T) {
		page := openTab(browser, t, small)
		tabTo := func(selector string) {
			for range 20 {
				page.press(kb.Tab)
				if page.eval("document.activeElement.matches('"+selector+"')") == "true" {
					return
				}
			}
			t.Fatalf("Tab never reaches %s", selector)
		}
		tabTo(`[href="#matrix"]`)
		page.press(kb.Enter)
		tabTo("#grid td")
		page.shows("#cell", "undeclared")
		page.press(kb.End)
		page.shows("#cell", "Not known")
		page.press(kb.ArrowDown, kb.ArrowLeft)
		page.shows("#cell", "role/platform-admin")
		page.shows("#cell", "staging")
	})

	t.Run("markup in a name stays text", func(t *testing.T) {
		const markup = `</script><!--<script><img src=x onerror=alert(1)>"'`
		fleet, hostile := madeFleet(t, 1, 5), review.Text(markup+"\u202e\x1b")
		c := &fleet.Clusters[0]
		c.Reason, c.Findings[0].Live, c.Orders[0].Reason, c.Entries[0].Username = hostile, hostile, hostile, hostile
		c.Entries[0].Name, c.Entries[0].Origin.By, c.Findings[0].Principal = hostile, hostile, hostile
		c.Paths[1].Route, fleet.History[0].By = hostile, string(hostile)
		page := openTab(browser, t, writePage(t, fleet))
		for _, view := range []string{"overview", "findings", "orders", "access", "who", "timeline"} {
			page.visit(view)
			page.shows("main", markup+`\u202e\x1b`)
		}
		page.want("[document.images.length, document.scripts.length]", "0,2")
	})

	t.Run("a large fleet is drawn a page at a time, and printed whole", func(t *testing.T) {
		page := openTab(browser, t, large)
		page.visit("access")
		page.shows("#matches", "all 19,620")
		page.want(listed, "100")
		page.do(chromedp.Click("#list-pages button:last-child"))
		page.shows("#list-pages", "101–200 of 19,620")
		page.visit("matrix")
		page.want("document.querySelectorAll('#grid td').length", strconv.Itoa(25*200))
		page.shows("#matrix-pages", "of 102")
		page.do(chromedp.Click("#merge"))
		page.shows("#matrix-pages", "of 1,020")

		page.search("platform-admin")
		page.eval("addEventListener('beforeprint', () => { window.printed = [" + listed +
			", document.querySelectorAll('#events tbody tr').length] })")
		_, err := chromedp.Run(page.ctx, chromedp.PrintToPDF(chromedp.PDFPageRanges("1")))
		check(t, err)
		page.want("window.printed", "196,400")
		page.want(listed, "100")
	})

	t.Run("without JavaScript it shows findings and admins", func(t *testing.T) {
		page := openTab(browser, t, small)
		_, err := chromedp.Call(page.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		check(t, err)
		page.do(chromedp.Reload())
		text, err := chromedp.Run(page.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		check(t, err)
		for _, want := range []string{
			"access entry is not declared", "checkout is down", "only entries with powerful access are listed", "role/platform-admin",
		} {
			if !strings.Contains(text, want) {
				t.Errorf("the page lacks %q:\n%s", want, text)
			}
		}
	})

	if dir := os.Getenv("EKSDRIFT_SCREENSHOTS"); dir != "" {
		for name, path := range map[string]string{"3": small, "200": large, "audited": writePage(t, auditedFleet(t))} {
			t.Run("screenshots at "+name, func(t *testing.T) { openTab(browser, t, path).screenshots(filepath.Join(dir, name)) })
		}
	}
}

func (b tab) screenshots(prefix string) {
	for _, screen := range []struct {
		name, scheme  string
		width, height int64
	}{{"light", "light", 1280, 800}, {"dark", "dark", 1280, 800}, {"phone", "light", 390, 1400}} {
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		check(b.t, err)
		for _, view := range views {
			b.visit(view)
			b.eval("document.querySelector('#grid td')?.focus()")
			image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			check(b.t, err)
			check(b.t, os.WriteFile(fmt.Sprintf("%s-%s-%s.png", prefix, screen.name, view), image, 0o600))
		}
	}
}

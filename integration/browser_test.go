//go:build integration

package integration

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// startChromium returns the context of a headless browser that talks to nobody by itself.
func startChromium(t *testing.T) context.Context {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("EKSDRIFT_CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v; install Chromium, or set EKSDRIFT_CHROMIUM to it or to Chrome", err)
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.StartTimeout(patience)}
	const flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
	for flag := range strings.FieldsSeq(flags) {
		options = append(options, chromedp.Flag(flag, true))
	}
	// Chromium refuses to start as root with its sandbox on.
	options = append(options, chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopProgram := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopProgram)
	ctx, stopBrowser := chromedp.NewContext(ctx)
	t.Cleanup(stopBrowser)
	check(t, chromedp.Do(ctx))
	return ctx
}

// tab is a page in the browser.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openTab loads a file, and fails the test if the page then logs, throws or requests anything.
func openTab(browser context.Context, t *testing.T, path string) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser)
	check(t, chromedp.Do(ctx))
	var (
		mu     sync.Mutex
		loaded bool
		faults []string
	)
	check(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Request.URL == "file://"+path {
				loaded = true
			} else {
				faults = append(faults, "requested "+e.Request.URL)
			}
		case *log.EventEntryAdded:
			faults = append(faults, "logged "+e.Entry.Text)
		case *runtime.EventConsoleAPICalled:
			faults = append(faults, "called console."+string(e.Type))
		case *runtime.EventExceptionThrown:
			faults = append(faults, "threw "+e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
		}
	}))
	bounded, stop := context.WithTimeout(ctx, 2*patience)
	t.Cleanup(func() {
		stop()
		closeTab()
		mu.Lock()
		defer mu.Unlock()
		if !loaded || len(faults) > 0 {
			t.Errorf("its own load was seen: %t; the page %q", loaded, faults)
		}
	})
	page := tab{t, bounded}
	page.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate("file://"+path))
	return page
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, steps...))
}

func (b tab) press(keys ...string) {
	b.t.Helper()
	b.eval("null") // A key may overtake a change of view.
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// search goes to the search with its key, and types a query. That key and its character are one event, as from a keyboard:
// press sends them apart, and the character is then typed although the page has cancelled the key.
func (b tab) search(query string) {
	b.t.Helper()
	b.eval("null")
	slash := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"}
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, slash)
	check(b.t, err)
	b.press(query)
	b.want("document.activeElement.value", query)
}

// drawn is a promise that the page has drawn a frame of the view that its address names.
const drawn = `(async () => {
	do await new Promise((frame) => requestAnimationFrame(() => setTimeout(frame)));
	while (document.querySelector('nav a[href="' + location.hash.split("?")[0] + '"]:not([aria-current=page])'));
})()`

// eval returns an expression's value as text, once the page has drawn what came before.
func (b tab) eval(expression string) string {
	b.t.Helper()
	script := drawn + ".then(() => String(" + expression + "))"
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	check(b.t, err)
	return value
}

func (b tab) want(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// shows checks the visible text of the first element that fits a selector.
func (b tab) shows(selector, want string) {
	b.t.Helper()
	got := b.eval("[document.querySelector('" + selector + "')].find((e) => e.checkVisibility())?.innerText")
	if !strings.Contains(got, want) {
		b.t.Errorf("%s shows %.500q, want %q in it", selector, got, want)
	}
}

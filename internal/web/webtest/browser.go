// Package webtest drives the page in Chromium, as its user would.
package webtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"gproxy/internal/testkit"
)

// StartBrowser starts headless Chromium, or skips the test, and returns the
// chromedp context of its first tab. The browser ends with the test.
func StartBrowser(t testing.TB) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Tool(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		// Chromium will not start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WSURLReadTimeout(2*time.Minute),
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	if err := chromedp.Do(tab); err != nil {
		t.Fatal(err)
	}
	return tab
}

// Tab is a page as its user meets it.
type Tab struct {
	t   testing.TB
	ctx context.Context
}

// Open opens url in a window of its own, with no storage shared. A script error fails the test.
func Open(browser context.Context, t testing.TB, url string) Tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				t.Errorf("the page logged: %s", message)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); <-done })
	page := Tab{t, ctx}
	page.Do(chromedp.EmulateViewport(390, 844), chromedp.Navigate(url))
	return page
}

// Do runs steps of the browser.
func (p Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// Evaluate returns the value of a JavaScript expression, once it has one.
func Evaluate[T any](p Tab, expression string) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, time.Minute)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Until waits for a JavaScript expression to be true.
func (p Tab) Until(expression string) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); !Evaluate[bool](p, "Boolean("+expression+")"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("never true: %s\nThe page shows:\n%s", expression, Evaluate[string](p, "document.body.innerText"))
		}
	}
}

// Shows waits for each text to be visible.
func (p Tab) Shows(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.Until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

// Lacks waits for each text to be gone.
func (p Tab) Lacks(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.Until(fmt.Sprintf("!document.body.innerText.includes(%q)", text))
	}
}

// Click clicks an element once it is there and enabled. It is a click of its own, however soon it follows another.
func (p Tab) Click(selector string) {
	p.t.Helper()
	p.Until(fmt.Sprintf(`(e => e?.checkVisibility() && !e.disabled && e.ariaBusy !== "true" && (e.focus(), e.click(), true))(document.querySelector(%q))`, selector))
}

// Centre scrolls to an element, and returns its middle in the window.
func (p Tab) Centre(selector string) (x, y float64) {
	p.t.Helper()
	p.Until(fmt.Sprintf(`(e => e?.checkVisibility() && !e.disabled)(document.querySelector(%q))`, selector))
	at := Evaluate[[2]float64](p, fmt.Sprintf(
		`(e => (e.scrollIntoView({block: "center"}), (r => [r.x + r.width / 2, r.y + r.height / 2])(e.getBoundingClientRect())))(document.querySelector(%q))`, selector))
	return at[0], at[1]
}

// ClickAt clicks with the mouse, as if at a time.
func (p Tab) ClickAt(x, y float64, at time.Time) {
	p.t.Helper()
	for _, phase := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased} {
		event := input.DispatchMouseEventParams{Type: phase, X: x, Y: y, Button: input.MouseButtonLeft, ClickCount: 1, Timestamp: input.TimeSinceEpoch(float64(at.UnixMicro()) / 1e6)}
		if _, err := chromedp.Call(p.ctx, input.DispatchMouseEvent, event); err != nil {
			p.t.Fatal(err)
		}
	}
}

// Swipe puts fingers down at some places, moves them to others, and lifts them.
func (p Tab) Swipe(from, to [][2]float64) {
	p.t.Helper()
	touch := func(phase input.DispatchTouchEventType, places [][2]float64) {
		event := input.DispatchTouchEventParams{Type: phase, TouchPoints: []*input.TouchPoint{}}
		for _, place := range places {
			event.TouchPoints = append(event.TouchPoints, &input.TouchPoint{X: place[0], Y: place[1]})
		}
		if _, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, event); err != nil {
			p.t.Fatal(err)
		}
	}
	touch(input.DispatchTouchEventTypeTouchStart, from)
	touch(input.DispatchTouchEventTypeTouchMove, to)
	touch(input.DispatchTouchEventTypeTouchEnd, nil)
}

// Fill puts a value in a field, and confirms it.
func (p Tab) Fill(selector, value string) {
	p.t.Helper()
	p.Until(fmt.Sprintf(`(e => e?.checkVisibility() && (e.value = %q, ["input", "change"].forEach((type) => e.dispatchEvent(new Event(type))), e.form?.requestSubmit(), true))(document.querySelector(%q))`,
		value, selector))
}

// Upload chooses a file.
func (p Tab) Upload(path string) {
	p.t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		p.t.Fatal(err)
	}
	p.Until(`document.getElementById("drop").checkVisibility()`)
	p.Do(chromedp.SetUploadFiles(chromedp.CSS("#chooser"), []string{path}))
}

// Prefer chooses the light or the dark scheme.
func (p Tab) Prefer(scheme string) {
	p.t.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, media); err != nil {
		p.t.Fatal(err)
	}
}

// Inked waits for a view's sharp picture to hold a pixel of one of the style sheet's inks, in any shade.
func (p Tab) Inked(view, ink string) {
	p.t.Helper()
	p.Until(fmt.Sprintf(`(() => {
		const canvas = document.querySelector("#%s canvas");
		if (canvas.ariaBusy !== "false") return false;
		const want = getComputedStyle(canvas).getPropertyValue("--ink-%s").match(/\w\w/g).map((hex) => parseInt(hex, 16));
		const brightest = want.indexOf(Math.max(...want));
		const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
		for (let at = 0; at < data.length; at += 4) {
			const shade = data[at + brightest] / want[brightest];
			if (shade > 0.6 && shade <= 1 && want.every((value, c) => Math.abs(data[at + c] - shade * value) < 2)) return true;
		}
	})()`, view, ink))
}

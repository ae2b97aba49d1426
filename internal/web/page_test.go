package web

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gproxy/classify"
	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/internal/status/statustest"
)

// TestPage shares one browser, which takes longer to start than any of these.
func TestPage(t *testing.T) {
	browser := startBrowser(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"a table shows its path and progress":    tableShowsItsPathAndProgress,
		"a printer shows its gates and receipts": printerShowsItsGatesAndReceipts,
		"the controls work by keyboard":          controlsWorkByKeyboard,
		"an upload starts only when asked":       uploadStartsOnlyWhenAsked,
		"users' text stays text":                 usersTextStaysText,
		"it asks for the token":                  asksForTheToken,
		"it says when the daemon is gone":        saysWhenTheDaemonIsGone,
		"another site cannot press its buttons":  anotherSiteCannotPressItsButtons,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(browser, t) })
	}
}

// spiral is a path that leaves a round table of radius 250 by its edge.
func spiral(points int) status.Path {
	path := status.Path{Epoch: 1}
	polar := func(radius, angle float64, kind classify.Kind) status.Point {
		return status.Point{X: float32(250 + radius*math.Cos(angle)), Y: float32(250 + radius*math.Sin(angle)), Kind: kind}
	}
	for i := range 90 {
		path.Outline = append(path.Outline, polar(250, float64(i)*math.Pi/45, classify.Edge))
	}
	for i := range points {
		along := float64(i) / float64(points)
		point := polar(250, 200*along, classify.Edge)
		if radius := 250 * along * (1 + 0.15*math.Sin(1003*along)); radius < 250 {
			point = polar(radius, 200*along, classify.Drawing)
		}
		path.Points = append(path.Points, point)
	}
	return path
}

func drawing() *statustest.Machine {
	machine := statustest.New("table")
	machine.Set(func(d *statustest.Data) {
		d.State.Status, d.State.Job, d.State.Source = status.Drawing, new("flower.thr"), new("file")
		d.State.Lines, d.State.TotalLines, d.State.Percent = 640, new(int64(999)), new(64.1)
		d.State.SecondsLeft, d.State.ETA, d.State.SecondsSaved = new(4500.0), new(time.Now()), 476
		d.State.DrawSpeedMMS = new(40.0)
		d.Path = spiral(8000)
	})
	return machine
}

func tableShowsItsPathAndProgress(browser context.Context, t *testing.T) {
	machine := drawing()
	page := openTab(browser, t, serve(t, machine, config.Web{}).url)
	page.shows("flower.thr", "64%", "1 h 15 min", "7 min 56 s", "640 of 999 lines", "Edge speed")
	page.lacks("Curl risk", "Material", "Nozzle")
	for _, scheme := range []string{"dark", "light"} {
		page.prefer(scheme)
		page.inked("plain")
		page.inked("edge")
	}
	page.until(`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin))`)

	machine.Set(func(d *statustest.Data) {
		d.State.Percent, d.State.TotalLines = nil, nil
		d.Path.Points = append(d.Path.Points, status.Point{X: 700, Y: 250, Kind: classify.Outside})
	})
	page.inked("outside")
	page.until(`document.getElementById("path").dataset.drawn === "8001"`)
	page.lacks("%")
}

func printerShowsItsGatesAndReceipts(browser context.Context, t *testing.T) {
	machine := statustest.New("printer")
	machine.Set(func(d *statustest.Data) {
		d.State.Status, d.State.Layer, d.State.SecondsSaved = status.Printing, new(41), -30
		d.State.Temperatures = status.Temperatures{NozzleC: new(209.6), NozzleTargetC: new(215.0)}
		d.Risk = status.Risk{Risk: 83, Status: "uncalibrated", Gates: []string{"span"}, Reasons: map[string]string{"span": "38 mm from support"}}
		d.Path.Points = []status.Point{{}, {X: 9, Kind: classify.Supported}, {X: 9, Y: 9, Kind: classify.Cantilever, Risk: 90}}
		d.Receipts = []status.Receipt{{ID: "r7", Job: "shelf.gcode", Started: time.Now(), Ended: "done", Risk: new(12.0)}}
	})
	page := openTab(browser, t, serve(t, machine, config.Web{}).url)
	page.shows("210 / 215 °C", "Added", "83", "uncalibrated", "38 mm from support", "shelf.gcode", "risk 12")
	page.lacks("Edge speed", "Bed")
	page.inked("plain")
	page.inked("risk-4")

	machine.Set(func(d *statustest.Data) { d.Path = status.Path{Epoch: 2} })
	page.inked("below")

	page.click("#receipts button:last-child")
	machine.Expect(t, `outcome "{\"id\":\"r7\",\"passed\":false}"`)
	page.until(`document.querySelector("#receipts [aria-pressed=true]")?.textContent === "Fail"`)

	page.do(chromedp.SendKeys(chromedp.CSS("#material"), "PE"), chromedp.KeyEvent(kb.Tab+kb.Enter))
	machine.Expect(t, `material "PETG"`)

	machine.Set(func(d *statustest.Data) {
		d.State.Status, d.State.Problem = status.Halted, new("Thermal Runaway")
		d.Receipts = []status.Receipt{{ID: "r8", Job: "hook.gcode", Ended: "failed"}}
	})
	machine.Emit(status.Event{Type: "job_failed", Message: "the job failed at line 9", Alarm: true})
	page.shows("Thermal Runaway", "the job failed at line 9", "hook.gcode")
	page.click("#reset")
	machine.Expect(t, `reset ""`)

	page.do(chromedp.Reload())
	page.shows("the job failed at line 9")
}

func controlsWorkByKeyboard(browser context.Context, t *testing.T) {
	machine := drawing()
	page := openTab(browser, t, serve(t, machine, config.Web{}).url)
	press := func(keys ...string) { page.do(chromedp.KeyEvent(strings.Join(keys, ""))) }
	page.shows("Pause")
	press(kb.Tab, kb.Enter)
	machine.Expect(t, `pause ""`)
	machine.Set(func(d *statustest.Data) { d.State.Status = status.Paused })
	page.shows("Resume")
	press(kb.Enter)
	machine.Expect(t, `resume ""`)

	// Cancel asks first, and the answer that Enter gives is no.
	press(kb.Tab, kb.Enter)
	page.shows("Cancel this job?")
	press(kb.Enter)
	page.lacks("Cancel this job?")
	press(kb.Tab, kb.Tab, "55")
	machine.Set(func(d *statustest.Data) { d.State.Lines++ })
	page.shows("641 of")
	press(kb.Enter)
	machine.Expect(t, `draw_speed "55"`)

	machine.Set(func(d *statustest.Data) { d.Refusal = errors.New("not while paused") })
	press(strings.Repeat(kb.Tab, 5), kb.Enter)
	machine.Expect(t, `mode "observe"`)
	page.shows("not while paused")

	page.click("#cancel")
	press(kb.Tab, kb.Enter)
	machine.Expect(t, `cancel ""`)
}

func choose(page tab, name, content string) {
	path := filepath.Join(page.t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		page.t.Fatal(err)
	}
	page.shows("Choose or drop a file")
	page.do(chromedp.SetUploadFiles(chromedp.CSS("#chooser"), []string{path}))
}

func uploadStartsOnlyWhenAsked(browser context.Context, t *testing.T) {
	machine := statustest.New("table")
	machine.Set(func(d *statustest.Data) { d.Refusal = errors.New("line 1 is not G-code") })
	page := openTab(browser, t, serve(t, machine, config.Web{}).url)
	choose(page, "notes.txt", "hello")
	machine.Expect(t, `upload "notes.txt" "hello"`)
	page.shows("line 1 is not G-code")

	machine.Set(func(d *statustest.Data) {
		d.Refusal = nil
		d.Report = map[string]any{
			"lines": 1, "seconds_before": 1200, "seconds_after": 900, "draw_mm": 12345, "edge_mm": 80,
			"events": []map[string]any{{"message": "a move leaves the table", "alarm": true}},
		}
	})
	choose(page, "star & moon.gcode", "G1 X1\n")
	machine.Expect(t, `upload "star & moon.gcode" "G1 X1\n"`)
	page.shows("star & moon.gcode", "15 min", "12.3 m", "a move leaves the table")
	page.until(`document.getElementById("preview").naturalWidth === 40`)
	machine.ExpectNothing(t)
	page.click("#start")
	machine.Expect(t, `start "u1"`)
	page.shows("Choose or drop a file")
}

func usersTextStaysText(browser context.Context, t *testing.T) {
	markup := func(where string) string { return "<u id=markup>" + where + strings.Repeat("w", 200) }
	machine := statustest.New("printer")
	machine.Set(func(d *statustest.Data) {
		d.State.Job, d.State.Problem, d.State.Firmware = new(markup("job")), new(markup("problem")), new(markup("firmware"))
		d.Risk = status.Risk{Gates: []string{"span"}, Reasons: map[string]string{"span": markup("reason")}}
		d.Receipts = []status.Receipt{{Job: markup("receipt")}}
		d.Report = map[string]any{"events": []map[string]any{{"message": markup("finding")}}}
	})
	page := openTab(browser, t, serve(t, machine, config.Web{}).url)
	choose(page, markup("file"), "G28")
	machine.Emit(status.Event{Type: "warning", Message: markup("event")})
	for _, where := range []string{"job", "problem", "firmware", "reason", "receipt", "finding", "file", "event"} {
		page.shows(markup(where))
	}
	page.until(`!document.getElementById("markup")`)
	page.do(chromedp.EmulateViewport(320, 640))
	page.until(`document.documentElement.scrollWidth <= 320`)
}

func asksForTheToken(browser context.Context, t *testing.T) {
	machine := drawing()
	page := openTab(browser, t, serve(t, machine, config.Web{TokenFile: tokenFile(t)}).url)
	page.shows("asks for its token")
	page.lacks("flower.thr")
	page.do(chromedp.KeyEvent("wrong" + kb.Enter))
	page.shows("not the right one")
	page.do(chromedp.KeyEvent(testToken + kb.Enter))
	page.shows("flower.thr")
	page.do(chromedp.Reload())
	choose(page, "a.thr", "0 0")
	machine.Expect(t, `upload "a.thr" "0 0"`)
}

func saysWhenTheDaemonIsGone(browser context.Context, t *testing.T) {
	first := serve(t, drawing(), config.Web{})
	page := openTab(browser, t, first.url)
	page.shows("flower.thr")
	first.stop()
	page.shows("out of date")
	serve(t, statustest.New("table"), config.Web{Address: first.address})
	page.shows("No job")
	page.lacks("out of date")
	page.until(`document.getElementById("path").dataset.drawn === "0"`)
}

func anotherSiteCannotPressItsButtons(browser context.Context, t *testing.T) {
	machine := drawing()
	own := serve(t, machine, config.Web{})
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>elsewhere") }))
	t.Cleanup(other.Close)
	page := openTab(browser, t, other.URL)
	answered := evaluate[string](page, fmt.Sprintf(`fetch(%q, {method: "POST", mode: "no-cors"}).then((r) => r.type)`, own.url+"api/commands/cancel"))
	if answered != "opaque" {
		t.Fatalf("the request did not arrive: %s", answered)
	}
	machine.ExpectNothing(t)
}

// BenchmarkPageFrames streams a million moves to a page, thinning them as the
// daemon does, and reports the gaps between the browser's frames.
func BenchmarkPageFrames(b *testing.B) {
	const moves, movesPerStep, step = 1_000_000, 2500, 50 * time.Millisecond
	whole := spiral(moves)
	machine := drawing()
	page := openTab(startBrowser(b), b, serve(b, machine, config.Web{}).url)
	page.shows("flower.thr")
	evaluate[bool](page, `window.gaps = []; { let last = performance.now();
		const tick = (now) => { gaps.push(now - last); last = now; requestAnimationFrame(tick) }; requestAnimationFrame(tick) } true`)
	for b.Loop() {
		for sent := movesPerStep; sent <= moves; sent += movesPerStep {
			stride := 1
			for sent/stride > status.MaxPathPoints {
				stride *= 2
			}
			var points []status.Point
			for i := 0; i < sent; i += stride {
				points = append(points, whole.Points[i])
			}
			machine.Set(func(d *statustest.Data) {
				d.Path.Epoch, d.Path.Points, d.State.Lines = int64(1+stride), points, int64(sent)
			})
			time.Sleep(step)
		}
	}
	gaps := evaluate[[]float64](page, `gaps.sort((a, b) => a - b)`)
	b.ReportMetric(gaps[len(gaps)/2], "median-frame-ms")
	b.ReportMetric(gaps[len(gaps)*99/100], "p99-frame-ms")
	b.ReportMetric(gaps[len(gaps)-1], "worst-frame-ms")
}

package web

import (
	"cmp"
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
	"gproxy/internal/web/webtest"
)

// TestPage shares one browser, which takes longer to start than any of these.
func TestPage(t *testing.T) {
	browser := webtest.StartBrowser(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"a table shows its path and progress":    tableShowsItsPathAndProgress,
		"a printer shows its gates and receipts": printerShowsItsGatesAndReceipts,
		"the controls work by keyboard":          controlsWorkByKeyboard,
		"an upload starts only when asked":       uploadStartsOnlyWhenAsked,
		"a folder is shown, played and added to": folderIsShownPlayedAndAddedTo,
		"users' text stays text":                 usersTextStaysText,
		"a double click is one action":           doubleClickIsOneAction,
		"it offers only what works":              offersOnlyWhatWorks,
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
		d.State.Status, d.State.Job, d.State.Source = status.Drawing, new("flower.thr"), new(status.FromFile)
		d.State.Lines, d.State.TotalLines, d.State.Percent = 640, new(int64(999)), new(64.1)
		d.State.SecondsLeft, d.State.ETA, d.State.SecondsSaved = new(4500.0), new(time.Now()), 476
		d.State.DrawSpeedMMS = new(40.0)
		d.Path = spiral(8000)
	})
	return machine
}

func tableShowsItsPathAndProgress(browser context.Context, t *testing.T) {
	machine := drawing()
	page := webtest.Open(browser, t, serve(t, machine, config.Web{}).url)
	page.Shows("flower.thr", "64%", "1 h 15 min", "7 min 56 s", "line 640 of 999", "Edge speed")
	page.Lacks("risk", "Risk", "fan", "Material", "Nozzle")
	for _, scheme := range []string{"dark", "light"} {
		page.Prefer(scheme)
		page.Inked("job-view", "plain")
		page.Inked("job-view", "edge")
	}
	page.Until(`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin))`)

	machine.Set(func(d *statustest.Data) {
		d.State.Percent, d.State.TotalLines = nil, nil
		d.Path.Points = append(d.Path.Points, status.Point{X: 700, Y: 250, Kind: classify.Outside})
	})
	page.Inked("job-view", "outside")
	page.Lacks("%")
}

func printerShowsItsGatesAndReceipts(browser context.Context, t *testing.T) {
	machine := statustest.New("printer")
	machine.Set(func(d *statustest.Data) {
		d.State.Status, d.State.Layer, d.State.SecondsSaved = status.Printing, new(41), -30
		d.State.Temperatures = status.Temperatures{NozzleC: new(209.6), NozzleTargetC: new(215.0)}
		d.Risk = status.Risk{Risk: 83, JobRisk: 83, Verdict: "fails", Headline: "Will fail", Status: "uncalibrated", Gates: []string{"span"}, Reasons: map[string]string{"span": "38 mm from support"}}
		d.Path.Below = []status.Layer{{Number: 1, ZMM: 0.2, Points: []status.Point{{}, {X: 9, Kind: classify.Supported}}}}
		d.Path.Layer, d.Path.Points = status.Layer{Number: 2, ZMM: 0.4}, []status.Point{{X: 9}, {X: 9, Y: 9, Kind: classify.Cantilever, Risk: 90}}
		d.Receipts = []status.Receipt{{ID: "r7", Job: "shelf.gcode", Started: time.Now(), Ended: "done", Risk: new(12.0)}}
	})
	page := webtest.Open(browser, t, serve(t, machine, config.Web{}).url)
	page.Shows("210 / 215 °C", "Added", "Will fail", "83", "uncalibrated", "shelf.gcode", "risk 12")
	page.Lacks("Edge speed", "Bed", "Anchor")
	page.Click("#job-outlook summary")
	page.Shows("38 mm from support", "Anchor gate", "rests on the layer below")
	page.Inked("job-view", "plain")
	page.Inked("job-view", "fails")

	// The next print starts with an empty bed.
	machine.Set(func(d *statustest.Data) {
		d.Path = status.Path{Epoch: 2, Layer: status.Layer{Number: 1, ZMM: 0.2}, Points: []status.Point{{}, {X: 9, Kind: classify.Wave}}}
	})
	page.Inked("job-view", "waves")
	page.Until(`document.querySelector("#job-view .legend").innerText.trim() === "Waves"`)

	page.Click("#receipts button:last-child")
	machine.Expect(t, `outcome "{\"id\":\"r7\",\"passed\":false}"`)

	machine.Set(func(d *statustest.Data) { d.State.MaterialDoubt = "the nozzle is at 280 °C" })
	page.Fill("#material", "PETG")
	machine.Expect(t, `material "PETG"`)
	page.Shows("Overruled for this job, because the nozzle is at 280 °C")
	page.Until(`document.getElementById("material").value === "unknown"`)

	machine.Set(func(d *statustest.Data) {
		d.State.Status, d.State.Problem = status.Halted, new("Thermal Runaway")
		d.Receipts = []status.Receipt{{ID: "r8", Job: "hook.gcode", Ended: "failed"}}
	})
	machine.Publish(status.Event{Type: "job_failed", Message: "the job failed at line 9", Alarm: true})
	page.Shows("Thermal Runaway", "the job failed at line 9", "hook.gcode")
	page.Click("#reset")
	machine.Expect(t, `reset ""`)

	page.Do(chromedp.Reload())
	page.Shows("the job failed at line 9")
}

func controlsWorkByKeyboard(browser context.Context, t *testing.T) {
	machine := drawing()
	page := webtest.Open(browser, t, serve(t, machine, config.Web{}).url)
	press := func(keys ...string) { page.Do(chromedp.KeyEvent(strings.Join(keys, ""))) }
	page.Shows("Pause")
	press(kb.Tab, kb.Enter)
	machine.Expect(t, `pause ""`)
	machine.Set(func(d *statustest.Data) { d.State.Status = status.Paused })
	page.Shows("Resume")
	press(kb.Enter)
	machine.Expect(t, `resume ""`)

	// Cancel asks first, and the answer that Enter gives is no.
	press(kb.Tab, kb.Enter)
	page.Shows("Cancel this job?")
	press(kb.Enter)
	page.Lacks("Cancel this job?")
	page.Do(chromedp.Focus(chromedp.CSS("#chooser")))
	press(kb.Tab, "55")
	machine.Set(func(d *statustest.Data) { d.State.Lines++ })
	page.Shows("641 of")
	press(kb.Enter)
	machine.Expect(t, `draw_speed "55"`)

	machine.Set(func(d *statustest.Data) { d.Refusal = errors.New("not while paused") })
	press(strings.Repeat(kb.Tab, 6), kb.Enter)
	machine.Expect(t, `mode "observe"`)
	page.Shows("not while paused")

	page.Click("#cancel")
	press(kb.Tab, kb.Enter)
	machine.Expect(t, `cancel ""`)
}

func choose(t *testing.T, page webtest.Tab, name, content string) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	page.Upload(path)
}

func uploadStartsOnlyWhenAsked(browser context.Context, t *testing.T) {
	machine := statustest.New("table")
	machine.Set(func(d *statustest.Data) { d.Refusal = errors.New("line 1 is not G-code") })
	page := webtest.Open(browser, t, serve(t, machine, config.Web{}).url)
	choose(t, page, "notes.txt", "hello")
	machine.Expect(t, `upload "notes.txt" "hello"`)
	page.Shows("line 1 is not G-code")

	machine.Set(func(d *statustest.Data) {
		d.Refusal = nil
		d.Report = map[string]any{
			"lines": 1, "seconds_before": 1200, "seconds_after": 900, "draw_mm": 12345, "edge_mm": 80,
			"events": []map[string]any{{"message": "a move leaves the table: add --fit", "alarm": true}},
		}
	})
	choose(t, page, "star & moon.gcode", "G1 X1\n")
	machine.Expect(t, `upload "star & moon.gcode" "G1 X1\n"`)
	page.Shows("star & moon.gcode", "Will draw in 15 min", "20 min at the file’s own speeds", "12.3 m", "a move leaves the table: add the “fit” setting")
	page.Lacks("line 1 is not G-code")
	machine.ExpectNothing(t)
	page.Click("#start")
	machine.Expect(t, `start "u1"`)
	page.Shows("Choose or drop a file")
}

func usersTextStaysText(browser context.Context, t *testing.T) {
	markup := func(where string) string { return "<u id=markup>" + where + strings.Repeat("w", 200) }
	machine := statustest.New("printer")
	machine.Set(func(d *statustest.Data) {
		d.State.Job, d.State.Problem, d.State.Firmware = new(markup("job")), new(markup("problem")), new(markup("firmware"))
		d.State.Status = status.Printing
		d.Risk = status.Risk{Headline: "Will fail", Gates: []string{"span"}, Reasons: map[string]string{"span": markup("reason")}}
		d.Receipts = []status.Receipt{{Job: markup("receipt")}}
		d.Report = map[string]any{"events": []map[string]any{{"message": markup("finding")}}}
	})
	page := webtest.Open(browser, t, serve(t, machine, config.Web{}).url)
	choose(t, page, markup("file"), "G28")
	machine.Publish(status.Event{Type: "warning", Message: markup("event")})
	page.Click("#job-outlook summary")
	for _, where := range []string{"job", "problem", "firmware", "reason", "receipt", "finding", "file", "event"} {
		page.Shows(markup(where))
	}
	page.Until(`!document.getElementById("markup")`)
	page.Do(chromedp.EmulateViewport(320, 640))
	page.Until(`document.documentElement.scrollWidth <= 320`)
}

func doubleClickIsOneAction(browser context.Context, t *testing.T) {
	machine := drawing()
	page := webtest.Open(browser, t, serve(t, machine, config.Web{}).url)
	x, y := page.Centre("#pause")
	// The clicks carry their own times, since a busy computer would deliver them far apart.
	first := time.Now()
	page.ClickAt(x, y, first)
	machine.Expect(t, `pause ""`)
	machine.Set(func(d *statustest.Data) { d.State.Status = status.Paused })
	page.Shows("Resume")
	page.ClickAt(x, y, first.Add(200*time.Millisecond))
	page.Click(`#modes [value=observe]`)
	machine.Expect(t, `mode "observe"`)
}

func offersOnlyWhatWorks(browser context.Context, t *testing.T) {
	machine := statustest.New("printer")
	page := webtest.Open(browser, t, serve(t, machine, config.Web{}).url)
	hot, host := status.Temperatures{NozzleC: new(90.0), NozzleTargetC: new(200.0)}, new(status.FromHost)
	for _, c := range []struct {
		state         status.State
		says, buttons string
	}{
		{status.State{Status: status.Idle, Job: new("old"), Percent: new(40.0)}, "No job", ""},
		{status.State{Status: status.Idle, Temperatures: hot}, "The heaters are on", "cool"},
		{status.State{Status: status.Heating, Host: true, Job: new("old"), Percent: new(40.0), Temperatures: hot}, "A host is heating", "cool"},
		{status.State{Status: status.Heating, Host: true, Mode: "relay", Temperatures: hot}, "Relay mode", ""},
		{status.State{Status: status.Printing, Source: host, Temperatures: hot}, "From a host", "pause,cancel"},
		{status.State{Status: status.Cancelling, Source: host}, "Being cancelled", ""},
		{status.State{Status: status.PrintingSD, Source: new(status.FromCard), Temperatures: hot}, "own storage", ""},
		{status.State{Status: status.NeedsHoming, Machine: "table"}, "Its controller is locked", "home"},
		{status.State{Status: status.Halted}, "has halted", "reset"},
	} {
		c.state.Machine, c.state.Mode = cmp.Or(c.state.Machine, "printer"), cmp.Or(c.state.Mode, "active")
		machine.Set(func(d *statustest.Data) { d.State = c.state })
		page.Shows(c.says)
		page.Lacks("40%")
		if got := webtest.Evaluate[string](page, `[...document.querySelectorAll("#now .buttons button:not([hidden])")].map((b) => b.id).join()`); got != c.buttons {
			t.Errorf("%s: the buttons are %q, want %q", c.says, got, c.buttons)
		}
	}
}

func asksForTheToken(browser context.Context, t *testing.T) {
	machine := drawing()
	page := webtest.Open(browser, t, serve(t, machine, config.Web{TokenFile: tokenFile(t)}).url)
	page.Shows("asks for its token")
	page.Lacks("flower.thr")
	page.Do(chromedp.KeyEvent("wrong" + kb.Enter))
	page.Shows("not the right one")
	page.Do(chromedp.KeyEvent(testToken + kb.Enter))
	page.Shows("flower.thr")
	page.Do(chromedp.Reload())
	choose(t, page, "a.thr", "0 0")
	machine.Expect(t, `upload "a.thr" "0 0"`)
}

func saysWhenTheDaemonIsGone(browser context.Context, t *testing.T) {
	first := serve(t, drawing(), config.Web{})
	page := webtest.Open(browser, t, first.url)
	page.Shows("flower.thr")
	first.stop()
	page.Shows("out of date")
	serve(t, statustest.New("table"), config.Web{Address: first.address})
	page.Shows("No job")
	page.Lacks("out of date")
	page.Until(`document.getElementById("job-view").hidden`)
}

func anotherSiteCannotPressItsButtons(browser context.Context, t *testing.T) {
	machine := drawing()
	own := serve(t, machine, config.Web{})
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>elsewhere") }))
	t.Cleanup(other.Close)
	page := webtest.Open(browser, t, other.URL)
	answered := webtest.Evaluate[string](page, fmt.Sprintf(`fetch(%q, {method: "POST", mode: "no-cors"}).then((r) => r.type)`, own.url+"api/commands/cancel"))
	if answered != "opaque" {
		t.Fatalf("the request did not arrive: %s", answered)
	}
	machine.ExpectNothing(t)
}

// BenchmarkTurning turns a print of a million moves, and reports the gaps between the browser's frames and how long the sharp picture then takes.
func BenchmarkTurning(b *testing.B) {
	const layers, movesPerLayer = 1000, 1000
	machine := statustest.New("printer")
	machine.Set(func(d *statustest.Data) {
		d.State.Status, d.Path.Layer.Number = status.Printing, layers+1
		for number := 1; number <= layers; number++ {
			d.Path.Below = append(d.Path.Below, status.Layer{Number: number, ZMM: 0.2 * float64(number), Points: make([]status.Point, movesPerLayer)})
			for i := range movesPerLayer {
				radiusMM, angle := 70+20*math.Sin(float64(number)/60)-float64(i/250), 2*math.Pi*float64(i)/250
				d.Path.Below[number-1].Points[i] = status.Point{X: float32(radiusMM * math.Cos(angle)), Y: float32(radiusMM * math.Sin(angle)), Kind: classify.Supported}
			}
		}
	})
	page := webtest.Open(webtest.StartBrowser(b), b, serve(b, machine, config.Web{}).url)
	page.Until(fmt.Sprintf(`document.querySelector("#job-view .slider").max === "%d"`, layers))
	var times []float64
	for b.Loop() {
		times = webtest.Evaluate[[]float64](page, `(async () => {
			const canvas = document.querySelector("#job-view canvas"), frame = () => new Promise(requestAnimationFrame), gaps = [];
			for (let last = await frame(); gaps.length < 200; ) {
				canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
				gaps.push(-last + (last = await frame()));
			}
			const rested = performance.now();
			while (canvas.ariaBusy === "true") await frame();
			return [...gaps.sort((a, b) => a - b), performance.now() - rested];
		})()`)
	}
	b.ReportMetric(times[100], "median-frame-ms")
	b.ReportMetric(times[189], "p95-frame-ms")
	b.ReportMetric(times[200], "sharp-ms")
}

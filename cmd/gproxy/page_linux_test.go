package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"gproxy/device/moonraker/moonrakertest"
	"gproxy/device/sim"
	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
	"gproxy/internal/web/webtest"
)

// TestPageOnABoard has the board outside the daemon's process, so that it outlives a restart.
func TestPageOnABoard(t *testing.T) {
	browser := webtest.StartBrowser(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"a print's dry run follows the settings": dryRunFollowsTheSettings,
		"it says how a print ended":              saysHowAPrintEnded,
		"a print goes through Moonraker":         printGoesThroughMoonraker,
		"a table shows the speeds in force":      tableShowsTheSpeedsInForce,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(browser, t) })
	}
}

// site is a daemon with its page.
type site struct {
	*proxy
	board   *board
	flags   []string
	address string
}

func serveSite(t *testing.T, b *board, flags ...string) *site {
	s := &site{proxy: serve(t, b, append(flags, "--http=auto")...), board: b, flags: flags}
	s.address = pageAddress(s.process)
	s.awaitStatus(status.Idle)
	return s
}

func pageAddress(daemon *process) string {
	return regexp.MustCompile(`http://([\d.:]+)/`).FindStringSubmatch(daemon.log.String())[1]
}

func (s *site) open(browser context.Context) webtest.Tab {
	return webtest.Open(browser, s.t, "http://"+s.address)
}

// crash kills the daemon, and starts another at its address.
func (s *site) crash() {
	s.stop(syscall.SIGKILL)
	s.proxy = serveIn(s.t, s.dir, s.board, append(s.flags, "--http="+s.address)...)
}

func dryRunFollowsTheSettings(browser context.Context, t *testing.T) {
	s := serveSite(t, newBoard(t, sim.Marlin(), 1), "--material=ABS")
	page := s.open(browser)
	page.Upload(cantilever)
	page.Shows("Will fail at Z 4.2 mm", "Wrong material?", "Switch on waves", "UNCALIBRATED", "Start anyway")
	page.Lacks("--", "Anchor")
	page.Inked("dry-view", "fails")

	pin := `document.querySelector("#dry-view .pin").style.translate`
	moves := func(do func()) {
		before := webtest.Evaluate[string](page, pin)
		do()
		page.Until(fmt.Sprintf("%s !== %q", pin, before))
	}
	x, y := page.Centre("#dry-view canvas")
	y += 100 // clear of the pin
	moves(func() { page.Swipe([][2]float64{{x, y}}, [][2]float64{{x + 60, y}}) })
	moves(func() { page.Swipe([][2]float64{{x - 20, y}, {x + 20, y}}, [][2]float64{{x - 60, y}, {x + 60, y}}) })
	moves(func() { page.Click("#places button") })
	page.Shows("Z 4.20 mm")
	page.Click("#dry-view .whole")

	page.Fill("#material", "PLA")
	page.Lacks("Wrong material?")
	s.command("mode", "observe")
	page.Shows("Changes nothing, since it only observes")
	s.command("mode", "active")
	page.Click("#supports")
	page.Shows("break-away support.")
	page.Lacks("Will fail")
	page.Inked("dry-view", "support")

	page.Do(chromedp.Reload())
	page.Shows("break-away support.")
	s.crash()
	page.Shows("no longer has cantilever.gcode")
	page.Lacks("Start")
}

func saysHowAPrintEnded(browser context.Context, t *testing.T) {
	s := serveSite(t, newBoard(t, sim.Marlin(), 60), "--material=PLA")
	page, phone := s.open(browser), s.open(browser)
	begin := func() {
		page.Upload(cantilever)
		page.Click("#waves")
		page.Shows("as waves")
		page.Click("#start")
		testkit.Eventually(t, "a bead is laid", func() bool { return s.state().Status == status.Printing && s.state().Layer != nil })
		s.command("pause", "")
		s.awaitStatus(status.Paused)
	}
	begin()
	phone.Shows("cantilever.gcode started. ", "Still to come", "Waves")
	phone.Inked("job-view", "plain")
	s.command("cancel", "")
	page.Shows("%: cantilever.gcode was cancelled")

	pressed := `document.querySelector("#receipts [aria-pressed=true]")`
	page.Click("#receipts button")
	phone.Until(pressed)
	phone.Click("#receipts button")
	page.Until("!" + pressed)

	begin()
	testkit.Eventually(t, "the start is stored", func() bool {
		text, _ := os.ReadFile(filepath.Join(s.dir, "last-job.json"))
		return strings.Contains(string(text), "cut off")
	})
	testkit.Must(0, s.cmd.Process.Signal(syscall.SIGSTOP))
	page.Shows("cannot be reached")
	s.crash()
	page.Shows("cantilever.gcode was cut off")
	phone.Click("#dismiss")
	page.Lacks("cut off")
}

func printGoesThroughMoonraker(browser context.Context, t *testing.T) {
	printer := moonrakertest.New(t, "")
	daemon := start(t, "serve", "--device", config.MoonrakerDevice(printer.Address), "--material=PLA")
	daemon.await("the page is up")
	page := webtest.Open(browser, t, "http://"+pageAddress(daemon))
	page.Upload(cantilever)
	page.Click("#waves")
	page.Shows("as waves")
	page.Lacks("Relay")
	page.Click("#start")
	page.Shows("From Moonraker · gated by gproxy", "Should print cleanly", "Still to come", "Waves")
}

func tableShowsTheSpeedsInForce(browser context.Context, t *testing.T) {
	s := serveSite(t, newBoard(t, sim.GRBL(), 1), tableFlags...)
	page := s.open(browser)
	inForce := func(field, value string) {
		t.Helper()
		page.Until(fmt.Sprintf(`document.getElementById(%q).value === %q`, field, value))
	}
	page.Shows("1000 mm/s was asked for")
	inForce("edge_speed", "100")
	page.Upload(star)
	page.Shows("Will draw in")
	page.Inked("dry-view", "edge")
	page.Inked("dry-view", "plain")
	page.Lacks("risk", "fan", "--")

	headline := `document.getElementById("headline").textContent`
	before := webtest.Evaluate[string](page, headline)
	page.Fill("#draw_speed", "10")
	page.Until(fmt.Sprintf(`%s.startsWith("Will draw") && %[1]s !== %q`, headline, before))
	page.Fill("#draw_speed", "9000")
	page.Shows("must be from 1 to 5000")
	inForce("draw_speed", "10")
	page.Click("#draw_speed-file")
	inForce("draw_speed", "")
	if speed := s.state().DrawSpeedMMS; speed != nil {
		t.Errorf("the speed is still %g", *speed)
	}
}

package klipper_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"gproxy/device/moonraker/moonrakertest"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/klipper"
	"gproxy/internal/receipts"
	"gproxy/internal/runner"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

// The shelf has a cantilever at Z 4.2, that is too long for gating to cure.
var (
	shelf = testkit.Must(os.ReadFile(testkit.Repo("cmd", "gproxy", "demo", "cantilever.gcode")))
	cube  = testkit.Must(os.ReadFile(testkit.Repo("cmd", "gproxy", "testdata", "cube.gcode")))
)

// rig is a printer, and a gproxy that may come and go.
type rig struct {
	*moonrakertest.Server
	t       *testing.T
	cfg     runner.Config
	machine *klipper.Machine
	events  <-chan status.Event
	stop    func()
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{Server: moonrakertest.New(t, ""), t: t}
	testkit.Must(kong.Must(&r.cfg.Machine, config.Vars()).Parse([]string{"--material=PLA", "--state", t.TempDir()}))
	r.cfg.Link = config.Link{Device: config.MoonrakerDevice(r.Address), Mode: status.ModeActive}
	return r
}

func (r *rig) start() *rig {
	machine := testkit.Must(klipper.New(r.t.Context(), r.cfg, zerolog.Nop()))
	r.machine, r.events, r.stop = machine, machine.Subscribe(r.t.Context()), sync.OnceFunc(func() { _ = machine.Close() })
	r.t.Cleanup(r.stop)
	machine.Run()
	r.await("connected")
	return r
}

const timeout = time.Minute // only a failing test waits this long

// await returns the next event of a type.
func (r *rig) await(eventType status.EventType) status.Event {
	r.t.Helper()
	for late := time.After(timeout); ; {
		select {
		case event := <-r.events:
			if event.Type == eventType {
				return event
			}
		case <-late:
			r.t.Fatalf("no event %s", eventType)
		}
	}
}

func (r *rig) awaitMessage(eventType status.EventType, part string) {
	r.t.Helper()
	if event := r.await(eventType); !strings.Contains(event.Message, part) {
		r.t.Fatalf("%s says %q, want %q", eventType, event.Message, part)
	}
}

func (r *rig) until(what string, holds func(status.State) bool) (state status.State) {
	r.t.Helper()
	if !testkit.Happens(func() bool { state = r.machine.State(); return holds(state) }) {
		r.t.Fatalf("never happened: %s; the state is %+v", what, state)
	}
	return state
}

func (r *rig) awaitStatus(want status.Status) {
	r.t.Helper()
	r.until(string(want), func(s status.State) bool { return s.Status == want })
}

func (r *rig) awaitLayer(want int) status.State {
	r.t.Helper()
	return r.until("a layer", func(s status.State) bool { return s.Layer != nil && *s.Layer == want })
}

func (r *rig) isGated() bool {
	r.t.Helper()
	return *r.until("the file is read", func(s status.State) bool { return s.Gated != nil }).Gated
}

func (r *rig) command(name, payload string) {
	r.t.Helper()
	if err := r.machine.Command(name, payload); err != nil {
		r.t.Fatalf("%s: %v", name, err)
	}
}

// print starts a file as Mainsail would.
func (r *rig) print(name string, content []byte) {
	r.Put(name, content)
	r.Print(name)
	if r.machine != nil {
		r.awaitMessage("job_started", name)
	}
}

func (r *rig) send(name string, content []byte) error {
	request, done := context.WithCancel(r.t.Context())
	upload := testkit.Must(r.machine.Upload(request, name, bytes.NewReader(content)))
	done()
	return r.machine.Start(upload.ID)
}

// readUpTo has Klipper read to the move that leaves for a height, which is the end of the layer below it.
func (r *rig) readUpTo(name, z string) {
	r.t.Helper()
	at := bytes.Index(r.File(name), []byte("\nG1 Z"+z+" "))
	if at < 0 {
		r.t.Fatalf("%s has no Z%s", name, z)
	}
	r.ReadTo(at + 1)
}

// receipts stops gproxy, and returns the newest first.
func (r *rig) receipts() []*receipts.Receipt {
	r.stop()
	store := receipts.NewStore(r.cfg.Machine.State)
	all := testkit.Must(store.List(10))
	for i := range all {
		all[i] = testkit.Must(store.Get(all[i].ID)) // with its changes
	}
	return all
}

func (r *rig) wantCommands(want ...string) {
	r.t.Helper()
	if got := r.Commands(); !slices.Equal(got, want) {
		r.t.Errorf("Klipper was told %q, want %q", got, want)
	}
}

// rewrite is gproxy rewrite for Klipper.
func (r *rig) rewrite(content []byte) ([]byte, error) {
	path := filepath.Join(r.t.TempDir(), "in.gcode")
	testkit.Must(0, os.WriteFile(path, content, 0o600))
	j := testkit.Must(job.Open(r.t.Context(), path, testkit.Must(r.machine.Settings(nil))))
	defer j.Close()
	var out bytes.Buffer
	_, err := j.Rewrite(&out)
	return out.Bytes(), err
}

func TestASentFileIsRewrittenFollowedAndLeavesItsChangesInTheReceipt(t *testing.T) {
	r := newRig(t).start()
	testkit.Must(0, r.send(`.a "shelf"; #2.gcode`, shelf))
	const name = "a _shelf__ #2-gated.gcode"
	if !bytes.Equal(r.File(name), testkit.Must(r.rewrite(shelf))) || !r.isGated() {
		t.Error("what was uploaded is not what rewrite gives, or does not count as gated")
	}
	if err := r.send("cube.gcode", cube); err == nil || !strings.Contains(err.Error(), "busy with "+name) {
		t.Errorf("a second file gives %v", err)
	}
	r.readUpTo(name, "4.2")
	early := r.awaitLayer(20)
	r.readUpTo(name, "4.6")
	r.awaitMessage("gate_span", "Z 4.2")
	late := r.awaitLayer(22)
	if *early.Percent < 5 || *late.Percent <= *early.Percent || *late.SecondsLeft >= *early.SecondsLeft || late.ETA == nil || late.Problem == nil {
		t.Errorf("first %+v, then %+v", early, late)
	}
	if risk, path := r.machine.Risk(), r.machine.Path(0, 0); risk.Risk == 0 || len(path.Points) < 4 {
		t.Errorf("the risk is %v, and the path has %d points", risk.Risk, len(path.Points))
	}
	r.Finish()
	r.await("job_done")
	if state := r.machine.State(); *state.Percent != 100 || state.SecondsSaved >= 0 || state.Status != status.Idle {
		t.Errorf("at the end: %+v", state)
	}
	receipt := r.receipts()[0]
	if receipt.Ended != receipts.Done || !receipt.Simulation.Gated || len(receipt.Changes) == 0 || !receipt.Changes[0].Applied || receipt.SecondsAdded <= 0 {
		t.Errorf("the receipt is %+v", receipt)
	}
	r.wantCommands("start " + name)
}

func TestTheRiskIsThatOfTheFileAsItRuns(t *testing.T) {
	r := newRig(t).start()
	report := testkit.Must(r.machine.Upload(t.Context(), "shelf.gcode", bytes.NewReader(shelf))).Report.(*job.Report)
	if report.RiskBefore-report.Risk < 3 {
		t.Fatalf("gating takes the shelf's risk only from %v to %v", report.RiskBefore, report.Risk)
	}
	for want, content := range map[float64][]byte{report.RiskBefore: shelf, report.Risk: testkit.Must(r.rewrite(shelf))} {
		r.print("shelf.gcode", content)
		r.Finish()
		r.until(fmt.Sprint("a receipt and a risk of ", want), func(status.State) bool {
			last, _ := r.machine.Receipts(1)
			return len(last) == 1 && last[0].Ended == "done" && math.Abs(*last[0].Risk-want) < 1 && math.Abs(r.machine.Risk().Risk-want) < 1
		})
	}
}

func TestInObserveModeAFileIsSentAsItIs(t *testing.T) {
	r := newRig(t).start()
	r.command("mode", "observe")
	testkit.Must(0, r.send("shelf.gcode", shelf))
	if !bytes.Equal(r.File("shelf.gcode"), shelf) || r.isGated() {
		t.Error("the file was changed, or counts as gated")
	}
}

func TestAPrintSaysWhetherItsFileWasGated(t *testing.T) {
	works := func(r *rig) { r.SetProcessor(r.rewrite) }
	fails := func(r *rig) { r.SetProcessor(func([]byte) ([]byte, error) { return nil, errors.New("exit 1") }) }
	idles := func(r *rig) { r.SetProcessor(func(content []byte) ([]byte, error) { return content, nil }) }
	for name, c := range map[string]struct {
		processor func(*rig)
		content   []byte
		warning   string
	}{
		"rewritten":           {works, shelf, ""},
		"needs no change":     {works, cube, ""},
		"processor fails":     {fails, shelf, "is not gated: gproxy would have changed"},
		"processor idles":     {idles, shelf, "is not gated: gproxy would have changed"},
		"named as if-gated":   {fails, shelf, "is not gated: gproxy would have changed"},
		"unchecked, harmless": {fails, cube, "would have changed nothing"},
		"unreadable":          {fails, []byte("G1 X1,5 E1\n"), "counts as not gated, and has no layer, path or risk: line 1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).start()
			c.processor(r)
			r.print(name+".gcode", c.content)
			want := status.Printing
			if c.warning != "" {
				want = status.PrintingSD
				r.awaitMessage("warning", c.warning)
			}
			if gated := r.isGated(); gated != (c.warning == "") || r.machine.State().Status != want {
				t.Errorf("gated is %v in %+v", gated, r.machine.State())
			}
			r.Finish()
			r.await("job_done")
			receipt := r.receipts()[0]
			if receipt.Ended != receipts.Done || receipt.Simulation.Gated != (c.warning == "") || receipt.SecondsAdded != 0 {
				t.Errorf("the receipt is %+v", receipt)
			}
		})
	}
}

func TestAFileThatWasReplacedUnderAPrintIsNotTakenForIt(t *testing.T) {
	r := newRig(t)
	r.print("part.gcode", shelf)
	r.Put("part.gcode", append(slices.Clone(shelf), "; rewritten by gproxy, format 1\n"...))
	r.start().awaitMessage("warning", "has changed since Klipper opened it")
	r.ReadTo(len(shelf) / 2)
	r.until("half of its bytes", func(s status.State) bool { return s.Percent != nil && *s.Percent > 49 && !*s.Gated })
}

func TestTheStatusIsWhatTheMachineDoes(t *testing.T) {
	r := newRig(t).start()
	speed := func(mms float64) { r.Set("motion_report", map[string]any{"live_velocity": mms}) }
	r.Set("extruder", map[string]any{"target": 210.0})
	testkit.Must(0, r.send("shelf.gcode", shelf))
	r.awaitStatus(status.Heating)

	release := r.Hold()
	r.command("pause", "PRESS")
	r.awaitStatus(status.Pausing)
	speed(50)
	r.Set("extruder", map[string]any{"temperature": 209.0})
	r.readUpTo("shelf-gated.gcode", "4.2")
	release()
	if state := r.awaitLayer(20); state.Status != status.Pausing || *state.Temperatures.NozzleC != 209 {
		t.Errorf("while it moves: %+v", state)
	}
	speed(0)
	r.await("paused")
	speed(50) // a jog
	r.command("resume", "")
	r.await("resumed")

	r.command("cancel", "")
	r.awaitStatus(status.Cancelling)
	speed(0)
	r.await("job_cancelled")
	r.awaitMessage("warning", "the heaters are still on")
	r.command("cool", "")
	r.until("cold", func(s status.State) bool { return *s.Temperatures.NozzleTargetC == 0 })
	if receipt := r.receipts()[0]; receipt.Ended != receipts.Cancelled || len(receipt.Changes) > 0 || receipt.SecondsAdded != 0 {
		t.Errorf("a print that stopped below its overhang has the receipt %+v", receipt)
	}
	r.wantCommands("start shelf-gated.gcode", "pause", "resume", "cancel", "TURN_OFF_HEATERS")
}

func TestCoolEndsARunningPrintAndAPausedOneIsNotResumedCold(t *testing.T) {
	r := newRig(t).start()
	heat := func() {
		r.Set("extruder", map[string]any{"target": 210.0, "temperature": 210.0})
		r.until("hot", func(s status.State) bool { return *s.Temperatures.NozzleTargetC == 210 })
	}
	heat()
	r.print("cube.gcode", cube)
	r.command("pause", "")
	r.await("paused")
	r.command("cool", "")
	r.until("cold", func(s status.State) bool { return *s.Temperatures.NozzleTargetC == 0 })
	if err := r.machine.Command("resume", ""); err == nil {
		t.Error("it was resumed cold")
	}
	heat()
	r.command("resume", "")
	r.await("resumed")
	r.command("cool", "")
	r.await("heaters_off")
	r.awaitStatus(status.Idle)
	r.wantCommands("pause", "TURN_OFF_HEATERS", "resume", "cancel", "TURN_OFF_HEATERS")
}

func TestAPrintCancelledInItsOverhangHasThatOverhangInItsReceipt(t *testing.T) {
	r := newRig(t).start()
	r.print("shelf.gcode", shelf)
	r.ReadTo((bytes.Index(shelf, []byte("\nG1 Z4.2 ")) + bytes.Index(shelf, []byte("\nG1 Z4.4 "))) / 2)
	r.awaitLayer(21)
	r.command("cancel", "")
	r.await("job_cancelled")
	if spanMM := *r.receipts()[0].Geometry.SpanMM; math.Abs(spanMM-8) > 0.3 || *r.machine.State().Layer != 21 {
		t.Errorf("the span is %v mm, and the state %+v", spanMM, r.machine.State())
	}
}

func TestAPrintOutlivesMoonrakerAndGproxyWithOneReceipt(t *testing.T) {
	r := newRig(t).start()
	r.Set("extruder", map[string]any{"target": 210.0, "temperature": 210.0})
	testkit.Must(0, r.send("shelf.gcode", shelf))
	r.isGated()
	r.SetOutage(moonrakertest.NoMoonraker)
	r.awaitStatus(status.Disconnected)
	r.readUpTo("shelf-gated.gcode", "5.8")
	r.SetOutage(moonrakertest.None)
	r.awaitLayer(28)

	first := r.receipts()[0]
	r.start().awaitMessage("job_started", "picked it up")
	if state := r.awaitLayer(28); !*state.Gated || state.Status != status.Printing {
		t.Errorf("picked up as %+v", state)
	}
	r.await("gate_span")
	r.stop()
	r.Finish()
	r.start().await("job_done")
	if all := r.receipts(); len(all) != 1 || all[0].ID != first.ID || all[0].Ended != receipts.Done || all[0].Lines <= first.Lines || len(all[0].Changes) == 0 {
		t.Errorf("%d receipts, the last being %+v", len(all), all[0])
	}
	r.wantCommands("start shelf-gated.gcode")
}

func TestEveryEndingIsToldAndNoneIsAnswered(t *testing.T) {
	for why, end := range map[string]func(*rig){
		"Move out of range":                 func(r *rig) { r.Fail("Move out of range") },
		"Klipper has shut down: Heater bad": func(r *rig) { r.ShutDown("Heater bad") },
		"Klipper has restarted":             func(r *rig) { r.Restart() },
		"how is not known": func(r *rig) {
			r.SetOutage(moonrakertest.NoMoonraker)
			r.awaitStatus(status.Disconnected)
			r.Put("next.gcode", cube)
			r.Print("next.gcode")
			r.SetOutage(moonrakertest.None)
		},
	} {
		t.Run(why, func(t *testing.T) {
			r := newRig(t).start()
			r.print("cube.gcode", cube)
			end(r)
			r.awaitMessage("job_failed", why)
			all := r.receipts()
			if receipt := all[len(all)-1]; receipt.Ended != receipts.Failed {
				t.Errorf("the receipt says %s", receipt.Ended)
			}
			r.wantCommands()
		})
	}
}

func TestResetRevivesAHaltedKlipperAndSparesAPrint(t *testing.T) {
	r := newRig(t).start()
	r.print("cube.gcode", cube)
	if err := r.machine.Command("reset", ""); err == nil {
		t.Error("a print was reset")
	}
	r.ShutDown("Lost communication with MCU")
	r.awaitStatus(status.Halted)
	if err := r.send("cube.gcode", cube); err == nil || !strings.Contains(err.Error(), "run gproxy reset") {
		t.Errorf("a file gives %v", err)
	}
	r.command("reset", "")
	if state := r.machine.State(); state.Status != status.Idle {
		t.Errorf("after the reset: %+v", state)
	}
}

func TestPauseOnAlarmPausesOnlyForWhatIsHappeningNow(t *testing.T) {
	r := newRig(t)
	r.cfg.PauseOnAlarm = true
	r.print("shelf.gcode", shelf)
	r.readUpTo("shelf.gcode", "5.8")
	r.start().await("gate_span")
	r.Finish()
	r.await("job_done")
	r.wantCommands()

	r.print("shelf.gcode", shelf)
	r.readUpTo("shelf.gcode", "4.2")
	r.awaitLayer(20)
	r.readUpTo("shelf.gcode", "5.8")
	r.await("paused")
}

func TestATablesCommandIsRefusedAsThat(t *testing.T) {
	r := newRig(t).start()
	for _, name := range []string{"play", "skip", "home", "draw_speed", "edge_speed"} {
		if err := r.machine.Command(name, ""); err == nil || !strings.Contains(err.Error(), name+" is for tables") {
			t.Errorf("%s gives %v, want to hear that it is for tables", name, err)
		}
	}
}

package daemon

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
	"gproxy/internal/testkit"
)

// A user's day at a machine is drawn from a seed, and played once on a bare cable and once through gproxy.

// user is a host that behaves as OctoPrint or a GRBL sender does, and the person at it and at the machine.
type user struct {
	*listener
	board  *simBoard
	random *rand.Rand
	stuck  string // the first line that had no reply
	log    []string
}

func (u *user) send(lines ...string) {
	for _, line := range lines {
		if u.stuck == "" && u.ask(line, 10*time.Minute) == "" {
			u.stuck = line
		}
	}
}

func (u *user) does(what string) { u.log = append(u.log, what) }

func (u *user) trigger(e sim.Event) { u.board.do(func(m *sim.Machine) { m.Trigger(e) }) }

func (u *user) forget(text string) {
	for more := true; more; {
		more = u.hasHeard(text)
	}
}

func (u *user) rest() {
	time.Sleep([]time.Duration{time.Second, 4 * time.Second, time.Minute}[u.random.IntN(3)])
}

// bead is different from every other, so that one run twice or left out shows.
func bead(job, i int, e string) string {
	return fmt.Sprintf("G1 X%d Y%.2f%s F3000", 50+i%2*(1+job%3*4), float64(job)*20+0.1*float64(i), e)
}

const beadsInAJob = 80

// print sends one job, with one thing happening in it, and reports whether the user let it finish.
func (u *user) print(job int) bool {
	if job > 0 {
		u.trigger(sim.DisplayStop) // which forgets where the last job may have parked
		u.rest()
		u.forget("action:paused")
	}
	u.send("M110 N0", "M302 P1", "M104 S200", "G28", "G90", "M83")
	at, what := u.random.IntN(beadsInAJob-1), u.random.IntN(7)
	for i := range beadsInAJob {
		u.send(bead(job, i, " E0.05"))
		if i == at && !u.interrupt(what) {
			return false
		}
	}
	u.send("M400", "M104 S0", "M140 S0", "M84")
	return true
}

// interrupt reports whether the job goes on.
func (u *user) interrupt(what int) bool {
	switch what {
	case 0:
		u.does("pause at the host")
		u.send("M400", "M114")
		return u.pause(func() {})
	case 1, 2:
		u.does("park at the display")
		u.trigger(sim.DisplayPark)
		for start := time.Now(); !u.hasHeard("action:paused") && time.Since(start) < time.Minute; {
			time.Sleep(50 * time.Millisecond)
		}
		if what == 1 {
			return u.pause(func() { u.trigger(sim.DisplayResume) })
		}
		u.rest()
		return u.cancel()
	case 3:
		u.does("runout")
		u.trigger(sim.Runout)
		time.AfterFunc(time.Minute, func() { u.trigger(sim.Click) })
		time.AfterFunc(2*time.Minute, func() { u.trigger(sim.Click) })
		u.send("M105", "M400", "M105")
	case 4:
		u.does("reset button")
		u.board.do((*sim.Machine).Reset)
		time.Sleep(10 * time.Second)
		u.send("M105")
		return false
	case 5:
		u.does("unknown command")
		u.send("M9999")
	default:
		return u.cancel()
	}
	return true
}

func (u *user) pause(resume func()) bool {
	u.rest()
	if u.random.IntN(2) == 0 {
		u.does("jog")
		u.send("M105", "G91", "G1 Z1 F600", "G1 Z-1", "G90", "M83", "G1 E5 F300", "M400")
	}
	u.rest()
	if u.random.IntN(2) == 0 {
		u.does("resume at the host")
	} else {
		resume()
		u.rest()
	}
	return true
}

func (u *user) cancel() bool {
	u.does("cancel")
	u.send("M108", "M400", "M114", "M84", "M104 T0 S0", "M140 S0", "M106 S0")
	return false
}

// draw is print for GRBL.
func (u *user) draw(job int) bool {
	restart := func(how string) bool {
		u.forget("Grbl ")
		testkit.Must(u.Write([]byte(how)))
		time.Sleep(5 * time.Second)
		for len(u.replies) > 0 {
			<-u.replies
		}
		if !u.hasHeard("Grbl ") {
			u.stuck = how
		}
		u.send("$X")
		return false
	}
	u.send("G21", "G90")
	at, what := u.random.IntN(beadsInAJob-1), u.random.IntN(6)
	for i := range beadsInAJob {
		u.send(bead(job, i, ""))
		if i != at {
			continue
		}
		u.does(fmt.Sprint("GRBL ", what))
		switch what {
		case 0:
			testkit.Must(u.Write([]byte("!")))
			u.rest()
			testkit.Must(u.Write([]byte("?~")))
		case 1:
			u.rest()
		case 2:
			u.send("M106 S1")
		case 3:
			testkit.Must(u.Write([]byte("!")))
			u.rest()
			return restart("\x18")
		case 4:
			u.send("G4 P0", "$C")
			return restart("$C\n")
		default:
			u.send("G4 P0", "$J=G91 X1 F600")
			time.Sleep(time.Second)
		}
	}
	u.send("G4 P0")
	return true
}

// day returns the beads that ran of the jobs that the user let finish.
func (u *user) day(family dialect.Family) (ends []geom.Point) {
	time.Sleep(time.Second)
	for job := range 4 {
		run, before := u.print, len(u.board.ran().Moves)
		if family == dialect.FamilyGRBL {
			run = u.draw
		}
		done := run(job)
		time.Sleep(time.Minute)
		if !done {
			continue
		}
		for _, move := range u.board.ran().Moves[before:] {
			if move.To.Sub(move.From).NormXY() > 0 && (move.EMM > 0 || family == dialect.FamilyGRBL) {
				ends = append(ends, geom.Point{X: gcode.Round(move.To.X, 2), Y: gcode.Round(move.To.Y, 2)})
			}
		}
	}
	return ends
}

// TestNeverWorseThanTheBareCable holds that what a host and a firmware can finish by themselves, they finish through gproxy.
func TestNeverWorseThanTheBareCable(t *testing.T) {
	for seed := range uint64(*days) {
		config := sim.GRBL()
		if seed%3 != 0 {
			config = sim.Marlin()
			config.Build.HostActions, config.Build.EmergencyParser, config.Build.NoBackspace = true, seed%2 == 0, seed%5 == 0
		}
		inBubble(t, func(t *testing.T) {
			bareBoard := newSimBoard(t, config)
			port := bareBoard.open(bareBoard)
			defer port.Close()
			bare := &user{listener: listen(port), board: bareBoard, random: rand.New(rand.NewPCG(seed, 0))}
			want := bare.day(config.Family)
			if bare.stuck != "" {
				t.Fatalf("seed %d: on the bare cable, %q had no reply after %q", seed, bare.stuck, bare.log)
			}

			r, b := simRig(t, config)
			proxied := &user{listener: listen(r.connectHost()), board: b, random: rand.New(rand.NewPCG(seed, 0))}
			switch got := proxied.day(config.Family); {
			case proxied.stuck != "" || proxied.hasHeard("hangup"):
				t.Fatalf("seed %d: %q had no reply after %q", seed, proxied.stuck, proxied.log)
			case !slices.Equal(got, want):
				for len(got) > 0 && len(want) > 0 && got[0] == want[0] {
					got, want = got[1:], want[1:]
				}
				t.Fatalf("seed %d: after %q, the beads go on with %.200s, want %.200s", seed, proxied.log, fmt.Sprint(got), fmt.Sprint(want))
			}
		})
	}
}

var days = flag.Int("days", 30, "the number of seeds for TestNeverWorseThanTheBareCable")

package main

import (
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/device/sim"
	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/geom"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

// sandTable is a table for an evening. Its patterns meet at walls, or at the centre, so nothing between them need touch the sand.
type sandTable struct {
	flags    []string
	geometry edge.Table
	patterns map[string]string
	// drawMM is what one round of them draws.
	drawMM float64
}

func rectangleTable() sandTable {
	return sandTable{
		flags:    []string{"--table=300x200", "--draw-speed=30", "--edge-speed=90"},
		geometry: edge.Table{Shape: edge.Rectangle(geom.NewBox(0, 0, 300, 200)), ToleranceMM: 0.5},
		patterns: map[string]string{
			"1.gcode":      "G1 X300 Y50\nG1 X200 Y50\nG1 X200 Y200\n",
			"more/2.gcode": "G28 X Y\nG1 X100 Y200\nG1 X100 Y0\nM400\nG4 P500\n",
			"more/3.gcode": "G1 X0 Y150\nG1 X300 Y150\n",
		},
		drawMM: 250 + 200 + 300,
	}
}

func polarTable() sandTable {
	return sandTable{
		flags: []string{
			"--table=round:100", "--kinematics=polar", "--units-per-turn=50", "--units-per-radius=20", "--coupling=0.1", "--draw-speed=30", "--edge-speed=90",
		},
		geometry: edge.Table{
			Shape: edge.Circle{RadiusMM: 100}, ToleranceMM: 0.5, Kinematics: motion.Rotary{UnitsPerTurn: 50, UnitsPerRadius: 20, Coupling: 0.1},
		},
		patterns: map[string]string{"1.thr": "1 0\n1 1\n19.85 1\n", "more/2.thr": "3 1\n3 0.5\n3 1\n", "more/3.txt": "5,1\n5,0\n"},
		drawMM:   100 + 100 + 100,
	}
}

func (s *sandTable) folder(t *testing.T) string {
	dir := t.TempDir()
	s.patterns["more/2b.thr"] = "0 0\n1 7\n"
	for name, text := range s.patterns {
		path := filepath.Join(dir, name)
		testkit.Must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0))))
	}
	return dir
}

// lengths sorts what the motors ran since they were homed, and checks the speed of each kind on a Cartesian table.
func (s *sandTable) lengths(t *testing.T, moves []sim.Move) (drawMM, edgeMM float64) {
	geometry := s.geometry
	for _, m := range moves {
		// The stalling jog leaves the motors' numbers as they are, so the centre is where it ends.
		if rotary, polar := geometry.Kinematics.(motion.Rotary); polar && m.From.Y-m.To.Y > 21 {
			rotary.CentreY = m.To.Y - rotary.Coupling*m.To.X
			geometry.Kinematics = rotary
			continue
		}
		kind, ballMM := geometry.Classify(&gcode.Move{From: m.From, To: m.To})
		switch wantMMS := map[classify.Kind]float64{classify.Drawing: 30, classify.Edge: 90}[kind]; {
		case kind == classify.Outside:
			t.Fatalf("%v to %v leaves the table", m.From, m.To)
		case geometry.Kinematics == nil && ballMM > 1 && math.Abs(m.FeedMMS-wantMMS) > 0.01:
			t.Errorf("%v to %v ran at %v mm/s, want %v", m.From, m.To, m.FeedMMS, wantMMS)
		case kind == classify.Edge:
			edgeMM += ballMM
		default:
			drawMM += ballMM
		}
	}
	return drawMM, edgeMM
}

// newTableBoard returns a board that, if it is a GRBL, has switches and so boots locked.
func newTableBoard(t *testing.T, firmware string, speedup float64) *board {
	b := newBoard(t, testkit.Must(sim.Named(firmware)), speedup)
	if firmware == "grbl" {
		testkit.Must(b.port.Write([]byte("$22=1\n")))
		testkit.Eventually(t, "the setting is stored", func() bool { return len(b.ran().Commands) > 0 })
		b.cutPower()
	}
	return b
}

func (b *board) cutPower() { b.port.Do((*sim.Machine).Reset) }

func (b *board) homings() (count int) {
	for _, command := range b.ran().Commands {
		if strings.HasPrefix(command, "$H") || strings.HasPrefix(command, "$J") || strings.HasPrefix(command, "G28") {
			count++
		}
	}
	return count
}

// awaitRest waits until a pattern has been drawn.
func (p *proxy) awaitRest(pattern string) {
	p.t.Helper()
	testkit.Eventually(p.t, "the table rests after "+pattern, func() bool {
		state := p.state()
		return *state.Playlist == status.Resting && *state.Pattern == pattern
	})
}

func TestAFolderPlaysThroughAnEveningAndAPowerCut(t *testing.T) {
	for _, firmware := range []string{"grbl", "marlin"} {
		for shape, table := range map[string]sandTable{"rectangle": rectangleTable(), "polar": polarTable()} {
			t.Run(firmware+" "+shape, func(t *testing.T) {
				t.Parallel()
				b, dir := newTableBoard(t, firmware, 200), t.TempDir()
				flags := slices.Concat(table.flags, []string{"--patterns", table.folder(t), "--no-erase", "--rest=3600", "--autostart"})
				names := slices.DeleteFunc(slices.Sorted(maps.Keys(table.patterns)), func(name string) bool { return strings.Contains(name, "2b") })
				// rounds plays the folder from its start, and checks that only its own strokes have touched the sand.
				rounds := func(p *proxy, count, movesBefore int) {
					t.Helper()
					for i, name := range slices.Repeat(names, count) {
						if i > 0 {
							p.command("skip", "")
						}
						p.awaitRest(name)
					}
					drawMM, edgeMM := table.lengths(t, b.ran().Moves[movesBefore:])
					if math.Abs(drawMM-float64(count)*table.drawMM) > 3 || edgeMM > float64(count)*3000 {
						t.Errorf("%.0f mm of sand and %.0f mm of edge, want %.0f mm of sand", drawMM, edgeMM, float64(count)*table.drawMM)
					}
				}
				p := serveIn(t, dir, b, flags...)
				rounds(p, 2, 0)
				if warnings := strings.Count(p.log.String(), "passed over"); warnings != 1 || b.homings() == 0 {
					t.Errorf("%d warnings of the bad file, and %d homings", warnings, b.homings())
				}

				// The whole house goes dark.
				p.stop(syscall.SIGKILL)
				b.cutPower()
				homings, moves := b.homings(), len(b.ran().Moves)
				p = serveIn(t, dir, b, flags...)
				p.awaitRest(names[0])
				if b.homings() != homings+1 {
					t.Errorf("%d homings after the power cut", b.homings()-homings)
				}
				rounds(p, 1, moves)

				// Only the board does.
				b.cutPower()
				homings, moves = b.homings(), len(b.ran().Moves)
				testkit.Eventually(t, "the table homes again", func() bool { return b.homings() > homings })
				rounds(p, 1, moves)
			})
		}
	}
}

func TestNothingMovesUntilItIsAskedToAndTheSandIsErasedFirst(t *testing.T) {
	t.Parallel()
	table, b, dir := rectangleTable(), newTableBoard(t, "grbl", 500), t.TempDir()
	flags := slices.Concat(table.flags, []string{"--patterns", table.folder(t), "--rest=3600", "--erase-pitch=10"})
	p := serveIn(t, dir, b, flags...)
	p.awaitStatus(status.NeedsHoming)
	p.command("draw_speed", "20")
	p.stop(syscall.SIGTERM)

	p = serveIn(t, dir, b, flags...)
	p.awaitStatus(status.NeedsHoming)
	if state := p.state(); *state.DrawSpeedMMS != 20 || *state.NextPattern != "1.gcode" || b.homings() > 0 {
		t.Fatalf("it draws at %v, with %s next, after %d homings", *state.DrawSpeedMMS, *state.NextPattern, b.homings())
	}
	if err := p.client.Command(t.Context(), "play", "../1.gcode"); err == nil {
		t.Error("a path was played")
	}
	p.command("play", "more/3.gcode")
	p.awaitRest("more/3.gcode")
	lengthsMM := map[float64]float64{}
	for _, m := range b.ran().Moves {
		lengthsMM[math.Round(m.FeedMMS)] += geom.Distance(m.From, m.To)
	}
	if math.Abs(lengthsMM[20]-300) > 1 || math.Abs(lengthsMM[40]/6000-1) > 0.2 {
		t.Errorf("the lengths at each speed are %v", lengthsMM)
	}
	p.command("cancel", "")
	if state := p.state(); *state.Playlist != status.Stopped {
		t.Errorf("after cancel the folder is %s", *state.Playlist)
	}
}

func TestAfterASkipTheBallGoesOnFromWhereItStopped(t *testing.T) {
	for _, firmware := range []string{"grbl", "marlin"} {
		t.Run(firmware, func(t *testing.T) {
			t.Parallel()
			table, b := rectangleTable(), newTableBoard(t, firmware, 20)
			table.patterns = map[string]string{"1.gcode": strings.Repeat("G1 X0 Y10\nG1 X300 Y10\n", 999), "2.gcode": "G1 X150 Y200\nG1 X160\n"}
			p := serve(t, b, append(table.flags, "--patterns", table.folder(t), "--no-erase", "--rest=3600", "--autostart")...)
			testkit.Eventually(t, "the ball draws", func() bool { return len(b.ran().Moves) > 3 })
			p.command("skip", "")
			p.awaitRest("2.gcode")
			offLine := slices.DeleteFunc(b.ran().Moves, func(m sim.Move) bool { return m.From.Y == 10 && m.To.Y == 10 })
			if drawMM, _ := table.lengths(t, offLine); drawMM > 10.1 || b.homings() != 1 {
				t.Errorf("%.0f mm of sand between the two, and %d homings", drawMM, b.homings())
			}
		})
	}
}

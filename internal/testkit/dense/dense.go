// Package dense finds the part of a print that asks most of a serial link, and
// says how long a simulated printer takes over it. A starved Marlin slows down
// long before its planner runs dry, so a link's cost shows as time, not as underruns.
package dense

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"time"

	"gproxy/device/sim"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/testkit"
)

const topSpeedMMS = 150

// Printer returns stock Marlin on a 32-bit board, at 115200 baud and 0.5 ms each way. A Section raises its limits, as slicers do.
func Printer() sim.Config {
	config := sim.Marlin()
	config.Latency, config.Running = 500*time.Microsecond, true
	return config
}

// Section returns the run of so many commands that takes the least time at its feeds,
// behind the commands that make it a job of its own. The file is text, or gzip if it ends in .gz.
func Section(path string, commands int) ([]string, error) {
	text, err := testkit.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var all []string
	elapsedS := []float64{0}
	state, r := gcode.NewState(dialect.Marlin), gcode.NewReader(bytes.NewReader(text))
	for r.Next() {
		if l := &r.Line; l.Code.IsMove() || l.Traits().Has(gcode.Setting) || l.Code == gcode.G|92 || l.Code == gcode.G|90 || l.Code == gcode.G|91 {
			const settingS = 0.01 // or a slicer's run of them would be the densest part
			tookS := settingS
			if m := &state.Move; state.Apply(l) == gcode.Moved && m.FeedMMS > 0 {
				tookS = max(m.LengthMM, math.Abs(m.EMM)) / min(m.FeedMMS, topSpeedMMS)
			}
			all, elapsedS = append(all, string(l.Command())), append(elapsedS, elapsedS[len(all)]+tookS)
		}
	}
	if err := r.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	commands, first := min(commands, len(all)), 0
	for i := range len(all) - commands {
		if elapsedS[i+commands]-elapsedS[i] < elapsedS[first+commands]-elapsedS[first] {
			first = i
		}
	}
	return slices.Concat(resume(all[:first]), all[first:first+commands], []string{"M400"}), nil
}

// resume returns the commands that put a cold printer in the state that others have left.
func resume(before []string) []string {
	state := gcode.NewState(dialect.Marlin)
	var l gcode.Line
	for _, command := range before {
		l.Parse([]byte(command))
		state.Apply(&l)
	}
	p, extruderMode := state.Position, "M82"
	if state.RelativeE() {
		extruderMode = "M83"
	}
	commands := []string{
		"M201 X5000 Y5000", fmt.Sprintf("M203 X%[1]d Y%[1]d", topSpeedMMS), "M204 P5000 T5000", "M302 P1", "G90", extruderMode,
		fmt.Sprintf("G92 X%.3f Y%.3f Z%.3f E%.5f", p.X, p.Y, p.Z, state.EMM),
	}
	if state.FeedMMS > 0 {
		commands = append(commands, fmt.Sprintf("G1 F%.0f", state.FeedMMS*60))
	}
	return commands
}

// Span returns the time from the start of the first move to the end of the last.
func Span(moves []sim.Move) time.Duration { return moves[len(moves)-1].End - moves[0].Start }

// Unlimited returns the moves of a job that ends in M400, sent over a link that takes no time.
func Unlimited(config sim.Config, job []string) []sim.Move {
	config.Baud, config.Latency = 1e9, 0
	return SendAndWait(config, job, 0)
}

// SendAndWait returns them for a host that numbers each line, and thinks for so long after each ok.
func SendAndWait(config sim.Config, job []string, think time.Duration) []sim.Move {
	ran := config.Record()
	m := sim.New(config)
	defer m.Close()
	for i, command := range job {
		line := fmt.Appendf(nil, "N%d %s", i+1, command)
		m.Write(fmt.Appendf(line, "*%d\n", gcode.XOR(line)))
		for answered := false; !answered; {
			answered = bytes.Contains(m.Step(sim.Never), []byte("ok"))
		}
		for end := m.Now() + think; m.Now() < end; {
			m.Step(end)
		}
	}
	return ran.Moves
}

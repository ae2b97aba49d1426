package uploads

import (
	"errors"
	"fmt"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/internal/receipts"
	"gproxy/planner"
	"gproxy/stream"
)

// checker finds what is sure to fail on the machine, beyond what every dry run refuses.
type checker struct {
	machine  *config.Machine
	dialect  *dialect.Dialect
	commands int

	// Of a file for a printer.
	detector   receipts.Detector
	hot        bool // the nozzle has been switched on, and not off
	woundDown  bool // since the last bead, something has been done that an ending does
	beadZMM    float64
	onlyTravel bool
	travels    int
	travelled  geom.Box
}

func newChecker(machine *config.Machine) *checker {
	return &checker{machine: machine, dialect: machine.Dialect(), onlyTravel: true, travelled: geom.EmptyBox()}
}

// check takes each command, and then nil.
func (c *checker) check(line *gcode.Line, d *planner.Decision) error {
	switch {
	case line != nil:
		c.commands++
		if !c.machine.Table.IsSet() {
			c.follow(line, d)
		}
		return stream.CheckLine(line, c.commands, c.dialect)
	case c.detector.Active() && c.hot && !c.woundDown:
		return errors.New("the file ends here, in the middle of a layer and with the nozzle hot, so it is cut off: export or copy it again")
	case c.looksLikePattern():
		return fmt.Errorf("the file only travels, as far as X %.0f and Y %.0f, so it is a sand pattern, and this machine is a printer; for a table, give --table",
			c.travelled.Max.X, c.travelled.Max.Y)
	}
	return nil
}

func (c *checker) follow(line *gcode.Line, d *planner.Decision) {
	c.detector.Step(line, d)
	traits, move := line.Traits(), &d.State.Move
	if heaters, targetC := line.Heating(d.State.Tool); heaters&gcode.Nozzle(d.State.Tool) != 0 || traits.Has(gcode.BeginsPrint) {
		c.hot = targetC != 0 || traits.Has(gcode.BeginsPrint)
	}
	const liftMM = 2 // more than a z-hop
	switch {
	case d.Effect != gcode.Moved:
		c.woundDown = c.woundDown || traits.Has(gcode.Macro|gcode.EndsPrint|gcode.Homes|gcode.FreesMotors)
		c.onlyTravel = c.onlyTravel && !traits.Has(gcode.SetsHeater)
	case move.Extrudes():
		c.woundDown, c.beadZMM, c.onlyTravel = false, move.To.Z, false
	default:
		c.woundDown = c.woundDown || move.To.Z >= c.beadZMM+liftMM
		c.onlyTravel = c.onlyTravel && (c.travels == 0 || move.From.Z == move.To.Z)
		if line.Has('X') || line.Has('Y') {
			c.travels++
			c.travelled.Grow(move.To)
		}
	}
}

// looksLikePattern tells a drawing from a script that visits a bed's corners. A machine with a
// material is a printer. Any other may be a table that was not said to be one, unless no bed is that large.
func (c *checker) looksLikePattern() bool {
	const leastMoves, leastSizeMM, largestBedMM = 20, 100, 400
	size := c.travelled.Size()
	return c.onlyTravel && c.travels >= leastMoves && min(size.X, size.Y) >= leastSizeMM && c.dialect.Family == dialect.FamilyMarlin &&
		(c.machine.Printer.Material != nil || max(c.travelled.Max.X, c.travelled.Max.Y) > largestBedMM)
}

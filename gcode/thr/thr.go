// Package thr turns theta-rho patterns into G-code. Each line of a .thr file is
// an angle and a radius. Both change evenly, so a move is a spiral.
package thr

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/geom"
)

// Limits on a file. The longest published line makes 79 turns.
const (
	MaxThetaRad     = 1e6
	MaxTurnsPerLine = 1000
	// MaxAddedMoves bounds what cutting adds to a file's own points. It allows some 50 km of spiral.
	MaxAddedMoves = 5_000_000
)

const (
	// sagMM is how far a move may stray from its spiral. With rounding it stays within 0.1 mm.
	sagMM = 0.06
	// roundingMM is the most that writing a point moves it.
	roundingMM = 0.005
	// widestRad keeps the middle of a piece a fair test of all of it.
	widestRad = 0.5
	// finestRho ends the cutting at a SCARA's straight elbow, where angles change infinitely fast.
	finestRho = 1e-6
)

// Machine is the table that a pattern is converted for.
type Machine struct {
	Kinematics motion.Kinematics
	RadiusMM   float64
	// ToleranceMM is how close to the rim both ends of a line are if it is an edge move.
	ToleranceMM float64
}

// Convert writes a pattern as absolute G1 moves without a feed. Comments carry over.
func Convert(w io.Writer, r io.Reader, m Machine) error {
	c := converter{Machine: m, decimals: pointDecimals, out: []byte("G21\nG90\n")}
	if _, inMM := m.Kinematics.(motion.Disc); inMM {
		c.decimals = 3
	}
	lines := gcode.NewScanner(r)
	for line := lines.Scan(); line != nil; line = lines.Scan() {
		if err := c.line(line); err != nil {
			return &gcode.LineError{Line: lines.Count, Err: err}
		}
		if _, err := w.Write(c.out); err != nil {
			return err
		}
		c.out = c.out[:0]
	}
	if err := lines.Err(); err != nil || c.started {
		return err
	}
	return errors.New("holds no points, want an angle and a radius on each line")
}

type converter struct {
	Machine
	decimals int
	out      []byte

	points, moves int // read and written

	started   bool
	at        motion.Polar
	drawing   bool    // the line being cut is no edge move
	offsetRad float64 // whole turns that the first point need not wind up
}

func (c *converter) line(line []byte) error {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\xef\xbb\xbf")))
	if at := bytes.IndexAny(line, "#/;"); at == 0 {
		c.out = fmt.Appendf(c.out, ";%s\n", bytes.TrimLeft(line, "#/;"))
		return nil
	} else if at > 0 && (line[at] == '#' || line[at-1] <= ' ') {
		line = bytes.TrimSpace(line[:at])
	}
	if len(line) == 0 {
		return nil
	}
	to, err := parsePoint(line)
	if err != nil {
		return fmt.Errorf("%.80q %w", line, err)
	}
	if !c.started {
		c.started, c.offsetRad = true, 2*math.Pi*math.Round(to.ThetaRad/(2*math.Pi))
		c.at = motion.Polar{ThetaRad: to.ThetaRad - c.offsetRad, Rho: to.Rho}
	}
	to.ThetaRad -= c.offsetRad
	sweepRad := math.Abs(to.ThetaRad - c.at.ThetaRad)
	if turns := sweepRad / (2 * math.Pi); turns > MaxTurnsPerLine {
		return fmt.Errorf("%.80q makes %.0f turns, over the limit of %d; the angle is wanted in radians", line, turns, MaxTurnsPerLine)
	}
	c.drawing = !c.atRim(c.at, to, 0)
	c.cut(c.at, to, math.Ceil(sweepRad/widestRad))
	c.at = to
	if c.points++; c.moves-c.points > MaxAddedMoves {
		return fmt.Errorf("by here the spirals need more than the limit of %d added moves; the angle is wanted in radians", MaxAddedMoves)
	}
	return nil
}

func parsePoint(line []byte) (motion.Polar, error) {
	var numbers [2]float64
	count := 0
	for field := range bytes.FieldsSeq(line) {
		value, err := strconv.ParseFloat(string(field), 64)
		if err != nil || count == len(numbers) {
			count = 0
			break
		}
		numbers[count] = value
		count++
	}
	theta, rho := numbers[0], numbers[1]
	switch {
	case count != len(numbers) && bytes.IndexByte(line, ',') >= 0:
		return motion.Polar{}, errors.New("has a comma, want two numbers with a decimal point, apart by a space")
	case count != len(numbers):
		return motion.Polar{}, errors.New("cannot be read, want an angle in radians and a radius from 0 to 1")
	case !(math.Abs(theta) <= MaxThetaRad):
		return motion.Polar{}, fmt.Errorf("has an angle beyond the limit of ±%.0f", MaxThetaRad)
	case !(motion.Polar{Rho: rho}).OnTable():
		return motion.Polar{}, errors.New("leaves the table, want a radius from 0 to 1")
	}
	return motion.Polar{ThetaRad: theta, Rho: min(max(rho, 0), 1)}, nil
}

// cut writes the spiral in at least that many pieces.
func (c *converter) cut(from, to motion.Polar, pieces float64) {
	if pieces <= 1 {
		end := c.Kinematics.Motors(to)
		// A chord's sag falls with the square of its length.
		if pieces = math.Ceil(math.Sqrt(c.strayMM(from, to, end) / sagMM)); pieces <= 1 {
			c.write(end, c.drawing && c.atRim(from, to, roundingMM))
			return
		}
	}
	for i := 0.0; i < pieces; i++ {
		c.cut(from.Toward(to, i/pieces), from.Toward(to, (i+1)/pieces), 1)
	}
}

func (c *converter) atRim(from, to motion.Polar, marginMM float64) bool {
	return min(from.Rho, to.Rho) >= 1-(c.ToleranceMM+marginMM)/c.RadiusMM
}

func (c *converter) write(end geom.Point, marked bool) {
	x, y := gcode.Word{Letter: 'X', Value: end.X, Decimals: c.decimals}, gcode.Word{Letter: 'Y', Value: end.Y, Decimals: c.decimals}
	if marked {
		x, y = Drawing.On(x), Drawing.On(y)
	}
	c.moves++
	c.out = gcode.AppendLine(c.out, gcode.G1, "\n", x, y)
}

// strayMM returns how far the middle of a straight motor move lies from the middle of the spiral.
func (c *converter) strayMM(from, to motion.Polar, end geom.Point) float64 {
	if math.Abs(to.Rho-from.Rho) < finestRho && math.Abs(to.ThetaRad-from.ThetaRad) < finestRho {
		return 0
	}
	sand := motion.Disc{RadiusMM: c.RadiusMM}
	middle := c.Kinematics.Ball(c.Kinematics.Motors(from).Add(end).Scale(0.5))
	return sand.Motors(middle).Sub(sand.Motors(from.Toward(to, 0.5))).NormXY()
}

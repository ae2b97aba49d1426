// Package thr turns theta-rho patterns into G-code. Each line of a .thr file is
// an angle and a radius. Both change evenly, so a move is a spiral.
package thr

import (
	"errors"
	"fmt"
	"io"
	"math"

	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/geom"
)

// Limits on a file. The longest published line makes 79 turns.
const (
	maxThetaRad     = 1e6
	maxTurnsPerLine = 1000
	// maxAddedMoves bounds what cutting adds to a file's own points. It allows some 50 km of spiral.
	maxAddedMoves = 5_000_000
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
	RadiusMM   float64 // of a rho of 1
	// ToleranceMM is how close to the limit both ends of a line are if it is an edge move.
	ToleranceMM float64
	// DepthMM returns the distance from a motor position to the limit. If it is nil, the limit is at a rho of 1.
	DepthMM func(motors geom.Point) float64
	// Travel, if set, keeps rounding from putting a point past a controller's soft limits.
	Travel *geom.Box
	// FeedMMS is stated before the first move, unless it is 0.
	FeedMMS float64
}

// Convert writes a pattern as absolute G1 moves. Comments carry over.
func Convert(w io.Writer, r io.Reader, m Machine) error {
	out, decimals := []byte("G21\nG90\n"), pointDecimals
	if m.FeedMMS > 0 {
		out = gcode.AppendLine(out, gcode.G1, "\n", new(gcode.State).FeedWord(m.FeedMMS))
	}
	if _, inMM := m.Kinematics.(motion.Disc); inMM {
		decimals = 3
	}
	c := converter{Machine: m, move: func(end geom.Point, mark Mark) {
		if m.Travel != nil {
			end = m.Travel.Nearest(end)
		}
		x, y := gcode.Word{Letter: 'X', Value: end.X, Decimals: decimals}, gcode.Word{Letter: 'Y', Value: end.Y, Decimals: decimals}
		out = gcode.AppendLine(out, gcode.G1, "\n", mark.On(x), mark.On(y))
	}}
	return c.read(r, func(comment []byte) error {
		if comment != nil {
			out = fmt.Appendf(out, ";%s\n", comment)
		}
		_, err := w.Write(out)
		out = out[:0]
		return err
	})
}

// Trace shows the points of a pattern, and enough of its spirals, as they lie on a disc.
func Trace(r io.Reader, disc motion.Disc, see func(p geom.Point)) error {
	c := converter{Machine: Machine{Kinematics: disc, RadiusMM: disc.RadiusMM}, move: func(end geom.Point, _ Mark) { see(end) }}
	return c.read(r, func([]byte) error { return nil })
}

type converter struct {
	Machine
	move func(end geom.Point, mark Mark)

	points, moves int // read and written

	started   bool
	at        motion.Polar
	drawing   bool    // the line being cut is no edge move
	offsetRad float64 // whole turns that the first point need not wind up
}

// read cuts each line into moves, and then calls done, with the line's text if it is a comment.
func (c *converter) read(r io.Reader, done func(comment []byte) error) error {
	var text reader
	lines := gcode.NewScanner(r)
	for line := lines.Scan(); line != nil; line = lines.Scan() {
		point, comment := text.split(line)
		if len(point) > 0 {
			if err := c.line(point); err != nil {
				return &gcode.LineError{Line: lines.Count, Err: err}
			}
		}
		if err := done(comment); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil || c.started {
		return err
	}
	return errors.New("holds no points, want an angle and a radius on each line")
}

func (c *converter) line(line []byte) error {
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
	if turns := sweepRad / (2 * math.Pi); turns > maxTurnsPerLine {
		return fmt.Errorf("%.80q makes %.0f turns, over the limit of %d; the angle is wanted in radians", line, turns, maxTurnsPerLine)
	}
	c.drawing = !c.atRim(c.at, to, 0)
	c.cut(c.at, to, math.Ceil(sweepRad/widestRad))
	c.at = to
	c.points++
	if c.moves-c.points > maxAddedMoves {
		return fmt.Errorf("by here the spirals need more than the limit of %d added moves; the angle is wanted in radians", maxAddedMoves)
	}
	return nil
}

// cut writes the spiral in at least that many pieces.
func (c *converter) cut(from, to motion.Polar, pieces float64) {
	if pieces <= 1 {
		end := c.Kinematics.Motors(to)
		// A chord's sag falls with the square of its length.
		pieces = math.Ceil(math.Sqrt(c.strayMM(from, to, end) / sagMM))
		if pieces <= 1 {
			mark := Unmarked
			if c.drawing && c.atRim(from, to, roundingMM) {
				mark = Drawing
			}
			c.moves++
			c.move(end, mark)
			return
		}
	}
	for i := 0.0; i < pieces; i++ {
		c.cut(from.Toward(to, i/pieces), from.Toward(to, (i+1)/pieces), 1)
	}
}

func (c *converter) atRim(from, to motion.Polar, marginMM float64) bool {
	return c.depthMM(to) <= c.ToleranceMM+marginMM && c.depthMM(from) <= c.ToleranceMM+marginMM
}

func (c *converter) depthMM(p motion.Polar) float64 {
	if c.DepthMM == nil {
		return (1 - p.Rho) * c.RadiusMM
	}
	return c.DepthMM(c.Kinematics.Motors(p))
}

// strayMM returns how far the middle of a straight motor move lies from the middle of the spiral.
func (c *converter) strayMM(from, to motion.Polar, end geom.Point) float64 {
	if math.Abs(to.Rho-from.Rho) < finestRho && math.Abs(to.ThetaRad-from.ThetaRad) < finestRho {
		return 0
	}
	// Most lines are short, and on a Cartesian table a bound on their bend shows that without a sine.
	if _, inMM := c.Kinematics.(motion.Disc); inMM {
		sweepRad := math.Abs(to.ThetaRad - from.ThetaRad)
		if mostMM := c.RadiusMM * sweepRad * (sweepRad + 2*math.Abs(to.Rho-from.Rho)) / 8; mostMM <= sagMM {
			return mostMM
		}
	}
	sand := motion.Disc{RadiusMM: c.RadiusMM}
	middle := c.Kinematics.Ball(c.Kinematics.Motors(from).Add(end).Scale(0.5))
	return sand.Motors(middle).Sub(sand.Motors(from.Toward(to, 0.5))).NormXY()
}

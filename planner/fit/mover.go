package fit

import (
	"io"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/thr"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/table"
)

// Mover rewrites a pattern in its new place, as a Planner with a table.Rule goes through it.
// It changes only the numbers of moves, so homing and every other command stay as they are.
type Mover struct {
	// Placement may be changed between lines.
	Placement Placement

	w     io.Writer
	walls *walls

	placed bool       // the ball has made a move of the pattern since it was homed or lost
	at     geom.Point // where the output has left it
	shift  geom.Point // of the G92 that is in force in the output
	way    []geom.Point
	out    []byte
}

// NewMover returns a Mover that writes to w.
func NewMover(w io.Writer, placement Placement) *Mover { return &Mover{Placement: placement, w: w} }

// walls are the table's, and how far from them the pattern's edge moves may have come to lie.
type walls struct {
	table, widened edge.Table
	border         edge.Border
}

// KeepEdges puts edge moves back against the walls of a Cartesian table, where enlarging has moved them away.
func (m *Mover) KeepEdges(geometry *edge.Table) {
	// A pattern that was drawn in other units than millimetres grows far more than any table's tolerance should.
	const mostShare = 0.005
	size := geometry.Outline().Extent().Size()
	reachMM := min(geometry.ToleranceMM*m.Placement.Scale, mostShare*max(size.X, size.Y))
	if reachMM > geometry.ToleranceMM {
		m.walls = &walls{
			table:   edge.Table{Shape: geometry.Shape, ToleranceMM: geometry.ToleranceMM},
			widened: edge.Table{Shape: geometry.Shape, ToleranceMM: reachMM},
			border:  geometry.Border(),
		}
	}
}

// Add takes the next line and what the Planner decided, and a nil line at the end.
func (m *Mover) Add(line *gcode.Line, d *planner.Decision) error {
	if line == nil {
		return nil
	}
	s := d.State
	m.placed = m.placed && d.Effect != gcode.Lost
	if !m.placed {
		m.shift = s.Shift
	}
	m.out = m.out[:0]
	switch {
	case m.placed && line.RenumbersXY():
		// It only renumbers a place. The moves after it are written in the numbers of those before.
		m.out = append(append(m.out, "; "...), line.Raw...)
	case !table.MovesBall(line, d):
		m.out = append(m.out, line.Raw...)
	case s.Known.Has(gcode.AxesXY):
		m.move(line, s)
	case s.Relative: // homing by driving into a wall
		m.out = append(m.out, line.Raw...)
	default:
		x, y := s.PointWords("XY", m.Placement.Of(s.Position).Sub(m.shift), decimals)
		if !line.Has('X') {
			x = y
		}
		m.out = line.AppendEdited(m.out, gcode.Blank, x)
	}
	_, err := m.w.Write(m.out)
	return err
}

// decimals keep a thousandth of a millimetre on every kind of table.
const decimals = 5

// move writes a move that ends at a known place.
func (m *Mover) move(line *gcode.Line, s *gcode.State) {
	move := &s.Move
	from, to := m.Placement.Of(move.From), m.Placement.Of(move.To)
	if !m.placed {
		m.at = move.From
	}
	m.way = m.way[:0]
	switch mayAdd := len(line.More()) == 0 && !s.InverseTime && move.Known.Has(gcode.AxesXY); {
	case !mayAdd:
	case move.IsArc() && geom.Distance(m.at, from) > 1e-3:
		m.way = append(m.way, from)
	case !move.IsArc() && m.placed && m.walls.hasLeft(from, to):
		start := m.walls.border.Nearest(m.at)
		m.way = m.walls.border.AppendWay(append(m.way, start), start, m.walls.border.Nearest(to))
		m.way, to = m.way[:len(m.way)-1], m.way[len(m.way)-1]
	}
	m.placed = true
	motion := gcode.Blank
	for _, p := range m.way {
		if geom.Distance(p, m.at) <= 1e-3 {
			continue
		}
		x, y := m.step(p, s)
		motion = move.Code
		if move.FeedMMS > 0 && line.Has('F') {
			m.out = gcode.AppendLine(m.out, gcode.G1, line.Ending(), x, y, s.FeedWord(move.FeedMMS))
		} else {
			m.out = gcode.AppendLine(m.out, gcode.G1, line.Ending(), x, y)
		}
	}
	var edits [4]gcode.Word
	mark, count := thr.MarkOf(line), 2
	x, y := m.step(to, s)
	edits[0], edits[1] = mark.On(x), mark.On(y)
	if radius, has := line.Value('R'); has && move.Code >= gcode.G2 {
		edits[2], count = gcode.Word{Letter: 'R', Value: radius * m.Placement.Scale, Decimals: decimals}, 3
	} else if move.IsArc() {
		edits[2], edits[3] = s.PointWords("IJ", move.Centre.Sub(move.From).Scale(m.Placement.Scale), decimals)
		count = 4
	}
	m.out = line.AppendEdited(m.out, motion, edits[:count]...)
}

// step returns the X and Y that take the ball to p.
func (m *Mover) step(p geom.Point, s *gcode.State) (x, y gcode.Word) {
	origin := m.shift
	if s.Relative {
		origin = m.at
	}
	x, y = s.PointWords("XY", p.Sub(origin), decimals)
	// Where the written numbers lead, so that relative moves add up.
	m.at = origin.Add(geom.Point{X: gcode.Round(x.Value, decimals), Y: gcode.Round(y.Value, decimals)}.Scale(s.UnitMM()))
	return x, y
}

// hasLeft reports whether a move was an edge move before it was enlarged, and is none now.
func (w *walls) hasLeft(from, to geom.Point) bool {
	if w == nil {
		return false
	}
	move := gcode.Move{From: from, To: to}
	if was, _ := w.widened.Classify(&move); was != classify.Edge {
		return false
	}
	is, _ := w.table.Classify(&move)
	return is != classify.Edge
}

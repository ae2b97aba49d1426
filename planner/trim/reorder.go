package trim

import (
	"slices"

	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/geom"
)

// stroke is the moves from one stay at the edge to the next.
type stroke struct {
	start geom.Point
	moves []move
}

func (s stroke) end() geom.Point {
	if len(s.moves) == 0 {
		return s.start
	}
	return s.moves[len(s.moves)-1].to
}

func (s stroke) reversed() stroke {
	back := stroke{start: s.end(), moves: slices.Clone(s.moves)}
	from := s.start
	for i := range back.moves {
		m := &back.moves[i]
		m.to, from = from, m.to
		if m.code >= gcode.G2 {
			m.code = gcode.G2 + gcode.G3 - m.code
		}
	}
	slices.Reverse(back.moves)
	return back
}

// strokes cuts the section at its edge moves, and returns the first of those
// too. The first and last stroke hold the section's ends, and may be empty.
func (s *section) strokes() (strokes []stroke, edge move) {
	first, start := 0, s.start
	for i, m := range s.moves {
		if !m.edge {
			continue
		}
		if i > first || len(strokes) == 0 {
			strokes = append(strokes, stroke{start, s.moves[first:i]})
		}
		if !edge.edge {
			edge = m
		}
		first, start = i+1, m.to
	}
	return append(strokes, stroke{start, s.moves[first:]}), edge
}

// reorder returns the section's moves with the least travel along the edge.
func (t *Trimmer) reorder() []move {
	strokes, edge := t.section.strokes()
	if len(strokes) < 2 {
		return t.section.moves
	}
	head, free, tail := strokes[0], strokes[1:len(strokes)-1], strokes[len(strokes)-1]
	places := make([]float64, 0, 2*len(strokes))
	for _, s := range free {
		places = append(places, t.border.PlaceMM(s.start), t.border.PlaceMM(s.end()))
	}
	places = append(places, t.border.PlaceMM(head.end()), t.border.PlaceMM(tail.start))

	way := path{border: t.border, edge: move{code: min(edge.code, gcode.G1), edge: true, feedMMS: edge.feedMMS}, at: head.end()}
	way.moves = append(make([]move, 0, len(t.section.moves)), head.moves...)
	for _, v := range route(places, t.border.LapMM()) {
		if v.reversed {
			way.draw(free[v.stroke].reversed())
		} else {
			way.draw(free[v.stroke])
		}
	}
	way.draw(tail)
	return way.moves
}

// path strings strokes together with travel along the border.
type path struct {
	border edge.Border
	edge   move
	at     geom.Point
	moves  []move
	points []geom.Point
}

func (p *path) draw(s stroke) {
	p.points = p.border.AppendWay(p.points[:0], p.at, s.start)
	for _, point := range p.points {
		if geom.Distance(point, p.at) > 0 {
			p.edge.to, p.at = point, point
			p.moves = append(p.moves, p.edge)
		}
	}
	wound := p.points[len(p.points)-1].Sub(s.start)
	for _, m := range s.moves {
		m.to = m.to.Add(wound)
		p.moves, p.at = append(p.moves, m), m.to
	}
}

package picture

import (
	"cmp"
	"image/color"
	"maps"
	"math"
	"slices"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner/splice"
)

// Sides gathers a print's beads as they are seen from the front and from the side.
type Sides struct {
	rows   [2]map[rowKey][]interval // along X, and along Y
	chords []geom.Segment
}

// A rowKey is one height, to rowMM, of one kind of bead.
type rowKey struct {
	block splice.Block
	row   int
}

type interval struct{ from, to float64 }

const rowMM = 0.05

// Add takes a bead.
func (s *Sides) Add(m *gcode.Move, block splice.Block) {
	const halfMM = 0.2
	key := rowKey{block, int(math.Round(m.To.Z / rowMM))}
	s.chords = m.AppendChords(s.chords[:0], 0, 1)
	for _, chord := range s.chords {
		box := chord.Box().Padded(halfMM)
		for view, seen := range [...]interval{{box.Min.X, box.Max.X}, {box.Min.Y, box.Max.Y}} {
			if s.rows[view] == nil {
				s.rows[view] = map[rowKey][]interval{}
			}
			s.rows[view][key] = merged(s.rows[view][key], seen)
		}
	}
}

// merged adds an interval to some that lie apart.
func merged(row []interval, added interval) []interval {
	row = slices.DeleteFunc(row, func(other interval) bool {
		overlaps := other.from <= added.to && added.from <= other.to
		if overlaps {
			added = interval{min(added.from, other.from), max(added.to, other.to)}
		}
		return overlaps
	})
	return append(row, added)
}

var blockStyles = [...]struct {
	label  string
	colour color.Color
}{
	splice.Sliced:  {"part", color.Gray{Y: 0xb8}},
	splice.Waves:   {"waves", color.RGBA{R: 0x10, G: 0x60, B: 0xd0, A: 0xff}},
	splice.Support: {"support", color.RGBA{R: 0xe0, G: 0x70, B: 0x10, A: 0xff}},
}

// Panels returns the two views. Support is drawn in front of the part, wherever it stands.
func (s *Sides) Panels() (panels []Panel) {
	for view, name := range [...][2]string{{"Support from the front", "X, mm"}, {"Support from the side", "Y, mm"}} {
		e := newElevation(s.rows[view])
		panel := Panel{title: name[0], xLabel: name[1], yLabel: "Z, mm", shown: e.extent(), content: e.draw}
		for block, style := range blockStyles {
			if slices.ContainsFunc(e.keys, func(k rowKey) bool { return k.block == splice.Block(block) }) {
				panel.legend = append(panel.legend, key{label: style.label, lineStyle: lineStyle{colour: style.colour, widthPx: 8}})
			}
		}
		panels = append(panels, panel)
	}
	return panels
}

type elevation struct {
	rows    map[rowKey][]interval
	keys    []rowKey // in drawing order
	heights []int    // the rows in use, from the bed up
}

func newElevation(rows map[rowKey][]interval) *elevation {
	e := &elevation{rows: rows, heights: []int{0}}
	e.keys = slices.SortedFunc(maps.Keys(rows), func(a, b rowKey) int { return cmp.Or(cmp.Compare(a.block, b.block), a.row-b.row) })
	for _, key := range e.keys {
		e.heights = append(e.heights, key.row)
	}
	slices.Sort(e.heights)
	e.heights = slices.Compact(e.heights)
	return e
}

// extent leaves out the first layer of the job, which has the purge line.
func (e *elevation) extent() geom.Box {
	const padMM, bedMM, legendShare = 2, 0.55, 1.15
	box := geom.EmptyBox()
	for key, row := range e.rows {
		for _, seen := range row {
			if zMM := float64(key.row) * rowMM; zMM > bedMM || key.block != splice.Sliced {
				box.Grow(geom.Point{X: seen.from - padMM})
				box.Grow(geom.Point{X: seen.to + padMM, Y: legendShare * zMM})
			}
		}
	}
	return box
}

func (e *elevation) draw(p *plot) {
	// Rows overlap a little, or the background would show between them.
	const mostRows, overlapMM = 12, 0.08
	for _, key := range e.keys {
		at, _ := slices.BinarySearch(e.heights, key.row)
		top := float64(key.row) * rowMM
		bottom := float64(max(e.heights[max(at-1, 0)], key.row-mostRows))*rowMM - overlapMM
		for _, seen := range e.rows[key] {
			p.addBox(geom.NewBox(seen.from, bottom, seen.to, top))
		}
		p.fill(blockStyles[key.block].colour)
	}
}

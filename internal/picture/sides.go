package picture

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"

	"gproxy/classify/support"
	"gproxy/geom"
	"gproxy/internal/outlook"
	"gproxy/internal/shape"
	"gproxy/thermal"
)

// Sides gathers a print's beads as they are seen from the front and from the side.
type Sides struct {
	rows [2]map[rowKey][]interval // along X, and along Y
}

// A rowKey is one height, to rowMM, of one kind of bead.
type rowKey struct {
	style int // in sideStyles
	row   int
}

type interval struct{ from, to float64 }

const rowMM = 0.05

// The kinds of bead, in the order that they are drawn, wherever they stand.
const (
	sidePart = iota
	sideSupport
	sideFine
	sideWaves
	sideRough
	sideFails
)

// sideStyles have the page's words and colours.
var sideStyles = [...]struct {
	label  string
	colour color.Color
}{
	sidePart:    {"part", rgb(0xc3d2e0)},
	sideSupport: {"support", rgb(0xb48ae0)},
	sideFine:    {"overhang, fine", rgb(0x4cb56a)},
	sideWaves:   {"waves", rgb(0x2f8cf0)},
	sideRough:   {"may be rough", rgb(0xf9a412)},
	sideFails:   {"will fail", rgb(0xee2436)},
}

var (
	styleOfInk     = map[shape.Ink]int{shape.Support: sideSupport, shape.Waves: sideWaves}
	styleOfVerdict = map[thermal.Verdict]int{thermal.Fine: sideFine, thermal.Rough: sideRough, thermal.Fails: sideFails}
)

// Add takes a bead, as shape.Strokes gives it.
func (s *Sides) Add(bead geom.Segment, ink shape.Ink, risk float64) {
	const halfMM = 0.2
	key, box := rowKey{styleOfInk[ink], int(math.Round(bead.B.Z / rowMM))}, bead.Box().Padded(halfMM)
	if ink == shape.Overhang {
		key.style = styleOfVerdict[thermal.VerdictOf(risk, true)]
	}
	for view, seen := range [...]interval{{box.Min.X, box.Max.X}, {box.Min.Y, box.Max.Y}} {
		if s.rows[view] == nil {
			s.rows[view] = map[rowKey][]interval{}
		}
		s.rows[view][key] = merged(s.rows[view][key], seen)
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

// Panels returns the two views, under the verdict and with a ring round each of its places.
func (s *Sides) Panels(name string, o *outlook.Outlook, riskStatus string) (panels []Panel) {
	for view, side := range [...]struct{ name, axis string }{{"front", "X"}, {"side", "Y"}} {
		e := newElevation(s.rows[view])
		panel := Panel{
			title:  fmt.Sprintf("%s, from the %s\n%s\nmodelled, %s", name, side.name, o.Headline, wrapped(riskStatus)),
			xLabel: side.axis + ", mm", yLabel: "Z, mm", shown: e.extent(),
		}
		panel.content = func(p *plot) {
			e.draw(p)
			for _, place := range slices.Backward(o.Places) {
				centre := place.Box.Centre()
				at := geom.Point{X: [...]float64{centre.X, centre.Y}[view], Y: place.ZMM}
				p.mark(marker{corners: roundCorners, radiusPx: 9, hollow: true}, at, sideStyles[styleOfVerdict[place.Verdict]].colour)
			}
		}
		for i, style := range sideStyles {
			if slices.ContainsFunc(e.keys, func(k rowKey) bool { return k.style == i }) {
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
	e.keys = slices.SortedFunc(maps.Keys(rows), func(a, b rowKey) int { return cmp.Or(cmp.Compare(a.style, b.style), a.row-b.row) })
	for _, key := range e.keys {
		e.heights = append(e.heights, key.row)
	}
	slices.Sort(e.heights)
	e.heights = slices.Compact(e.heights)
	return e
}

// extent leaves out the first layer of the job, which has the purge line, unless that is all there is.
func (e *elevation) extent() geom.Box {
	const padMM, legendShare = 2, 1.3
	if len(e.rows) == 0 {
		return geom.NewBox(0, 0, 1, 1)
	}
	box, isFlat := geom.EmptyBox(), float64(slices.Max(e.heights))*rowMM <= support.BedMM
	for key, row := range e.rows {
		for _, seen := range row {
			if zMM := float64(key.row) * rowMM; zMM > support.BedMM || key.style != sidePart || isFlat {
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
		p.fill(sideStyles[key.style].colour)
	}
}

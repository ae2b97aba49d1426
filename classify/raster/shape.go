package raster

import (
	"iter"
	"math"
	"slices"
)

// Grow adds the cells within n of a set one, measured on an octagon.
func (m *Mask) Grow(n int) {
	var small [512]uint8
	carries := slices.Grow(small[:0], m.H)[:m.H]
	for ; n > 0; n -= 2 {
		clear(carries)
		for column := range m.stride {
			m.growColumn(column, n > 1, carries)
		}
	}
	m.trim()
}

// Shrink removes the cells within n of a clear cell of the grid.
func (m *Mask) Shrink(n int) {
	m.Invert()
	m.Grow(n)
	m.Invert()
}

// growColumn adds, in one column of words, the cells of a square of 3 round each, or of an octagon of 5.
// What it has overwritten fits in registers, and in carries: the top bits of the column before.
func (m *Mask) growColumn(column int, octagon bool, carries []uint8) {
	words, stride := m.words[column:], m.stride
	right, rightMask := 1, ^uint64(0)
	if column == stride-1 {
		right, rightMask = 0, 0
	}
	var far uint64
	if octagon {
		far = ^far
	}
	// What the rows so far add to the two before this one, to this one and to the next.
	var twoBack, oneBack, here, ahead uint64
	at := 0
	for j, carry := range carries {
		w, next := words[at], words[at+right]&rightMask
		carries[j] = uint8(w >> 62)
		if w|next<<62|uint64(carry) != 0 {
			three := w | w<<1 | w>>1 | uint64(carry>>1) | next<<63
			wide := three | far&(three<<1|three>>1|uint64(carry&1)|next<<62)
			twoBack, oneBack, here, ahead = twoBack|three&far, oneBack|wide, here|wide, ahead|wide
			w = three & far
		}
		if j > 1 {
			words[at-2*stride] = twoBack
		}
		twoBack, oneBack, here, ahead, at = oneBack, here, ahead, w, at+stride
	}
	if len(carries) > 1 {
		words[at-2*stride] = twoBack
	}
	if len(carries) > 0 {
		words[at-stride] = oneBack
	}
}

// Within returns the cells whose centres lie within a radius, in cells, of a
// set one's. It is exact, and for small radii far quicker than Distance.
func (m *Mask) Within(radius float64) *Mask {
	disc, wide, widened := NewMask(m.Grid), m.Clone(), 0
	for rows := min(int(radius), m.H-1); rows >= 0; rows-- {
		for ; widened < int(halfChord(radius, float64(rows))); widened++ {
			wide.widen()
		}
		shift := rows * m.stride
		or(disc.words[shift:], wide.words[:len(wide.words)-shift])
		or(disc.words, wide.words[shift:])
	}
	disc.trim()
	return disc
}

// widen adds each cell's neighbours in its row.
func (m *Mask) widen() {
	for j := range m.H {
		row, before := m.row(j), uint64(0)
		for at, w := range row {
			row[at] = w | w<<1 | w>>1 | before>>63
			if at > 0 {
				row[at-1] |= w << 63
			}
			before = w
		}
	}
}

// Take removes the component of a cell, joined by edges, and appends its runs to dst.
func (m *Mask) Take(dst []Run, i, j int) []Run {
	if !m.At(i, j) {
		return dst
	}
	next := len(dst)
	for dst = m.takeOverlapping(dst, j, i, i+1); next < len(dst); next++ {
		dst = m.takeBeside(dst, dst[next])
	}
	return dst
}

// Drop is Take without the list, which round the parts of a full plate has megabytes. It returns its scratch space for reuse.
func (m *Mask) Drop(scratch []Run, i, j int) []Run {
	if !m.At(i, j) {
		return scratch
	}
	for scratch = m.takeOverlapping(scratch[:0], j, i, i+1); len(scratch) > 0; {
		last := len(scratch) - 1
		scratch = m.takeBeside(scratch[:last], scratch[last])
	}
	return scratch
}

func (m *Mask) takeBeside(dst []Run, r Run) []Run {
	if r.Row > 0 {
		dst = m.takeOverlapping(dst, r.Row-1, r.From, r.To)
	}
	if r.Row+1 < m.H {
		dst = m.takeOverlapping(dst, r.Row+1, r.From, r.To)
	}
	return dst
}

func (m *Mask) takeOverlapping(dst []Run, j, from, to int) []Run {
	row := m.row(j)
	for i := nextSet(row, from, to); i < to; i = nextSet(row, i, to) {
		r := Run{j, previous(row, i, 0, ^uint64(0)) + 1, nextClear(row, i)}
		m.unsetRun(r)
		dst, i = append(dst, r), r.To
	}
	return dst
}

// TakeTouching removes every component that has a cell in seeds. It returns its scratch space for reuse.
func (m *Mask) TakeTouching(scratch []Run, seeds *Mask) []Run {
	for at, seed := range seeds.words {
		for seed&m.words[at] != 0 {
			word := [1]uint64{seed & m.words[at]}
			scratch = m.Drop(scratch, at%m.stride<<6+nextSet(word[:], 0, 64), at/m.stride)
		}
	}
	return scratch
}

// Components yields the runs of each component, which are valid until the next.
func (m *Mask) Components() iter.Seq[[]Run] {
	return func(yield func([]Run) bool) {
		rest := m.Clone()
		var runs []Run
		for i, j, ok := rest.First(0); ok; i, j, ok = rest.First(j) {
			runs = rest.Take(runs[:0], i, j)
			if !yield(runs) {
				return
			}
		}
	}
}

// Stroke adds the cells whose centres lie within radiusMM of a segment, and returns the rows it took.
func (m *Mask) Stroke(x0, y0, x1, y1, radiusMM float64) int {
	// From here on lengths are in cells, and centres are whole numbers.
	scale := 1 / m.CellMM
	x0, y0, x1, y1 = (x0-m.X0)*scale-0.5, (y0-m.Y0)*scale-0.5, (x1-m.X0)*scale-0.5, (y1-m.Y0)*scale-0.5
	if y0 > y1 {
		x0, y0, x1, y1 = x1, y1, x0, y0
	}
	radius := radiusMM * scale
	// Each side of the outline is an arc, a line that is offset by (±nx, ∓ny), and another arc.
	var nx, ny, slope float64
	if dx, dy := x1-x0, y1-y0; dy > 1e-9 {
		k := radius / math.Sqrt(dx*dx+dy*dy)
		nx, ny, slope = dy*k, dx*k, dx/dy
	} else {
		ny = radius
		if dx < 0 {
			x0, x1 = x1, x0
		}
	}
	side := func(y, sign float64) float64 {
		switch shifted := y + sign*ny; {
		case shifted <= y0:
			return x0 + sign*halfChord(radius, y-y0)
		case shifted >= y1:
			return x1 + sign*halfChord(radius, y-y1)
		default:
			return x0 + sign*nx + (shifted-y0)*slope
		}
	}
	first, last := floorWithin(y0-radius, m.H)+1, min(floorWithin(y1+radius, m.H), m.H-1)
	for j := first; j <= last; j++ {
		from, to := floorWithin(side(float64(j), -1), m.W)+1, min(floorWithin(side(float64(j), 1), m.W)+1, m.W)
		if from < to {
			m.SetRun(Run{j, from, to})
		}
	}
	return max(last-first+1, 0)
}

func halfChord(radius, offset float64) float64 {
	if square := radius*radius - offset*offset; square > 0 {
		return math.Sqrt(square)
	}
	return 0
}

// Sample adds the cells whose centres lie in a set cell of a mask on another grid.
func (m *Mask) Sample(from *Mask) {
	column := func(i int) int { // the first of ours whose centre is past the low edge of theirs
		return min(floorWithin((from.X0+float64(i)*from.CellMM-m.X0)/m.CellMM-0.5, m.W)+1, m.W)
	}
	low, _ := from.Cell(m.Centre(0, 0))
	high, _ := from.Cell(m.Centre(m.W-1, 0))
	high = min(high+1, from.W)
	for j := range m.H {
		_, theirs := from.Cell(m.Centre(0, j))
		if uint(theirs) >= uint(from.H) {
			continue
		}
		row := from.row(theirs)
		for i := nextSet(row, max(low, 0), high); i < high; {
			end := nextClear(row, i)
			if r := (Run{j, column(i), column(end)}); r.From < r.To {
				m.SetRun(r)
			}
			i = nextSet(row, end, high)
		}
	}
}

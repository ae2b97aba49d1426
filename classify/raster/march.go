package raster

import "math"

// March solves |∇t| = slowness in place, by first-order fast marching. Cells
// that are finite on entry are fixed seeds. A slowness of 0 blocks a cell, any
// other must be at least 1, and nil means 1 everywhere. Cells that no front
// reaches stay Unreached.
func March(t *Field, slowness []float32) {
	m := newMarcher(t, slowness)
	for m.front.count > 0 {
		if at := m.front.pop(); m.cost[at] != 0 {
			m.cost[at], m.fixed[at] = 0, m.trial[at]
			m.spread(at)
		}
	}
	for j := range t.H {
		copy(t.Row(j), m.fixed[(j+1)*m.stride+1:])
	}
}

// marcher's grids have a blocked rim, so that every cell has four neighbours.
type marcher struct {
	stride       int
	fixed, trial []float32
	cost         []float32 // of crossing a cell; 0 once it is fixed, or if blocked
	front        calendar  // a cell may be in it more than once
}

func newMarcher(t *Field, slowness []float32) *marcher {
	padded := Grid{W: t.W + 2, H: t.H + 2}
	m := &marcher{stride: padded.W, fixed: NewField(padded).V, trial: NewField(padded).V, cost: make([]float32, padded.W*padded.H)}
	m.front.start(t.Grid)
	var seeds []int
	for j := range t.H {
		for i, v := range t.Row(j) {
			switch at := (j+1)*m.stride + i + 1; {
			case v < Unreached():
				m.fixed[at], seeds = v, append(seeds, at)
			case slowness == nil:
				m.cost[at] = float32(t.CellMM)
			default:
				m.cost[at] = float32(t.CellMM) * slowness[j*t.W+i]
			}
		}
	}
	for _, at := range seeds {
		m.spread(at)
	}
	return m
}

func (m *marcher) spread(from int) {
	for _, at := range [...]int{from - 1, from + 1, from - m.stride, from + m.stride} {
		cost := m.cost[at]
		if cost == 0 {
			continue
		}
		a, b := least(m.fixed[at-1], m.fixed[at+1]), least(m.fixed[at-m.stride], m.fixed[at+m.stride])
		t := least(a, b) + cost
		if gap := a - b; gap < cost && -gap < cost {
			t = (a + b + float32(math.Sqrt(float64(2*cost*cost-gap*gap)))) / 2
		}
		if t < m.trial[at] {
			m.trial[at] = t
			m.front.push(t, at)
		}
	}
}

// least is min without the cost of minding NaN and -0.
func least(a, b float32) float32 {
	if b < a {
		return b
	}
	return a
}

package raster

import "math"

// A Marcher has the working memory for March, which it keeps from one field to the next.
type Marcher struct {
	// These have a blocked rim, so that every cell has four neighbours.
	fixed, trial Field
	cost         Field // of crossing a cell; 0 once it is fixed, or if blocked

	seeds []int
	front bucketQueue // a cell may be in it more than once
}

// March solves |∇t| = slowness in place, by first-order fast marching. Cells
// that are finite on entry are fixed seeds. A slowness of 0 blocks a cell, any
// other must be at least 1, and nil means 1 everywhere. Cells that no front
// reaches stay Unreached.
func (m *Marcher) March(t *Field, slowness []float32) {
	m.load(t, slowness)
	for _, at := range m.seeds {
		m.spread(at)
	}
	for m.front.count > 0 {
		if at := m.front.pop(); m.cost.V[at] != 0 {
			m.cost.V[at], m.fixed.V[at] = 0, m.trial.V[at]
			m.spread(at)
		}
	}
	for j := range t.H {
		copy(t.Row(j), m.fixed.Row(j + 1)[1:])
	}
}

func (m *Marcher) load(t *Field, slowness []float32) {
	padded, cellMM := Grid{W: t.W + 2, H: t.H + 2}, float32(t.CellMM)
	m.fixed.Reset(padded, Unreached())
	m.trial.Reset(padded, Unreached())
	m.cost.Reset(padded, 0)
	m.seeds = m.seeds[:0]
	m.front.start(cellMM)
	for j := range t.H {
		cost := m.cost.Row(j + 1)[1:]
		for i, v := range t.Row(j) {
			switch {
			case v < Unreached():
				at := (j+1)*padded.W + i + 1
				m.fixed.V[at], m.seeds = v, append(m.seeds, at)
			case slowness == nil:
				cost[i] = cellMM
			default:
				cost[i] = cellMM * slowness[j*t.W+i]
			}
		}
	}
}

func (m *Marcher) spread(from int) {
	fixed, stride := m.fixed.V, m.fixed.W
	for _, at := range [...]int{from - 1, from + 1, from - stride, from + stride} {
		cost := m.cost.V[at]
		if cost == 0 {
			continue
		}
		a, b := least(fixed[at-1], fixed[at+1]), least(fixed[at-stride], fixed[at+stride])
		t := least(a, b) + cost
		if gap := a - b; gap < cost && -gap < cost {
			t = (a + b + float32(math.Sqrt(float64(2*cost*cost-gap*gap)))) / 2
		}
		if t < m.trial.V[at] {
			m.trial.V[at] = t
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

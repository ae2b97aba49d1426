// Package raster has the grid algorithms behind support and waves: bit masks
// with word-wide morphology, distance transforms and fast marching.
package raster

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"gproxy/geom"
)

// Grid places square cells on the bed.
type Grid struct {
	X0, Y0 float64 // the low corner of cell (0, 0)
	CellMM float64
	W, H   int
}

// GridOver returns a grid that covers a box.
func GridOver(box geom.Box, cellMM float64) Grid {
	size := box.Size()
	return Grid{box.Min.X, box.Min.Y, cellMM, int(size.X/cellMM) + 1, int(size.Y/cellMM) + 1}
}

// Cell returns the cell of a point, which may be one outside the grid.
func (g *Grid) Cell(x, y float64) (i, j int) {
	return floorWithin((x-g.X0)/g.CellMM, g.W), floorWithin((y-g.Y0)/g.CellMM, g.H)
}

// floorWithin rounds down to between -1 and n, so that nothing overflows an int.
func floorWithin(v float64, n int) int {
	switch {
	case v >= float64(n):
		return n
	case v >= 0:
		return int(v)
	}
	return -1
}

// Centre returns the middle of a cell.
func (g *Grid) Centre(i, j int) (x, y float64) {
	return g.X0 + (float64(i)+0.5)*g.CellMM, g.Y0 + (float64(j)+0.5)*g.CellMM
}

// Mask is a set of a grid's cells. Masks that are combined must share a grid.
type Mask struct {
	Grid
	stride int      // words in a row
	words  []uint64 // the bits beyond W are always clear
}

// Run is the cells from From up to but not including To, in one row.
type Run struct{ Row, From, To int }

// NewMask returns an empty mask.
func NewMask(g Grid) *Mask {
	m := new(Mask)
	m.Reset(g)
	return m
}

// Reset empties the mask and gives it a new grid, reusing its memory.
func (m *Mask) Reset(g Grid) {
	m.Grid, m.stride = g, (g.W+63)/64
	m.words = slices.Grow(m.words[:0], m.stride*g.H)[:m.stride*g.H]
	clear(m.words)
}

// Copy makes the mask equal to another, reusing its memory.
func (m *Mask) Copy(from *Mask) {
	m.Grid, m.stride, m.words = from.Grid, from.stride, append(m.words[:0], from.words...)
}

// Clone returns a copy.
func (m *Mask) Clone() *Mask {
	c := new(Mask)
	c.Copy(m)
	return c
}

func (m *Mask) row(j int) []uint64 { return m.words[j*m.stride : (j+1)*m.stride] }

// At reports whether a cell is set. Cells outside the grid are not.
func (m *Mask) At(i, j int) bool {
	return uint(i) < uint(m.W) && uint(j) < uint(m.H) && m.words[j*m.stride+i>>6]>>(i&63)&1 != 0
}

// Contains reports whether a point lies in a set cell.
func (m *Mask) Contains(x, y float64) bool { return m.At(m.Cell(x, y)) }

// Set adds a cell of the grid.
func (m *Mask) Set(i, j int) { m.words[j*m.stride+i>>6] |= 1 << (i & 63) }

// SetBlock adds 8 by 8 cells of the grid, one row to a byte, from a column that is a multiple of 8.
func (m *Mask) SetBlock(i, j int, block uint64) {
	for at := j*m.stride + i>>6; block != 0; at, block = at+m.stride, block>>8 {
		m.words[at] |= block & 0xff << (i & 63)
	}
}

// Fill gives the mask's cells a value in a field on the same grid.
func (m *Mask) Fill(f *Field, value float32) {
	for r := range m.Runs() {
		row := f.Row(r.Row)[r.From:r.To]
		for i := range row {
			row[i] = value
		}
	}
}

// SetRun adds a run of the grid.
func (m *Mask) SetRun(r Run) {
	row := m.row(r.Row)
	for w := r.From >> 6; w<<6 < r.To; w++ {
		row[w] |= r.word(w)
	}
}

func (m *Mask) unsetRun(r Run) {
	row := m.row(r.Row)
	for w := r.From >> 6; w<<6 < r.To; w++ {
		row[w] &^= r.word(w)
	}
}

// word returns the run's share of a word that it reaches.
func (r Run) word(w int) uint64 {
	return ^uint64(0) << (max(r.From-w<<6, 0) & 63) & (^uint64(0) >> (max(w<<6+64-r.To, 0) & 63))
}

// Count returns the number of set cells.
func (m *Mask) Count() int {
	n := 0
	for _, w := range m.words {
		n += bits.OnesCount64(w)
	}
	return n
}

// AreaMM2 returns the area of the set cells.
func (m *Mask) AreaMM2() float64 { return float64(m.Count()) * m.CellMM * m.CellMM }

// First returns the first set cell in the rows from j on.
func (m *Mask) First(fromRow int) (i, j int, ok bool) {
	for at := fromRow * m.stride; at < len(m.words); at++ {
		if w := m.words[at]; w != 0 {
			return at%m.stride<<6 + bits.TrailingZeros64(w), at / m.stride, true
		}
	}
	return 0, 0, false
}

// Empty reports whether no cell is set.
func (m *Mask) Empty() bool {
	_, _, found := m.First(0)
	return !found
}

// Or adds the cells of another mask.
func (m *Mask) Or(other *Mask) { or(m.words, other.words) }

func or(words, others []uint64) {
	words = words[:len(others)]
	for at, w := range others {
		words[at] |= w
	}
}

// And keeps only the cells that another mask has too.
func (m *Mask) And(other *Mask) {
	words := m.words[:len(other.words)]
	for at, w := range other.words {
		words[at] &= w
	}
}

// AndNot removes the cells of another mask.
func (m *Mask) AndNot(other *Mask) {
	words := m.words[:len(other.words)]
	for at, w := range other.words {
		words[at] &^= w
	}
}

// Invert swaps set and clear cells.
func (m *Mask) Invert() {
	for at, w := range m.words {
		m.words[at] = ^w
	}
	m.trim()
}

func (m *Mask) trim() {
	if spare := -m.W & 63; spare != 0 {
		for at := m.stride - 1; at < len(m.words); at += m.stride {
			m.words[at] &= ^uint64(0) >> spare
		}
	}
}

// Runs yields the runs of set cells, row by row.
func (m *Mask) Runs() iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for j := range m.H {
			row := m.row(j)
			for i := nextSet(row, 0, m.W); i < m.W; {
				end := nextClear(row, i)
				if !yield(Run{j, i, end}) {
					return
				}
				i = nextSet(row, end, m.W)
			}
		}
	}
}

// nextSet returns the first set column from i on, or a column not below limit.
func nextSet(row []uint64, i, limit int) int {
	for ; i < limit; i = i | 63 + 1 {
		if w := row[i>>6] >> (i & 63); w != 0 {
			return i + bits.TrailingZeros64(w)
		}
	}
	return i
}

// nextClear returns the first clear column from i on.
func nextClear(row []uint64, i int) int {
	for ; i>>6 < len(row); i = i | 63 + 1 {
		if w := ^row[i>>6] >> (i & 63); w != 0 {
			return i + bits.TrailingZeros64(w)
		}
	}
	return i
}

// previous returns the last column up to i, and not below limit, whose bit
// differs from flip's, or a column below limit.
func previous(row []uint64, i, limit int, flip uint64) int {
	for ; i >= limit; i = i&^63 - 1 {
		if w := (row[i>>6] ^ flip) << (^i & 63); w != 0 {
			return i - bits.LeadingZeros64(w)
		}
	}
	return i
}

// Nearest returns the distance in cells from a cell, which may lie outside the
// grid, to the nearest set one, or limit if that is less.
func (m *Mask) Nearest(i, j, limit int) float64 {
	best := limit * limit
	for step := 0; ; step++ {
		dj := (step + 1) / 2 * (1 - step&1*2) // 0, -1, 1, -2, ...
		if dj*dj >= best {
			return math.Sqrt(float64(best))
		}
		if uint(j+dj) >= uint(m.H) {
			continue
		}
		row, from, to := m.row(j+dj), max(i-limit, 0), min(i+limit, m.W)
		if right := nextSet(row, max(i, 0), to); right < to {
			best = min(best, (right-i)*(right-i)+dj*dj)
		}
		if left := previous(row, min(i, m.W-1), from, 0); left >= from {
			best = min(best, (left-i)*(left-i)+dj*dj)
		}
	}
}

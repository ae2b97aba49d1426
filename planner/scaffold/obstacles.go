package scaffold

import (
	"cmp"
	"io"
	"iter"
	"math"
	"slices"
	"sort"

	"gproxy/classify/raster"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner/splice"
)

const (
	// clearanceMM is the air between support and a bead beside it. It has a margin over 0.25, as widths are worked out from E.
	clearanceMM = 0.3
	// mostBeadMM bounds a bead's width. More is a purge.
	mostBeadMM = 2
	// mostObstacles bounds the memory, at about 30 bytes each.
	mostObstacles = 8_000_000
	bucketMM      = 2
)

// A bead is a straight piece of the job's plastic, kept small.
type bead struct {
	line
	areaMM2 float32 // of its cross-section
}

// A slab is beads that are laid in a row, at one height and for one purpose.
type slab struct {
	zMM     float64
	label   string
	role    role // unnamed for all that belongs to an object
	line    int  // of its last bead
	box     geom.Box
	beads   []bead
	mostMM2 float32 // the largest of their cross-sections

	// The beads in each cell are listed[starts[cell]:starts[cell+1]]. Most slabs are never asked, and get no list.
	grid           raster.Grid
	starts, listed []int32
}

// obstacles are the job's beads round and below what needs support.
type obstacles struct {
	profile *splice.Profile
	box     geom.Box
	topMM   float64
	slabs   []*slab // by height, once read
	count   int
	roles   roles
	chords  []geom.Segment
	laid    []bead // of the newest slab
}

func newObstacles(profile *splice.Profile, needs []need) *obstacles {
	o := &obstacles{profile: profile, box: geom.EmptyBox()}
	for i := range needs {
		n := &needs[i]
		o.box.Join(n.box.Padded(mostOffsetMM + n.zMM/sturdy.slenderness + 2*footMM))
		o.topMM = max(o.topMM, n.zMM)
	}
	return o
}

func (o *obstacles) overflowed() bool { return o.count > mostObstacles }

// read takes the beads up to a line.
func (o *obstacles) read(file *splice.File, lastLine int) error {
	job := file.Start()
	err := file.Each(func(lines *gcode.Reader) error {
		if lines.Count > lastLine {
			return io.EOF
		}
		effect := job.Run(&lines.Line)
		if effect == gcode.Moved && job.State.Move.Extrudes() {
			o.take(&job, lines.Count)
		}
		return nil
	})
	o.endSlab()
	slices.SortStableFunc(o.slabs, func(a, b *slab) int { return cmp.Compare(a.zMM, b.zMM) })
	return err
}

func (o *obstacles) take(job *splice.Job, number int) {
	const climbMM = 0.05 // a spiral or a scarf seam is cut into slabs this far apart
	m, tool := &job.State.Move, &o.profile.Tools[job.State.Tool]
	if !m.Known.Has(gcode.AxesXYZ) || m.To.Z > o.topMM+sameMM || o.overflowed() {
		return
	}
	zMM, role := m.To.Z, o.roles.of(job)
	if m.From.Z != zMM {
		zMM = math.Ceil(zMM/climbMM-1e-6) * climbMM
	}
	if role.ofAnObject() {
		role = unnamed
	}
	areaMM2 := float32(m.EMM / m.LengthMM * max(1/tool.EPerMM3, tool.MM3PerE))
	o.chords = m.AppendChords(o.chords[:0], 0, 1)
	for _, c := range o.chords {
		if !o.box.Contains(c.A.X, c.A.Y) && !c.Box().Overlaps(o.box) {
			continue
		}
		if n := len(o.slabs) - 1; n < 0 || o.slabs[n].zMM != zMM || o.slabs[n].label != job.Label || o.slabs[n].role != role {
			o.endSlab()
			o.slabs = append(o.slabs, &slab{zMM: zMM, label: job.Label, role: role, box: geom.EmptyBox()})
		}
		s := o.slabs[len(o.slabs)-1]
		s.box.Grow(c.A)
		s.box.Grow(c.B)
		o.laid, s.line = append(o.laid, bead{lineOf(c), areaMM2}), number
		if areaMM2 > s.mostMM2 {
			s.mostMM2 = areaMM2
		}
		o.count++
	}
}

// endSlab gives the newest slab its beads, with no room to spare.
func (o *obstacles) endSlab() {
	if len(o.laid) > 0 {
		o.slabs[len(o.slabs)-1].beads, o.laid = slices.Clone(o.laid), o.laid[:0]
	}
}

// heights are where a job last lays a bead at each height that it never goes back under, lowest first.
type heights []lastBead

type lastBead struct {
	zMM  float64 // rounded down, or a spiral would have one for each bead
	line int
}

func (h *heights) add(zMM float64, line int) {
	zMM = math.Floor(zMM)
	n := len(*h)
	for n > 0 && (*h)[n-1].zMM >= zMM {
		n--
	}
	*h = append((*h)[:n], lastBead{zMM, line})
}

// lastLineUpTo returns a line after which every bead lies above a height.
func (h heights) lastLineUpTo(zMM float64) (line int) {
	for _, last := range h {
		if last.zMM <= zMM+sameMM {
			line = last.line
		}
	}
	return line
}

// A zone is what support in one level must keep clear of.
type zone struct {
	*level
	slabs []*slab
}

// zone returns the slabs beside a level and in the gap over it, but none from ceilingMM up.
func (o *obstacles) zone(l *level, ceilingMM float64) zone {
	from := func(zMM float64) int {
		return sort.Search(len(o.slabs), func(i int) bool { return o.slabs[i].zMM > zMM })
	}
	low, high := from(l.zMM-l.heightMM+sameMM), from(min(l.clearMM, ceilingMM)-sameMM)
	return zone{l, o.slabs[low:max(low, high)]}
}

// A contact is a bead that is in a ring's way.
type contact struct {
	slab     *slab // nil if there is none
	line     geom.Segment
	marginMM float64
}

// contact returns a bead that enters a ring or comes too near it, if there is one.
func (z zone) contact(g *ring) contact {
	box := g.box()
	centre := box.Centre()
	for _, s := range z.slabs {
		for line, marginMM := range z.near(s, box, 0) {
			if !g.passes(&line, centre, marginMM) && g.touches(&line, marginMM) {
				return contact{s, line, marginMM}
			}
		}
	}
	return contact{}
}

// blocker returns the slab of a ring's contact, or nil.
func (z zone) blocker(g *ring) *slab { return z.contact(g).slab }

// blockerAt is blocker for a point, with more room if asked.
func (z zone) blockerAt(p geom.Point, spareMM float64) *slab {
	for _, s := range z.slabs {
		for line, marginMM := range z.near(s, geom.Box{Min: p, Max: p}, spareMM) {
			if line.DistanceSq(p.X, p.Y) < marginMM*marginMM {
				return s
			}
		}
	}
	return nil
}

// dropBlocked is blockerAt for the points of a path. It keeps those that have no blocker, and shows met each slab that is one.
func (z zone) dropBlocked(points []geom.Point, spareMM float64, met func(*slab)) []geom.Point {
	const together = 8 // neighbours have the same beads near them
	kept := points[:0]
	for group := range slices.Chunk(points, together) {
		box := geom.BoxOf(group)
		for _, s := range z.slabs {
			before := len(group)
			for line, marginMM := range z.near(s, box, spareMM) {
				for i := len(group) - 1; i >= 0; i-- {
					if line.DistanceSq(group[i].X, group[i].Y) < marginMM*marginMM {
						group = slices.Delete(group, i, i+1)
					}
				}
				if len(group) == 0 {
					break
				}
			}
			if len(group) < before {
				met(s)
			}
		}
		kept = append(kept, group...)
	}
	return kept
}

// beadMM returns the width of one of the job's beads.
func (z zone) beadMM(areaMM2 float32) float64 {
	return min(max(float64(areaMM2)/z.heightMM+support.RoundedSides*z.heightMM, z.widthMM), mostBeadMM)
}

// near yields a slab's beads that may be too near to something in a box, each with the distance that it needs. Some come twice.
func (z zone) near(s *slab, box geom.Box, spareMM float64) iter.Seq2[geom.Segment, float64] {
	return func(yield func(geom.Segment, float64) bool) {
		const roundingMM = 0.01
		ownMM := z.widthMM/2 + clearanceMM + spareMM
		reach := box.Padded(ownMM + z.beadMM(s.mostMM2)/2 + roundingMM)
		if !s.box.Overlaps(reach) {
			return
		}
		s.index()
		lowX, lowY, highX, highY := float32(reach.Min.X), float32(reach.Min.Y), float32(reach.Max.X), float32(reach.Max.Y)
		// A bead is listed at points half a bucket apart.
		lowI, lowJ := s.grid.Cell(reach.Min.X-bucketMM/4., reach.Min.Y-bucketMM/4.)
		highI, highJ := s.grid.Cell(reach.Max.X+bucketMM/4., reach.Max.Y+bucketMM/4.)
		for j := max(lowJ, 0); j <= min(highJ, s.grid.H-1); j++ {
			row := j * s.grid.W
			for _, n := range s.listed[s.starts[row+max(lowI, 0)]:s.starts[row+min(highI+1, s.grid.W)]] {
				b := &s.beads[n]
				if b.x0 < lowX && b.x1 < lowX || b.x0 > highX && b.x1 > highX || b.y0 < lowY && b.y1 < lowY || b.y0 > highY && b.y1 > highY {
					continue
				}
				if !yield(b.segment(), ownMM+z.beadMM(b.areaMM2)/2) {
					return
				}
			}
		}
	}
}

// index lists the slab's beads by cell, if that has not been done.
func (s *slab) index() {
	if s.starts != nil {
		return
	}
	s.grid = raster.GridOver(s.box, bucketMM)
	s.starts = make([]int32, s.grid.W*s.grid.H+2)
	s.eachCell(func(cell int, _ int32) { s.starts[cell+2]++ })
	for i := 1; i < len(s.starts); i++ {
		s.starts[i] += s.starts[i-1]
	}
	s.listed = make([]int32, s.starts[len(s.starts)-1])
	s.eachCell(func(cell int, n int32) {
		s.listed[s.starts[cell+1]] = n
		s.starts[cell+1]++
	})
}

// eachCell visits the cells of each bead's points, at most half a bucket apart.
func (s *slab) eachCell(visit func(cell int, bead int32)) {
	x0, y0, lastI, lastJ := float32(s.grid.X0), float32(s.grid.Y0), s.grid.W-1, s.grid.H-1
	for n := range s.beads {
		b, last := &s.beads[n], -1
		x, y, dx, dy := (b.x0-x0)/bucketMM, (b.y0-y0)/bucketMM, (b.x1-b.x0)/bucketMM, (b.y1-b.y0)/bucketMM
		steps := max(int(2*dx), int(-2*dx), int(2*dy), int(-2*dy)) + 1
		dx, dy = dx/float32(steps), dy/float32(steps)
		for step := range steps + 1 {
			i, j := int(x+dx*float32(step)), int(y+dy*float32(step))
			if cell := min(max(j, 0), lastJ)*s.grid.W + min(max(i, 0), lastI); cell != last {
				visit(cell, int32(n))
				last = cell
			}
		}
	}
}

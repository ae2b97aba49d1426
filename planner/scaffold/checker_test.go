package scaffold_test

// The checker shares no code with the product. It takes walls from the
// slicer's comments, and measures with vectors only.

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/cmplx"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gproxy/internal/testkit/replay"
)

type (
	xy   = complex128
	move = replay.Move
)

// A sheet is the beads at one height.
type sheet struct {
	z, height float64
	between   bool // two layers
	beads     []*move
	cells     map[[2]int][]*move
}

func (s *sheet) hasSupport() bool { return slices.ContainsFunc(s.beads, (*move).IsSupport) }

const checkCellMM = 2

func cellOf(p xy) [2]int {
	return [2]int{int(math.Floor(real(p) / checkCellMM)), int(math.Floor(imag(p) / checkCellMM))}
}

// around visits, some more than once, the beads within a distance of a point, until visit says that it has seen enough.
func (s *sheet) around(p xy, mm float64, visit func(b *move, mm float64) (enough bool)) bool {
	if s.cells == nil {
		s.cells = map[[2]int][]*move{}
		for _, b := range s.beads {
			for _, q := range b.Points(1) {
				if list := s.cells[cellOf(q)]; len(list) == 0 || list[len(list)-1] != b {
					s.cells[cellOf(q)] = append(list, b)
				}
			}
		}
	}
	low, high := cellOf(p-complex(mm+0.5, mm+0.5)), cellOf(p+complex(mm+0.5, mm+0.5))
	for i := low[0]; i <= high[0]; i++ {
		for j := low[1]; j <= high[1]; j++ {
			for _, b := range s.cells[[2]int{i, j}] {
				if d := b.Distance(p); d <= mm && visit(b, d) {
					return true
				}
			}
		}
	}
	return false
}

func anyBead(*move, float64) bool { return true }

// A checker holds a supported file to what the manual promises.
type checker struct {
	moves   []move
	sheets  []*sheet // from the bed up
	faults  map[string]string
	mm3PerE float64
}

// check returns the first fault of each kind, by its kind.
func check(before, after string) map[string]string {
	c := checker{moves: replay.Moves(after), faults: map[string]string{}}
	byZ := map[int]*sheet{}
	for i := range c.moves {
		if m := &c.moves[i]; m.Lays() {
			key := int(math.Round(m.Z * 100))
			if byZ[key] == nil {
				byZ[key] = &sheet{z: float64(key) / 100}
			}
			byZ[key].beads = append(byZ[key].beads, m)
		}
	}
	c.sheets = slices.SortedFunc(maps.Values(byZ), func(a, b *sheet) int { return cmp.Compare(a.z, b.z) })
	// Purge lines and raised walls lie between layers, and are as high as the layers round them.
	lastZ, heightMM := 0.0, 0.2
	for k, s := range c.sheets {
		next := slices.IndexFunc(c.sheets[k:min(k+3, len(c.sheets))], (*sheet).hasSupport)
		s.between = next > 0 && (lastZ == 0 && c.sheets[k+next].z < 0.36 || k > 0 && c.sheets[k-1].hasSupport() && c.sheets[k+next].z-lastZ < 1.6*heightMM)
		if !s.between {
			lastZ, heightMM = s.z, s.z-lastZ
		}
		s.height = heightMM
	}
	// Unless the header says, the filament is the one that gives the beads halfway up a usual width.
	s := c.sheets[len(c.sheets)/2]
	var sections []float64
	for _, b := range s.beads {
		sections = append(sections, b.Fed/b.Length())
	}
	misfit := func(mm3PerE float64) float64 { return math.Abs(math.Log(middle(sections) * mm3PerE / s.height / 0.48)) }
	c.mm3PerE = slices.MinFunc([]float64{2.405, 6.379, 1}, func(a, b float64) int { return cmp.Compare(misfit(a), misfit(b)) })
	if found := regexp.MustCompile(`(?s); filament_diameter = ([\d.]+).*; use_volumetric_e = 0`).FindStringSubmatch(before[max(len(before)-40_000, 0):]); found != nil {
		diameterMM, _ := strconv.ParseFloat(found[1], 64)
		c.mm3PerE = math.Pi / 4 * diameterMM * diameterMM
	}
	c.partStays(replay.Moves(before))
	c.wallsAreHeld()
	c.supportIsClear()
	c.supportStands()
	c.supportIsStout()
	c.supportIsInStyle()
	c.travelsAreInStyle()
	return c.faults
}

func (c *checker) fault(kind string, m *move, p xy, format string, args ...any) {
	if c.faults[kind] == "" {
		c.faults[kind] = fmt.Sprintf("line %d, Z %g, at %.2f: ", m.Line, m.Z, p) + fmt.Sprintf(format, args...)
	}
}

func middle(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func beadsOf(moves []move, keep func(*move) bool) (beads []*move) {
	for i := range moves {
		if moves[i].Lays() && keep(&moves[i]) {
			beads = append(beads, &moves[i])
		}
	}
	return beads
}

func ofThePart(m *move) bool { return !m.IsSupport() }

func (c *checker) width(m *move, heightMM float64) float64 {
	return min(m.Fed*c.mm3PerE/m.Length()/heightMM+0.215*heightMM, 1.2)
}

func (c *checker) partStays(before []move) {
	want, got := beadsOf(before, ofThePart), beadsOf(c.moves, ofThePart)
	for i, g := range got[:min(len(got), len(want))] {
		w := *want[i]
		same := cmplx.Abs(g.From-w.From) < 1e-6 && math.Abs(g.Fed-w.Fed) < 1e-6 && math.Abs(g.BackMM-w.BackMM) < 1e-3
		w.From, w.Fed, w.E, w.BackMM, w.UnlaidMM, w.Line = g.From, g.Fed, g.E, g.BackMM, g.UnlaidMM, g.Line
		if !same || w != *g {
			c.fault("part", g, g.To, "the bead is %+v, and was %+v", *g, *want[i])
		}
	}
	if len(got) != len(want) {
		c.faults["part"] = fmt.Sprintf("it has %d beads, and had %d", len(got), len(want))
	}
}

// below reports whether a bead lies within a distance of a point, in the sheets down to a depth under sheet k.
func (c *checker) below(k int, p xy, depthMM, mm float64, counts func(*move, float64) bool) bool {
	for j := k - 1; j >= 0 && c.sheets[k].z-c.sheets[j].z < depthMM+0.005; j-- {
		if c.sheets[j].around(p, mm, counts) {
			return true
		}
	}
	return false
}

// A sample is a point of a path.
type sample struct {
	*move
	at xy
}

// paths returns the unbroken paths among a sheet's beads that pass a test.
func (s *sheet) paths(stepMM float64, keep func(*move) bool) (paths [][]sample) {
	var last *move
	for _, b := range s.beads {
		if !keep(b) {
			continue
		}
		if last == nil || last.To != b.From {
			paths = append(paths, nil)
		}
		for _, p := range b.Points(stepMM) {
			paths[len(paths)-1] = append(paths[len(paths)-1], sample{b, p})
		}
		last = b
	}
	return paths
}

// spanAt returns the unheld run of a path round sample i, with the held samples at its ends, or nil if an end is free.
func spanAt(path []sample, i int, held func(xy) bool) (span []sample) {
	closed, n := cmplx.Abs(path[0].at-path[len(path)-1].at) < 0.5, len(path)
	for _, step := range []int{-1, 1} {
		slices.Reverse(span)
		for j := i; ; j += step {
			if !closed && (j < 0 || j >= n) || j <= i-n || j >= i+n {
				return nil
			}
			span = append(span, path[(j+n)%n])
			if held(span[len(span)-1].at) {
				break
			}
		}
	}
	return span
}

// straight reports whether a span keeps within a distance of its chord.
func straight(span []sample, mm float64) bool {
	if span == nil {
		return false
	}
	chord := move{From: span[0].at, To: span[len(span)-1].at}
	return !slices.ContainsFunc(span, func(s sample) bool { return !(chord.Distance(s.at) <= mm) })
}

func isWall(m *move) bool {
	name := strings.ToLower(m.Feature)
	return m.Block == "" && (strings.Contains(name, "wall") || strings.Contains(name, "perimeter"))
}

func (c *checker) wallsAreHeld() {
	for k, s := range c.sheets {
		depthMM := max(3*s.height, 0.5)
		for _, path := range s.paths(0.7, isWall) {
			for i := 0; i < len(path) && s.z > max(0.55, 2.01*s.height); i++ {
				p := path[i]
				if c.below(k, p.at, depthMM, 0.5, anyBead) || c.below(k, p.at, depthMM, 3, anyBead) ||
					s.around(p.at, 1.5, func(b *move, _ float64) bool { return b.IsWave() }) {
					continue
				}
				span := spanAt(path, i, func(q xy) bool { return c.below(k, q, depthMM, 1.3, anyBead) })
				if !straight(span, 1) {
					c.fault("wall", p.move, p.at, "it is over 3 mm from plastic below, and no bridge")
					break
				}
				for i+1 < len(path) && slices.Contains(span, path[i+1]) {
					i++
				}
			}
		}
	}
}

func (c *checker) supportIsClear() {
	for k, s := range c.sheets {
		for _, path := range s.paths(0.2, (*move).IsSupport) {
			for _, p := range path {
				for j := k; j <= min(k+1, len(c.sheets)-1); j++ {
					other := c.sheets[j]
					isPin := j > k && other.around(p.at, 1.3, func(b *move, _ float64) bool { return b.IsWave() })
					other.around(p.at, 1.2, func(b *move, mm float64) bool {
						gapMM := mm - c.width(b, other.height)/2 - c.width(p.move, s.height)/2
						if !b.IsSupport() && j == k && gapMM < 0.25 {
							c.fault("clearance", p.move, p.at, "support is %.2f mm from line %d", gapMM, b.Line)
						} else if !b.IsSupport() && j > k && gapMM < 0 && !isPin {
							c.fault("gap", p.move, p.at, "support touches line %d above it", b.Line)
						}
						return false
					})
				}
			}
		}
	}
}

// supportStands wants each bead on the one below, or beside the part on a slope, or in a short straight bridge.
func (c *checker) supportStands() {
	for k, s := range c.sheets {
		held := func(p xy) bool {
			return c.below(k, p, s.height, 1.1*cmp.Or(c.supportWidth(s), 0.45), anyBead) ||
				c.below(k, p, s.height, 1.1, func(b *move, _ float64) bool { return !b.IsSupport() })
		}
		for _, path := range s.paths(0.4, (*move).IsSupport) {
			for i := 0; i < len(path) && s.z > s.height; i++ {
				if p := path[i]; !held(p.at) {
					span := spanAt(path, i, held)
					isTip := slices.ContainsFunc(path[max(i-2, 0):min(i+3, len(path))], func(s sample) bool { return held(s.at) }) && c.below(k, p.at, s.height, 0.8, anyBead)
					if !isTip && (!straight(span, 0.6) || cmplx.Abs(span[0].at-span[len(span)-1].at) > 15) {
						c.fault("standing", p.move, p.at, "support is laid in the air")
					}
				}
			}
		}
	}
}

func (c *checker) supportWidth(s *sheet) float64 {
	if i := slices.IndexFunc(s.beads, func(b *move) bool { return b.IsSupport() && b.Length() > 0.2 }); i >= 0 {
		return c.width(s.beads[i], s.height)
	}
	return 0
}

// A blob is support in one sheet that hangs together.
type blob struct {
	points   []xy
	first    *move
	lengthMM float64
	topZ     float64 // of all that it carries
}

func (b *blob) widthMM() float64 {
	least := math.Inf(1)
	for i := range 12 {
		low, high := math.Inf(1), math.Inf(-1)
		for _, p := range b.points {
			along := real(p * cmplx.Rect(1, float64(i)*math.Pi/12))
			low, high = min(low, along), max(high, along)
		}
		least = min(least, high-low)
	}
	return least + 0.4
}

func (s *sheet) blobs(widthMM float64) (blobs []*blob, of map[*move]*blob) {
	of = map[*move]*blob{}
	for _, first := range s.beads {
		if !first.IsSupport() || of[first] != nil {
			continue
		}
		b := &blob{first: first, topZ: s.z}
		blobs, of[first] = append(blobs, b), b
		for open := []*move{first}; len(open) > 0; open = open[1:] {
			b.lengthMM += open[0].Length()
			for _, p := range open[0].Points(0.5) {
				b.points = append(b.points, p)
				s.around(p, 1.1*widthMM, func(next *move, _ float64) bool {
					if next.IsSupport() && of[next] == nil {
						of[next], open = b, append(open, next)
					}
					return false
				})
			}
		}
	}
	return blobs, of
}

// supportIsStout wants no piece to carry more than 15 times its width, and a foot under any that is tall.
func (c *checker) supportIsStout() {
	var above []*blob
	for k, s := range slices.Backward(c.sheets) {
		blobs, of := s.blobs(c.supportWidth(s))
		if s.between {
			continue
		}
		carriedMM := map[*blob]float64{}
		for _, upper := range above {
			onPart, under := false, map[*blob]bool{}
			for _, p := range upper.points {
				s.around(p, 1.1, func(b *move, mm float64) bool {
					onPart = onPart || !b.IsSupport()
					if b.IsSupport() && mm < 0.45 {
						under[of[b]] = true
					}
					return false
				})
			}
			// What stands on several pieces, or on the part too, is braced.
			for b := range under {
				if len(under) == 1 && !onPart {
					b.topZ, carriedMM[b] = max(b.topZ, upper.topZ), carriedMM[b]+upper.lengthMM
				}
			}
			if len(under) == 0 && !onPart {
				c.fault("standing", upper.first, upper.first.To, "a piece of support stands on nothing")
			}
		}
		for _, b := range blobs {
			if tallMM := b.topZ - s.z; tallMM > 15*b.widthMM() {
				c.fault("slender", b.first, b.first.To, "%.1f mm of width carries %.1f", b.widthMM(), tallMM)
			} else if k == 0 && tallMM > 5 && b.widthMM() < tallMM/3 && b.lengthMM < 1.25*carriedMM[b] {
				c.fault("foot", b.first, b.first.To, "%.1f mm of support has no foot", tallMM)
			}
		}
		above = blobs
	}
}

func (c *checker) supportIsInStyle() {
	low, high := complex(math.Inf(1), math.Inf(1)), complex(math.Inf(-1), math.Inf(-1))
	var widths []float64
	for _, s := range c.sheets {
		for _, b := range s.beads {
			for _, p := range []xy{b.From, b.To} {
				if !b.IsSupport() {
					low, high = complex(min(real(low), real(p)), min(imag(low), imag(p))), complex(max(real(high), real(p)), max(imag(high), imag(p)))
				}
			}
			if !b.IsSupport() && b.Length() > 0.1 && s.z > 0.55 && (isWall(b) || b.Feature == "") {
				widths = append(widths, c.width(b, s.height))
			}
		}
	}
	usualMM := middle(append(widths, 0.45))
	for _, s := range c.sheets {
		var last *move
		for _, b := range s.beads {
			switch p := b.To; {
			case !b.IsSupport():
				last = b
			case last == nil || last.Label != b.Label || last.Tool != b.Tool || last.Z != b.Z:
				c.fault("layer", b, p, "support is not in a layer of the job's")
			case last.Feature != "" && !strings.HasPrefix(strings.ToLower(b.Feature), "support"):
				c.fault("type", b, p, "support is called %q", b.Feature)
			case min(real(p-low), imag(p-low), real(high-p), imag(high-p)) < -0.002:
				c.fault("reach", b, p, "support is outside the job")
			case b.BackMM > 1e-3 || b.Length() > 0.3 && math.Abs(c.width(b, s.height)/usualMM-0.95) > 0.2:
				c.fault("flow", b, p, "support is %.2f mm wide and the job %.2f, retracted by %g", c.width(b, s.height), usualMM, b.BackMM)
			}
		}
	}
}

func (c *checker) travelsAreInStyle() {
	var lifts bool
	var beadZ, fedMM, retractMM float64
	var retractions []float64
	for i := range c.moves {
		switch m := &c.moves[i]; {
		case m.Lays():
			beadZ, fedMM = m.Z, fedMM+m.Fed
		case m.Fed < 0 && m.BackMM == -m.Fed:
			retractions, retractMM = append(retractions, fedMM), m.BackMM
			if n := len(retractions); m.IsSupport() && n > 10 && fedMM-retractions[n-11] < retractMM-1e-3 {
				c.fault("wear", m, m.To, "11 retractions fall within %g mm of filament", retractMM)
			}
		case !m.IsSupport():
			lifts = lifts || beadZ > 0.55 && m.Z == beadZ && m.FromZ > m.Z+0.1 && m.FromZ < m.Z+1
		case m.Z < beadZ || lifts && m.Length() > 2.01 && m.Z < beadZ+0.1:
			c.fault("lift", m, m.To, "a travel is not lifted")
		}
	}
}

package support_test

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/testkit"
)

// printout is what a support map made of a job.
type printout struct {
	lengthMM map[classify.Kind]float64 // of the extruding moves
	regions  []support.Region
}

func (p *printout) hangingMM() float64 {
	return p.lengthMM[classify.Slope] + p.lengthMM[classify.Bridge] + p.lengthMM[classify.Cantilever] + p.lengthMM[classify.Wave]
}

// eachLine runs a job, and calls visit for each line with its move, or nil.
func eachLine(t testing.TB, job io.Reader, visit func(*gcode.Line, *gcode.Move)) {
	t.Helper()
	reader, state := gcode.NewReader(job), gcode.NewState(dialect.Marlin)
	for reader.Next() {
		if state.Apply(&reader.Line) == gcode.Moved {
			visit(&reader.Line, &state.Move)
		} else {
			visit(&reader.Line, nil)
		}
	}
	if err := reader.Err(); err != nil {
		t.Fatal(err)
	}
}

func movesOf(t testing.TB, job io.Reader) (moves []gcode.Move) {
	t.Helper()
	eachLine(t, job, func(_ *gcode.Line, move *gcode.Move) {
		if move != nil {
			moves = append(moves, *move)
		}
	})
	return moves
}

func mapMoves(moves []gcode.Move) printout {
	p, m := printout{lengthMM: map[classify.Kind]float64{}}, support.NewMap()
	for n := range moves {
		move := &moves[n]
		step, start := m.Add(move), 0.0
		for _, s := range step.Stretches {
			if move.Extrudes() {
				p.lengthMM[s.Kind] += (s.End - start) * move.LengthMM
			}
			start = s.End
		}
		p.regions = append(p.regions, step.Regions...)
	}
	p.regions = append(p.regions, m.End()...)
	return p
}

func openJob(t testing.TB, path string) io.Reader { return strings.NewReader(testkit.Text(t, path)) }

func wantUntouched(t *testing.T, p printout) {
	t.Helper()
	if p.hangingMM() > 0 || len(p.regions) > 0 || p.lengthMM[classify.Supported] == 0 {
		t.Errorf("lengths %v and %d regions, want only support", p.lengthMM, len(p.regions))
	}
}

func wantOneRegion(t *testing.T, p printout, kind classify.Kind) support.Region {
	t.Helper()
	if len(p.regions) != 1 || p.regions[0].Kind != kind {
		t.Fatalf("regions %+v, want one %v", p.regions, kind)
	}
	return p.regions[0]
}

func wantWithin(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*want) {
		t.Errorf("%s is %.2f, want %.2f within %.0f%%", what, got, want, 100*share)
	}
}

// slicer writes the G-code of simple parts.
type slicer struct {
	strings.Builder
	x, y, z          float64
	widthMM, layerMM float64
	originX, originY float64
}

func newSlicer() *slicer {
	s := &slicer{widthMM: 0.45, layerMM: 0.2}
	s.line("G28\nG90\nM83\nG1 X0 Y0 Z1 F1800")
	return s
}

func (s *slicer) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

func (s *slicer) moves(t testing.TB) []gcode.Move { return movesOf(t, strings.NewReader(s.String())) }

func (s *slicer) print(t testing.TB) printout { return mapMoves(s.moves(t)) }

// layers runs draw on each of n more layers.
func (s *slicer) layers(n int, draw func()) {
	for range n {
		s.z += s.layerMM
		s.line("G1 Z%.3f", s.z)
		draw()
	}
}

func (s *slicer) travel(x, y float64) {
	s.line("G1 X%.3f Y%.3f Z%.3f", s.originX+x, s.originY+y, s.z)
	s.x, s.y = x, y
}

func (s *slicer) filamentMM(lengthMM float64) float64 {
	return lengthMM * s.layerMM * (s.widthMM - 0.215*s.layerMM) / 2.405
}

func (s *slicer) bead(x, y float64) {
	s.line("G1 X%.3f Y%.3f Z%.3f E%.5f", s.originX+x, s.originY+y, s.z, s.filamentMM(math.Hypot(x-s.x, y-s.y)))
	s.x, s.y = x, y
}

// wall draws a loop just inside a rectangle.
func (s *slicer) wall(x0, y0, x1, y1 float64) {
	half := s.widthMM / 2
	s.travel(x0+half, y0+half)
	s.bead(x1-half, y0+half)
	s.bead(x1-half, y1-half)
	s.bead(x0+half, y1-half)
	s.bead(x0+half, y0+half)
}

// hatch draws lines along X inside a rectangle's wall.
func (s *slicer) hatch(x0, y0, x1, y1, spacingMM float64) {
	from, to := x0+s.widthMM, x1-s.widthMM
	for y := y0 + s.widthMM/2 + spacingMM; y < y1-s.widthMM; y += spacingMM {
		s.travel(from, y)
		s.bead(to, y)
		from, to = to, from
	}
}

func (s *slicer) slab(x0, y0, x1, y1 float64) {
	s.wall(x0, y0, x1, y1)
	s.hatch(x0, y0, x1, y1, s.widthMM)
}

// circle draws a loop round the origin as one arc.
func (s *slicer) circle(radiusMM float64) {
	s.travel(radiusMM, 0)
	s.line("G3 I%.3f J0 E%.5f", -radiusMM, s.filamentMM(2*math.Pi*radiusMM))
}

func (s *slicer) disc(innerMM, outerMM float64) {
	for r := outerMM - s.widthMM/2; r > innerMM; r -= s.widthMM {
		s.circle(r)
	}
}

// cantilever prints a 10 mm square column with a shelf that reaches out along X.
func (s *slicer) cantilever(reachMM float64) {
	s.layers(15, func() { s.slab(0, 0, 10, 10) })
	s.layers(2, func() { s.slab(0, 0, 10+reachMM, 10) })
}

package shape

import (
	"bufio"
	"errors"
	"io"
	"math"

	"gproxy/geom"
	"gproxy/thermal"
)

// MaxPoints is what a phone is asked to hold. A longer job is thinned.
const MaxPoints = 2_000_000

// Region is an overhang that has been judged as a whole.
type Region struct {
	ZMM  float64
	Box  geom.Box
	Risk float64
}

// Export copies a recording of so many bytes for the page, with the risks of Strokes.
func Export(w io.Writer, recording io.Reader, sizeBytes int64, regions []Region) error {
	out, thinner := bufio.NewWriterSize(w, 64<<10), thinner{stride: 1 + int(sizeBytes/PointBytes/MaxPoints)}
	err := eachPoint(recording, regions, func(p point) (err error) {
		kept := thinner.thin(&p)
		if kept {
			_, err = out.Write(p.appendTo(out.AvailableBuffer()))
		}
		return err
	})
	return errors.Join(err, out.Flush())
}

// Strokes reads a recording. A bead's own risk is only a forecast, so each takes that of its
// region, and one that is in none counts as fine: a picture then agrees with the verdict.
func Strokes(recording io.Reader, regions []Region, visit func(stroke geom.Segment, ink Ink, risk float64)) error {
	var from geom.Point
	return eachPoint(recording, regions, func(p point) error {
		to := geom.Point{X: float64(p.x), Y: float64(p.y), Z: float64(p.z) * zStepMM}
		if p.ink != Gap {
			visit(geom.Segment{A: from, B: to}, p.ink, float64(p.risk))
		}
		from = to
		return nil
	})
}

func eachPoint(recording io.Reader, regions []Region, visit func(point) error) error {
	in, painter := bufio.NewReaderSize(recording, 64<<10), painter{regions: regions, z: -1}
	for record := new([PointBytes]byte); ; {
		if _, err := io.ReadFull(in, record[:]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		p := decode(record)
		if p.ink == Overhang {
			painter.paint(&p)
		}
		if err := visit(p); err != nil {
			return err
		}
	}
}

type painter struct {
	regions []Region
	z       int
	level   []Region // those at z
}

func (pa *painter) paint(p *point) {
	const sameLayerMM, spiralMM, marginMM = 0.05, 0.3, 0.3
	if int(p.z) != pa.z {
		pa.z = int(p.z)
		// A vase's bead rises through its layer.
		pa.findLevel(sameLayerMM)
		if len(pa.level) == 0 {
			pa.findLevel(spiralMM)
		}
	}
	risk, leastMM2 := min(float64(p.risk), thermal.RoughRisk-1), math.Inf(1)
	for _, r := range pa.level {
		// Where boxes overlap, the smaller says more about this bead.
		if box := r.Box.Padded(marginMM); box.Contains(float64(p.x), float64(p.y)) && box.Size().X*box.Size().Y < leastMM2 {
			risk, leastMM2 = r.Risk, box.Size().X*box.Size().Y
		}
	}
	p.risk = uint8(risk)
}

func (pa *painter) findLevel(withinMM float64) {
	pa.level = pa.level[:0]
	for _, r := range pa.regions {
		if math.Abs(r.ZMM-float64(pa.z)*zStepMM) <= withinMM {
			pa.level = append(pa.level, r)
		}
	}
}

// thinner keeps one in so many of a print's layers, or of a pattern's points.
type thinner struct {
	stride, count int
	z             uint16
	skipped       bool
}

// thin takes each point in turn. One that follows a layer which was left out becomes a Gap.
func (t *thinner) thin(p *point) (kept bool) {
	const leastLayerSteps = 3
	if t.stride == 1 {
		return true
	}
	if p.z == 0 {
		t.count++
		return t.count%t.stride == 1
	}
	if max(p.z, t.z)-min(p.z, t.z) >= leastLayerSteps {
		t.z, t.count = p.z, t.count+1
	}
	keep := t.count%t.stride == 1
	if keep && t.skipped {
		p.ink = Gap
	}
	t.skipped = !keep
	return keep
}

package wave

import (
	"bytes"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner/splice"
)

// sureWavesMM is the span from which strands that lean on each other are waves, and not a ledge's slow walls.
const sureWavesMM = 4

// marksWaves knows the comments of gproxy and of both slicer forks.
func marksWaves(line *gcode.Line) bool {
	if line.Code != gcode.Blank {
		return false
	}
	comment := line.Comment()
	return bytes.HasPrefix(comment, []byte(splice.WaveStart)) || bytes.HasPrefix(comment, []byte("TYPE:Wave"))
}

// A strand is a stretch of a bead that is farther from support than a leaning wall is.
type strand struct {
	middle   geom.Point
	lengthMM float64
	midAir   bool
}

// strands are those of one layer, in printing order.
type strands []strand

func (s *strands) add(m *gcode.Move, stretches []support.Stretch) {
	from := 0.0
	for _, stretch := range stretches {
		if stretch.Kind.Hangs() && stretch.Kind != classify.Slope {
			*s = append(*s, strand{m.At((from + stretch.End) / 2), (stretch.End - from) * m.LengthMM, stretch.MidAir})
		}
		from = stretch.End
	}
}

// areWaves reports whether a region is laid as waves although no comment says so. A slicer's
// slow bridge fill also lies strand against strand, but it starts with a wall out in the air.
func (s strands) areWaves(r *support.Region) bool {
	const startMM, midAirShare = 10, 0.5
	if r.WaveMM < r.LengthMM/3 {
		return false
	}
	laidMM, midAirMM := 0.0, 0.0
	for _, strand := range s {
		if laidMM >= min(startMM, r.LengthMM/3) {
			break
		}
		if holds(r.Mask, strand.middle) {
			laidMM += strand.lengthMM
			if strand.midAir {
				midAirMM += strand.lengthMM
			}
		}
	}
	return midAirMM <= midAirShare*laidMM
}

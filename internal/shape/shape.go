// Package shape records the path of a whole job for the page and the side view. It goes
// to a file and comes back as a stream, so a million moves cost no memory.
package shape

import (
	"encoding/binary"
	"math"
)

// Ink says how a stroke is drawn.
type Ink uint8

// The inks.
const (
	Gap      Ink = iota // a travel
	Plain               // a supported bead, or a stroke in open sand
	Edge                // along a table's limit
	Outside             // beyond it
	Overhang            // by its risk
	Waves
	Support // gproxy's, or the slicer's
)

const (
	// PointBytes is the size of a point: X and Y in mm as float32, Z in fiftieths of a mm as
	// uint16, the Ink and the risk of the stroke that ends there, and the count of the job's
	// commands up to it as uint32. All are little-endian.
	PointBytes = 16
	zStepMM    = 0.02
)

type point struct {
	x, y    float32
	z       uint16
	ink     Ink
	risk    uint8
	command uint32
}

func (p *point) appendTo(b []byte) []byte {
	le := binary.LittleEndian
	b = le.AppendUint16(le.AppendUint32(le.AppendUint32(b, math.Float32bits(p.x)), math.Float32bits(p.y)), p.z)
	return le.AppendUint32(append(b, byte(p.ink), p.risk), p.command)
}

func decode(b *[PointBytes]byte) point {
	le := binary.LittleEndian
	return point{math.Float32frombits(le.Uint32(b[:])), math.Float32frombits(le.Uint32(b[4:])), le.Uint16(b[8:]), Ink(b[10]), b[11], le.Uint32(b[12:])}
}

package sim

import (
	"bytes"
	"math/rand/v2"
)

// Damage is something that a bad cable does to one byte.
type Damage uint8

// The kinds of damage.
const (
	Flip      Damage = iota // one bit changes
	Drop                    // the byte is lost
	Double                  // it arrives twice
	Newline                 // it becomes a newline
	Backspace               // it becomes 0x08
)

// Faults describe a bad cable, in one direction. The zero value is a good one.
type Faults struct {
	Seed     uint64
	LineRate float64  // the share of lines with exactly one damaged byte, their newline included
	ByteRate float64  // the share of bytes damaged regardless, so that faults can pair up
	Kinds    []Damage // nil for Flip, Drop and Double
}

// Noise damages a stream of bytes, in the same way for the same seed and writes.
type Noise struct {
	Count int // bytes damaged so far

	faults  Faults
	random  *rand.Rand
	midLine bool
	victim  int // bytes until this line's damage; negative for none
}

// NewNoise returns the noise that faults describe.
func NewNoise(faults Faults) *Noise {
	if len(faults.Kinds) == 0 {
		faults.Kinds = []Damage{Flip, Drop, Double}
	}
	return &Noise{faults: faults, random: rand.New(rand.NewPCG(faults.Seed, 0))}
}

// Append appends p to dst as it comes out of the cable.
func (n *Noise) Append(dst, p []byte) []byte {
	if n.faults.LineRate == 0 && n.faults.ByteRate == 0 {
		return append(dst, p...)
	}
	for i, c := range p {
		if !n.midLine {
			n.chooseVictim(p[i:])
		}
		n.midLine = c != '\n'
		if n.victim == 0 || n.faults.ByteRate > 0 && n.random.Float64() < n.faults.ByteRate {
			dst = n.damage(dst, c)
		} else {
			dst = append(dst, c)
		}
		n.victim = max(n.victim-1, -1)
	}
	return dst
}

func (n *Noise) chooseVictim(rest []byte) {
	n.victim = -1
	if n.random.Float64() < n.faults.LineRate {
		body, _, _ := bytes.Cut(rest, []byte("\n"))
		n.victim = n.random.IntN(len(body) + 1)
	}
}

func (n *Noise) damage(dst []byte, c byte) []byte {
	n.Count++
	switch n.faults.Kinds[n.random.IntN(len(n.faults.Kinds))] {
	case Flip:
		return append(dst, c^1<<n.random.IntN(8))
	case Double:
		return append(dst, c, c)
	case Newline:
		return append(dst, '\n')
	case Backspace:
		return append(dst, '\b')
	default:
		return dst
	}
}

package meatpack

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"gproxy/gcode"
)

var packing = Mode{Packing: true, NoSpaces: true}

// withoutEqualPairs packs a line so that no byte holds the same character twice, whose loss XOR cannot see.
func withoutEqualPairs(line []byte) (packed []byte) {
	for pair := range slices.Chunk(line, 2) {
		code := withE.codes[pair[0]]
		if len(pair) == 2 && pair[0] == pair[1] {
			packed = append(packed, whole<<4|code, pair[1])
		} else {
			packed = (&Encoder{mode: packing}).Append(packed, pair)
		}
	}
	return packed
}

// passesAltered reports whether Marlin would find the right number and checksum, on a move with other values.
func passesAltered(received []byte, sent *gcode.Line) bool {
	var text []byte
	for _, c := range received {
		if c == '\b' {
			text = text[:max(len(text)-1, 0)]
		} else {
			text = append(text, c)
		}
	}
	text, _, ended := bytes.Cut(text, []byte("\n"))
	var l gcode.Line
	l.Parse(text)
	if !ended || l.Checksum != gcode.ChecksumGood || l.Number != sent.Number || !l.Code.IsMove() {
		return false
	}
	return slices.ContainsFunc([]byte("XYE"), func(letter byte) bool {
		got, _ := l.Value(letter)
		want, _ := sent.Value(letter)
		return got != want
	})
}

// TestPackingLetsOneDamagedBytePassTheChecksum is why gproxy sends a controller only text. The checksum is
// the XOR of a line's characters: it sees any change to one of them, but a packed byte holds two.
func TestPackingLetsOneDamagedBytePassTheChecksum(t *testing.T) {
	faults := map[string]func(c byte) [][]byte{
		"lost or doubled": func(c byte) [][]byte { return [][]byte{nil, {c, c}} },
		"garbled": func(c byte) (all [][]byte) {
			for bits := range byte(255) {
				all = append(all, []byte{c ^ (bits + 1)})
			}
			return all
		},
	}
	share := func(fault string, mode Mode, encode func([]byte) []byte) float64 {
		var passed, tried float64
		var sent gcode.Line
		for i := range 40 {
			sin, cos := math.Sincos(float64(i))
			line := fmt.Appendf(nil, "N%dG1X%.3fY%.3fE.%05d", 1000+227*i, 100+40*cos, 100+40*sin, 1000+173*i)
			line = fmt.Appendf(line, "*%d\n", gcode.XOR(line))
			sent.Parse(line)
			wire := encode(line)
			for at, c := range wire {
				for _, damaged := range faults[fault](c) {
					d := Decoder{mode: mode}
					tried++
					if passesAltered(d.Append(nil, slices.Concat(wire[:at], damaged, wire[at+1:])), &sent) {
						passed++
					}
				}
			}
		}
		return 100 * passed / tried
	}
	for fault := range faults {
		text := share(fault, Mode{}, slices.Clone)
		packed := share(fault, packing, func(line []byte) []byte { return (&Encoder{mode: packing}).Append(nil, line) })
		careful := share(fault, packing, withoutEqualPairs)
		t.Logf("one byte %s passes in %.3f%% as text, %.3f%% packed, and %.3f%% packed without equal pairs", fault, text, packed, careful)
		if packed <= 10*text || careful <= 10*text {
			t.Errorf("one byte %s: packing is not the risk that the manual says", fault)
		}
	}
}

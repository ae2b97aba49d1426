package meatpack_test

import (
	"bytes"
	"slices"
	"testing"

	"gproxy/gcode/meatpack"
)

func TestBytesAreThoseThatFirmwareReads(t *testing.T) {
	for _, c := range []struct {
		text     string
		noSpaces bool
		packed   string
	}{
		{"G1 X2\n", false, "\x1D\xEB\xC2"},
		{"G1X2\n", true, "\x1D\x2E\xCC"},
		{"E5\n", true, "\x5B\xCC"},
		{"E5\n", false, "\x5FE\xCC"},
		{"1Y \n", true, "\xF1Y\xCF "},
		{"MS\n", true, "\xFFMS\xCC"},
	} {
		var e meatpack.Encoder
		stream := e.AppendCommand(nil, meatpack.EnablePacking)
		if c.noSpaces {
			stream = e.AppendCommand(stream, meatpack.EnableNoSpaces)
		}
		if got := e.Append(nil, []byte(c.text)); string(got) != c.packed {
			t.Errorf("%q packs to %x, want %x", c.text, got, c.packed)
		}
		if got := new(meatpack.Decoder).Append(nil, append(stream, c.packed...)); string(got) != c.text {
			t.Errorf("%x unpacks to %q, want %q", c.packed, got, c.text)
		}
	}
}

func TestCommandsAreReportedAndLeaveNoText(t *testing.T) {
	var modes []meatpack.Mode
	d := &meatpack.Decoder{}
	d.OnCommand = func(meatpack.Command) { modes = append(modes, d.Mode()) }
	text := d.Append(nil, []byte("M1\n\xFF\xFF\xFB\xFF\xFF\xF7\xFF\xFF\xF8\x1F\xFF\xFF\xF9M2\n"))
	both := meatpack.Mode{Packing: true, NoSpaces: true}
	if want := []meatpack.Mode{{Packing: true}, both, both, {}}; string(text) != "M1\nM2\n" || !slices.Equal(modes, want) {
		t.Errorf("got %q and modes %v, want %v", text, modes, want)
	}
}

func FuzzAnyTextSurvivesAnyCut(f *testing.F) {
	f.Add([]byte("G1 X1.5 Y-2 E.03\n\nM117 Größe\n;\xFF\xFF\xFB"), uint8(3), true)
	f.Add([]byte("\x00\x00G\n1"), uint8(0), false)
	f.Fuzz(func(t *testing.T, text []byte, size uint8, noSpaces bool) {
		new(meatpack.Decoder).Append(nil, text) // as a stream, it must at least not crash
		text = append(slices.Clone(text), '\n')
		var e meatpack.Encoder
		packed := e.AppendCommand(nil, meatpack.EnablePacking)
		if noSpaces {
			packed = e.AppendCommand(packed, meatpack.EnableNoSpaces)
		}
		for part := range slices.Chunk(text, int(size)+1) {
			packed = e.Append(packed, part)
		}
		var d meatpack.Decoder
		var got []byte
		for part := range slices.Chunk(packed, int(size)+1) {
			got = d.Append(got, part)
		}
		if want := bytes.ReplaceAll(text, []byte{0xFF}, []byte("?")); !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

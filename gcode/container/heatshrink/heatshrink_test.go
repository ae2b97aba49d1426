package heatshrink_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"

	"gproxy/gcode/container/heatshrink"
)

func unpack(packed []byte, windowBits uint, size int) ([]byte, error) {
	return io.ReadAll(heatshrink.NewReader(bytes.NewReader(packed), windowBits, int64(size)))
}

func TestACopyMayOverlapItselfOrStartBeforeTheData(t *testing.T) {
	for packed, want := range map[string]string{
		"\xB0\x80\x01\x80": "aaaaa",        // 1 'a', then 0, distance 1, length 4
		"\x00\x22":         "\x00\x00\x00", // 0, distance 3, length 3
	} {
		if got, err := unpack([]byte(packed), 11, len(want)); string(got) != want || err != nil {
			t.Errorf("%x gives %q, %v; want %q", packed, got, err, want)
		}
	}
}

func TestLongTextShrinksAndACutIsNoticed(t *testing.T) {
	var text []byte
	for i := range 20000 {
		text = fmt.Appendf(text, "G1 X%d Y%d E.0%d\n", i*7%1000, i*13%900, i%50)
	}
	for _, windowBits := range []uint{11, 12} {
		packed := new(heatshrink.Packer).Append(nil, text, windowBits)
		if got, err := unpack(packed, windowBits, len(text)); !bytes.Equal(got, text) || err != nil || len(packed) > len(text)*2/3 {
			t.Errorf("window %d: %d bytes pack to %d and unpack to %d, %v", windowBits, len(text), len(packed), len(got), err)
		}
		if _, err := unpack(packed[:len(packed)-2], windowBits, len(text)); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("window %d: a cut stream gives %v", windowBits, err)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("abcabcabcabcabcabcabcabcabd"), true)
	f.Add([]byte{0}, false)
	var packer heatshrink.Packer
	f.Fuzz(func(t *testing.T, data []byte, wide bool) {
		windowBits := map[bool]uint{false: 11, true: 12}[wide]
		if got, err := unpack(data, windowBits, 2*len(data)); err == nil && len(got) != 2*len(data) {
			t.Errorf("read as a stream, it gives %d bytes and no error", len(got))
		}
		if got, err := unpack(packer.Append(nil, data, windowBits), windowBits, len(data)); !bytes.Equal(got, data) || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

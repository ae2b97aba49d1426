package gcode

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEveryEndingCutsALine(t *testing.T) {
	long := strings.Repeat(";", 255)
	want := []string{"a\n", "b\r\n", "c\r", long + "\r\n", "\n", "d"}
	lines := NewScanner(iotest.OneByteReader(strings.NewReader(strings.Join(want, ""))))
	var got []string
	for line := lines.Scan(); line != nil; line = lines.Scan() {
		got = append(got, string(line))
	}
	if !slices.Equal(got, want) || lines.Err() != nil {
		t.Errorf("got %q, %v", got, lines.Err())
	}
}

func TestWhatIsNotGCodeIsRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		"\xff\xfeG\x001\x00":                        "UTF-16",
		"G28\n" + strings.Repeat("x", MaxLineBytes): "line 2: longer than",
		"G28\n\nG1 X1,5\n":                          `line 3: "G1 X1,5" has a comma`,
	} {
		lines := NewReader(strings.NewReader(text))
		for lines.Next() {
			continue
		}
		if err := lines.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", text, err, want)
		}
	}
}

func TestAVendorsOwnCommandIsNotTakenForABadMove(t *testing.T) {
	var line Line
	line.Parse([]byte("Q603 MINX-37.50 MAXX109.20 Z2.10 T0"))
	if line.Check() != nil {
		t.Error(line.Check())
	}
}

func FuzzScannerLosesNoByte(f *testing.F) {
	f.Add("G1\r\n\rG2\n;")
	f.Fuzz(func(t *testing.T, text string) {
		lines := NewScanner(strings.NewReader(text))
		var joined []byte
		for line := lines.Scan(); line != nil; line = lines.Scan() {
			joined = append(joined, line...)
		}
		if lines.Err() == nil && string(joined) != text {
			t.Fatalf("got %q", joined)
		}
	})
}

package gcode

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/gcode/dialect"
)

func parse(text string) *Line {
	var l Line
	l.Parse([]byte(text))
	return &l
}

// describe gives the commands, then the words in alphabetical order.
func describe(l *Line) string {
	parts := []string{l.Code.String()}
	for _, code := range l.More() {
		parts = append(parts, code.String())
	}
	for letter := byte('A'); letter <= 'Z'; letter++ {
		if value, ok := l.Value(letter); ok {
			parts = append(parts, fmt.Sprintf("%c%v", letter, value))
		} else if l.Has(letter) {
			parts = append(parts, string(letter))
		}
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func TestFormsThatRealFilesUse(t *testing.T) {
	for text, want := range map[string]string{
		"G1 X10 Y-2.5 F600":            "G1 F600 X10 Y-2.5",
		"G01 X10. E.8\r\n":             "G1 E0.8 X10",
		"G1X10E5":                      "G1 E5 X10",
		"g1\tx1e-.5":                   "G1 E-0.5 X1",
		"\xef\xbb\xbfG1 X+1":           "G1 X1",
		"G1 X 10 Y 20":                 "G1 X10 Y20",
		"N5 G1 X5*96":                  "G1 X5",
		"(go) G1 (to X9) X1 ; Y2":      "G1 X1",
		"X10 Y10":                      "X10 Y10",
		"G21 G90 G0 X5":                "G21 G90 G0 X5",
		"G28 X Y":                      "G28 X Y",
		"G38.2 Z-5":                    "G38.2 Z-5",
		"M104 T1 S200":                 "M104 S200 T1",
		"T1":                           "T1",
		"M84;off":                      "M84",
		"M117 G1 X5":                   "M117",
		"G1 X0.1234567890123456789012": "G1 X0.12345678901234568",
	} {
		if l := parse(text); describe(l) != want || l.Fault != FaultNone || l.Check() != nil {
			t.Errorf("%q is %q with fault %d, want %q", text, describe(l), l.Fault, want)
		}
	}
}

func TestCommandLeavesOutFrameAndComments(t *testing.T) {
	for text, want := range map[string]string{
		"  N7 G1 X1 *99 ; c\n":              "G1 X1",
		"G1 (a) X1(b)Y2 (c)":                "G1  X1Y2",
		"M117 3*4 (sum) ; c":                "M117 3*4 (sum)",
		"N1 M117 3*4*22":                    "M117 3*4",
		"SET_VELOCITY_LIMIT ACCEL=500 ;c\r": "SET_VELOCITY_LIMIT ACCEL=500",
		"$J=G91 X1 F100":                    "$J=G91 X1 F100",
		`M862.3 P "MK3S"`:                   `M862.3 P "MK3S"`,
		"; only":                            "",
	} {
		if got := string(parse(text).AppendCommand(nil)); got != want {
			t.Errorf("%q has command %q, want %q", text, got, want)
		}
	}
}

func TestChecksumsAreVerified(t *testing.T) {
	for text, want := range map[string]Checksum{
		"N5 G1 X5*96\n": ChecksumGood, "N-1 M110*15": ChecksumGood, "N0 M110 N0*125": ChecksumGood,
		"N5 G1 X6*96": ChecksumBad, "5 G1 X5*96": ChecksumBad, "O5 G1 X5*96": ChecksumBad,
		"N5 G1 X5": ChecksumNone, "N5 G1 X5*": ChecksumNone,
	} {
		if got := parse(text).Checksum; got != want {
			t.Errorf("%q has verdict %d, want %d", text, got, want)
		}
	}
}

func TestUnreadableMovesNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"G1 X1,5": "comma", "G1 XNaN Y2": "plain number", "G1 Xinf": "plain number", "G1 X1.2.3": "plain number",
		"G1 X1.2e-05 Y3": "exponent", "G1 X1e999": "exponent", "G1 X1e5 E1": "twice", "G1 X1.2E-05": "exponent", "G1 X1 X2": "twice", "G1 X99999999999": "limit", "N5 G1 X6*96": "checksum",
	} {
		if err := parse(text).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	if err := parse("G1 Y{machine_depth}").Check(); err != nil {
		t.Errorf("an expression is the firmware's business, but: %v", err)
	}
}

func TestEditKeepsEveryOtherByte(t *testing.T) {
	feed := Word{'F', 1200.5, 3}
	for _, c := range []struct {
		text   string
		motion Code
		want   string
	}{
		{"g01  x1.50 f600\ty2 ; c\r\n", Blank, "g01  x1.50 F1200.5\ty2 ; c\r\n"},
		{"G1 X1 (c)\n", Blank, "G1 X1 F1200.5 (c)\n"},
		{"G90 G00 X1", G1, "G90 G1 X1 F1200.5"},
		{"X1 Y2", G1, "G1 X1 Y2 F1200.5"},
		{"N5 G1 X5*96 ; c", Blank, "N5 G1 X5 F1200.5*30 ; c"},
	} {
		if got := string(parse(c.text).AppendEdited(nil, c.motion, feed)); got != c.want {
			t.Errorf("%q becomes %q, want %q", c.text, got, c.want)
		}
	}
}

func TestNumbersAgreeWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, decimals := rapid.Float64Range(-1e6, 1e6).Draw(t, "value"), rapid.IntRange(0, 8).Draw(t, "decimals")
		text := AppendNumber(nil, value, decimals)
		want, err := strconv.ParseFloat(string(text), 64)
		if got, _, _ := scanNumber(text, 0); err != nil || got != want || got != Round(value, decimals) {
			t.Fatalf("%v is written %q and read %v (%v)", value, text, got, err)
		}
	})
}

var typicalLine = []byte("G1 X112.345 Y96.143 E.44537 ; infill\n")

func TestParsingDoesNotAllocate(t *testing.T) {
	var l Line
	state := NewState(dialect.Marlin)
	lines := [][]byte{typicalLine, []byte("N5 G1 X5*96"), []byte("SET_VELOCITY_LIMIT ACCEL=500"), []byte("G2 X1 I1"), []byte("G9111")}
	if n := testing.AllocsPerRun(10, func() {
		for _, raw := range lines {
			l.Parse(raw)
			state.Apply(&l)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkParse(b *testing.B) {
	var l Line
	state := NewState(dialect.Marlin)
	b.SetBytes(int64(len(typicalLine)))
	for b.Loop() {
		l.Parse(typicalLine)
		state.Apply(&l)
	}
}

func FuzzLine(f *testing.F) {
	for _, seed := range []string{"N5 G1 X5*96", "G2 X1 Y1 R-5", "(a)G21G1X1(b", "M117 *", "$H", "G92 X1E2", "X1 G91"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l := parse(text)
		state := NewState(dialect.Unknown)
		state.Apply(parse("G1 X0 Y0 Z0 F60"))
		l.Comment()
		l.AppendCommand(nil)
		if state.Apply(l) != Moved || l.Check() != nil {
			return
		}
		if m := state.Move; !(m.LengthMM >= 0 && m.LengthMM < 10*MaxCoordinateMM) {
			t.Fatalf("length %v", m.LengthMM)
		}
		edited := parse(string(l.AppendEdited(nil, Blank, Word{'F', 77, 0})))
		feed, _ := edited.Value('F')
		if feed != 77 || edited.Check() != nil || edited.Letters != l.Letters|bit('F') || string(edited.Text('X')) != string(l.Text('X')) {
			t.Fatalf("%q became %q", text, edited.Raw)
		}
	})
}

// FuzzPlainMove holds the short way of reading a move to the long one.
func FuzzPlainMove(f *testing.F) {
	for _, seed := range []string{"G1 X1.5 E-.2\n", "G0 X1. Y2 X3", "G3 X1 I-0 G91\r\n", "G1 X1e5", "G1 X99999999", "G1 X.123456789 ;a", "G1 X- 1", "G1 X1E2 E", "E0E", "G1 X1*5"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		var short, long Line
		short.Parse(raw)
		long.Raw = raw
		long.scanLine()
		if got, want := fmt.Sprint(short.Check()), fmt.Sprint(long.Check()); got != want {
			t.Fatalf("checked as %s, want %s", got, want)
		}
		short.plain = false
		if !reflect.DeepEqual(short, long) {
			t.Fatalf("read as %+v, want %+v", short, long)
		}
	})
}

// FuzzUnframe holds it to reading the command afresh.
func FuzzUnframe(f *testing.F) {
	for _, seed := range []string{"N12 G1 X1.5 E-.2*33\n", "N1 X2 G1 (a) Y 3*0", "N1 M117 a*b*7", "G1 X1 G91*5", "N2 G1 X1*4*5", "N0N0G0"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		var got, want Line
		got.Parse(raw)
		got.Unframe()
		want = got // so that what Parse leaves alone is equal
		want.Parse(got.Raw)
		got.plain, got.star = want.plain, want.star
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("read as %+v, want %+v", got, want)
		}
	})
}

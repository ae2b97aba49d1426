// Package translate says a sand pattern's start and end code in the controller's
// dialect. Patterns are shared between tables, and their owners type that code for their own.
package translate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

// Author is the family of firmware that a file was written for.
type Author uint8

// The authors. A file with the commands of both, or of neither, is from Anyone.
const (
	Anyone    Author = 0
	ForMarlin Author = 1
	ForGRBL   Author = 2
)

// Survey reads a file for its author, and reports whether it holds anything but what every firmware reads alike.
func Survey(r io.Reader) (author Author, mayDiffer bool, err error) {
	lines := gcode.NewReader(r)
	for lines.Next() {
		line := &lines.Line
		if len(line.More()) == 0 && (line.Code.IsMove() || line.Code == gcode.Blank || line.Code == gcode.G|21 || line.Code == gcode.G|90) {
			continue
		}
		mayDiffer = true
		switch {
		case line.IsSystemCommand():
			author |= ForGRBL
		case line.Code.Letter() == gcode.M && !grblHas(line.Code), namesAxes(line), line.Code == gcode.G|4 && line.Has('S'):
			author |= ForMarlin
		}
	}
	return author % (ForMarlin | ForGRBL), mayDiffer, lines.Err()
}

// namesAxes reports whether the line is a G28 with bare letters, which GRBL cannot read.
func namesAxes(line *gcode.Line) bool { return line.Code == gcode.G|28 && !line.Readable() }

// grblHas covers the M codes of GRBL and its successors.
func grblHas(code gcode.Code) bool {
	n := code.Number()
	return n <= 9 || n == 30 || n >= 48 && n <= 72
}

// Marlin's commands that change no motion on a table: motor power, which GRBL sees to by itself, the display, reports, and a printer's parts.
var needless = []gcode.Code{
	gcode.M | 17, gcode.M | 18, gcode.M | 84, gcode.M | 73, gcode.M | 117, gcode.M | 118, gcode.M | 300,
	gcode.M | 105, gcode.M | 114, gcode.M | 82, gcode.M | 83, gcode.M | 107,
}

// Translator rewrites the lines that a controller would refuse or misread, and refuses those whose meaning is not sure.
type Translator struct {
	Author Author
	Target *dialect.Dialect
	// HomingIsOff is true of a GRBL that has said so.
	HomingIsOff bool

	motion gcode.Code
	last   lastMotion
}

// lastMotion is what a file has last made the table do.
type lastMotion uint8

const (
	nothing lastMotion = iota
	moved
	homed
)

// Copy writes the translation of a file.
func (t *Translator) Copy(w io.Writer, r io.Reader) error {
	var out []byte
	lines := gcode.NewReader(r)
	for lines.Next() {
		line := &lines.Line
		translate := t.forMarlin
		if t.Target.Family == dialect.FamilyGRBL {
			translate = t.forGRBL
		}
		said, err := translate(line)
		if err != nil {
			return &gcode.LineError{Line: lines.Count, Err: fmt.Errorf("%.80q %w", line.Command(), err)}
		}
		out = append(out[:0], line.Raw...)
		if said != same {
			out = append(append(out[:0], said...), line.Ending()...)
		}
		if _, err := w.Write(out); err != nil {
			return err
		}
	}
	return lines.Err()
}

// What a line becomes, besides new text. One that is dropped leaves a comment, so that line numbers stay true.
const (
	same    = ""
	dropped = ";"
)

func (t *Translator) forGRBL(line *gcode.Line) (string, error) {
	code := line.Code
	switch {
	case code == gcode.G|28 && (t.Author == ForMarlin || namesAxes(line)):
		return t.homeGRBL(line)
	case code == gcode.G|4:
		return t.dwell(line)
	case code == gcode.M|400:
		return t.Target.Drain, nil
	case slices.Contains(needless, code), string(line.Command()) == "%":
		return dropped, nil
	case code.Letter() == gcode.M && !grblHas(code), code == gcode.G|27, code == gcode.G|29, code == gcode.Extended && !line.IsSystemCommand():
		return same, fmt.Errorf("is not a command of %s, and has no sure equal there: take it out of the file's start or end code", t.Target.Name)
	}
	if line.Has('X') || line.Has('Y') {
		t.last = moved
	}
	return same, nil
}

// homeGRBL homes every axis at the first of "G28 X" and "G28 Y".
func (t *Translator) homeGRBL(line *gcode.Line) (string, error) {
	before := t.last
	t.last = homed
	switch {
	case t.HomingIsOff:
		return same, errors.New("homes the table, and this GRBL has homing off ($22=0): take it out of the file's start code")
	case before == homed:
		return dropped, nil
	case before == moved: // GRBL refuses $H while it moves
		return t.Target.Drain + line.Ending() + "$H", nil
	}
	return "$H", nil
}

func (t *Translator) forMarlin(line *gcode.Line) (string, error) {
	codes := append([]gcode.Code{line.Code}, line.More()...)
	if i := slices.IndexFunc(codes, gcode.Code.IsMove); i >= 0 {
		t.motion = codes[i]
	}
	switch command := string(bytes.ToUpper(line.Command())); {
	case command == "$H":
		return "G28 X Y", nil
	case command == "$HX", command == "$HY":
		return "G28 " + command[len("$H"):], nil
	case command == "$X", command == "%":
		return dropped, nil
	case line.IsSystemCommand(), slices.Contains(codes, gcode.G|93) && t.Target.OneCodePerLine:
		return same, fmt.Errorf("is a command of GRBL, and has no sure equal on %s", t.Target.Name)
	case line.Code == gcode.G|4:
		return t.dwell(line)
	case t.Target.OneCodePerLine && (len(codes) > 1 || line.Code == gcode.Bare):
		return t.oneCodePerLine(line, codes)
	}
	return same, nil
}

// oneCodePerLine spells out "G21 G90 G1 X5", and an "X5" that implies its G1.
func (t *Translator) oneCodePerLine(line *gcode.Line, codes []gcode.Code) (string, error) {
	var text []byte
	for _, code := range codes {
		switch code {
		case gcode.Bare, gcode.G0, gcode.G1, gcode.G2, gcode.G3, gcode.G | 17, gcode.G | 94:
		case gcode.G | 20, gcode.G | 21, gcode.G | 90, gcode.G | 91:
			text = gcode.AppendLine(text, code, line.Ending())
		default:
			return same, fmt.Errorf("has several commands, and %s runs only the first: give each a line", t.Target.Name)
		}
	}
	var words []gcode.Word
	for _, letter := range []byte("XYZEIJRF") {
		if value, has := line.Value(letter); has {
			words = append(words, gcode.Word{Letter: letter, Value: value, Decimals: gcode.ExactDecimals})
		}
	}
	if len(words) > 0 {
		text = gcode.AppendLine(text, max(t.motion, gcode.G0), "", words...)
	}
	return string(bytes.TrimSpace(append(text, " ;"...))), nil
}

// dwell says a G4 in the controller's unit. Its P is milliseconds on Marlin, and seconds on GRBL.
func (t *Translator) dwell(line *gcode.Line) (string, error) {
	p, hasP := line.Value('P')
	seconds, hasS := line.Value('S')
	toGRBL := t.Target.DwellPSeconds
	looksLikeMS := p > 0 && math.Mod(p, 500) == 0 // nobody counts seconds in five hundreds
	switch {
	case hasS || !hasP:
		if !toGRBL {
			return same, nil
		}
	case t.Author == ForGRBL && !looksLikeMS, t.Author == Anyone && p != math.Trunc(p):
		seconds = p
		if toGRBL {
			return same, nil
		}
	case !toGRBL:
		return same, nil
	case t.Author == ForMarlin, t.Author == Anyone && looksLikeMS:
		seconds = p / 1000
	case p < 100, p < 600 && math.Mod(p, 60) == 0:
		return same, nil
	default:
		return same, fmt.Errorf("waits %.0f minutes on %s, and %g s on Marlin: write G4 S and the seconds, which gproxy says to either",
			p/60, t.Target.Name, p/1000)
	}
	word := gcode.Word{Letter: 'P', Value: seconds * 1000}
	if toGRBL {
		word = gcode.Word{Letter: 'P', Value: seconds, Decimals: 3}
	}
	return string(gcode.AppendLine(nil, gcode.G|4, "", word)), nil
}

package thr

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"gproxy/gcode"
	"gproxy/gcode/motion"
)

// Detect reports whether a text is theta-rho: its first line that is no comment holds two numbers.
func Detect(r io.Reader) bool {
	var text reader
	lines := gcode.NewScanner(r)
	for line := lines.Scan(); line != nil; line = lines.Scan() {
		if point, _ := text.split(line); len(point) > 0 {
			_, _, ok := parseNumbers(point)
			return ok
		}
	}
	return false
}

// reader tells a file's points from its other lines.
type reader struct {
	// inCode is set within Sandify's start or end code, which it writes into every type of export, G-code or not.
	inCode bool
}

// split returns a line's point or, if it is all comment, that. A blank line has neither.
func (r *reader) split(line []byte) (point, comment []byte) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\xef\xbb\xbf")))
	switch at := bytes.IndexAny(line, "#/;"); {
	case len(line) == 0:
		return nil, nil
	case at == 0:
		comment = line[len(line)-len(bytes.TrimLeft(line, "#/;")):]
		if words := bytes.Fields(comment); len(words) > 1 && (string(words[1]) == "PRE" || string(words[1]) == "POST") {
			r.inCode = string(words[0]) == "BEGIN"
		}
		return nil, comment
	case line[0] > '9' && (r.inCode || isHeading(line)), line[0] == '$' && r.inCode:
		return nil, line
	case at > 0 && (line[at] == '#' || line[at-1] <= ' '):
		return bytes.TrimSpace(line[:at]), nil
	}
	return line, nil
}

// isHeading knows the first row of a spreadsheet.
func isHeading(line []byte) bool {
	line = bytes.ToLower(line)
	return bytes.HasPrefix(line, []byte("theta")) && bytes.HasSuffix(line, []byte("rho"))
}

// parseNumbers reads "1.5 0.5", "1.5,0.5", "1.5, 0.5" and, with decimal commas, "1,5 0,5" and "1,5;0,5".
func parseNumbers(line []byte) (theta, rho float64, ok bool) {
	first, second, apart := bytes.Cut(line, []byte(";"))
	if at := bytes.IndexAny(line, " \t"); !apart && at > 0 {
		first, second, apart = bytes.TrimSuffix(line[:at], []byte(",")), bytes.TrimPrefix(bytes.TrimSpace(line[at:]), []byte(",")), true
	}
	if !apart {
		first, second, _ = bytes.Cut(line, []byte(","))
		if bytes.IndexByte(second, ',') >= 0 {
			return 0, 0, false // 1,5,0 could be either
		}
	}
	theta, thetaErr := parseNumber(first)
	rho, rhoErr := parseNumber(second)
	return theta, rho, thetaErr == nil && rhoErr == nil
}

func parseNumber(text []byte) (float64, error) {
	text = bytes.TrimSpace(text)
	if bytes.IndexByte(text, ',') >= 0 {
		text = bytes.Replace(text, []byte(","), []byte("."), 1)
	}
	return strconv.ParseFloat(string(text), 64)
}

func parsePoint(line []byte) (motion.Polar, error) {
	switch theta, rho, ok := parseNumbers(line); {
	case !ok:
		return motion.Polar{}, errors.New("cannot be read, want an angle in radians and a radius from 0 to 1")
	case !(math.Abs(theta) <= maxThetaRad):
		return motion.Polar{}, fmt.Errorf("has an angle beyond the limit of ±%.0f", maxThetaRad)
	case !(motion.Polar{Rho: rho}).OnTable():
		return motion.Polar{}, errors.New("leaves the table, want a radius from 0 to 1")
	default:
		return motion.Polar{ThetaRad: theta, Rho: min(max(rho, 0), 1)}, nil
	}
}

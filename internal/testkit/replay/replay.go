// Package replay runs a print for the tests that check waves and support. It shares no code with the product.
package replay

import (
	"math"
	"math/cmplx"
	"regexp"
	"strconv"
	"strings"
)

// A Move is a straight piece of a G0 to G3, with the machine's state after it. Places are X + Yi.
type Move struct {
	From, To          complex128
	FromZ, Z          float64
	Fed, E, Feed, Fan float64
	BackMM            float64 // by which the filament is retracted
	UnlaidMM          float64 // all that it has been fed without laying any, which an extra prime leaves above 0
	Retracted         bool    // by the firmware
	Tool              int
	Feature, Label    string
	Block             string // "WAVE_OVERHANG", "SUPPORT" or ""
	Line              int
	Text              string // of that line
}

// Length is in plan.
func (m *Move) Length() float64 { return cmplx.Abs(m.To - m.From) }

// Lays reports whether the move leaves a bead.
func (m *Move) Lays() bool { return m.Fed > 0 && m.From != m.To }

// IsSupport reports whether it stands in a block of gproxy's support.
func (m *Move) IsSupport() bool { return m.Block == "SUPPORT" }

// IsWave is the same for waves.
func (m *Move) IsWave() bool { return m.Block == "WAVE_OVERHANG" }

// Distance returns how far a point is from the move.
func (m *Move) Distance(p complex128) float64 {
	along := m.To - m.From
	return cmplx.Abs(p - m.From - along*complex(min(max(real((p-m.From)/along), 0), 1), 0))
}

// Points returns both ends, and points between them that are at most a step apart.
func (m *Move) Points(stepMM float64) (points []complex128) {
	n := math.Ceil(m.Length() / stepMM)
	for i := 0.0; i <= n; i++ {
		points = append(points, m.From+(m.To-m.From)*complex(i/n, 0))
	}
	return points
}

type reader struct {
	Move
	relative, relativeE bool
	moves               []Move
}

var (
	labelPattern = regexp.MustCompile(`^(; ?(stop |start )?printing object|;MESH:|EXCLUDE_OBJECT_(START|END)|M486 S|M62[45])`)
	blockPattern = regexp.MustCompile(`^; (WAVE_OVERHANG|SUPPORT)_(START|END)`)
)

// Moves returns every move of a print, and each G10 as one that feeds -1.
func Moves(text string) []Move {
	var r reader
	for line := range strings.Lines(text) {
		r.Line++
		line = strings.TrimSpace(line)
		r.Text = line
		command, _, _ := strings.Cut(line, ";")
		fields := strings.Fields(strings.ToUpper(command))
		if len(fields) == 0 || fields[0][0] != 'G' {
			r.note(line)
		}
		if len(fields) > 0 {
			words := map[byte]float64{}
			for _, field := range fields[1:] {
				words[field[0]], _ = strconv.ParseFloat(field[1:], 64)
			}
			r.run(fields[0], words)
		}
	}
	return r.moves
}

func (r *reader) note(line string) {
	for _, prefix := range []string{";TYPE:", "; FEATURE: "} {
		if name, ok := strings.CutPrefix(line, prefix); ok {
			r.Feature = name
		}
	}
	if labelPattern.MatchString(line) {
		r.Label = line
	}
	if found := blockPattern.FindStringSubmatch(line); found != nil {
		r.Block = map[string]string{"START": found[1]}[found[2]]
	}
}

func (r *reader) run(code string, words map[byte]float64) {
	switch code {
	case "G0", "G1", "G2", "G3":
		r.travel(code, words)
	case "G10":
		r.Retracted = true
		r.BackMM, r.From, r.FromZ, r.Fed = 1, r.To, r.Z, -1
		r.moves = append(r.moves, r.Move)
	case "G11":
		r.Retracted, r.BackMM = false, 0
	case "G90", "G91":
		r.relative = code == "G91"
	case "G92":
		r.E = words['E']
	case "M82", "M83":
		r.relativeE = code == "M83"
	case "M106", "M107":
		r.Fan = words['S']
	}
	if tool, err := strconv.Atoi(code[1:]); code[0] == 'T' && err == nil {
		r.Tool, r.BackMM = tool, 0
	}
}

func (r *reader) travel(code string, words map[byte]float64) {
	axis := func(letter byte, old float64, relative bool) float64 {
		value, ok := words[letter]
		if relative {
			return old + value
		} else if ok {
			return value
		}
		return old
	}
	from, end := r.To, complex(axis('X', real(r.To), r.relative), axis('Y', imag(r.To), r.relative))
	fed := axis('E', r.E, r.relative || r.relativeE) - r.E
	r.FromZ, r.Z, r.Feed, r.E = r.Z, axis('Z', r.Z, r.relative), axis('F', r.Feed, false), r.E+fed
	corners := []complex128{end}
	if centre := from + complex(words['I'], words['J']); code > "G1" && centre != from {
		turn := complex(0, map[string]float64{"G2": -1, "G3": 1}[code])
		sweep := math.Mod(imag(turn)*cmplx.Phase((end-centre)/(from-centre))+2*math.Pi-1e-9, 2*math.Pi)
		n := math.Ceil(sweep / 0.05)
		corners = nil
		for i := 1.0; i < n; i++ {
			corners = append(corners, centre+(from-centre)*cmplx.Exp(turn*complex(sweep*i/n, 0)))
		}
		corners = append(corners, end)
	}
	if fed < 0 || from == end && len(corners) == 1 {
		r.UnlaidMM += fed
		r.BackMM = max(r.BackMM-fed, 0)
		if r.BackMM > 12 { // the filament is being changed
			r.BackMM = 0
		}
	}
	for _, corner := range corners {
		r.From, r.To, r.Fed = r.To, corner, fed/float64(len(corners))
		r.moves = append(r.moves, r.Move)
	}
}

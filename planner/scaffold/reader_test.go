package scaffold_test

// The checker's reader. It shares no code with the product.

import (
	"math"
	"math/cmplx"
	"regexp"
	"strconv"
	"strings"
)

type xy = complex128

// A move is a straight piece of a G0 to G3, with the machine's state after it.
type move struct {
	from, to       xy
	fromZ, z       float64
	fed, feed, fan float64
	backMM         float64 // by which the filament is retracted
	tool           int
	feature, label string
	block          string // "WAVE_OVERHANG", "SUPPORT" or ""
	line           int
}

func (m *move) length() float64 { return cmplx.Abs(m.to - m.from) }
func (m *move) lays() bool      { return m.fed > 0 && m.from != m.to }
func (m *move) added() bool     { return m.block == "SUPPORT" }

func (m *move) distance(p xy) float64 {
	along := m.to - m.from
	return cmplx.Abs(p - m.from - along*complex(min(max(real((p-m.from)/along), 0), 1), 0))
}

func (m *move) points(stepMM float64) (points []xy) {
	n := math.Ceil(m.length() / stepMM)
	for i := 0.0; i <= n; i++ {
		points = append(points, m.from+(m.to-m.from)*complex(i/n, 0))
	}
	return points
}

type reader struct {
	move
	e                   float64
	relative, relativeE bool
	moves               []move
}

var (
	labelPattern = regexp.MustCompile(`^(; ?(stop |start )?printing object|;MESH:|EXCLUDE_OBJECT_(START|END)|M486 S|M62[45])`)
	blockPattern = regexp.MustCompile(`^; (WAVE_OVERHANG|SUPPORT)_(START|END)`)
)

func read(text string) []move {
	var r reader
	for line := range strings.Lines(text) {
		r.line++
		line = strings.TrimSpace(line)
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
			r.feature = name
		}
	}
	if labelPattern.MatchString(line) {
		r.label = line
	}
	if found := blockPattern.FindStringSubmatch(line); found != nil {
		r.block = map[string]string{"START": found[1]}[found[2]]
	}
}

func (r *reader) run(code string, words map[byte]float64) {
	switch code {
	case "G0", "G1", "G2", "G3":
		r.travel(code, words)
	case "G10":
		r.backMM, r.from, r.fromZ, r.fed = 1, r.to, r.z, -1
		r.moves = append(r.moves, r.move)
	case "G11":
		r.backMM = 0
	case "G90", "G91":
		r.relative = code == "G91"
	case "G92":
		r.e = words['E']
	case "M82", "M83":
		r.relativeE = code == "M83"
	case "M106", "M107":
		r.fan = words['S']
	}
	if tool, err := strconv.Atoi(code[1:]); code[0] == 'T' && err == nil {
		r.tool, r.backMM = tool, 0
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
	from, end := r.to, complex(axis('X', real(r.to), r.relative), axis('Y', imag(r.to), r.relative))
	fed := axis('E', r.e, r.relative || r.relativeE) - r.e
	r.fromZ, r.z, r.feed, r.e = r.z, axis('Z', r.z, r.relative), axis('F', r.feed, false), r.e+fed
	corners := []xy{end}
	if centre := from + complex(words['I'], words['J']); code > "G1" && centre != from {
		turn := complex(0, map[string]float64{"G2": -1, "G3": 1}[code])
		sweep := math.Mod(imag(turn)*cmplx.Phase((end-centre)/(from-centre))+2*math.Pi-1e-9, 2*math.Pi)
		n := math.Ceil(sweep / 0.1)
		corners = nil
		for i := 1.0; i < n; i++ {
			corners = append(corners, centre+(from-centre)*cmplx.Exp(turn*complex(sweep*i/n, 0)))
		}
		corners = append(corners, end)
	}
	if fed < 0 || from == end && len(corners) == 1 {
		r.backMM = max(r.backMM-fed, 0)
		if r.backMM > 12 { // the filament is being changed
			r.backMM = 0
		}
	}
	for _, corner := range corners {
		r.from, r.to, r.fed = r.to, corner, fed/float64(len(corners))
		r.moves = append(r.moves, r.move)
	}
}

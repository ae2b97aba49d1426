package gcode

import (
	"math"

	"gproxy/geom"
)

const (
	// ExactDecimals keeps whatever precision a job had.
	ExactDecimals = 9
	eDecimals     = 5
)

// Writer builds G-code in a job's own modes and line ending. It runs every line
// that it writes, so what it knows of the machine is what the text says.
type Writer struct {
	Text   []byte
	State  State
	Ending string
	// Ran, if set, is given each line after State has run it.
	Ran func(line *Line, effect Effect)

	line Line
}

// Raw writes a whole line as it is.
func (w *Writer) Raw(line []byte) {
	start := len(w.Text)
	w.Text = append(w.Text, line...)
	w.run(start)
}

func (w *Writer) run(start int) {
	w.line.Parse(w.Text[start:])
	effect := w.State.Apply(&w.line)
	if w.Ran != nil {
		w.Ran(&w.line, effect)
	}
}

// Command writes a line made of a code and its words.
func (w *Writer) Command(code Code, words ...Word) {
	w.EndLastLine()
	start := len(w.Text)
	w.Text = AppendLine(w.Text, code, w.Ending, words...)
	w.run(start)
}

// Say writes a line that has no ending yet, unless it is empty.
func (w *Writer) Say(line string) {
	if line != "" {
		w.EndLastLine()
		w.Raw([]byte(line + w.Ending))
	}
}

// EndLastLine mends a text that ends without a line ending.
func (w *Writer) EndLastLine() {
	if n := len(w.Text); n > 0 && w.Text[n-1] != '\n' && w.Text[n-1] != '\r' {
		w.Text = append(w.Text, w.Ending...)
	}
}

// SetFan sets the part fan to a level from 0 to 1, unless it is there already or could not be put back.
func (w *Writer) SetFan(level float64) {
	if w.State.FanKnown && math.Abs(level-w.State.Fan) > 1e-6 {
		w.Command(M|106, w.State.FanWord(level))
	}
}

// Move writes a G1 to a point, with X and Y to so many decimals. It leaves out
// what does not change. A feed of 0 keeps the one in force.
func (w *Writer) Move(to geom.Point, decimals int, eMM, feedMMS float64) {
	s := &w.State
	origin := s.Shift
	if s.Relative {
		origin = s.Position
	}
	from, to := s.Position.Sub(origin), to.Sub(origin)
	words, unitMM := make([]Word, 0, 5), s.UnitMM()
	if differs(from.X, to.X, decimals) || differs(from.Y, to.Y, decimals) {
		words = append(words, Word{'X', to.X / unitMM, decimals}, Word{'Y', to.Y / unitMM, decimals})
	}
	if differs(from.Z, to.Z, ExactDecimals) {
		words = append(words, Word{'Z', to.Z / unitMM, ExactDecimals})
	}
	if eMM != 0 {
		if !s.RelativeE() {
			eMM += s.EMM
		}
		words = append(words, Word{'E', eMM / unitMM, eDecimals})
	}
	if len(words) == 0 {
		return
	}
	if feedMMS != 0 && differs(feedMMS, s.FeedMMS, 6) {
		words = append(words, s.FeedWord(feedMMS))
	}
	w.Command(G1, words...)
}

func differs(a, b float64, decimals int) bool { return Round(a, decimals) != Round(b, decimals) }

// Dwell waits for at least so long.
func (w *Writer) Dwell(seconds float64) {
	switch ms := math.Ceil(seconds * 1000); {
	case ms <= 0:
	case w.State.Dialect.DwellPSeconds:
		w.Command(G|4, Word{'P', ms / 1000, 3})
	default:
		w.Command(G|4, Word{'P', ms, 0})
	}
}

// RestoreModes gives the machine the job's own E coordinate and feeds, after added moves.
func (w *Writer) RestoreModes(job *State) {
	if job.Known.Has(AxisE) && differs(job.EMM, w.State.EMM, ExactDecimals) {
		w.Command(G|92, Word{'E', job.EMM / job.UnitMM(), ExactDecimals})
	}
	if job.RapidFeedMMS != 0 && job.RapidFeedMMS != w.State.RapidFeedMMS {
		w.Command(G0, job.FeedWord(job.RapidFeedMMS))
	}
	if job.FeedMMS != 0 && job.FeedMMS != w.State.FeedMMS {
		w.Command(G1, job.FeedWord(job.FeedMMS))
	}
}

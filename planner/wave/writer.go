package wave

import (
	"math"

	"gproxy/gcode"
)

const (
	xyzDecimals = 3
	eDecimals   = 5
	// restoreDecimals keeps whatever precision the job had.
	restoreDecimals = 9
	// shortTravelMM is crossed without retracting, as slicers do by default.
	shortTravelMM = 2
)

// A writer builds a layer's new text. It runs every line that it writes, so
// what it knows of the machine is what the text says.
type writer struct {
	text   []byte
	state  gcode.State
	style  style
	habits habits // fixed for the layer, so that added travels teach nothing
	ending string
	line   gcode.Line
	clock  clock
}

// raw writes a whole line as it is.
func (w *writer) raw(line []byte) {
	start := len(w.text)
	w.text = append(w.text, line...)
	w.ran(start)
}

func (w *writer) ran(start int) {
	w.line.Parse(w.text[start:])
	effect := w.state.Apply(&w.line)
	w.style.note(&w.line, effect, &w.state)
	w.clock.run(&w.line, effect, &w.state)
}

func (w *writer) command(code gcode.Code, words ...gcode.Word) {
	w.endLastLine()
	start := len(w.text)
	w.text = gcode.AppendLine(w.text, code, w.ending, words...)
	w.ran(start)
}

// say writes a line that has no ending yet, unless it is empty.
func (w *writer) say(line string) {
	if line != "" {
		w.endLastLine()
		w.raw([]byte(line + w.ending))
	}
}

// endLastLine mends a file that ends without a line ending.
func (w *writer) endLastLine() {
	if n := len(w.text); n > 0 && w.text[n-1] != '\n' && w.text[n-1] != '\r' {
		w.text = append(w.text, w.ending...)
	}
}

func (w *writer) setTags(want tags) {
	for which, line := range want {
		if line != w.style.tags[which] {
			w.say(line)
		}
	}
}

func (w *writer) setFan(level float64) {
	if w.state.FanKnown && math.Abs(level-w.state.Fan) > 1e-6 {
		w.command(gcode.M|106, w.state.FanWord(level))
	}
}

// move writes a G1 that leaves out the axes and feed that do not change.
func (w *writer) move(to gcode.Point, decimals int, eMM, feedMMS float64) {
	s := &w.state
	words := make([]gcode.Word, 0, 5)
	from, to := s.Position.Sub(s.Shift), to.Sub(s.Shift)
	if differs(from.X, to.X, decimals) || differs(from.Y, to.Y, decimals) {
		words = append(words, gcode.Word{Letter: 'X', Value: to.X, Decimals: decimals}, gcode.Word{Letter: 'Y', Value: to.Y, Decimals: decimals})
	}
	if differs(from.Z, to.Z, restoreDecimals) {
		words = append(words, gcode.Word{Letter: 'Z', Value: to.Z, Decimals: restoreDecimals})
	}
	if eMM != 0 {
		if !s.RelativeE() {
			eMM += s.EMM
		}
		words = append(words, gcode.Word{Letter: 'E', Value: eMM, Decimals: eDecimals})
	}
	if len(words) == 0 {
		return
	}
	if feedMMS != 0 && differs(feedMMS, s.FeedMMS, 6) {
		words = append(words, s.FeedWord(feedMMS))
	}
	w.command(gcode.G1, words...)
}

func differs(a, b float64, decimals int) bool {
	return gcode.Round(a, decimals) != gcode.Round(b, decimals)
}

// extrude lays a straight bead. One too short to write is left out, since it would be a blob.
func (w *writer) extrude(to gcode.Point, ePerMM, feedMMS float64) {
	const leastMM = 0.003
	if lengthMM := distance(w.state.Position, to); lengthMM >= leastMM {
		w.move(to, xyzDecimals, lengthMM*ePerMM, feedMMS)
	}
}

// travel goes to a point the way the job would: retracted and lifted, unless it is near.
func (w *writer) travel(to gcode.Point, decimals int, feedMMS float64) {
	h, from := &w.habits, w.state.Position
	far := distance(from, to) > shortTravelMM
	z := max(from.Z, to.Z)
	if far {
		w.retract(gcode.G|10, -h.retractMM, h.retractMMS)
		z += h.liftMM
	}
	w.move(gcode.Point{X: from.X, Y: from.Y, Z: z}, decimals, 0, h.liftMMS)
	w.move(gcode.Point{X: to.X, Y: to.Y, Z: z}, decimals, 0, feedMMS)
	w.move(to, decimals, 0, h.liftMMS)
	if far {
		w.retract(gcode.G|11, h.retractMM, h.primeMMS)
	}
}

func (w *writer) retract(firmware gcode.Code, eMM, feedMMS float64) {
	if w.habits.firmwareRetracts {
		w.command(firmware)
		return
	}
	w.move(w.state.Position, restoreDecimals, eMM, feedMMS)
}

func (w *writer) dwell(seconds float64) {
	if ms := math.Ceil(seconds * 1000); ms > 0 {
		w.command(gcode.G|4, gcode.Word{Letter: 'P', Value: ms})
	}
}

// restore gives the machine the job's own position, E and feed.
func (w *writer) restore(job *gcode.State) {
	w.travel(job.Position, restoreDecimals, w.habits.travelMMS)
	if job.Known.Has(gcode.AxisE) && differs(job.EMM, w.state.EMM, restoreDecimals) {
		w.command(gcode.G|92, gcode.Word{Letter: 'E', Value: job.EMM, Decimals: restoreDecimals})
	}
	if job.RapidFeedMMS != 0 && job.RapidFeedMMS != w.state.RapidFeedMMS {
		w.command(gcode.G0, job.FeedWord(job.RapidFeedMMS))
	}
	if job.FeedMMS != 0 && job.FeedMMS != w.state.FeedMMS {
		w.command(gcode.G1, job.FeedWord(job.FeedMMS))
	}
}

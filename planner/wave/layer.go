package wave

import (
	"iter"

	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/splice"
)

// A layer is the text from one layer's first bead up to the next layer's.
type layer struct {
	start splice.TimedJob // before the first line
	text  []byte
	ends  []int32 // of each line in text
}

func (l *layer) add(raw []byte) {
	l.text = append(l.text, raw...)
	l.ends = append(l.ends, int32(len(l.text)))
}

func (l *layer) restart() { l.text, l.ends = l.text[:0], l.ends[:0] }

// lines parses the layer again. The Line is reused.
func (l *layer) lines() iter.Seq2[int, *gcode.Line] {
	return func(yield func(int, *gcode.Line) bool) {
		var line gcode.Line
		start := int32(0)
		for i, end := range l.ends {
			line.Parse(l.text[start:end])
			start = end
			if !yield(i, &line) {
				return
			}
		}
	}
}

// An owner is whose plastic a bead is. No path moves from one to another.
type owner struct {
	tool  int
	label string
}

// A bead is a move that lays plastic.
type bead struct {
	gcode.Move
	owner
	line int
	fan  float64
	tags *splice.Tags
	// plain says that the bead is in millimetres, between known absolute points.
	plain  bool
	lostBy string // the command that left its position unknown, if one did
	// fenced says that the travel before the bead must stay, since a command on the way depends on it.
	fenced bool

	removed []span  // the stretches that leave this place in the file
	then    []*plan // the waves to lay after the bead
}

// A span is a stretch of a move, in fractions of it.
type span struct{ from, to float64 }

func (b *bead) ePerMM() float64 { return b.EMM / b.LengthMM }

// beads are those of a layer, with the chains that they make.
type beads struct {
	all    []bead
	chains []chain
}

// A chain is the beads from start up to end, laid without a break.
type chain struct {
	start, end int
	box        geom.Box // round them, with room to spare for arcs
	// seam closes a loop that stops short. It is nil if the chain is open.
	seam *geom.Segment
}

func chainsOf(beads []bead) (chains []chain) {
	for start, end := 0, 0; start < len(beads); start = end {
		box := geom.Box{Min: beads[start].From, Max: beads[start].From}
		for ; end < len(beads) && (end == start || beads[end].From == beads[end-1].To); end++ {
			b := &beads[end]
			box.Grow(b.To)
			if b.IsArc() {
				box.Join(geom.Box{Min: b.From, Max: b.From}.Padded(b.LengthMM))
			}
		}
		c := chain{start: start, end: end, box: box}
		if seam := (geom.Segment{A: beads[end-1].To, B: beads[start].From}); geom.Distance(seam.A, seam.B) < support.MostSeamMM {
			c.seam = new(seam)
		}
		chains = append(chains, c)
	}
	return chains
}

// near yields the chains that may reach into a box.
func (b *beads) near(box geom.Box) iter.Seq[*chain] {
	return func(yield func(*chain) bool) {
		for i := range b.chains {
			if b.chains[i].box.Overlaps(box) && !yield(&b.chains[i]) {
				return
			}
		}
	}
}

func (l *layer) beads() *beads {
	all := make([]bead, 0, len(l.ends))
	job, fenced := l.start.Job, false
	current := new(splice.Tags)
	for i, line := range l.lines() {
		effect := job.Run(line)
		s := &job.State
		if effect != gcode.Moved || !s.Move.Extrudes() {
			fenced = fenced || fences(line, effect) || s.Relative
			continue
		}
		if *current != job.Tags {
			current = new(job.Tags)
		}
		plain := job.Plain(line)
		all = append(all, bead{
			Move: s.Move, owner: owner{s.Tool, job.Label}, line: i, fan: s.Fan, tags: current,
			plain: plain, fenced: fenced || !plain,
		})
		fenced = !plain
		if !s.Move.Known.Has(gcode.AxesXYZ) {
			all[len(all)-1].lostBy = job.LostBy()
		}
	}
	return &beads{all, chainsOf(all)}
}

// fences reports whether a line may need the nozzle where the job put it. Moves and
// the settings that slicers scatter between them do not.
func fences(line *gcode.Line, effect gcode.Effect) bool {
	switch line.Code {
	case gcode.G | 92:
		return line.Letters != gcode.LettersOf("E")
	case gcode.G0, gcode.G1, gcode.G2, gcode.G3, gcode.G | 10, gcode.G | 11, gcode.G | 17, gcode.Blank, gcode.Extended,
		gcode.M | 73, gcode.M | 104, gcode.M | 106, gcode.M | 107, gcode.M | 117, gcode.M | 201, gcode.M | 204, gcode.M | 205,
		gcode.M | 566, gcode.M | 572, gcode.M | 900:
		return effect == gcode.Lost || planner.BoundsObject(line)
	}
	return true
}

// travels reports whether a line that is not a bead moves the nozzle or the filament.
func travels(line *gcode.Line) bool {
	return line.Code.IsMove() || line.Traits().Has(gcode.Retracts|gcode.Primes)
}

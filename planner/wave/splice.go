package wave

import (
	"cmp"
	"slices"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner/splice"
)

// leastPieceMM is the shortest remnant of a cut bead that is worth a travel.
const leastPieceMM = 0.15

// kept returns what is left of the bead where it stands.
func (b *bead) kept() (spans []span) {
	slices.SortFunc(b.removed, func(x, y span) int { return cmp.Compare(x.from, y.from) })
	from := 0.0
	for _, gap := range append(b.removed, span{1, 1}) {
		// A remnant at either end continues a path, so it needs no travel.
		if lengthMM := (gap.from - from) * b.LengthMM; lengthMM >= leastPieceMM || lengthMM > 0 && (from == 0 || gap.from == 1) {
			spans = append(spans, span{from, gap.from})
		}
		from = max(from, gap.to)
	}
	return spans
}

func (b *bead) losesStart() bool {
	return slices.ContainsFunc(b.removed, func(s span) bool { return s.from == 0 })
}

// strays reports whether the nozzle ends the bead somewhere else than in the job.
func (b *bead) strays() bool {
	return len(b.then) > 0 || slices.ContainsFunc(b.removed, func(s span) bool { return s.to == 1 })
}

// A splicer writes a layer again with its plans in place. The job's own
// state is restored before any line that relies on it.
type splicer struct {
	*splice.Writer
	features splice.Features
	adrift   bool // the writer's position, E or feed is not the job's
}

// splice gives write the layer's new text, a part at a time, and returns the Writer that made it.
func (l *layer) splice(beads []bead, profile *splice.Profile, write func(text []byte) error) (*splice.Writer, error) {
	const partBytes = 64 << 10
	s := splicer{features: profile.Features}
	skipTravel := false
	for i, line := range l.lines() {
		if i == 0 {
			s.Writer = splice.NewWriter(&l.start, profile, line.Ending())
		}
		if len(s.Text) > partBytes {
			if err := write(s.Text); err != nil {
				return nil, err
			}
			s.Text = s.Text[:0]
		}
		if len(beads) == 0 || i < beads[0].line {
			s.between(line, skipTravel)
			continue
		}
		b := &beads[0]
		s.bead(line, b)
		beads = beads[1:]
		skipTravel = len(beads) > 0 && !beads[0].fenced && (b.strays() || beads[0].losesStart())
		if !skipTravel {
			s.rejoin()
		}
	}
	return s.Writer, write(s.Text)
}

// between handles a line that is not a bead. Travels to and from plastic that is gone are dropped with it.
func (s *splicer) between(line *gcode.Line, skipTravel bool) {
	if skipTravel && travels(line) {
		s.Skip(line)
		s.adrift = true
		return
	}
	s.Keep(line)
}

func (s *splicer) bead(line *gcode.Line, b *bead) {
	if len(b.removed) == 0 {
		s.rejoin()
		s.Keep(line)
	} else {
		for _, kept := range b.kept() {
			s.piece(piece{b, kept}, s.Habits().TravelMMS, b.FeedMMS)
		}
		s.Skip(line)
		s.adrift = true
	}
	for _, p := range b.then {
		s.waves(p)
		s.adrift = true
	}
}

func (s *splicer) rejoin() {
	if s.adrift {
		s.Restore()
		s.adrift = false
	}
}

func (s *splicer) piece(p piece, travelMMS, feedMMS float64) {
	s.Travel(p.At(p.from), travelMMS)
	for _, chord := range p.AppendChords(nil, p.from, p.to) {
		s.Extrude(chord.B, p.ePerMM(), feedMMS)
	}
}

// waves writes a plan's tracks, then the slicer's paths that lean on them.
func (s *splicer) waves(p *plan) {
	s.Say("; " + splice.WaveStart)
	s.SetFan(p.fan)
	s.SetTags(s.Job.Tags.For(s.features.Overhang, p.WidthMM, p.volumeMM3PerMM()/p.WidthMM))
	s.strokes(p)
	s.Say("; " + splice.WaveEnd)
	for _, later := range slices.Concat(p.walls, p.unreached) {
		s.SetTags(*later.tags)
		s.SetFan(max(p.fan, later.fan))
		s.piece(later, p.TravelMMS, min(later.FeedMMS, cmp.Or(p.WallMMS, later.FeedMMS)))
	}
	s.SetTags(s.Job.Tags)
	s.SetFan(s.Job.State.Fan)
}

func (s *splicer) strokes(p *plan) {
	ePerMM := p.volumeMM3PerMM() / p.tool.MM3PerE
	at := func(point geom.Point) geom.Point { return geom.Point{X: point.X, Y: point.Y, Z: p.z} }
	for _, stroke := range p.strokes {
		s.Dwell(stroke.waitS)
		if !stroke.joined {
			s.Travel(at(stroke.First()), p.TravelMMS)
		}
		for _, point := range stroke.Path {
			s.Extrude(at(point), ePerMM, p.SpeedMMS)
		}
		s.ShowProgress()
	}
}

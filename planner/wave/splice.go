package wave

import (
	"cmp"
	"slices"
	"strconv"

	"gproxy/gcode"
	"gproxy/geom"
)

const (
	// leastPieceMM is the shortest remnant of a cut bead that is worth a travel.
	leastPieceMM = 0.15
	// progressEveryS is how often the job's progress line is repeated within waves.
	progressEveryS = 60
)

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

// A splicer writes a layer again with its plans in place. The job's own state
// runs beside the writer's, and is restored before any line that relies on it.
type splicer struct {
	writer
	job      job
	jobClock clock
	adrift   bool // the writer's position, E or feed is not the job's
	delays   []Delay
	addedS   float64
}

// splice returns the new text of the layer, its number of lines, and delays counted from its first line.
func (l *layer) splice(beads []bead, h habits) (text []byte, lines int, delays []Delay) {
	s := splicer{
		writer: writer{Writer: gcode.Writer{State: l.start.state}, style: l.start.style, habits: h, clock: newClock(l.start.limits)},
		job:    l.start, jobClock: newClock(l.start.limits),
	}
	s.Ran = s.ran
	skipTravel := false
	for i, line := range l.lines() {
		if i == 0 {
			s.Ending = line.Ending()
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
	s.clock.Stop()
	s.jobClock.Stop()
	s.noteDelay(0)
	return s.Text, s.clock.lines, s.delays
}

func (s *splicer) runJob(line *gcode.Line) { s.jobClock.run(line, s.job.run(line), &s.job.state) }

// between handles a line that is not a bead. Travels to and from plastic that is gone are dropped with it.
func (s *splicer) between(line *gcode.Line, skipTravel bool) {
	s.runJob(line)
	if skipTravel && travels(line) {
		s.adrift = true
		return
	}
	if line.Code == gcode.M|73 {
		s.noteDelay(1)
	}
	s.Raw(line.Raw)
}

func (s *splicer) bead(line *gcode.Line, b *bead) {
	if len(b.removed) == 0 {
		s.rejoin()
		s.Raw(line.Raw)
	} else {
		for _, kept := range b.kept() {
			s.piece(piece{b, kept}, s.habits.travelMMS)
		}
		s.adrift = true
	}
	s.runJob(line)
	for _, p := range b.then {
		s.waves(p)
		s.adrift = true
	}
}

func (s *splicer) rejoin() {
	if s.adrift {
		s.restore(&s.job.state)
		s.adrift = false
	}
}

func (s *splicer) piece(p piece, travelMMS float64) {
	s.travel(p.At(p.from), xyzDecimals, travelMMS)
	for _, chord := range appendChords(nil, &p.Move, p.from, p.to) {
		s.extrude(chord.B, p.ePerMM(), p.FeedMMS)
	}
}

// waves writes a plan's tracks, then the slicer's paths that lean on them.
func (s *splicer) waves(p *plan) {
	s.Say("; " + startMark)
	s.SetFan(p.fan)
	own := s.job.style.tags
	number := func(value float64) string { return strconv.FormatFloat(value, 'g', 3, 64) }
	s.setTags(tags{
		tagType:   own.with(tagType, cmp.Or(s.job.style.feature, "Overhang wall")),
		tagWidth:  own.with(tagWidth, number(p.WidthMM)),
		tagHeight: own.with(tagHeight, number(p.volumeMM3PerMM()/p.WidthMM)),
	})
	s.strokes(p)
	s.Say("; " + endMark)
	for _, later := range slices.Concat(p.walls, p.unreached) {
		s.setTags(*later.tags)
		s.SetFan(max(p.fan, later.fan))
		s.piece(later, p.TravelMMS)
	}
	s.setTags(own)
	s.SetFan(s.job.state.Fan)
	s.noteDelay(1)
}

func (s *splicer) strokes(p *plan) {
	ePerMM, shownS := p.volumeMM3PerMM()/p.filamentMM2, s.clock.seconds()
	at := func(point geom.Point) geom.Point { return geom.Point{X: point.X, Y: point.Y, Z: p.z} }
	for _, stroke := range p.strokes {
		s.Dwell(stroke.waitS)
		if !stroke.joined {
			s.travel(at(stroke.first()), xyzDecimals, p.TravelMMS)
		}
		for _, point := range stroke.path {
			s.extrude(at(point), ePerMM, p.SpeedMMS)
		}
		if nowS := s.clock.seconds(); nowS-shownS >= progressEveryS {
			shownS = nowS
			s.noteDelay(1)
			for _, line := range s.job.style.progress {
				s.Say(line)
			}
		}
	}
}

// noteDelay records the time added since the last call, at a line counted from the last one written.
func (s *splicer) noteDelay(ahead int) {
	addedS := s.clock.seconds() - s.jobClock.seconds()
	if addedS != s.addedS {
		s.delays = append(s.delays, Delay{s.clock.lines + ahead, addedS - s.addedS})
		s.addedS = addedS
	}
}

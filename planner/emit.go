package planner

import (
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
)

// Decimals of the points and amounts that a split adds.
const (
	SplitDecimals  = 4
	splitEDecimals = 5
)

var splitLetters = gcode.LettersOf("XYZEFIJ")

// emitMove appends a move as its stretches ask.
func (p *Planner) emitMove(dst []byte, line *gcode.Line) []byte {
	d := &p.decision
	if p.observe || len(d.Stretches) == 0 {
		return p.emitLast(dst, line, &Stretch{}, &parts{})
	}
	if len(d.Stretches) > 1 && !CanSplit(&p.state, line) {
		p.flatten()
	}
	done := parts{end: p.state.Move.From}
	last := len(d.Stretches) - 1
	for i := range last {
		if stretch, next := &d.Stretches[i], &d.Stretches[i+1]; stretch.Cut || p.feedFor(next) != p.feedFor(stretch) || p.fanFor(next) != p.fanFor(stretch) {
			dst = p.emitPart(dst, line, stretch, &done)
		}
	}
	return p.emitLast(dst, line, &d.Stretches[last], &done)
}

// CanSplit reports whether the move is a plain line, or an arc about a given centre, between known points.
func CanSplit(s *gcode.State, line *gcode.Line) bool {
	return (line.Code == gcode.G1 || line.Code.IsMove() && s.Move.IsArc() && line.Has('X') && line.Has('Y')) &&
		len(line.More()) == 0 && !line.Numbered && line.Letters&^splitLetters == 0 &&
		!s.Relative && !s.Inches && s.Move.Measured && (!line.Has('E') || s.Move.Known.Has(gcode.AxisE))
}

// flatten gives every stretch the slowest feed and the most fan among them.
func (p *Planner) flatten() {
	stretches := p.decision.Stretches
	feedMMS, fan := 0.0, 0.0
	for _, stretch := range stretches {
		if stretch.FeedMMS != 0 && (feedMMS == 0 || stretch.FeedMMS < feedMMS) {
			feedMMS = stretch.FeedMMS
		}
		fan = max(fan, stretch.Fan)
	}
	for i := range stretches {
		stretches[i].FeedMMS, stretches[i].Fan, stretches[i].Cut = feedMMS, fan, false
	}
}

func (p *Planner) feedFor(stretch *Stretch) float64 {
	if stretch.FeedMMS != 0 {
		return stretch.FeedMMS
	}
	return p.state.Move.FeedMMS
}

// fanFor returns the level to send, or 0 for the job's own.
func (p *Planner) fanFor(stretch *Stretch) float64 {
	if p.state.FanKnown && stretch.Fan > p.state.Fan {
		return stretch.Fan
	}
	return 0
}

func (p *Planner) emitFan(dst []byte, line *gcode.Line, stretch *Stretch) []byte {
	fan := p.fanFor(stretch)
	if fan == p.sentFan {
		return dst
	}
	p.sentFan, p.cued, p.touchedFan, p.decision.Changed = fan, false, true, true
	return p.state.AppendFan(dst, max(fan, p.state.Fan), line.Ending())
}

// parts is what the lines that were cut from a move have done of it.
type parts struct {
	count int
	end   geom.Point
	fedMM float64 // only where E is relative
}

// appendCentre appends the I and J of an arc that goes on from them.
func (done *parts) appendCentre(words []gcode.Word, m *gcode.Move) []gcode.Word {
	toCentre := m.Centre.Sub(done.end)
	return append(words, gcode.Word{Letter: 'I', Value: toCentre.X, Decimals: SplitDecimals}, gcode.Word{Letter: 'J', Value: toCentre.Y, Decimals: SplitDecimals})
}

// emitPart appends a new line that runs the move up to the end of stretch.
func (p *Planner) emitPart(dst []byte, line *gcode.Line, stretch *Stretch, done *parts) []byte {
	s := &p.state
	dst = p.emitFan(dst, line, stretch)
	var buffer [7]gcode.Word
	words := buffer[:0]
	end := s.Move.At(stretch.End).Sub(s.Shift)
	for i, value := range [...]float64{end.X, end.Y, end.Z} {
		if line.Has("XYZ"[i]) {
			words = append(words, gcode.Word{Letter: "XYZ"[i], Value: value, Decimals: SplitDecimals})
		}
	}
	if s.Move.IsArc() {
		words = done.appendCentre(words, &s.Move)
	}
	done.count, done.end = done.count+1, end.Add(s.Shift)
	if line.Has('E') {
		e := s.EMM - s.Move.EMM*(1-stretch.End)
		if s.RelativeE() {
			e = gcode.Round(s.Move.EMM*stretch.End-done.fedMM, splitEDecimals)
			done.fedMM += e
		}
		words = append(words, gcode.Word{Letter: 'E', Value: e, Decimals: splitEDecimals})
	}
	// Always stated: the line's own F, if it has one, comes only with the last part.
	p.sentFeedMMS, p.sentMotion, p.decision.Changed = p.feedFor(stretch), gcode.Blank, true
	if p.sentFeedMMS != 0 {
		p.touchedFeed = true
		words = append(words, s.FeedWord(p.sentFeedMMS))
	}
	return gcode.AppendLine(dst, line.Code, line.Ending(), words...)
}

// emitLast appends the line itself, edited only as far as needed.
func (p *Planner) emitLast(dst []byte, line *gcode.Line, stretch *Stretch, done *parts) []byte {
	s := &p.state
	dst = p.emitFan(dst, line, stretch)
	var buffer [4]gcode.Word
	words := buffer[:0]
	if done.count > 0 && s.Move.IsArc() {
		words = done.appendCentre(words, &s.Move)
	}
	if done.fedMM != 0 {
		words = append(words, gcode.Word{Letter: 'E', Value: s.Move.EMM - done.fedMM, Decimals: gcode.ExactDecimals})
	}
	motion := s.Move.Code
	if motion == gcode.G0 && stretch.FeedMMS != 0 && s.Dialect.Rapid != dialect.RapidShared {
		motion = gcode.G1 // the only move that is sure to obey F
	}
	if p.needsFeed(line, motion, stretch) {
		p.touchedFeed = true
		words = append(words, s.FeedWord(p.feedFor(stretch)))
	}
	stated := gcode.Blank
	if motion != s.Move.Code || p.sentMotion != gcode.Blank && p.sentMotion != motion && !line.Code.IsMove() {
		stated = motion
	}
	p.noteMotion(motion, s.Move.Code)
	if len(words) == 0 && stated == gcode.Blank {
		return append(dst, line.Raw...)
	}
	p.decision.Changed = true
	return line.AppendEdited(dst, stated, words...)
}

// needsFeed reports whether the line must be given an F, and records the feed that it leaves in force.
func (p *Planner) needsFeed(line *gcode.Line, motion gcode.Code, stretch *Stretch) bool {
	s := &p.state
	if s.Move.Code == gcode.G0 && s.Dialect.Rapid == dialect.RapidSeparate {
		lost := p.lostRapidFeed
		p.lostRapidFeed = motion != gcode.G0 && (lost || line.Has('F'))
		if motion == gcode.G0 {
			return lost && !line.Has('F') && s.Move.FeedMMS != 0
		}
	}
	inForceMMS := p.sentFeedMMS
	if f, _ := line.Value('F'); f > 0 {
		inForceMMS = s.Move.FeedMMS
	} else if inForceMMS == 0 {
		inForceMMS = s.FeedMMS
	}
	wantMMS := p.feedFor(stretch)
	if wantMMS == 0 {
		return false
	}
	p.sentFeedMMS = wantMMS
	if wantMMS == s.FeedMMS {
		p.sentFeedMMS = 0
	}
	return wantMMS != inForceMMS
}

package gcode

import (
	"math"

	"gproxy/gcode/dialect"
	"gproxy/geom"
)

// Effect is what a line does to the machine's motion.
type Effect uint8

// The effects.
const (
	NoEffect Effect = iota
	Moved           // State.Move holds the move, which may have no length
	Dwelled         // State.DwellS holds the time
	Lost            // the machine may have moved by a path that the line does not show
)

const (
	// MaxCoordinateMM bounds every number in a move. Polar tables add up their turns in X.
	MaxCoordinateMM = 1e7
	// MaxTools is the number of tools whose temperature is tracked.
	MaxTools = 16

	inchMM = 25.4
)

var (
	moveLetters = LettersOf("XYZEFIJKRPS") // S is a laser's power
	axisLetters = LettersOf("XYZE")
)

// State is the modal state of a machine that has run the lines given to Apply.
type State struct {
	Dialect *dialect.Dialect
	Still   []string // commands that do not move, beyond the built-in ones; see IsStill

	Position geom.Point // in the frame of the last homing
	Shift    geom.Point // Position minus the job's own coordinates, from G92
	EMM      float64    // the job's E coordinate
	Known    Axes

	Motion       Code    // what a Bare line does; Blank when unknown
	Relative     bool    // G91
	Inches       bool    // G20
	InverseTime  bool    // G93: F is the inverse of a move's minutes
	FeedMMS      float64 // 0 when unknown
	RapidFeedMMS float64 // where G0 has a feed of its own
	FeedFactor   float64 // M220, with 1 for 100%

	Fan       float64 // the part fan, from 0 to 1
	FanKnown  bool    // a bare M106 is sure to put Fan back; otherwise Fan is a guess
	Tool      int
	Retracted bool              // by G10
	NozzleC   [MaxTools]float64 // targets, with 0 for off or never set
	BedC      float64
	ChamberC  float64

	Move   Move // the last move
	DwellS float64

	relativeE  bool // M83, or G91 where that overrides it
	otherPlane bool // G18 or G19
	bambu      bool // M1002, which opens every Bambu Lab job
	fans       fanHistory
}

// NewState returns the state of a machine that has just started.
func NewState(d *dialect.Dialect) State {
	return State{Dialect: d, FeedFactor: 1, FanKnown: true}
}

// RelativeE reports whether E words are amounts, not positions.
func (s *State) RelativeE() bool {
	return s.relativeE || s.Relative && s.Dialect.Extruder == dialect.ExtruderEither
}

// ModeCommands returns the commands that put a printer in this state's units and distance modes.
func (s *State) ModeCommands() []string {
	commands := []string{"G21", "G90", "M82"}
	for i, on := range []bool{s.Inches, s.Relative, s.relativeE} {
		if on {
			commands[i] = []string{"G20", "G91", "M83"}[i]
		}
	}
	return commands
}

// UnitMM returns the length of one unit in the job's words.
func (s *State) UnitMM() float64 {
	if s.Inches {
		return inchMM
	}
	return 1
}

// FeedWord returns the F word that asks for feedMMS.
func (s *State) FeedWord(feedMMS float64) Word {
	return Word{'F', feedMMS * 60 / s.UnitMM(), 6}
}

// PointWords returns the two words, such as "XY" or "IJ", that give a point or a way in the job's unit.
func (s *State) PointWords(letters string, p geom.Point, decimals int) (first, second Word) {
	return Word{letters[0], p.X / s.UnitMM(), decimals}, Word{letters[1], p.Y / s.UnitMM(), decimals}
}

// FanWord returns the S word of an M106 that asks for a level from 0 to 1.
func (s *State) FanWord(level float64) Word {
	if s.Dialect.FanFraction && level*255 <= 1 {
		return Word{'S', level, 6}
	}
	return Word{'S', level * 255, 3}
}

// AppendFan appends the line that sets the part fan to a level from 0 to 1.
func (s *State) AppendFan(dst []byte, level float64, ending string) []byte {
	return AppendLine(dst, M|106, ending, s.FanWord(level))
}

// Apply runs one line.
func (s *State) Apply(l *Line) Effect {
	if l.Code == Blank {
		return NoEffect
	}
	if l.more == 0 || s.Dialect.OneCodePerLine {
		return s.run(l.Code, l)
	}
	// Modes come first whatever their order, as in "G1 X5 G91".
	effect, motion := NoEffect, Bare
	for i := -1; i < int(l.more); i++ {
		code := l.Code
		if i >= 0 {
			code = l.moreCodes[i]
		}
		if code.IsMove() {
			motion = code
		} else if i < 0 || code.Letter() == G {
			effect = max(effect, s.command(code, l))
		}
	}
	return s.impliedMove(motion, effect, l)
}

func (s *State) run(code Code, l *Line) Effect {
	switch {
	case code.IsMove():
		return s.move(code, l)
	case s.Dialect.OneCodePerLine && code == Bare:
		// Most builds reject the line, and some run it.
		return s.lose()
	case code == Bare:
		return s.impliedMove(Bare, NoEffect, l)
	case !s.Dialect.OneCodePerLine && isMode(code):
		return s.impliedMove(Bare, s.command(code, l), l)
	}
	return s.command(code, l)
}

// impliedMove finishes a line whose axis words, if any, belong to the motion mode.
func (s *State) impliedMove(motion Code, effect Effect, l *Line) Effect {
	if motion == Bare {
		if l.Fault == FaultNone && l.Letters&(axisLetters|bit('F')) == 0 || !onlyModes(l) {
			return effect
		}
		motion = s.Motion
	}
	if effect == Lost {
		s.Motion = motion
		return s.loseFeed()
	}
	return s.move(motion, l)
}

// onlyModes reports whether no command on the line claims its axis words.
func onlyModes(l *Line) bool {
	for _, code := range l.More() {
		if !isMode(code) {
			return false
		}
	}
	return l.Code == Bare || isMode(l.Code)
}

func (s *State) move(code Code, l *Line) Effect {
	s.Motion = code
	if !l.Readable() || l.Letters&^moveLetters != 0 {
		return s.loseFeed()
	}
	unitMM := s.UnitMM()
	m := &s.Move
	*m = Move{}
	m.Code, m.From, m.Known, m.Measured = code, s.Position, s.Known, true
	s.setFeed(l, unitMM)
	if code == Blank {
		if l.Letters&axisLetters != 0 {
			return s.lose()
		}
		return NoEffect
	}
	inRange := true
	if x, ok := l.Value('X'); ok {
		inRange = s.step(AxisX, &s.Position.X, x*unitMM, s.Shift.X)
	}
	if y, ok := l.Value('Y'); ok {
		inRange = s.step(AxisY, &s.Position.Y, y*unitMM, s.Shift.Y) && inRange
	}
	if z, ok := l.Value('Z'); ok {
		inRange = s.step(AxisZ, &s.Position.Z, z*unitMM, s.Shift.Z) && inRange
	}
	m.Measured = s.Known == m.Known // no axis has come from an unknown place
	if e, ok := l.Value('E'); ok {
		inRange = inRange && math.Abs(e) <= MaxCoordinateMM
		s.extrude(e * unitMM)
	}
	if !inRange {
		s.Position, s.EMM = m.From, 0
		return s.lose()
	}
	// One by one: a wide load of what narrow stores have just written stalls the processor.
	m.To.X, m.To.Y, m.To.Z = s.Position.X, s.Position.Y, s.Position.Z
	if code <= G1 {
		if m.Measured {
			m.LengthMM = m.To.Sub(m.From).Norm()
		}
		return Moved
	}
	// Firmwares disagree on P, the number of turns, except that P1 adds nothing that shows in plan.
	if turns, _ := l.Value('P'); s.otherPlane || turns > 1 || !m.Measured || !m.bend(l, unitMM) {
		if l.Letters&^bit('F') != 0 {
			m.Known, m.Measured = m.Known&AxisE, false
			// A firmware that refuses the arc stays where it was.
			s.Known &= AxisE
		}
	}
	return Moved
}

func (s *State) setFeed(l *Line, unitMM float64) {
	feed := &s.FeedMMS
	if s.Move.Code == G0 {
		s.Move.FlatOut = s.Dialect.Rapid == dialect.RapidIgnored
		if s.Dialect.Rapid == dialect.RapidSeparate {
			feed = &s.RapidFeedMMS
		}
	}
	if f, ok := l.Value('F'); ok {
		switch {
		case f > 0 && f <= MaxCoordinateMM && !s.InverseTime:
			*feed = f * unitMM / 60
		case f > 0 && s.InverseTime:
			*feed, s.Move.DurationS = 0, 60/f
		case f > 0 || s.Dialect.Family == dialect.FamilyGRBL:
			*feed = 0
		}
	}
	s.Move.FeedMMS = *feed
}

// step moves one axis, and reports whether it stays in range.
func (s *State) step(axis Axes, position *float64, wordMM, originMM float64) bool {
	if s.Relative {
		originMM = *position
	} else {
		s.Known |= axis
	}
	wordMM += originMM
	*position = wordMM
	return wordMM <= MaxCoordinateMM && wordMM >= -MaxCoordinateMM
}

func (s *State) extrude(eMM float64) {
	if s.RelativeE() {
		s.Move.EMM, s.EMM = eMM, s.EMM+eMM
		s.Move.Known |= AxisE
		return
	}
	if s.Known.Has(AxisE) {
		s.Move.EMM = eMM - s.EMM
	}
	s.EMM = eMM
	s.Known |= AxisE
}

// Forget marks the position unknown, as after a pause at the printer's own display.
func (s *State) Forget() { s.Known = 0 }

func (s *State) lose() Effect {
	s.Forget()
	return Lost
}

// loseFeed is lose for commands that may also set F.
func (s *State) loseFeed() Effect {
	s.FeedMMS, s.RapidFeedMMS = 0, 0
	return s.lose()
}

package queue

import (
	"bytes"
	"math"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
)

// Rewriter changes commands on their way to the controller.
type Rewriter interface {
	// Rewrite appends the line, or the lines that replace it. It sees each command once, in order.
	Rewrite(dst []byte, line *gcode.Line) []byte
	// StrokeKind names the move that Rewrite was last given, for Queue.ChangeFeeds.
	StrokeKind() StrokeKind
	// Reset starts over with a controller that has just been connected or has restarted.
	Reset(*dialect.Dialect)
	// Restore appends the lines, if any, that undo what is changed at the moment.
	Restore(dst []byte, ending string) []byte
	// Discard says that some lines never ran, or that the machine has moved by itself.
	Discard()
}

// Unchanged is the Rewriter that changes nothing.
type Unchanged struct{}

func (Unchanged) Rewrite(dst []byte, line *gcode.Line) []byte { return append(dst, line.Raw...) } //nolint:revive // see Rewriter
func (Unchanged) StrokeKind() StrokeKind                      { return 0 }                        //nolint:revive // see Rewriter
func (Unchanged) Reset(*dialect.Dialect)                      {}                                  //nolint:revive // see Rewriter
func (Unchanged) Restore(dst []byte, _ string) []byte         { return dst }                      //nolint:revive // see Rewriter
func (Unchanged) Discard()                                    {}                                  //nolint:revive // see Rewriter

// Intake turns lines into commands: it rewrites, classifies, times and spells them.
type Intake struct {
	Pace    Pace
	Cuts    bool // long strokes go to the controller in pieces
	Spaced  bool // the controller needs spaces between words
	Storing bool // between M28 and M29
	Shifted bool // G92 has set X or Y since the controller started
	// JobPosition is where the last line admitted has left the machine.
	JobPosition geom.Point
	FileLine    int // the number of the file's line that is being admitted

	queue     *Queue
	rewriter  Rewriter
	state     gcode.State // of a controller that has run every command made so far
	retractMM float64     // the job's last retraction by a move of E alone

	piece    gcode.Line
	replaced []byte
}

// NewIntake returns the intake of a queue.
func NewIntake(q *Queue, rewriter Rewriter) *Intake {
	return &Intake{queue: q, rewriter: rewriter, state: gcode.NewState(dialect.Unknown)}
}

// State returns the modes and the position that the commands so far lead to.
func (in *Intake) State() *gcode.State { return &in.state }

// Reset starts over with a controller that has just started.
func (in *Intake) Reset() {
	d := in.queue.bus.Dialect
	in.state, in.Storing, in.Shifted = gcode.NewState(d), false, false
	in.queue.Planner.from, in.JobPosition = geom.Point{}, geom.Point{}
	in.rewriter.Reset(d)
}

// Lose records that the controller is not where the commands so far would have put it.
func (in *Intake) Lose() {
	in.state.Forget()
	in.rewriter.Discard()
}

// Locate takes the controller's word for where those commands have left it, so that the next stroke can be cut.
func (in *Intake) Locate(at geom.Point) {
	if s := &in.state; in.Cuts && !s.Known.Has(gcode.AxesXY) {
		s.Position.X, s.Position.Y, s.Known = at.X+s.Shift.X, at.Y+s.Shift.Y, s.Known|gcode.AxesXY
		in.queue.Planner.from, in.JobPosition = s.Position, s.Position
	}
}

// IsRetraction reports whether a move of so much filament alone is like the job's own retractions, and so not a purge.
func (in *Intake) IsRetraction(eMM float64) bool {
	const usualMM = 2 // a wipe, or some extra on restarting, makes them differ
	return math.Abs(eMM) <= max(usualMM, 1.5*in.retractMM)
}

// Admit takes a line's number and checksum off, rewrites it and queues what it becomes. It returns the last command, which stands for the line.
func (in *Intake) Admit(l *gcode.Line, from Origin, lane Lane) *Command {
	if in.Storing {
		return in.store(l, from)
	}
	if l.Numbered || l.Checksum != gcode.ChecksumNone {
		l.Unframe()
	}
	in.replaced = in.rewriter.Rewrite(in.replaced[:0], l)
	var last *Command
	if bytes.Equal(in.replaced, l.Raw) {
		last = in.build(l, from)
	} else {
		last = in.pushAllButLast(in.replaced, from, lane)
	}
	in.JobPosition = in.state.Position
	if l.Code != gcode.Blank {
		last.share = 1
	}
	if from == FromFile && len(last.Text) == 0 && last.share == 0 {
		in.queue.retire(last)
	} else {
		in.queue.Push(last, lane)
	}
	return last
}

func (in *Intake) pushAllButLast(lines []byte, from Origin, lane Lane) *Command {
	var last *Command
	plain := true
	for line := range bytes.Lines(lines) {
		in.piece.Parse(line)
		if in.piece.Code == gcode.Blank {
			continue
		}
		if last != nil {
			in.queue.Push(last, lane)
		}
		last = in.build(&in.piece, from)
		plain = plain && last.Plain
	}
	if last == nil {
		in.piece.Parse(nil)
		return in.build(&in.piece, from)
	}
	last.Plain = plain
	return last
}

// Restore queues the lines that undo the rewriter's changes.
func (in *Intake) Restore() {
	in.replaced = in.rewriter.Restore(in.replaced[:0], "\n")
	if len(in.replaced) > 0 {
		in.queue.Push(in.pushAllButLast(in.replaced, FromOwner, InOrder), InOrder)
	}
}

// Insert queues a command that the rewriter never sees.
func (in *Intake) Insert(text string, from Origin, lane Lane) {
	in.piece.Parse([]byte(text))
	in.queue.Push(in.build(&in.piece, from), lane)
}

// store queues a line of an upload as it came.
func (in *Intake) store(l *gcode.Line, from Origin) *Command {
	c := in.queue.NewCommand(from)
	c.Text, c.Stored, c.share = append(c.Text, l.Command()...), true, 1
	in.Storing = !l.Code.Traits().Has(gcode.EndsUpload)
	in.queue.Push(c, InOrder)
	return c
}

// EndUpload closes the file of an upload under way.
func (in *Intake) EndUpload() {
	if in.Storing {
		in.piece.Parse([]byte("M29"))
		in.store(&in.piece, FromOwner)
	}
}

func (in *Intake) build(l *gcode.Line, from Origin) *Command {
	s, c := &in.state, in.queue.NewCommand(from)
	d := s.Dialect
	c.Code, c.FileLine = l.Code, in.FileLine
	if l.Code == gcode.Blank {
		c.Class, c.Plain, c.cost = Setting, true, byteTime
		return c
	}
	jog, _ := l.Jog()
	switch effect := s.Apply(l); {
	case effect == gcode.Moved:
		c.Class, c.Plain, c.Duration = Move, isPlainMove(l, s), in.Pace.duration(s)
		c.Repeatable = !s.Relative && !s.Move.IsArc() && (!l.Has('E') || !s.RelativeE())
		c.Shows = !s.Relative && !s.Inches && (s.Move.From != s.Move.To || !s.Move.Measured)
		c.stroke = in.strokeOf(c, l)
		if s.Move.EMM < 0 && s.Move.LengthMM == 0 {
			in.retractMM = -s.Move.EMM
		}
	case l.Code.IsMove() || l.Code == gcode.Bare && effect == gcode.Lost || len(jog) > 0:
		c.Class = Move
	default:
		in.classify(c, l, effect)
	}
	c.To = s.Position
	if c.Plain && c.Class == Move {
		c.Text = appendShortMove(c.Text, l, in.spaces(l.Code))
	} else {
		c.Text = AppendSpelled(c.Text, l, d)
	}
	if in.Spaced && l.Code.Letter() == gcode.G && l.Readable() {
		c.Text = withSpaceBeforeE(c.Text)
	}
	const mostDigits = 10
	c.Plain = c.Plain && len(c.Text)+framingBytes(d, mostDigits) <= d.LineBytes
	c.cost = max(c.Duration, time.Duration(len(c.Text)+1)*byteTime)
	return c
}

// classify reads any command but a move.
func (in *Intake) classify(c *Command, l *gcode.Line, effect gcode.Effect) {
	d := in.state.Dialect
	c.Traits = l.Traits()
	if effect == gcode.Dwelled {
		c.Duration = seconds(in.state.DwellS)
	}
	if d.Family == dialect.FamilyGRBL {
		in.Shifted = in.Shifted || l.RenumbersXY()
		c.Alone = c.From != FromHost || c.Traits.Has(gcode.WritesEEPROM)
		return
	}
	heaters, targetC := l.Heating(in.state.Tool)
	c.heats = heaters != 0 && targetC != 0 || c.Traits.Has(gcode.WaitsForHeater)
	c.Repeatable = effect == gcode.NoEffect && !c.Traits.Has(gcode.SelectsTool)
	// A filament change blocks where the firmware says "busy:", so its ok ends the pause even if "resumed" is lost.
	c.unparks = c.From != FromOwner && c.Traits.Has(gcode.Resumes) || c.Traits.Has(gcode.ChangesFilament) && d.Acks.Busy
	switch {
	case c.Traits.Has(gcode.Setting):
		c.Class, c.Plain = Setting, true
	case l.Code.Traits().Has(gcode.OpensCardFile) && !d.NoUploads:
		c.Stored, in.Storing = true, c.Traits.Has(gcode.BeginsUpload)
	}
}

// spaces reports whether a move needs spaces between its words. "G0X1" would look like a hexadecimal number to Marlin.
func (in *Intake) spaces(code gcode.Code) bool {
	return in.Spaced || code == gcode.G0 && in.state.Dialect.Family == dialect.FamilyMarlin
}

var (
	lineLetters = gcode.LettersOf("XYZF")
	arcLetters  = gcode.LettersOf("IJR")
	// A printer's moves feed filament, and GRBL's set a laser's power.
	familyLetters = [...]gcode.Letters{dialect.FamilyMarlin: gcode.LettersOf("E"), dialect.FamilyGRBL: gcode.LettersOf("S")}
)

// isPlainMove reports whether the move that state has just run is one that no controller should refuse.
func isPlainMove(l *gcode.Line, state *gcode.State) bool {
	m := &state.Move
	allowed := lineLetters | familyLetters[state.Dialect.Family]
	if m.Code > gcode.G1 {
		allowed |= arcLetters
		if turns, _ := l.Value('P'); turns == 1 && state.Dialect.Family == dialect.FamilyMarlin {
			allowed |= gcode.LettersOf("P") // the spiral lift of Bambu's and Orca's slicers
		}
		// GRBL refuses an arc whose ends are at radii 0.005 mm apart.
		const radiusToleranceMM = 0.004
		if !m.IsArc() || state.Dialect.Family == dialect.FamilyGRBL &&
			(l.Has('R') || math.Abs(geom.Distance(m.To, m.Centre)-m.RadiusMM()) > radiusToleranceMM) {
			return false
		}
	}
	if feed, given := l.Value('F'); given && feed <= 0 {
		return false
	}
	if power, _ := l.Value('S'); power < 0 {
		return false
	}
	return m.Measured && m.FeedMMS > 0 && l.Letters&^allowed == 0 && len(l.More()) == 0
}

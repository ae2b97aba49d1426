package stream

import (
	"bytes"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

// Rewriter changes commands on their way to the controller.
type Rewriter interface {
	// Rewrite appends the line, or the lines that replace it. It sees each command once, in order.
	Rewrite(dst []byte, line *gcode.Line) []byte
	// Reset starts over with a controller that has just been connected or has restarted.
	Reset(*dialect.Dialect)
	// Restore appends the lines, if any, that undo what is changed at the moment.
	Restore(dst []byte, ending string) []byte
	// Discard says that some lines never ran, or that the machine has moved by itself.
	Discard()
}

// unchanged is the Rewriter that changes nothing.
type unchanged struct{}

func (unchanged) Rewrite(dst []byte, line *gcode.Line) []byte { return append(dst, line.Raw...) }
func (unchanged) Reset(*dialect.Dialect)                      {}
func (unchanged) Restore(dst []byte, _ string) []byte         { return dst }
func (unchanged) Discard()                                    {}

// intake turns lines into commands: it rewrites, classifies, times and spells them.
type intake struct {
	hold     *hold
	rewriter Rewriter
	state    gcode.State // of a controller that has run every command made so far
	pace     pace
	spaced   bool    // the controller needs spaces between words
	storing  bool    // between M28 and M29
	feedWord float64 // the F in force after a run of plain G1s, or 0

	line, piece    gcode.Line
	bare, replaced []byte
}

func (in *intake) reset(d *dialect.Dialect, spaced bool) {
	in.state, in.spaced, in.storing, in.feedWord = gcode.NewState(d), spaced, false, 0
	in.rewriter.Reset(d)
}

// lose records that the controller is not where the commands so far would have put it.
func (in *intake) lose() {
	in.state.Forget()
	in.feedWord = 0
	in.rewriter.Discard()
}

// admit rewrites a line and holds what it becomes. It returns the last command, which stands for the line.
func (in *intake) admit(l *gcode.Line, from origin, overtakes bool) *command {
	if in.storing {
		return in.store(l, from)
	}
	if l.Numbered || l.Checksum != gcode.ChecksumNone {
		in.bare = append(in.bare[:0], l.Command()...)
		if comment := l.Comment(); len(comment) > 0 {
			in.bare = append(append(in.bare, ';'), comment...)
		}
		l = &in.line
		l.Parse(in.bare)
	}
	in.replaced = in.rewriter.Rewrite(in.replaced[:0], l)
	var last *command
	if bytes.Equal(in.replaced, l.Raw) {
		last = in.build(l, from)
	} else {
		last = in.holdAllButLast(in.replaced, from)
	}
	last.counted = l.Code != gcode.Blank
	switch {
	case from == fromFile && len(last.text) == 0:
		last.done = true
		in.hold.recycle(last)
	case overtakes:
		in.hold.pushExpress(last)
	default:
		in.hold.push(last)
	}
	return last
}

func (in *intake) holdAllButLast(lines []byte, from origin) *command {
	var last *command
	early := true
	for line := range bytes.Lines(lines) {
		if in.piece.Parse(line); in.piece.Code == gcode.Blank {
			continue
		}
		if last != nil {
			in.hold.push(last)
		}
		last = in.build(&in.piece, from)
		early = early && last.early
	}
	if last == nil {
		in.piece.Parse(nil)
		return in.build(&in.piece, from)
	}
	last.early = early
	return last
}

// restore holds the lines that undo the rewriter's changes.
func (in *intake) restore() {
	if in.replaced = in.rewriter.Restore(in.replaced[:0], "\n"); len(in.replaced) > 0 {
		in.hold.push(in.holdAllButLast(in.replaced, fromOwner))
	}
}

// own makes a command that the rewriter never sees.
func (in *intake) own(text string, from origin) *command {
	in.piece.Parse([]byte(text))
	return in.build(&in.piece, from)
}

// store holds a line of an upload as it came.
func (in *intake) store(l *gcode.Line, from origin) *command {
	c := in.hold.newCommand(from)
	c.text, c.stored, c.counted = append(c.text, l.Command()...), true, true
	in.storing = l.Code != codeM|29
	in.hold.push(c)
	return c
}

// endUpload closes the file of an upload under way, and reports whether there was one.
func (in *intake) endUpload() bool {
	if !in.storing {
		return false
	}
	in.piece.Parse([]byte("M29"))
	in.store(&in.piece, fromOwner)
	return true
}

func (in *intake) build(l *gcode.Line, from origin) *command {
	d := in.state.Dialect
	c := in.hold.newCommand(from)
	if c.code = l.Code; l.Code == gcode.Blank {
		c.class, c.early, c.cost = setting, true, byteTime
		return c
	}
	switch effect := in.state.Apply(l); {
	case effect == gcode.Moved:
		c.class, c.early, c.duration = move, isPlainMove(l, &in.state), in.pace.duration(&in.state)
	case l.Code.IsMove() || l.Code == gcode.Bare && effect == gcode.Lost:
		c.class = move
	case effect == gcode.Dwelled:
		c.duration = seconds(in.state.DwellS)
	case d.Family == dialect.FamilyMarlin:
		in.classifyPrinterCommand(c, l)
	}
	if repeated := in.repeatsFeed(c, l); c.early && c.class == move {
		// "G0X1" must not look like a hexadecimal number.
		c.text = appendShortMove(c.text, l, in.spaced || l.Code == gcode.G0 && d.Family == dialect.FamilyMarlin, repeated)
	} else {
		c.text = appendSpelled(c.text, l, d)
	}
	if d.Family == dialect.FamilyGRBL {
		c.alone = c.class == barrier && (from != fromHost || writesEEPROM(l))
	}
	c.early = c.early && len(c.text)+framingBytes(d) <= d.LineBytes
	c.cost = max(c.duration, time.Duration(len(c.text)+1)*byteTime)
	return c
}

// repeatsFeed reports whether a tiny move can do without its F. GRBL gets it every time:
// without a checksum, the next line's F is all that would mend a damaged one.
func (in *intake) repeatsFeed(c *command, l *gcode.Line) bool {
	feed, given := l.Value('F')
	switch {
	case c.class == setting:
	case !c.early || l.Code != gcode.G1 || c.from == fromOwner || in.spaced || in.state.Dialect.Family == dialect.FamilyGRBL:
		in.feedWord = 0
	case given && feed == in.feedWord && c.duration > 0 && c.duration <= longestTinyMove:
		return true
	case given:
		in.feedWord = feed
	}
	return false
}

func (in *intake) classifyPrinterCommand(c *command, l *gcode.Line) {
	c.heats = heats(l)
	switch {
	case isSetting(l):
		c.class, c.early = setting, true
	case (l.Code == codeM|28 || l.Code == codeM|928) && !in.state.Dialect.NoCard:
		// M928 logs commands to the card and still runs them.
		c.stored, in.storing = true, l.Code == codeM|28
	}
}

// framingBytes is the most that a line number and a checksum add.
func framingBytes(d *dialect.Dialect) int {
	if d.Family == dialect.FamilyGRBL || d.Acks.Unnumbered {
		return 0
	}
	return len("N1000000000 *255")
}

package queue

import (
	"cmp"
	"math"
	"time"

	"gproxy/gcode"
	"gproxy/geom"
)

// plannerSpan is the most that a firmware's planner holds of a table's drawing. With maxAhead
// on top, a pause or a new speed takes hold within 3 s, even if the planner is twice as large as assumed.
const plannerSpan = 1300 * time.Millisecond

const pieceDecimals = 4

var strokeLetters = gcode.LettersOf("XYZFIJR")

// stroke is a table's move that is too long to be given to the firmware whole.
// Pieces are cut off it only as the link takes them, so the rest can still be stopped or given another feed.
type stroke struct {
	gcode.Move
	kind     StrokeKind
	axes     gcode.Letters // those that its line names
	origin   geom.Point    // of its line's coordinates
	relative bool
	unitMM   float64
	spaced   bool

	feedMMS float64 // for the pieces to come; Move.FeedMMS is what later lines count on
	done    float64 // from 0 to 1
}

// StrokeKind is the rewriter's own name for a kind of move that has a speed of its own.
type StrokeKind uint8

func (p *Planner) pieceTime() time.Duration {
	const usualBlocks, shortest = 15, 10 * time.Millisecond // a link carries no more
	return max(plannerSpan/time.Duration(cmp.Or(p.Blocks, usualBlocks)), shortest)
}

// strokeOf returns nil unless the move that the state has just run is one to cut.
func (in *Intake) strokeOf(c *Command, l *gcode.Line) *stroke {
	s := &in.state
	if !in.Cuts || !c.Plain || c.Duration <= 3*in.queue.Planner.pieceTime()/2 || s.Move.FlatOut || l.Letters&^strokeLetters != 0 {
		return nil
	}
	return &stroke{
		Move: s.Move, kind: in.rewriter.StrokeKind(), axes: l.Letters, origin: s.Shift, relative: s.Relative,
		unitMM: s.UnitMM(), spaced: in.spaces(s.Move.Code), feedMMS: s.Move.FeedMMS,
	}
}

// cutPiece puts a piece of the first waiting command, which is a stroke, in front of it. The command itself is the last piece.
func (q *Queue) cutPiece() {
	inOrder := &q.lanes[InOrder]
	whole := inOrder.At(0)
	s := whole.stroke
	pieces := math.Round(float64(whole.Duration) / float64(q.Planner.pieceTime()))
	if pieces <= 1 {
		whole.Text, whole.stroke = s.appendPiece(whole.Text[:0], 1), nil
		if s.feedMMS != s.FeedMMS {
			inOrder.Pop()
			q.pushFront(s.feedCommand(q.NewCommand(FromOwner)))
			inOrder.PushFront(whole)
		}
		return
	}
	piece := q.NewCommand(whole.From)
	piece.Text = s.appendPiece(piece.Text, s.done+(1-s.done)/pieces)
	piece.Code, piece.Class, piece.Plain, piece.Piece, piece.FileLine = whole.Code, Move, true, true, whole.FileLine
	piece.To, piece.share, piece.Repeatable = s.At(s.done), s.done*whole.share, whole.Repeatable
	piece.Duration, piece.cost = whole.Duration/time.Duration(pieces), whole.cost/time.Duration(pieces)
	whole.Duration, whole.cost = whole.Duration-piece.Duration, whole.cost-piece.cost
	q.pushFront(piece)
}

func (q *Queue) pushFront(c *Command) {
	q.count(c, 1)
	q.lanes[InOrder].PushFront(c)
}

// appendPiece appends the move from where the last piece ended to a fraction of the stroke.
func (s *stroke) appendPiece(dst []byte, end float64) []byte {
	decimals := pieceDecimals
	if end == 1 {
		decimals = 6 // the line's own end
	}
	from, to, origin := s.At(s.done), s.At(end), s.origin
	if s.relative {
		origin = s.From
	}
	from, to = from.Sub(origin).Scale(1/s.unitMM), to.Sub(origin).Scale(1/s.unitMM)
	starts := [...]float64{from.X, from.Y, from.Z}
	dst = s.Code.Append(dst)
	for i, value := range [...]float64{to.X, to.Y, to.Z} {
		if s.relative {
			value = gcode.Round(value, decimals) - gcode.Round(starts[i], pieceDecimals) // so that no rounding adds up
		}
		if letter := "XYZ"[i : i+1]; s.axes&gcode.LettersOf(letter) != 0 || s.IsArc() && letter != "Z" {
			dst = s.appendWord(dst, letter[0], value, decimals)
		}
	}
	if s.IsArc() {
		toCentre := s.Centre.Sub(origin).Scale(1 / s.unitMM).Sub(from)
		dst = s.appendWord(s.appendWord(dst, 'I', toCentre.X, pieceDecimals), 'J', toCentre.Y, pieceDecimals)
	}
	s.done = end
	return s.appendWord(dst, 'F', s.feedMMS*60/s.unitMM, 6)
}

func (s *stroke) appendWord(dst []byte, letter byte, value float64, decimals int) []byte {
	if s.spaced {
		dst = append(dst, ' ')
	}
	return gcode.Word{Letter: letter, Value: value, Decimals: decimals}.Append(dst)
}

// feedCommand makes c put back the feed that the stroke's own line would have left in force.
func (s *stroke) feedCommand(c *Command) *Command {
	c.Code, c.Class, c.Plain = gcode.G1, Setting, true
	c.Text = gcode.AppendLine(c.Text, c.Code, "", gcode.Word{Letter: 'F', Value: s.FeedMMS * 60 / s.unitMM, Decimals: 6})
	return c
}

// ChangeFeeds gives what is left of each waiting stroke the feed that change returns for it.
func (q *Queue) ChangeFeeds(change func(kind StrokeKind, feedMMS float64) float64) {
	var added time.Duration
	for i := range q.lanes[InOrder].Len() {
		c := q.lanes[InOrder].At(i)
		if s := c.stroke; s != nil {
			feedMMS := change(s.kind, s.feedMMS)
			c.Duration = seconds(c.Duration.Seconds() * s.feedMMS / feedMMS)
			s.feedMMS, added, c.cost = feedMMS, added+c.Duration-c.cost, c.Duration
		}
		if c.through != 0 {
			c.through += added
		}
	}
	q.pushed += added
}

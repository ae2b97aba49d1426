package queue

import (
	"cmp"
	"math"
	"slices"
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
		whole.Text, whole.stroke = s.spellPiece(whole.Text, 1), nil
		if s.feedMMS != s.FeedMMS {
			// Later lines count on the feed that the stroke's own line would have left in force.
			feed := q.NewCommand(FromOwner)
			feed.Code, feed.Class, feed.Plain = gcode.G1, Setting, true
			feed.Text = gcode.AppendLine(feed.Text, feed.Code, "", s.feedWord(s.FeedMMS))
			inOrder.Pop()
			inOrder.PushFront(feed)
			inOrder.PushFront(whole)
		}
		return
	}
	piece := q.NewCommand(whole.From)
	piece.Text = s.spellPiece(piece.Text, s.done+(1-s.done)/pieces)
	piece.Code, piece.Class, piece.Plain, piece.Piece, piece.FileLine = whole.Code, Move, true, true, whole.FileLine
	piece.To, piece.share, piece.Repeatable = s.At(s.done), s.done*whole.share, whole.Repeatable
	piece.Duration, piece.cost = whole.Duration/time.Duration(pieces), whole.cost/time.Duration(pieces)
	whole.Duration, whole.cost = whole.Duration-piece.Duration, whole.cost-piece.cost
	inOrder.PushFront(piece)
}

// spellPiece overwrites dst with the move from where the last piece ended to a fraction of the stroke.
func (s *stroke) spellPiece(dst []byte, end float64) []byte {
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
	words := make([]gcode.Word, 0, len("XYZIJF"))
	for i, value := range [...]float64{to.X, to.Y, to.Z} {
		if s.relative {
			value = gcode.Round(value, decimals) - gcode.Round(starts[i], pieceDecimals) // so that no rounding adds up
		}
		if letter := "XYZ"[i : i+1]; s.axes&gcode.LettersOf(letter) != 0 || s.IsArc() && letter != "Z" {
			words = append(words, gcode.Word{Letter: letter[0], Value: value, Decimals: decimals})
		}
	}
	if s.IsArc() {
		toCentre := s.Centre.Sub(origin).Scale(1 / s.unitMM).Sub(from)
		words = append(words, gcode.Word{Letter: 'I', Value: toCentre.X, Decimals: pieceDecimals}, gcode.Word{Letter: 'J', Value: toCentre.Y, Decimals: pieceDecimals})
	}
	s.done = end
	dst = gcode.AppendLine(dst[:0], s.Code, "", append(words, s.feedWord(s.feedMMS))...)
	return slices.DeleteFunc(dst, func(c byte) bool { return c == ' ' && !s.spaced })
}

func (s *stroke) feedWord(feedMMS float64) gcode.Word {
	return gcode.Word{Letter: 'F', Value: feedMMS * 60 / s.unitMM, Decimals: 6}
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

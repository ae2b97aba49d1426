// Package trim shortens a sand pattern's travel along the edge, by reordering
// and reversing the strokes between. Every stroke is still drawn once.
//
// It works on sections: plain moves that follow one another. Any other command
// ends a section, and so does a comment that bounds a layer, so that an erasing
// layer stays before the drawing. A section keeps its first and last point.
package trim

import (
	"bytes"
	"io"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/thr"
	"gproxy/geom"
	"gproxy/planner"
)

// Bounds on a section, and so on memory. A longer one is trimmed in parts.
const (
	mostMoves = 100_000
	mostBytes = 8 << 20
)

var plainLetters = gcode.LettersOf("XYFIJR")

// Trimmer rewrites a pattern as a Planner with a table.Rule goes through it.
type Trimmer struct {
	w       io.Writer
	table   *edge.Table
	border  edge.Border
	section section
	// wound is what whole turns, saved so far, add to the file's motor positions.
	wound geom.Point
	out   []byte
}

// section is the moves not yet written.
type section struct {
	state    gcode.State // after the last move
	ending   string
	start    geom.Point
	moves    []move
	text     []byte // as it came
	comments []byte
}

// move is as much of a gcode.Move as it takes to write it, forwards or backwards.
type move struct {
	code       gcode.Code
	edge       bool
	mark       thr.Mark
	to, centre geom.Point
	feedMMS    float64
}

// New returns a Trimmer that writes to w. The table is the rule's, and has no masks.
func New(w io.Writer, table *edge.Table) *Trimmer {
	return &Trimmer{w: w, table: table, border: table.Border()}
}

// Add takes the next line and what the Planner decided, and a nil line at the end.
func (t *Trimmer) Add(line *gcode.Line, d *planner.Decision) error {
	s := &t.section
	t.out = t.out[:0]
	switch {
	case line == nil:
		t.flush()
	case isPlain(line, d):
		if len(s.moves) >= mostMoves || len(s.text) >= mostBytes || (s.state.FeedMMS == 0) != (d.State.FeedMMS == 0) {
			t.flush()
		}
		s.add(line, d)
	case line.Code == gcode.Blank && len(s.moves) > 0 && len(s.text) < mostBytes && !boundsLayer(line.Comment()):
		s.text, s.comments = append(s.text, line.Raw...), append(s.comments, line.Raw...)
	default:
		t.flush()
		t.pass(line, d)
	}
	if len(t.out) == 0 {
		return nil
	}
	_, err := t.w.Write(t.out)
	return err
}

func isPlain(line *gcode.Line, d *planner.Decision) bool {
	if len(d.Stretches) == 0 || !d.State.Move.Known.Has(gcode.AxesXY) {
		return false
	}
	kind := d.Stretches[0].Kind
	return (kind == classify.Drawing || kind == classify.Edge) && (line.Code.IsMove() || line.Code == gcode.Bare) &&
		len(line.More()) == 0 && line.Letters&^plainLetters == 0
}

func boundsLayer(comment []byte) bool {
	comment = bytes.ToUpper(comment)
	return bytes.HasPrefix(comment, []byte("BEGIN ")) || bytes.HasPrefix(comment, []byte("END ")) || bytes.Contains(comment, []byte("LAYER"))
}

func (s *section) add(line *gcode.Line, d *planner.Decision) {
	m := &d.State.Move
	if len(s.moves) == 0 {
		s.start, s.ending = m.From, line.Ending()
	}
	s.state, s.text = *d.State, append(s.text, line.Raw...)
	added := move{code: m.Code, edge: d.Stretches[0].Kind == classify.Edge, mark: thr.MarkOf(line), to: m.To, centre: m.Centre, feedMMS: m.FeedMMS}
	// A repeated point belongs with the move before it.
	if m.From == m.To && !m.IsArc() {
		added.edge = len(s.moves) > 0 && s.moves[len(s.moves)-1].edge
	}
	s.moves = append(s.moves, added)
}

// pass writes a line that is in no section.
func (t *Trimmer) pass(line *gcode.Line, d *planner.Decision) {
	s := d.State
	if d.Effect == gcode.Moved && !s.Relative && t.wound != (geom.Point{}) && len(d.Stretches) > 0 {
		x, y := s.PointWords("XY", s.Position.Add(t.wound).Sub(s.Shift), decimals)
		t.out = line.AppendEdited(t.out, gcode.Blank, x, y)
		return
	}
	if d.Effect == gcode.Lost || line.Traits().Has(gcode.Renumbers) && line.Has('X') && line.Has('Y') {
		t.wound = geom.Point{}
	}
	t.out = append(t.out, line.Raw...)
}

// flush writes the section, as it came unless trimming shortens it.
func (t *Trimmer) flush() {
	s := &t.section
	if len(s.moves) == 0 {
		return
	}
	const worthMM = 1
	moves := t.reorder()
	if t.edgeMM(moves) > t.edgeMM(s.moves)-worthMM {
		moves = nil
	}
	switch {
	case moves != nil:
		t.write(moves)
	case t.wound != geom.Point{}:
		t.write(s.moves)
	default:
		t.out = append(t.out, s.text...)
	}
	s.moves, s.text, s.comments = s.moves[:0], s.text[:0], s.comments[:0]
}

func (t *Trimmer) edgeMM(moves []move) (totalMM float64) {
	at := t.section.start
	for _, m := range moves {
		if m.edge {
			totalMM += t.lengthMM(at, m)
		}
		at = m.to
	}
	return totalMM
}

// lengthMM takes an arc at its chord, which at worst leaves a section as it came.
func (t *Trimmer) lengthMM(from geom.Point, m move) float64 {
	_, ballMM := t.table.Classify(&gcode.Move{From: from, To: m.to})
	return ballMM
}

package planner

import "gproxy/gcode"

// Accel is a change of acceleration, as the words of two M204 lines. The zero value is the job's own.
type Accel struct {
	Want gcode.Word
	Own  gcode.Word // puts the job's back
}

func (a *Accel) isOwn() bool { return a.Want.Letter == 0 && a.Own.Letter == 0 }

// NewAccel returns the change, by a letter of M204, from the job's own acceleration to another.
func NewAccel(letter byte, wantMMS2, ownMMS2 float64) Accel {
	return Accel{gcode.Word{Letter: letter, Value: wantMMS2, Decimals: 3}, gcode.Word{Letter: letter, Value: ownMMS2, Decimals: 3}}
}

// AppendUndo appends the line that puts the job's own back.
func (a Accel) AppendUndo(dst []byte, ending string) []byte {
	return gcode.AppendLine(dst, gcode.M|204, ending, a.Own)
}

// accelSent is what the controller was last told about acceleration.
type accelSent struct {
	changed Accel      // zero when it has the job's
	lastOwn gcode.Word // of the latest change, even one that has been put back
}

// emit appends the line, if any, that takes the controller to an acceleration.
func (a *accelSent) emit(dst []byte, ending string, next Accel) []byte {
	if next == a.changed {
		return dst
	}
	word := a.changed.Own
	a.changed = next
	if !next.isOwn() {
		word, a.lastOwn = next.Want, next.Own
	}
	return gcode.AppendLine(dst, gcode.M|204, ending, word)
}

// doubt is for when lines were dropped, so that the line that put the job's back may not have run.
func (a *accelSent) doubt() {
	if a.lastOwn != (gcode.Word{}) {
		a.changed = Accel{Own: a.lastOwn}
	}
}

// emitAccel gives the move the acceleration that was decided.
func (p *Planner) emitAccel(dst []byte, line *gcode.Line) []byte {
	next := p.decision.Accel
	if p.observe {
		next = Accel{}
	}
	start := len(dst)
	dst = p.accel.emit(dst, line.Ending(), next)
	p.decision.Changed = p.decision.Changed || len(dst) > start
	return dst
}

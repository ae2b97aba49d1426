package gcode

// Presumer gives a print's moves as the job means them. A macro, a filament
// change or a tool change leaves the position unknown, yet a slicer goes on as
// if the nozzle had come back, and often states no Z until the next layer. That
// is good enough to judge a bead by, but no coordinate may be written from it.
type Presumer struct {
	presumed Axes // those that were known, and that nothing but a macro has moved since
	eMM      float64
	cause    []byte
	move     Move
}

// See takes each line after s has run it with this effect. For a move, it
// returns the move with what can be presumed; it is valid until the next call.
func (p *Presumer) See(s *State, effect Effect, line *Line) *Move {
	var move *Move
	switch effect {
	case Lost:
		p.cause = append(p.cause[:0], line.Command()...)
		p.presumed &^= movedForGood(line)
	case Moved:
		move = p.complete(s, line)
	}
	p.presumed, p.eMM = p.presumed|s.Known, s.EMM
	return move
}

// Cause returns the last command that left the position unknown.
func (p *Presumer) Cause() string { return string(p.cause) }

// movedForGood returns the axes that a command is not expected to put back.
func movedForGood(line *Line) (axes Axes) {
	switch {
	case line.Code.IsMove() || line.Code == Bare: // one that cannot be read
		return AxesXY
	case line.Code != G|28:
		return 0
	case line.Letters&axisLetters == 0 || line.Has('Z'):
		return AxesXYZ
	}
	return AxesXY
}

func (p *Presumer) complete(s *State, line *Line) *Move {
	m := &s.Move
	missing := p.presumed &^ m.Known
	switch {
	case missing == 0:
		return m
	case s.Relative || m.Code > G1 && !m.IsArc() && s.Known&AxesXY == 0:
		// Steps from a parking place, or an arc from there, lead anywhere.
		if line.Has('X') || line.Has('Y') {
			p.presumed &^= AxesXY
		}
		return m
	case m.Code > G1 && !m.IsArc():
		return m
	}
	p.move = *m
	p.move.Known |= missing
	if missing.Has(AxisE) {
		p.move.EMM = s.EMM - p.eMM
	}
	if !m.Measured && p.move.Known.Has(AxesXYZ) {
		p.move.Measured, p.move.LengthMM = true, m.To.Sub(m.From).Norm()
	}
	return &p.move
}

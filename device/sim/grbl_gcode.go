package sim

import (
	"math"
	"strings"

	"gproxy/gcode"
	"gproxy/geom"
)

func (g *grbl) origin() geom.Point { return g.originIn(g.modal) }

func (g *grbl) originIn(modal grblModal) geom.Point { return g.workOrigin[modal.work-54].Add(g.shift) }

// execute runs a line of G-code, or changes nothing and says what is wrong with it.
func (g *grbl) execute(line string, jog bool) grblError {
	g.compute(g.CPU.Command)
	b := grblBlock{modal: g.modal}
	if jog {
		b.modal.motion, b.modal.feedMode, b.modal.feed = 1, 94, 0
	}
	if status := b.parse(strings.TrimPrefix(line, "$J=")); status != 0 {
		return status
	}
	g.readValues(&b)
	if status := b.check(); status != 0 {
		return status
	}
	path, status := g.path(&b)
	if status != 0 {
		return status
	}
	g.ran(line)
	if jog {
		g.mode = modeJog
	} else {
		g.setModes(&b)
		g.runOnce(&b, path.To)
	}
	if b.moves && b.has("XYZ") {
		g.move(&path, b.modal)
	}
	g.endProgram(b.program)
	return 0
}

func (g *grbl) readValues(b *grblBlock) {
	m := &b.modal
	switch feed, given := b.get('F'); {
	case m.feedMode == 93:
		m.feed = feed
	case given:
		m.feed = feed * m.unitMM()
	case g.modal.feedMode == 93:
		m.feed = 0
	}
	m.rpm, m.tool = b.or('S', m.rpm), b.or('T', m.tool)
}

func (b *grblBlock) check() grblError {
	arc := b.moves && (b.modal.motion == 2 || b.modal.motion == 3)
	switch {
	case b.once == 4 && !b.has("P"), b.once == 10 && (!b.has("P") || !b.has("L")):
		return errorMissingWord
	case (b.once == 10 || b.once == 92 && !b.onceSub) && !b.has("XYZ"):
		return errorNoAxis
	case b.once == 10 && b.or('P', 0) > 6:
		return errorUnsupported
	case b.moves && b.modal.motion == 80:
		return errorAxisWithG80
	case b.moves && b.modal.motion != 0 && b.modal.feed == 0:
		return errorNoFeed
	case arc && !b.has("XYZ"):
		return errorNoAxis
	case arc && !b.has("IJKR"):
		return errorNoArcOffset
	case !arc && b.has("IJKR"), b.has("P") && b.once != 4 && b.once != 10, b.has("L") && b.once != 10:
		return errorUnusedWord
	}
	return 0
}

// path returns where the axis words lead. Arcs outside the XY plane run as straight lines.
func (g *grbl) path(b *grblBlock) (gcode.Move, grblError) {
	origin, relative := g.originIn(b.modal), b.modal.distance == 91
	if b.once == 53 {
		origin, relative = geom.Point{}, false
	}
	to := b.target(g.position, origin, relative, b.modal.unitMM())
	if !b.moves || b.modal.motion < 2 || b.modal.plane != 17 {
		return gcode.Move{From: g.position, To: to, LengthMM: to.Sub(g.position).Norm()}, 0
	}
	arc, ok := b.arc(gcode.G2+gcode.Code(digit(b.modal.motion == 3)), g.position, to, b.modal.unitMM())
	// The two radii may differ by 0.005 mm, or by 0.1%.
	if radiusMM := arc.RadiusMM(); !ok || math.Abs(geom.Distance(to, arc.Centre)-radiusMM) > max(0.005, radiusMM/1000) {
		return arc, errorInvalidTarget
	}
	return arc, 0
}

func (g *grbl) setModes(b *grblBlock) {
	was, now := g.modal, b.modal
	if now.spindle != was.spindle || now.coolant != was.coolant || now.rpm != was.rpm && now.spindle != 5 {
		g.synchronize()
		g.untilRates = 0
	}
	if now.work != was.work {
		g.moveOrigin()
	}
	g.modal = now
}

// moveOrigin waits for the moves that were planned from the old origin.
func (g *grbl) moveOrigin() {
	g.synchronize()
	g.untilOffset = 0
}

func (g *grbl) runOnce(b *grblBlock, via geom.Point) {
	unitMM := b.modal.unitMM()
	switch {
	case b.once == 4 && g.mode != modeCheck:
		g.synchronize()
		g.dwell(duration(b.or('P', 0)))
	case b.once == 10:
		g.moveOrigin()
		origin := &g.workOrigin[g.modal.work-54]
		if p := int(b.or('P', 0)); p > 0 {
			origin = &g.workOrigin[p-1]
		}
		if b.or('L', 0) == 20 {
			*origin = b.originFor(g.position.Sub(g.shift), *origin, unitMM)
		} else {
			*origin = b.target(*origin, geom.Point{}, false, unitMM)
		}
	case (b.once == 28 || b.once == 30) && !b.onceSub:
		g.move(&gcode.Move{To: via}, grblPowerOn)
		g.move(&gcode.Move{}, grblPowerOn)
	case b.once == 92:
		g.moveOrigin()
		g.shift = b.originFor(g.position.Sub(g.workOrigin[g.modal.work-54]), g.shift, unitMM).Scale(float64(digit(!b.onceSub)))
	}
}

func (g *grbl) endProgram(code int) {
	if code < 0 || code == 1 {
		return
	}
	g.synchronize()
	if code == 0 {
		g.hold(modeHold)
		g.poll()
		return
	}
	m := &g.modal
	m.motion, m.work, m.plane, m.distance, m.feedMode, m.spindle, m.coolant = 1, 54, 17, 90, 94, 5, 9
	g.override([2]int{100, 100})
	g.printf("[MSG:Pgm End]\r\n")
}

func (g *grbl) move(path *gcode.Move, modal grblModal) {
	feedMMS := modal.feed / 60
	if modal.feedMode == 93 {
		feedMMS *= path.LengthMM
	}
	pieces := g.Limits.Chords(path)
	for i := 1; i <= pieces && !g.resetAsked; i++ {
		g.plan(Move{From: g.position, To: path.At(float64(i) / float64(pieces)), FeedMMS: feedMMS, Rapid: modal.motion == 0})
	}
}

func (g *grbl) plan(move Move) {
	if g.settings[settingSoftLimits] != 0 && !g.inTravel(move.To) {
		g.askReset()
		g.alarm = alarmSoftLimit
	}
	jogging := g.mode == modeJog && g.stepper.blocks() > 0
	first := g.mode == modeJog && !jogging // poll would take the jog for finished
	if !first || g.alarm != 0 {
		g.waitWhile(g.stepper.full, Never)
	}
	if g.resetAsked || jogging && g.mode != modeJog {
		return
	}
	g.position = move.To
	if g.mode != modeCheck && move.To != move.From {
		g.compute(g.CPU.Move)
		g.stepper.push(g.now, block{Move: move}, move.FeedMMS, &g.Limits, 0)
	}
}

// inTravel reports whether p is inside the machine, which lies on the negative side of home.
func (g *grbl) inTravel(p geom.Point) bool {
	for axis, mm := range [...]float64{p.X, p.Y, p.Z} {
		if mm > 0 || mm < -g.settings[settingTravel+axis] {
			return false
		}
	}
	return true
}

package sim

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/geom"
)

const (
	// Marlin lets a move wait this long for company, unless two more come first.
	firstMoveDelay = 100 * time.Millisecond
	quickStopTime  = time.Second // for which M410 throws new moves away
	homingTime     = 12960 * time.Millisecond
	inchMM         = 25.4
)

// marlinMotion is the state of the last move planned.
type marlinMotion struct {
	position, origin    geom.Point
	eMM                 float64
	relative, relativeE bool
	unitMM              float64
	feedMMS             float64
	feedPercent         float64
	fan                 float64
	stops               int // M410s so far

	limits       motion.Limits
	minSegmentµs float64
}

func newMarlinMotion(limits motion.Limits) marlinMotion {
	limits.TravelAccelMMS2 = cmp.Or(limits.TravelAccelMMS2, limits.AccelMMS2)
	limits.RetractAccelMMS2 = cmp.Or(limits.RetractAccelMMS2, limits.AccelMMS2)
	return marlinMotion{unitMM: 1, feedMMS: 4000.0 / 60, feedPercent: 100, limits: limits, minSegmentµs: 20000}
}

// motionCommand runs moves and their modes, and reports whether c is one.
func (m *marlin) motionCommand(c *marlinCommand) bool {
	s := &m.motion
	switch c.code {
	case gcode.G0, gcode.G1, gcode.G2, gcode.G3:
		m.move(c)
	case gcode.G | 4:
		m.synchronize()
		m.dwell(duration(c.or('S', c.or('P', 0)/1000)))
	case gcode.G | 20:
		s.unitMM = inchMM
	case gcode.G | 21:
		s.unitMM = 1
	case gcode.G | 28, gcode.G | 29:
		m.home(c)
	case gcode.G | 90, gcode.G | 91:
		s.relative = c.code == gcode.G|91
		s.relativeE = s.relative
	case gcode.M | 82, gcode.M | 83:
		s.relativeE = c.code == gcode.M|83
	case gcode.G | 92:
		s.origin = c.originFor(s.position, s.origin, s.unitMM)
		s.eMM = c.or('E', s.eMM/s.unitMM) * s.unitMM
		m.reportPosition()
	case gcode.M | 106, gcode.M | 107:
		if c.or('P', 0) == 0 {
			s.fan = math.Trunc(max(min(c.or('S', 255), 255), 0)) / 255 * float64(digit(c.code == gcode.M|106))
		}
	case gcode.M | 400, gcode.M | 18, gcode.M | 84:
		m.synchronize()
	default:
		return false
	}
	return true
}

func (m *marlin) move(c *marlinCommand) {
	s := &m.motion
	if feed := c.or('F', 0); feed > 0 {
		s.feedMMS = feed * s.unitMM / 60
	}
	path := gcode.Move{From: s.position, To: c.target(s.position, s.origin, s.relative, s.unitMM)}
	if c.code >= gcode.G2 {
		var ok bool
		path, ok = c.arc(c.code, path.From, path.To, s.unitMM)
		if !ok {
			m.printf("Error:G2/G3 bad parameters\n")
			return
		}
	}
	eMM, pieces := m.extrusion(c), s.limits.Chords(&path)
	for i, stops := 1, s.stops; i <= pieces && stops == s.stops; i++ {
		m.plan(block{Move: Move{To: path.At(float64(i) / float64(pieces)), EMM: eMM / float64(pieces), FeedMMS: s.feedMMS}})
	}
}

// extrusion returns the filament that a move will really feed.
func (m *marlin) extrusion(c *marlinCommand) float64 {
	s := &m.motion
	eMM, ok := c.get('E')
	if !ok {
		return 0
	}
	before := s.eMM
	eMM *= s.unitMM
	if s.relativeE {
		s.eMM += eMM
	} else {
		s.eMM, eMM = eMM, eMM-before
	}
	if eMM != 0 && !m.coldAllowed && m.nozzle.readC(m.now) < minExtrudingC {
		m.printf("echo: cold extrusion prevented\n")
		return 0
	}
	return eMM
}

// plan waits for room in the planner, and adds a block that starts where the last one ends.
func (m *marlin) plan(b block) {
	s := &m.motion
	b.From, b.Fan = s.position, s.fan
	if b.To == b.From && b.EMM == 0 {
		return
	}
	stops := s.stops
	m.waitWhile(m.stepper.full, Never)
	if stops != s.stops {
		return
	}
	m.compute(m.CPU.Move)
	lengthMM := cmp.Or(b.To.Sub(b.From).Norm(), math.Abs(b.EMM))
	m.stepper.push(m.now, b, m.slowDown(lengthMM, b.FeedMMS*s.feedPercent/100), &s.limits, firstMoveDelay)
	s.position = b.To
}

// slowDown stretches a short move while the planner is under half full.
func (m *marlin) slowDown(lengthMM, speedMMS float64) float64 {
	queued := m.stepper.blocks() - 1
	seconds := lengthMM / speedMMS
	short := m.motion.minSegmentµs/1e6 - seconds
	if queued < 2 || queued > m.Limits.PlannerBlocks/2 || short <= 0 {
		return speedMMS
	}
	return lengthMM / (seconds + 2*short/float64(queued))
}

func (m *marlin) synchronize() {
	m.waitWhile(func() bool { return m.stepper.blocks() > 0 }, Never)
	m.stepper.excuse()
}

func (m *marlin) quickStop() {
	m.motion.position = m.stepper.abort(m.now)
	m.motion.stops++
	m.dwell(quickStopTime)
}

func (m *marlin) home(c *marlinCommand) {
	m.synchronize()
	m.dwell(homingTime)
	s := &m.motion
	if c.code == gcode.G|28 {
		var zero words
		for _, axis := range []string{"X", "Y", "Z"} {
			zero.set(axis[0], 0, c.has(axis) || !c.has("XYZ"))
		}
		s.position, s.origin = zero.target(s.position, geom.Point{}, false, 1), zero.target(s.origin, geom.Point{}, false, 1)
		m.stepper.position = s.position
	}
	m.reportPosition()
}

// limitCommand sets or reports a motion setting, and reports whether c is one.
func (m *marlin) limitCommand(c *marlinCommand) bool {
	s := &m.motion
	set := func(letters string, settings ...*float64) {
		for i, setting := range settings {
			if value := c.or(letters[i], 0); value > 0 {
				*setting = value
			}
		}
	}
	switch speed, accel := &s.limits.MaxSpeedMMS, &s.limits.MaxAccelMMS2; c.code {
	case gcode.M | 201:
		set("XYZE", &accel[0], &accel[1], &accel[2], &accel[3])
	case gcode.M | 203:
		set("XYZE", &speed[0], &speed[1], &speed[2], &speed[3])
	case gcode.M | 204:
		set("SSPRT", &s.limits.AccelMMS2, &s.limits.TravelAccelMMS2, &s.limits.AccelMMS2, &s.limits.RetractAccelMMS2, &s.limits.TravelAccelMMS2)
	case gcode.M | 205:
		set("J", &s.limits.JunctionDeviationMM)
		s.minSegmentµs = c.or('B', s.minSegmentµs)
	case gcode.M | 220:
		set("S", &s.feedPercent)
		if c.seen == 0 {
			m.printf("FR:%.0f%%\n", s.feedPercent)
		}
		return true
	case gcode.M | 221:
		set("S", &m.flowPercent)
		if c.seen == 0 {
			m.printf("echo:E0 Flow: %.0f%%\n", m.flowPercent)
		}
		return true
	default:
		return false
	}
	if c.seen == 0 {
		m.printf("  %s\n", s.setting(c.code.Number()))
	}
	return true
}

// setting returns the M201, M203, M204 or M205 that would restore the present values.
func (s *marlinMotion) setting(number int) string {
	axes := s.limits.MaxAccelMMS2
	switch number {
	case 203:
		axes = s.limits.MaxSpeedMMS
	case 204:
		return fmt.Sprintf("M204 P%.2f R%.2f T%.2f", s.limits.AccelMMS2, s.limits.RetractAccelMMS2, s.limits.TravelAccelMMS2)
	case 205:
		return fmt.Sprintf("M205 B%.2f S0.00 T0.00 J%.2f", s.minSegmentµs, s.limits.JunctionDeviationMM)
	}
	return fmt.Sprintf("M%d X%.2f Y%.2f Z%.2f E%.2f", number, axes[0], axes[1], axes[2], axes[3])
}

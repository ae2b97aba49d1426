package sim

import (
	"fmt"
	"math"
	"time"

	"gproxy/gcode"
)

const (
	ambientC      = 25.45
	minExtrudingC = 170
	residency     = 10 * time.Second // how long a heater must hold its target
)

// heater moves towards its target at a steady rate, which is enough to make a host wait.
type heater struct {
	rateCS  float64
	targetC float64
	fromC   float64
	since   time.Duration
}

func (h *heater) goalC() float64 { return max(h.targetC, ambientC) }

func (h *heater) readC(now time.Duration) float64 {
	reachC := h.rateCS * (now - h.since).Seconds()
	return h.fromC + max(min(h.goalC()-h.fromC, reachC), -reachC)
}

func (h *heater) set(now time.Duration, targetC float64) {
	h.fromC, h.since, h.targetC = h.readC(now), now, max(targetC, 0)
}

func (h *heater) reachedAt() time.Duration {
	return h.since + duration(math.Abs(h.goalC()-h.fromC)/h.rateCS)
}

func (h *heater) power(now time.Duration) int { return 127 * digit(h.readC(now) < h.targetC) }

func (m *marlin) heatersOff() {
	m.nozzle.set(m.now, 0)
	m.bed.set(m.now, 0)
}

func (m *marlin) temperatureReport() string {
	return fmt.Sprintf(" T:%.2f /%.2f B:%.2f /%.2f @:%d B@:%d", m.nozzle.readC(m.now), m.nozzle.targetC,
		m.bed.readC(m.now), m.bed.targetC, m.nozzle.power(m.now), m.bed.power(m.now))
}

// heatCommand runs the commands that concern temperatures, and reports whether c is one.
func (m *marlin) heatCommand(c *marlinCommand) bool {
	switch c.code {
	case gcode.M | 104:
		m.nozzle.set(m.now, c.or('S', m.nozzle.targetC))
	case gcode.M | 140:
		m.bed.set(m.now, c.or('S', m.bed.targetC))
	case gcode.M | 109:
		m.heatAndWait(&m.nozzle, c)
	case gcode.M | 190:
		m.heatAndWait(&m.bed, c)
	case gcode.M | 155:
		m.temperatures.every = duration(float64(int(min(c.or('S', 0), 60))))
		m.temperatures.restart(m.now)
	case gcode.M | 302:
		m.coldAllowed = c.or('P', 0) != 0 || c.or('S', minExtrudingC) == 0
	default:
		return false
	}
	return true
}

// heatAndWait waits for a heater to warm up, or with R also to cool down.
func (m *marlin) heatAndWait(h *heater, c *marlinCommand) {
	if !c.has("SR") {
		return
	}
	h.set(m.now, c.or('S', c.or('R', 0)))
	defer m.stepper.excuse()
	if c.has("S") && h.fromC > h.targetC {
		return
	}
	doneAt := h.reachedAt() + residency
	for m.waitingForHeat = true; m.waitingForHeat && m.now < doneAt; {
		left, next := "?", m.now+time.Second
		if m.now >= h.reachedAt() {
			left = fmt.Sprint(int((doneAt - m.now).Seconds()))
		}
		m.printf("%s W:%s\n", m.temperatureReport(), left)
		m.waitWhile(func() bool { return m.waitingForHeat }, min(next, doneAt))
	}
}

package machine

import (
	"cmp"
	"slices"
	"time"

	"gproxy/gcode"
	"gproxy/internal/status"
	"gproxy/stream/event"
	"gproxy/stream/wire"
)

const (
	pollEvery = 3 * time.Second
	// coldPollEvery is for a machine with nothing to show, unless somebody preheats it at its display.
	coldPollEvery = 45 * time.Second
	readingLasts  = time.Minute
	warmC         = 45 // cool enough to stop watching
	// nearK is how far under its target a heater still counts as hot.
	nearK = 5
)

// readings are the firmware's last temperature report.
type readings struct {
	nowC    map[gcode.Heaters]float64
	at      time.Duration
	asked   bool // and not answered yet
	askedAt time.Duration
}

// expire forgets a report that is too old, or returns when it will be.
func (r *readings) expire(now time.Duration) wire.Timer {
	if r.nowC == nil || now >= r.at+readingLasts {
		r.nowC = nil
		return 0
	}
	return wire.Timer(r.at + readingLasts)
}

// isAt reports whether a fresh reading has the heater at its target.
func (r *readings) isAt(heater gcode.Heaters, targetC float64, now time.Duration) bool {
	nowC, read := r.nowC[heater]
	return read && nowC >= targetC-nearK && now-r.at <= 2*pollEvery
}

func (m *Machine) noteTemperatures(report []event.Reading) {
	if m.draws() {
		return
	}
	m.readings.at = m.now
	if m.readings.nowC == nil {
		m.readings.nowC = map[gcode.Heaters]float64{}
	}
	numbered := slices.ContainsFunc(report, func(r event.Reading) bool { return r.Heater == gcode.Nozzle(m.heat.tool) })
	for _, r := range report {
		if r.Heater == 0 && numbered {
			continue
		}
		heater := cmp.Or(r.Heater, gcode.Nozzle(m.heat.tool))
		m.readings.nowC[heater] = r.NowC
		m.heat.reported(heater, r.TargetC, m.job.isOpen(), m.link.running.Has(gcode.Macro))
	}
	m.heat.commanded = m.link.running != 0
	m.card.noteHeat(m.heat.allOff())
	nozzle := gcode.Nozzle(m.heat.tool)
	if nowC, read := m.readings.nowC[nozzle]; read {
		m.fan.read(&m.out, nowC, m.heat.targets.of(nozzle), m.now)
	}
}

// temperaturesDue returns when to ask for them, or 0 if nobody needs them.
func (m *Machine) temperaturesDue() wire.Timer {
	warm := m.heat.ours|m.heat.guessed|m.heat.reportedOn != 0 || m.heat.commanded
	for _, nowC := range m.readings.nowC {
		warm = warm || nowC > warmC
	}
	switch last := max(m.readings.at, m.readings.askedAt); {
	case m.draws():
	case warm || m.job.phase != noJob || m.card.state >= cardPrinting:
		return wire.Timer(last + pollEvery)
	case m.host.attached:
		return wire.Timer(last + coldPollEvery)
	}
	return 0
}

// poll asks for the temperatures and the card's state, unless a host does. It returns when it next might.
func (m *Machine) poll() wire.Timer {
	// After its pause an MK3 asks again for every line since, and only so many are kept.
	rewinds := m.link.dialect.Acks.Rewinds && (m.pause.entered || m.pause.by == byFirmware)
	switch {
	case m.readings.asked:
		return 0
	case m.activity.HostUploads || rewinds:
		return wire.Timer(m.now + pollEvery)
	}
	var commands []string
	temperaturesAt, cardAt := m.temperaturesDue(), m.card.reportDue(m.link.dialect, m.now)
	if m.isDue(temperaturesAt) {
		commands, m.readings.askedAt = append(commands, "M105"), m.now
	}
	if m.isDue(cardAt) {
		commands = append(commands, m.card.question(m.link.dialect, m.now)...)
	}
	if len(commands) == 0 {
		return wire.Earliest(temperaturesAt, cardAt)
	}
	m.readings.asked = true
	m.out.sendAhead(polled, commands...)
	return 0
}

func (m *Machine) isDue(t wire.Timer) bool { return t != 0 && time.Duration(t) <= m.now }

// isHeating reports whether the machine waits for a heater, or could do nothing else.
func (m *Machine) isHeating() bool {
	if m.link.running.Has(gcode.WaitsForHeater) {
		return true
	}
	for i, heater := range each(m.heat.ours) {
		if nowC, read := m.readings.nowC[heater]; read && nowC < m.heat.targets[i]-nearK && (!m.job.isOpen() || m.job.beads == 0) {
			return true
		}
	}
	return false
}

// fanGuard notices a hot end that cannot keep up with a fan that gproxy has raised.
type fanGuard struct {
	raisedAt time.Duration // 0 until it has been
	reachedC float64       // the last target that the nozzle was seen at
	chilled  bool
}

func (g *fanGuard) watch(l *Line, now time.Duration) {
	for _, stretch := range l.Decision.Stretches {
		if l.Applied && stretch.Fan > l.Decision.State.Fan {
			g.raisedAt = now
		}
	}
}

func (g *fanGuard) read(out *outbox, nozzleC, targetC float64, now time.Duration) {
	const chillK, lingers = 10, 30 * time.Second // the move is held for a while, and the heat block is slow
	switch {
	case nozzleC >= targetC-nearK:
		g.reachedC = targetC
	case g.chilled || g.raisedAt == 0 || now-g.raisedAt > lingers:
	case nozzleC <= targetC-chillK && targetC == g.reachedC:
		g.chilled = true
		out.tell(status.EventWarning, "the nozzle has fallen to %.0f °C of %.0f under the fan that gproxy raised, so this job keeps its own fan from here on; "+
			"check the hot end's sock and the fan's duct", nozzleC, targetC)
	}
}

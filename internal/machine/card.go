package machine

import (
	"errors"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream/event"
	"gproxy/stream/wire"
)

var errCardsOwn = errors.New("the printer runs this print by itself, and gproxy never touches such a print")

// cardState is what the controller does with a file of its own: on its SD card, or in Klipper's folder.
type cardState uint8

const (
	cardIdle cardState = iota
	cardSelected
	cardPrinting
	cardPaused
)

type card struct {
	state  cardState
	absent bool
	asking bool // M27 is on its way, and something waits for the answer

	// Marlin and Klipper give their place in any file that is open, also one that is paused or was given up.
	// So only a place that moves shows a print.
	byteRead int // at the last report: 0 if there has been none, and -1 if the next says nothing of movement
	movedAt  time.Duration
	stall    stall
	heardAt  time.Duration // or asked
	// watchUntil covers the time in which a file that has been opened is likely to be started.
	watchUntil time.Duration
}

// stall is how far a print has been shown to stand. Klipper takes turns between its file and our
// questions, so there one place given twice shows that it reads no more. It may be moving still.
type stall uint8

const (
	reading stall = iota
	notReading
	drained
)

const (
	// stalledAfter is how long a print's place in its file may stay the same, on other firmware.
	stalledAfter = 10 * time.Second
	// turnsEvery is how often Klipper is asked.
	turnsEvery = time.Second
)

// reportDue returns when to ask for its state, or 0 if that is of no interest.
func (c *card) reportDue(d *dialect.Dialect, now time.Duration) wire.Timer {
	switch {
	case c.absent || c.state < cardPrinting && now >= c.watchUntil:
		return 0
	case c.stall == notReading:
		return wire.Timer(now)
	case d.SharedConsole:
		return wire.Timer(c.heardAt + turnsEvery)
	}
	return wire.Timer(c.heardAt + pollEvery)
}

// question returns the commands that ask.
func (c *card) question(d *dialect.Dialect, now time.Duration) []string {
	c.heardAt = now
	if c.stall != notReading {
		return []string{"M27"}
	}
	c.stall = drained // by the time of the answer
	return []string{d.Drain, "M27"}
}

func (c *card) hear(e event.Event, heat *heat, d *dialect.Dialect, now time.Duration) {
	c.heardAt = now
	switch e.Kind {
	case event.CardSelected:
		c.state, c.byteRead, c.watchUntil = cardSelected, 0, now+stalledAfter
	case event.CardProgress:
		c.progress(e.Number, heat.allOff(), d, now)
	case event.CardPaused:
		c.state = cardPaused
	case event.CardIdle:
		// Some Marlins say this in a pause too, and only the nozzle tells the two apart.
		if c.state >= cardPrinting && heat.targets.of(gcode.Nozzle(heat.tool)) > 0 && !d.SharedConsole {
			c.state = cardPaused
		} else if c.state != cardSelected {
			c.state, c.byteRead = cardIdle, 0
		}
	default:
		c.state, c.byteRead = cardIdle, 0
	}
	if c.state != cardPrinting {
		c.stall = reading
	}
}

func (c *card) progress(byteRead int, cold bool, d *dialect.Dialect, now time.Duration) {
	switch {
	case byteRead == 0:
		c.state = cardSelected
	case c.byteRead < 0:
	case c.byteRead == 0 && c.state == cardIdle && cold:
		c.state, c.watchUntil = cardSelected, now+stalledAfter // the next report will tell
	case byteRead != c.byteRead:
		c.state, c.movedAt, c.stall = cardPrinting, now, reading
	case c.state != cardPrinting:
	case c.stall == drained || !d.SharedConsole && now-c.movedAt >= stalledAfter:
		c.state = cardPaused
	case d.SharedConsole && now-c.movedAt >= turnsEvery/2: // a host may have asked just before us
		c.stall = notReading
	}
	c.byteRead = byteRead
}

// ran takes a command that the controller has acknowledged.
func (c *card) ran(traits gcode.Traits, now time.Duration) {
	switch {
	case traits.Has(gcode.StartsCard) && (!traits.Has(gcode.Resumes) || c.state != cardIdle), traits.Has(gcode.Resumes) && c.state == cardPaused:
		c.state, c.heardAt, c.movedAt = cardPrinting, now, now
	case traits.Has(gcode.Pauses) && c.state == cardPrinting && !traits.Has(gcode.ChangesFilament):
		c.state, c.byteRead = cardPaused, -1
	case c.state >= cardPrinting && (traits.Has(gcode.Cancels) || traits.Has(gcode.SeeksCard) && c.state == cardPaused):
		c.state, c.byteRead = cardSelected, -1
	}
}

// noteHeat ends a paused print whose heaters are all off.
func (c *card) noteHeat(allOff bool) {
	if allOff && c.state == cardPaused {
		c.state = cardSelected
	}
}

// yield is for a job that comes over the cable. If the card does print too, its next report says so.
func (c *card) yield() { c.state = min(c.state, cardSelected) }

func (m *Machine) askCard() {
	if m.link.state == ready && !m.card.absent {
		m.card.asking = true
		m.out.sendAhead(cardAsked, "M27")
	}
}

// leaveHeatToCard keeps the promise that gproxy never touches a print that the controller runs by itself.
func (m *Machine) leaveHeatToCard() {
	if m.card.state >= cardPrinting && m.heat.phase == steady {
		m.heat.disown()
	}
}

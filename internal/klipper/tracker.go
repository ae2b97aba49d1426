package klipper

import (
	"cmp"

	"gproxy/device/moonraker"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
)

// tracker works out what the printer is doing from Klipper's reports. It has no I/O and no clock.
type tracker struct {
	last  moonraker.Status
	link  link
	print *printRun // nil between prints
	asked request
}

type link uint8

const (
	lost       link = iota // last is out of date
	connecting             // Moonraker answers, and Klipper is on its way
	halted
	ready
)

// printRun is one run of a file, from its start until the machine stands after its end.
type printRun struct {
	name             string
	size, reached    int64 // bytes; Klipper zeroes its own at a cancel
	startS, elapsedS float64
	phase            phase
	ending           receipts.Ending // from phase finishing on
	why              string
	cooled           bool // by the command, during a pause
}

type phase uint8

const (
	running   phase = iota
	pausing         // Klipper has stopped reading, and its queued moves still run
	paused          // which a jog does not end
	finishing       // as pausing, for good
	over
)

// request is a pause or a cancel that Klipper has yet to show. It waits behind a heat-up or a long macro.
type request struct {
	status status.Status // Pausing, Cancelling or empty
	// graceS is when it lapses. It is 0 until Klipper has answered, which can be just ahead of the report.
	graceS float64
}

// change is something that has happened to a print.
type change struct {
	what  happening
	print printRun
}

type happening uint8

const (
	began happening = iota
	stood
	resumed
	ended
)

// step takes a report.
func (t *tracker) step(s moonraker.Status) (changes []change) {
	before, seamless := t.last, t.link == ready
	t.last, t.link = s, linkOf(s.Klipper.State)
	if t.print != nil && (t.link != ready || !t.print.goesOn(&s, seamless)) {
		changes = append(changes, t.end(unseenEnding(&s, seamless)))
	}
	if t.link != ready {
		return changes
	}
	// A print that fails on its first line can begin and end between two reports.
	if t.print == nil && (isUnderWay(&s) || seamless && hasEnded(&s) && s.Print != before.Print) {
		changes = append(changes, t.begin(&s))
	}
	if t.print == nil {
		return changes
	}
	if t.asked.graceS != 0 && s.AtS > t.asked.graceS {
		t.asked = request{}
	}
	return append(changes, t.follow(&s)...)
}

func linkOf(state moonraker.KlipperState) link {
	switch state {
	case moonraker.Ready:
		return ready
	case moonraker.Starting:
		return connecting
	}
	return halted
}

func (t *tracker) begin(s *moonraker.Status) change {
	t.print = &printRun{name: s.Print.Name, size: s.File.Size, elapsedS: s.Print.ElapsedS}
	return change{began, *t.print}
}

func (t *tracker) end(ending receipts.Ending, why string) change {
	p := *t.print
	if p.phase != finishing {
		p.ending, p.why = ending, why
	}
	p.phase, t.print, t.asked = over, nil, request{}
	return change{ended, p}
}

// goesOn reports whether s is still about this print, and not about the same file printed again.
func (p *printRun) goesOn(s *moonraker.Status, seamless bool) bool {
	const slackS = 5
	switch {
	case s.Print.Name != p.name || s.Print.State == moonraker.Standby || s.Print.ElapsedS < p.elapsedS:
		return false
	case hasEnded(s):
		return true
	}
	return p.phase != finishing && (seamless || s.AtS-s.Print.ElapsedS < p.startS+slackS)
}

// unseenEnding explains a print that Klipper no longer speaks of.
func unseenEnding(s *moonraker.Status, seamless bool) (receipts.Ending, string) {
	switch {
	case linkOf(s.Klipper.State) == halted:
		return receipts.Failed, "Klipper has shut down: " + firstLine(s.Klipper.Message)
	case seamless:
		return receipts.Cancelled, "Klipper was told to drop the file"
	case s.Print.Name == "":
		return receipts.Failed, "Klipper has restarted"
	}
	return receipts.Failed, "it ended while Moonraker was out of reach, and how is not known"
}

func (t *tracker) follow(s *moonraker.Status) []change {
	p, was := t.print, t.print.phase
	p.reached, p.elapsedS, p.startS = max(p.reached, s.File.Position), s.Print.ElapsedS, s.AtS-s.Print.ElapsedS
	switch s.Print.State {
	case moonraker.Complete:
		p.phase, p.ending = finishing, receipts.Done
	case moonraker.Cancelled:
		p.phase, p.ending = finishing, receipts.Cancelled
	case moonraker.Failed:
		p.phase, p.ending, p.why = finishing, receipts.Failed, firstLine(s.Print.Message)
	case moonraker.Paused:
		p.phase = max(p.phase, pausing)
	default:
		p.phase = running
	}
	if p.phase != running && t.asked.status == status.Pausing {
		t.asked = request{}
	}
	switch stands := !isMoving(s) && s.Toolhead.QueuedUntilS <= s.Toolhead.NowS; {
	case p.phase == finishing && stands:
		return []change{t.end(p.ending, p.why)}
	case p.phase == pausing && stands && t.asked.status != status.Cancelling:
		p.phase = paused
		return []change{{stood, *p}}
	case p.phase == running && was == paused:
		return []change{{resumed, *p}}
	}
	return nil
}

// answered says that Klipper has run what was asked, or has refused it.
func (t *tracker) answered(asked status.Status, refused bool) {
	switch {
	case t.asked.status != asked:
	case refused:
		t.asked = request{}
	default:
		t.asked.graceS = t.last.AtS + 1
	}
}

func (t *tracker) status() status.Status {
	switch p := t.print; {
	case t.link != ready:
		return [...]status.Status{lost: status.Disconnected, connecting: status.Connecting, halted: status.Halted}[t.link]
	case p == nil:
		return status.Idle
	case p.phase == finishing && p.ending == receipts.Done:
		return status.Printing
	case p.phase == finishing:
		return status.Cancelling
	case t.asked.status != "":
		return t.asked.status
	case p.phase == pausing:
		return status.Pausing
	case p.phase == paused:
		return status.Paused
	case waitsForHeat(&t.last):
		return status.Heating
	}
	return status.Printing
}

func isUnderWay(s *moonraker.Status) bool {
	return s.Print.State == moonraker.Printing || s.Print.State == moonraker.Paused
}

func hasEnded(s *moonraker.Status) bool {
	return s.Print.State == moonraker.Complete || s.Print.State == moonraker.Cancelled || s.Print.State == moonraker.Failed
}

func isMoving(s *moonraker.Status) bool {
	const leastMMS = 0.001
	return s.Motion.SpeedMMS > leastMMS || max(s.Motion.ExtruderSpeedMMS, -s.Motion.ExtruderSpeedMMS) > leastMMS
}

// waitsForHeat goes by the temperatures, since the wait is mostly inside a macro.
func waitsForHeat(s *moonraker.Status) bool {
	const nearK = 3
	if s.Print.FilamentMM > 0 && isMoving(s) {
		return false
	}
	bed, nozzle := s.Heaters[moonraker.Bed], s.Heaters[activeExtruder(s)]
	return max(bed.TargetC-bed.TemperatureC, nozzle.TargetC-nozzle.TemperatureC) > nearK
}

func activeExtruder(s *moonraker.Status) string { return cmp.Or(s.Toolhead.Extruder, "extruder") }

func firstLine(message string) string { return status.Printable(moonraker.Headline(message)) }

package sim

import (
	"time"

	"gproxy/geom"
)

const (
	grblLineBytes = 79
	alarmDelay    = 500 * time.Millisecond // GRBL waits for the message to get out
)

// grblMode is GRBL's state, as far as it does not follow from the motors.
type grblMode uint8

const (
	modeReady grblMode = iota // Idle or Run
	modeAlarm
	modeCheck
	modeHold
	modeDoor
	modeJog
	modeHome
)

// GRBL's alarms.
const (
	alarmHardLimit     = 1
	alarmSoftLimit     = 2
	alarmResetInMotion = 3
	alarmResetInHoming = 6
)

// grbl is GRBL's main loop.
type grbl struct {
	*board
	grblSession
	mode       grblMode
	alarm      int  // raised, and not yet reported
	resetAsked bool // by 0x18; the command under way gives up
	workOrigin [6]geom.Point
}

// grblSession is what a soft reset forgets.
type grblSession struct {
	modal    grblModal
	position geom.Point // at the end of the last move planned
	shift    geom.Point // G92

	line     []byte
	comment  byte // the character that opened one
	overflow bool

	realtime    []byte // received, and not yet obeyed
	stoppedAt   time.Duration
	overrides   [2]int // feed and rapid, in percent
	untilOffset int    // status reports until the next with WCO
	untilRates  int    // and with Ov
}

func newGRBL(b *board) *grbl {
	if b.settings == nil {
		b.settings = grblDefaults(&b.Limits)
	}
	g := &grbl{board: b}
	if b.settings[settingHoming] != 0 {
		g.mode = modeAlarm
	}
	return g
}

func (g *grbl) run(greet bool) {
	for ; ; greet = true {
		g.restart(greet)
		for !g.resetAsked {
			if g.rx.len() > 0 {
				g.add(g.rx.pop())
				continue
			}
			g.poll()
			if g.rx.len() == 0 && !g.resetAsked {
				g.await(Never)
			}
		}
		g.poll()
	}
}

func (g *grbl) restart(greet bool) {
	g.grblSession = grblSession{modal: grblPowerOn, position: g.stepper.abort(g.now), overrides: [2]int{100, 100}}
	g.stepper.setRates(g.now, 1, 1)
	g.rx.clear()
	g.resetAsked = false
	if g.mode != modeAlarm {
		g.mode = modeReady
	}
	if !greet {
		return
	}
	g.printf("\r\n")
	g.printf("Grbl 1.1h ['$' for help]\r\n")
	if g.mode == modeAlarm {
		g.printf("[MSG:'$H'|'$X' to unlock]\r\n")
	}
}

// add collects a line in upper case, without spaces and comments.
func (g *grbl) add(c byte) {
	switch {
	case isEOL(c):
		g.endLine()
	case g.comment != 0:
		if g.comment == '(' && c == ')' {
			g.comment = 0
		}
	case c <= ' ' || c == '/':
	case c == '(' || c == ';':
		g.comment = c
	case len(g.line) >= grblLineBytes:
		g.overflow = true
	case c >= 'a' && c <= 'z':
		g.line = append(g.line, c-'a'+'A')
	default:
		g.line = append(g.line, c)
	}
}

func (g *grbl) endLine() {
	g.poll()
	if g.resetAsked {
		return
	}
	line, overflow := string(g.line), g.overflow
	g.line, g.comment, g.overflow = g.line[:0], 0, false
	var status grblError
	switch {
	case overflow:
		status = errorOverflow
	case line == "":
	case line[0] == '$':
		status = g.system(line)
	case g.mode == modeAlarm || g.mode == modeJog:
		status = errorLocked
	default:
		status = g.execute(line, false)
	}
	if status == 0 {
		g.printf("ok\r\n")
		return
	}
	g.stats.Refused++
	g.printf("error:%d\r\n", status)
}

// waitWhile serves real-time commands until the condition fails, the deadline comes or GRBL is reset.
func (g *grbl) waitWhile(condition func() bool, deadline time.Duration) {
	for g.poll(); condition() && g.now < deadline && !g.resetAsked; g.poll() {
		g.await(deadline)
	}
}

func (g *grbl) synchronize() {
	g.waitWhile(func() bool { return g.stepper.blocks() > 0 }, Never)
	g.stepper.excuse()
}

func (g *grbl) dwell(d time.Duration) { g.waitWhile(func() bool { return true }, g.now+d) }

func (g *grbl) describe(s *State) { s.Halted = g.mode == modeAlarm }

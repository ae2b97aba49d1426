package sim

import (
	"fmt"
	"math"
	"slices"

	"gproxy/geom"
)

// GRBL's real-time bytes that cannot be typed.
const (
	byteReset     = 0x18
	byteDoor      = 0x84
	byteCancelJog = 0x85
	byteFeed100   = 0x90 // then +10, -10, +1 and -1
	byteRapid100  = 0x95 // then 50 and 25
)

// receive picks out the real-time bytes. Each sets a flag, so a repeat counts once.
func (g *grbl) receive(c byte) bool {
	switch {
	case c == byteReset:
		g.askReset()
	case c == '?' || c == '!' || c == '~' || c >= 0x80:
		if !slices.Contains(g.realtime, c) {
			g.realtime = append(g.realtime, c)
		}
	default:
		return true
	}
	return false
}

func (g *grbl) askReset() {
	held := g.mode == modeHold || g.mode == modeDoor
	switch {
	case g.resetAsked:
	case g.mode == modeHome:
		g.alarm = alarmResetInHoming
	case held && g.now < g.stoppedAt, !held && g.stepper.blocks() > 0:
		g.alarm = alarmResetInMotion
	}
	g.stepper.abort(g.now)
	g.resetAsked = true
}

func (g *grbl) trigger(event Event) {
	if event == HardLimit && g.settings[settingHardLimits] != 0 && g.mode != modeAlarm {
		g.askReset()
		g.alarm = alarmHardLimit
	}
}

// poll obeys the real-time commands. It does not return during a feed hold.
func (g *grbl) poll() {
	for {
		if g.alarm != 0 {
			g.raiseAlarm()
		}
		if g.mode == modeJog && g.stepper.blocks() == 0 {
			g.mode = modeReady
			g.stepper.excuse()
		}
		for len(g.realtime) > 0 && !g.resetAsked {
			c := g.realtime[0]
			g.realtime = slices.Delete(g.realtime, 0, 1)
			g.obey(c)
		}
		if g.resetAsked || g.mode != modeHold && g.mode != modeDoor {
			return
		}
		g.await(Never)
	}
}

func (g *grbl) raiseAlarm() {
	alarm := g.alarm
	g.mode, g.alarm = modeAlarm, 0
	g.printf("ALARM:%d\r\n", alarm)
	g.spend(alarmDelay)
	if alarm == alarmHardLimit || alarm == alarmSoftLimit {
		g.printf("[MSG:Reset to continue]\r\n")
		for g.resetAsked = false; !g.resetAsked; {
			g.await(Never)
		}
	}
}

func (g *grbl) obey(c byte) {
	switch {
	case c == '?' && g.mode != modeHome: // homing answers nothing
		g.reportStatus()
	case g.mode == modeJog && (c == byteCancelJog || c == '!'):
		g.stepper.hold(g.now)
		g.mode, g.position = modeReady, g.stepper.abort(g.now)
	case c == '!' && g.mode == modeReady:
		g.hold(modeHold)
	case c == byteDoor && g.mode != modeAlarm && g.mode != modeCheck:
		g.printf("[MSG:Check Door]\r\n")
		g.hold(modeDoor)
	case c == '~' && (g.mode == modeHold || g.mode == modeDoor) && g.now >= g.stoppedAt:
		g.mode = modeReady
		g.stepper.release(g.now)
	case c >= byteFeed100 && c < byteRapid100:
		feed := []int{100, g.overrides[0] + 10, g.overrides[0] - 10, g.overrides[0] + 1, g.overrides[0] - 1}[c-byteFeed100]
		g.override([2]int{max(min(feed, 200), 10), g.overrides[1]})
	case c >= byteRapid100 && c < byteRapid100+3:
		g.override([2]int{g.overrides[0], 100 >> (c - byteRapid100)})
	}
}

func (g *grbl) hold(mode grblMode) { g.mode, g.stoppedAt = mode, g.now+g.stepper.hold(g.now) }

func (g *grbl) override(percents [2]int) {
	if percents != g.overrides {
		g.overrides, g.untilRates = percents, 0
		g.stepper.setRates(g.now, float64(percents[0])/100, float64(percents[1])/100)
	}
}

func (g *grbl) stateName() string {
	switch braking := digit(g.now < g.stoppedAt); {
	case g.mode == modeHold:
		return fmt.Sprint("Hold:", braking)
	case g.mode == modeDoor:
		return fmt.Sprint("Door:", 2*braking)
	case g.mode == modeReady && g.stepper.blocks() > 0:
		return "Run"
	}
	return [...]string{modeReady: "Idle", modeAlarm: "Alarm", modeCheck: "Check", modeJog: "Jog", modeHome: "Home"}[g.mode]
}

func coordinates(p geom.Point) string {
	// Adding zero turns -0 into 0.
	round := func(mm float64) float64 { return math.Round(mm*1000)/1000 + 0 }
	return fmt.Sprintf("%.3f,%.3f,%.3f", round(p.X), round(p.Y), round(p.Z))
}

func (g *grbl) reportStatus() {
	position, speedMMS := g.stepper.where(g.now)
	fields := int(g.settings[settingReport])
	report := "MPos:" + coordinates(position)
	if fields&1 == 0 {
		report = "WPos:" + coordinates(position.Sub(g.origin()))
	}
	if fields&2 != 0 {
		report += fmt.Sprintf("|Bf:%d,%d", g.Limits.PlannerBlocks-g.stepper.blocks(), g.RXBytes-g.rx.len())
	}
	rpm := g.modal.rpm * float64(digit(g.modal.spindle != 5))
	g.printf("<%s|%s|FS:%.0f,%.0f%s>\r\n", g.stateName(), report, speedMMS*60, rpm, g.occasionalFields())
}

// occasionalFields returns the parts of a status report that come only every so often, and never together.
func (g *grbl) occasionalFields() (fields string) {
	busy := digit(g.stepper.blocks() > 0 || g.mode >= modeHold)
	g.untilOffset--
	if g.untilOffset < 0 {
		g.untilOffset, g.untilRates = 9+20*busy, max(g.untilRates, 1)
		fields = "|WCO:" + coordinates(g.origin())
	}
	g.untilRates--
	if g.untilRates < 0 {
		g.untilRates = 9 + 10*busy
		fields = fmt.Sprintf("|Ov:%d,%d,100", g.overrides[0], g.overrides[1])
		if on := map[int]string{3: "S", 4: "C"}[g.modal.spindle] + map[int]string{8: "F"}[g.modal.coolant]; on != "" {
			fields += "|A:" + on
		}
	}
	return fields
}

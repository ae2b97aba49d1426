package sim

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"gproxy/gcode/motion"
	"gproxy/geom"
)

// The $ settings that change what is simulated. Those for an axis are X's; Y's and Z's follow.
const (
	settingReport     = 10
	settingJunction   = 11
	settingArc        = 12
	settingSoftLimits = 20
	settingHardLimits = 21
	settingHoming     = 22
	settingRate       = 110
	settingAccel      = 120
	settingTravel     = 130
)

const grblHomingTime = 5 * time.Second

func grblDefaults(limits *motion.Limits) map[int]float64 {
	settings := map[int]float64{
		0: 10, 1: 25, 2: 0, 3: 0, 4: 0, 5: 0, 6: 0, settingReport: 1, settingJunction: limits.JunctionDeviationMM,
		settingArc: limits.ArcToleranceMM, 13: 0, settingSoftLimits: 0, settingHardLimits: 0, settingHoming: 0,
		23: 0, 24: 25, 25: 500, 26: 250, 27: 1, 30: 1000, 31: 0, 32: 0,
	}
	for axis := range 3 {
		settings[100+axis], settings[settingTravel+axis] = 250, 200
		settings[settingRate+axis], settings[settingAccel+axis] = limits.MaxSpeedMMS[axis]*60, limits.MaxAccelMMS2[axis]
	}
	return settings
}

// applySettings makes the planner follow the settings.
func (g *grbl) applySettings() {
	g.Limits.JunctionDeviationMM, g.Limits.ArcToleranceMM = g.settings[settingJunction], g.settings[settingArc]
	for axis := range 3 {
		g.Limits.MaxSpeedMMS[axis], g.Limits.MaxAccelMMS2[axis] = g.settings[settingRate+axis]/60, g.settings[settingAccel+axis]
	}
}

// system runs a $ line.
func (g *grbl) system(line string) grblError {
	if strings.HasPrefix(line, "$J=") {
		if g.mode != modeJog && g.stateName() != "Idle" {
			return errorNotIdle
		}
		return g.execute(line, true)
	}
	g.compute(g.CPU.Command)
	g.ran(line)
	switch state := g.stateName(); {
	case line == "$":
		g.printf("[HLP:$$ $# $G $I $N $x=val $Nx=line $J=line $SLP $C $X $H ~ ! ? ctrl-x]\r\n")
	case line == "$G":
		g.printf("[GC:%v]\r\n", g.modal)
	case line == "$X":
		if g.mode == modeAlarm {
			g.mode = modeReady
			g.printf("[MSG:Caution: Unlocked]\r\n")
		}
	case line == "$C" && g.mode == modeCheck:
		g.printf("[MSG:Disabled]\r\n")
		g.askReset()
	case state != "Idle" && state != "Alarm":
		return errorNotIdle
	default:
		return g.systemAtRest(line)
	}
	return 0
}

func (g *grbl) systemAtRest(line string) grblError {
	g.stepper.excuse()
	switch line {
	case "$$":
		g.reportSettings()
	case "$#":
		g.reportOffsets()
	case "$I":
		g.printf("[VER:1.1h.20190830:]\r\n")
		g.printf("[OPT:V,%d,%d]\r\n", g.Limits.PlannerBlocks, g.RXBytes)
	case "$N":
		g.printf("$N0=\r\n")
		g.printf("$N1=\r\n")
	case "$C":
		if g.mode == modeAlarm {
			return errorNotIdle
		}
		g.mode = modeCheck
		g.printf("[MSG:Enabled]\r\n")
	case "$H":
		return g.home()
	default:
		return g.store(line[1:])
	}
	return 0
}

func (g *grbl) home() grblError {
	if g.settings[settingHoming] == 0 {
		return errorDisabled
	}
	g.mode = modeHome
	g.dwell(grblHomingTime)
	if !g.resetAsked {
		g.mode, g.position, g.stepper.position = modeReady, geom.Point{}, geom.Point{}
	}
	return 0
}

func (g *grbl) store(assignment string) grblError {
	number, rest, ok := cutNumber(assignment)
	if !ok {
		return errorNumber
	}
	rest, assigns := strings.CutPrefix(rest, "=")
	value, rest, ok := cutNumber(rest)
	_, exists := g.settings[int(math.Mod(number, 1<<16))]
	switch {
	case assigns && !ok:
		return errorNumber
	case !assigns || rest != "" || !exists || number > 255:
		return errorStatement
	case value < 0:
		return errorNegative
	}
	g.settings[int(number)] = value
	g.applySettings()
	return 0
}

func (g *grbl) reportSettings() {
	for _, number := range slices.Sorted(maps.Keys(g.settings)) {
		decimals := 3 * digit(number >= 100 || slices.Contains([]int{settingJunction, settingArc, 24, 25, 27}, number))
		g.printf("$%d=%.*f\r\n", number, decimals, g.settings[number])
	}
}

func (g *grbl) reportOffsets() {
	for i, origin := range g.workOrigin {
		g.printf("[G%d:%s]\r\n", 54+i, coordinates(origin))
	}
	zero := coordinates(geom.Point{})
	for _, line := range []string{"G28:" + zero, "G30:" + zero, "G92:" + coordinates(g.shift), "TLO:0.000", "PRB:" + zero + ":0"} {
		g.printf("[%s]\r\n", line)
	}
}

package config

import (
	"cmp"
	"fmt"
	"math"

	"gproxy/gcode/motion"
	"gproxy/internal/optional"
	"gproxy/internal/status"
)

// Speeds beyond these are more likely an F, in mm/min. The fastest table that
// we know of runs its edges at 2000 mm/s, and throws sand well below that.
const (
	likelyDrawMMS = 500
	likelyEdgeMMS = 2000
)

func checkSpeed(key string, speedMMS *float64) error {
	if speedMMS != nil && *speedMMS > status.MaxSpeedMMS && *speedMMS <= 60*status.MaxSpeedMMS {
		return Invalid(key, *speedMMS, fmt.Sprintf("%d to %d mm/s; %g mm/min is %.4g", status.MinSpeedMMS, status.MaxSpeedMMS, *speedMMS, *speedMMS/60))
	}
	return betweenIfSet(key, speedMMS, status.MinSpeedMMS, status.MaxSpeedMMS)
}

// reported returns the limits that the firmware has stated, with 0 for the others.
func (t *Table) reported() (limits motion.Limits) {
	for _, reply := range t.Replies {
		limits.ReadReply([]byte(reply))
	}
	return limits
}

// OwnAccelMMS2 returns the acceleration that a table has outside its edge moves, or 0 if nobody has said.
func (m *Machine) OwnAccelMMS2() float64 {
	reported := m.Table.reported()
	given, _ := m.Limits.AccelMMS2.values()
	return cmp.Or(reported.TravelAccelMMS2, reported.AccelMMS2, max(given[0], given[1]))
}

// SpeedWarnings says what looks wrong about a table's speeds.
func (m *Machine) SpeedWarnings() (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	drawMMS, edgeMMS := m.Table.Speeds()
	if edgeMMS > 0 && drawMMS > edgeMMS {
		warn("--draw-speed %g is above --edge-speed %g: the two look swapped", drawMMS, edgeMMS)
	}
	reported, topMMS := m.Table.reported(), m.TopSpeedMMS()
	for _, speed := range []struct {
		key          string
		asked, usual float64
	}{{"draw-speed", drawMMS, likelyDrawMMS}, {"edge-speed", edgeMMS, likelyEdgeMMS}} {
		if speed.asked > speed.usual {
			warn("--%s %g looks like mm/min, and is taken as mm/s; %[2]g mm/min is %.4g mm/s", speed.key, speed.asked, speed.asked/60)
		}
		// Limits are reported and typed to a few digits.
		if topMMS > 0 && speed.asked > 1.001*topMMS {
			warn("the controller's limit holds the ball to %.4g mm/s, below --%s %g", topMMS, speed.key, speed.asked)
		}
	}
	if asked, most := optional.OrZero(m.Table.EdgeAccelMMS2), leastLimit(reported.MaxAccelMMS2[:2]...); asked > most && m.Dialect().TravelAccel != 0 {
		warn("the controller's limit (M201) holds the acceleration to %.6g, below --edge-accel %g", most, asked)
	}
	return warnings
}

// TopSpeedMMS returns the speed to which the controller's limits hold a table's ball, or 0 if none is known.
func (m *Machine) TopSpeedMMS() float64 {
	reported := m.Table.reported()
	m.Limits.MaxSpeedMMS.over(&reported.MaxSpeedMMS)
	if topMMS := m.topBallSpeedMMS(&reported); !math.IsInf(topMMS, 1) {
		return topMMS
	}
	return 0
}

// topBallSpeedMMS returns the speed that the limits allow along every wall, or +Inf.
func (m *Machine) topBallSpeedMMS(limits *motion.Limits) float64 {
	settings, err := m.Table.settings()
	if err != nil || settings.Table.Kinematics == nil {
		return leastLimit(limits.MaxSpeedMMS[0], limits.MaxSpeedMMS[1], limits.SpeedMMS)
	}
	turn := settings.Table.OneTurn()
	turnsPerS := leastLimit(limits.MaxSpeedMMS[0]/math.Abs(turn.X), limits.MaxSpeedMMS[1]/math.Abs(turn.Y))
	return turnsPerS * turn.NormXY() * settings.Table.RimMM()
}

// leastLimit passes over the limits that are not set.
func leastLimit(limits ...float64) float64 {
	least := math.Inf(1)
	for _, limit := range limits {
		if limit > 0 {
			least = min(least, limit)
		}
	}
	return least
}

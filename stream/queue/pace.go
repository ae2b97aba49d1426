package queue

import (
	"math"
	"time"

	"gproxy/gcode"
	"gproxy/geom"
)

// byteTime is one byte at 115200 baud. No line counts for less than its time
// on such a wire, which bounds the number of lines held.
const byteTime = 87 * time.Microsecond

// Pace estimates how long moves take. It errs on the short side, since too
// little held lets the planner run dry, and needs no look-ahead.
type Pace struct {
	MaxSpeedMMS float64 // 0 when unknown
	AccelMMS2   float64 // 0 when unknown
	heading     geom.Point
}

func (p *Pace) duration(state *gcode.State) time.Duration {
	m := &state.Move
	speedMMS := m.FeedMMS * state.FeedFactor
	if p.MaxSpeedMMS > 0 && (m.FlatOut || speedMMS > p.MaxSpeedMMS) {
		speedMMS = p.MaxSpeedMMS
	}
	if speedMMS <= 0 {
		return 0
	}
	if m.LengthMM == 0 {
		return seconds(math.Abs(m.EMM) / speedMMS)
	}
	timeS := m.LengthMM / speedMMS
	if p.AccelMMS2 > 0 {
		// Turning takes acceleration, which is what paces a zigzag or a tight curve.
		heading := m.To.Sub(m.From).Scale(1 / m.LengthMM)
		timeS = max(timeS, math.Sqrt(m.LengthMM*heading.Sub(p.heading).Norm()/p.AccelMMS2))
		p.heading = heading
	}
	return seconds(timeS)
}

func seconds(s float64) time.Duration {
	const dayS = 86400
	if !(s < dayS) {
		s = dayS
	}
	return time.Duration(s * float64(time.Second))
}

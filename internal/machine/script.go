package machine

import (
	"math"
	"strings"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
)

// script writes the commands that gproxy sends of its own, a few at a time.
type script struct{ gcode.Writer }

func newScript(s gcode.State) *script { return &script{gcode.Writer{State: s, Ending: "\n"}} }

func (s *script) say(commands ...string) {
	for _, command := range commands {
		s.Say(command)
	}
}

// take returns what has been written since it was last called.
func (s *script) take() []string {
	defer func() { s.Text = nil }()
	return strings.FieldsFunc(string(s.Text), func(r rune) bool { return r == '\n' })
}

// The commands for heaters that every printer's firmware has.
const (
	setNozzle, awaitNozzle = gcode.M | 104, gcode.M | 109
	setBed, awaitBed       = gcode.M | 140, gcode.M | 190
	setChamber             = gcode.M | 141
)

func (s *script) heat(code gcode.Code, targetC float64, tool ...gcode.Word) {
	s.Command(code, append(tool, gcode.Word{Letter: 'S', Value: targetC, Decimals: 2})...)
}

func (s *script) heatTool(tool int, targetC float64) {
	s.heat(setNozzle, targetC, gcode.Word{Letter: 'T', Value: float64(tool)})
}

const (
	parkLiftMM    = 5
	parkRetractMM = 1 // on top of whatever the job has retracted
	parkXYMMS     = 100
	parkZMMS      = 10
	parkEMMS      = 30
	nudgeMM       = 0.1
)

// parking is the commands that take the nozzle off the part, move it a hair
// while it waits, and bring it back to the same position, E, modes and feed.
type parking struct{ there, nudge, back []string }

func knowsWayBack(s *gcode.State) bool {
	return s.Known.Has(gcode.AxesXYZ) && s.FeedMMS > 0 && (s.RelativeE() || s.Known.Has(gcode.AxisE))
}

func parkAt(spot geom.Point, job *gcode.State) (p parking) {
	const decimals = 6
	at, retractMM := job.Position, float64(parkRetractMM)
	if job.Retracted {
		retractMM = 0
	}
	above := geom.Point{X: at.X, Y: at.Y, Z: spot.Z}
	s := newScript(*job)
	s.say("G21", "G90", "M83")
	s.Move(at, decimals, -retractMM, parkEMMS)
	s.Move(above, decimals, 0, parkZMMS)
	s.Move(spot, decimals, 0, parkXYMMS)
	p.there = s.take()

	s.Move(spot.Add(geom.Point{Z: nudgeMM}), decimals, 0, parkXYMMS)
	s.Move(spot, decimals, 0, parkXYMMS)
	p.nudge = s.take()

	// Anybody may have changed the modes and the feed meanwhile, and extruded.
	s.say("G21", "G90", "M83")
	s.State.FeedMMS = 0
	s.Move(above, decimals, 0, parkXYMMS)
	s.Move(at, decimals, 0, parkZMMS)
	s.Move(at, decimals, retractMM, parkEMMS)
	s.say(job.ModeCommands()...)
	s.State.EMM = math.Inf(1)
	s.RestoreModes(job)
	p.back = s.take()
	return p
}

// liftCommands take the nozzle off the part from wherever it is, and leave the machine in G91.
func liftCommands() []string {
	s := newScript(gcode.NewState(dialect.Unknown))
	s.say("G21", "G91")
	s.Move(geom.Point{Z: parkLiftMM}, 0, 0, parkZMMS)
	return s.take()
}

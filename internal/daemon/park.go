package daemon

import (
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/stream"
)

const (
	parkLiftMM    = 5
	parkRetractMM = 1 // on top of whatever the job has retracted
	parkXYMMS     = 100
	parkZMMS      = 10
	parkEMMS      = 30
)

// parkIfAsked pauses gproxy's own print after the lines it has taken, once it knows the way back.
func (d *Daemon) parkIfAsked(s *stream.Session) {
	r, state := d.run, d.pipeline.state()
	knowsWayBack := state.Known.Has(gcode.AxesXYZ) && state.FeedMMS > 0 && (state.RelativeE() || state.Known.Has(gcode.AxisE))
	if !r.pauseSoon || r.file.allSent || r.beads > 0 && !knowsWayBack {
		return
	}
	if r.beads > 0 {
		spot, ok := d.cfg.Link.ParkPoint()
		if !ok {
			spot = r.firstBead
		}
		spot.Z = max(r.topMM, state.Position.Z) + parkLiftMM
		var park []string
		park, r.unpark = parkCommands(state, spot)
		if d.pipeline.planner.Cued() {
			r.file.nextCue = max(r.file.nextCue-1, 0) // the fan starts early again on resuming
		}
		s.Restore()
		s.Queue(park...)
	}
	r.pauseSoon = false
	d.setPaused(true)
}

// parkCommands returns the way to a spot, and the way back to the same position, E, modes and feed.
func parkCommands(s *gcode.State, spot geom.Point) (park, unpark []string) {
	at, spot := s.Position.Sub(s.Shift), spot.Sub(s.Shift)
	retractMM := float64(parkRetractMM)
	if s.Retracted {
		retractMM = 0
	}
	park = []string{
		"G21", "G90", "M83", moveCommand(parkEMMS, word('E', -retractMM)),
		moveCommand(parkZMMS, word('Z', spot.Z)), moveCommand(parkXYMMS, word('X', spot.X), word('Y', spot.Y)),
	}
	unpark = []string{
		moveCommand(parkXYMMS, word('X', at.X), word('Y', at.Y)), moveCommand(parkZMMS, word('Z', at.Z)),
		moveCommand(parkEMMS, word('E', retractMM)), moveCommand(s.FeedMMS),
	}
	if s.Known.Has(gcode.AxisE) {
		unpark = append(unpark, command(gcode.G|92, word('E', s.EMM)))
	}
	return park, append(unpark, s.ModeCommands()...)
}

func word(letter byte, value float64) gcode.Word {
	return gcode.Word{Letter: letter, Value: value, Decimals: 6}
}

func moveCommand(feedMMS float64, words ...gcode.Word) string {
	return command(gcode.G1, append(words, word('F', 60*feedMMS))...)
}

func command(code gcode.Code, words ...gcode.Word) string {
	return string(gcode.AppendLine(nil, code, "", words...))
}

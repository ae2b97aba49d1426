package receipts

import (
	"time"

	"gproxy/gcode"
	"gproxy/planner"
)

// What tells a print from a purge line, which has few beads and at most two heights.
const (
	printBeads  = 48
	printLayers = 3
)

const (
	layerStepMM = 0.04 // the least rise that is a new layer
	bedLevelMM  = 0.6  // no first layer is thicker
	parkLiftMM  = 2    // more than a z-hop
	// A slicer that has retracted this often also does so after its last bead.
	habitRetractions = 10
	donePercent      = 90 // M73 can be this low when a short print's end script starts
)

// LapseAfter is how long a host may be silent before a job that is Lapsing counts as over.
const LapseAfter = 30 * time.Second

// Boundary is what one line did to the job. When both are set, the end comes first.
type Boundary struct {
	Ended   Ending // Running, unless a job ended
	Started bool
}

// Detector finds where jobs start and end in a host's stream, which has no
// comments and no file names. The zero value is ready to use.
//
// A job starts once it has laid more than a purge does. It ends when the
// nozzle and either the bed or the motors are switched off with no bead in
// between, which no pause does, or when the next job shows.
type Detector struct {
	started     bool
	beads       int
	layers      int
	retractions int
	heightMM    float64 // of the last bead
	progress    float64 // the last M73 P, or 0
	since       sinceBead
}

// sinceBead is what has happened since plastic was last laid.
type sinceBead struct {
	nozzleOff, bedOff, motorsOff bool
	heating                      bool // a heater is on now
	parked, paused, retracted    bool
	restarted                    bool // Z was homed, or a start macro ran
	abrupt                       bool // the motors went off over the part with the nozzle hot
}

// Step takes each line, after the planner has decided on it.
func (t *Detector) Step(line *gcode.Line, d *planner.Decision) Boundary {
	if d.Effect != gcode.Moved {
		return Boundary{Ended: t.command(line, d.State)}
	}
	move := &d.State.Move
	if move.Extrudes() {
		return t.bead(move.To.Z)
	}
	t.since.parked = t.since.parked || move.To.Z >= t.heightMM+parkLiftMM
	if move.EMM < 0 {
		t.noteRetraction()
	}
	return Boundary{}
}

func (t *Detector) noteRetraction() {
	if !t.since.retracted {
		t.since.retracted, t.retractions = true, min(t.retractions+1, habitRetractions)
	}
}

// Active reports whether a job has started and not ended.
func (t *Detector) Active() bool { return t.started }

// Paused reports whether the job has asked for a pause and laid nothing since.
func (t *Detector) Paused() bool { return t.started && t.since.paused }

// Lapsing reports whether the job has left every heater off without clearly
// ending. If the host then stays silent for LapseAfter, call Close.
func (t *Detector) Lapsing() bool {
	return t.started && t.since.nozzleOff && !t.since.heating && !t.since.paused
}

// Close ends the job, as when the host has gone. It returns Running if there was none.
func (t *Detector) Close() Ending {
	s := &t.since
	woundDown := s.retracted || s.parked || t.retractions < habitRetractions || t.progress > 0
	finished := s.nozzleOff && woundDown && !s.paused && !s.abrupt
	if t.progress >= 100 || finished && (t.progress == 0 || t.progress >= donePercent) {
		return t.end(Done)
	}
	return t.end(Cancelled)
}

func (t *Detector) end(how Ending) Ending {
	if !t.started {
		how = Running
	}
	*t = Detector{}
	return how
}

func (t *Detector) bead(heightMM float64) Boundary {
	var b Boundary
	// The next object, or a purge after a pause, also returns to the bed, but without homing Z.
	if t.since.restarted && (heightMM < t.heightMM-bedLevelMM || heightMM <= bedLevelMM) {
		b.Ended = t.Close()
	}
	if t.beads == 0 || heightMM >= t.heightMM+layerStepMM {
		t.layers++
	}
	t.beads, t.heightMM, t.since = min(t.beads+1, printBeads), heightMM, sinceBead{}
	if !t.started && (t.beads >= printBeads || t.layers >= printLayers) {
		t.started, b.Started = true, true
	}
	return b
}

func (t *Detector) command(line *gcode.Line, state *gcode.State) Ending {
	s := &t.since
	switch traits := line.Traits(); {
	case line.Code == gcode.Blank:
		return Running
	case traits.Has(gcode.Cancels):
		return t.end(Cancelled)
	case traits.Has(gcode.EndsPrint):
		return t.end(Done)
	case traits.Has(gcode.PowersOff):
		s.nozzleOff = true
		return t.Close()
	case traits.Has(gcode.Pauses | gcode.WaitsForUser):
		s.paused = true
	case traits.Has(gcode.BeginsPrint):
		s.restarted = true
	case traits.Has(gcode.Homes):
		s.parked = true
		s.restarted = s.restarted || line.Has('Z') || !line.Has('X') && !line.Has('Y')
	case traits.Has(gcode.SetsHeater):
		s.noteHeating(line, state.Tool)
	case traits.Has(gcode.FreesMotors):
		s.motorsOff, s.abrupt = true, s.abrupt || !s.nozzleOff && !s.parked
	case traits.Has(gcode.ReportsProgress):
		t.noteProgress(line)
	case traits.Has(gcode.Retracts):
		t.noteRetraction()
	case traits.Has(gcode.Parks):
		s.parked = true
	}
	s.heating = state.BedC > 0 || state.NozzleC[state.Tool] > 0
	return t.closeIfShutDown()
}

func (s *sinceBead) noteHeating(line *gcode.Line, tool int) {
	heaters, targetC := line.Heating(tool)
	if heaters&gcode.Nozzles != 0 {
		// OctoPrint's cancel script frees the motors and then names each tool, also after a pause has parked.
		s.abrupt = s.abrupt || s.motorsOff && !s.nozzleOff && line.Has('T')
		// The next job's heating must not hide that the last one cooled down.
		s.nozzleOff = s.nozzleOff || targetC == 0 && heaters&gcode.Nozzle(tool) != 0
	}
	if heaters&gcode.Bed != 0 {
		s.bedOff = targetC == 0
	}
}

func (t *Detector) closeIfShutDown() Ending {
	// A pause may also release the motors, to be homed in X and Y afterwards.
	if s := &t.since; s.nozzleOff && (s.bedOff || s.motorsOff && !s.paused || t.progress >= 100) {
		return t.Close()
	}
	return Running
}

func (t *Detector) noteProgress(line *gcode.Line) {
	percent, ok := line.Value('P')
	switch {
	case !ok || !t.started: // the last job's M73 P100 comes after its end
	case percent == 0 && t.progress > 0:
		t.since.restarted = true
	case !t.since.restarted:
		t.progress = percent
	}
}

package daemon

import (
	"errors"
	"time"

	"gproxy/gcode"
	"gproxy/internal/receipts"
	"gproxy/stream"
)

const (
	// hostPatience is how long a host may go on printing after it was asked to pause.
	hostPatience = 10 * time.Second

	parkLiftMM    = 5
	parkRetractMM = 1 // on top of whatever the job has retracted
	parkXYMMS     = 100
	parkZMMS      = 10
	parkEMMS      = 30
)

// pause is where a job stands between running and paused.
type pause struct {
	paused    bool
	byPrinter bool // the firmware has parked, and will say when it resumes
	pauseSoon bool // an alarm asks for it, or gproxy's own print waits for a known position

	action      string    // what the host was asked to do
	askedHostAt time.Time // zero unless the host has yet to stop
	beadsAtTick int64
	unpark      []string
}

var (
	errNoJob = errors.New("no job is running")
	errSD    = errors.New("the print is from the SD card, which gproxy never touches")
)

func (d *Daemon) runningJob(s *stream.Session) (*run, error) {
	switch {
	case s.PrintingSD():
		return nil, errSD
	case d.run == nil:
		return nil, errNoJob
	}
	return d.run, nil
}

func (d *Daemon) pauseJob(s *stream.Session) error {
	r, err := d.runningJob(s)
	switch {
	case err != nil || r.paused || r.byPrinter:
	case d.pipeline.isTable():
		s.Hold(true)
		d.setPaused(true)
	case r.file == nil:
		// Holding the lines back would leave a hot nozzle on the part.
		r.askHost(s, "pause")
	default:
		r.pauseSoon = true
		d.parkIfAsked(s)
	}
	return err
}

func (r *run) askHost(s *stream.Session, action string) {
	s.Tell("// action:" + action) // Pronterface needs the space
	r.action, r.askedHostAt, r.beadsAtTick, r.pauseSoon = action, time.Now(), r.beads, false
}

func (d *Daemon) resumeJob(s *stream.Session) error {
	r, err := d.runningJob(s)
	switch {
	case err != nil:
		return err
	case r.byPrinter:
		return errors.New("the printer paused by itself, so resume it at its display")
	case d.pipeline.isTable():
		s.Hold(false)
	case r.file == nil:
		s.Tell("// action:resume")
		r.askedHostAt = time.Time{}
		return nil // resumed once it prints again
	default:
		s.Queue(r.unpark...)
	}
	r.unpark, r.pauseSoon = nil, false
	d.setPaused(false)
	return nil
}

func (d *Daemon) cancelJob(s *stream.Session) error {
	r, err := d.runningJob(s)
	switch {
	case err != nil:
		return err
	case d.pipeline.isTable():
		s.Abort()
		d.hosts.hangUp() // or it would draw on from the wrong place
	case r.file == nil:
		r.askHost(s, "cancel") // its own script follows, and ends the job
		return nil
	default:
		lift := r.beads > 0 && r.unpark == nil
		s.Discard()
		s.HeatersOff()
		if s.Queue("M107"); lift {
			s.Queue("G21", "G91", moveCommand(parkZMMS, word('Z', parkLiftMM)), "G90")
			d.pipeline.planner.Reset(d.link.dialect)
		}
	}
	d.endRun(receipts.Cancelled, "")
	return nil
}

func (d *Daemon) setPaused(paused bool) {
	if d.run.paused == paused {
		return
	}
	if d.run.paused = paused; paused {
		d.tell("paused", "%s is paused", d.jobName())
	} else {
		d.tell("resumed", "%s goes on", d.jobName())
	}
}

func (d *Daemon) printerPaused(paused bool) {
	if r := d.run; r != nil {
		r.byPrinter, r.beadsAtTick = paused, r.beads
		d.setPaused(paused || r.unpark != nil)
	}
}

// followPause runs every tick, and watches whether a printer's host does as it was asked.
func (d *Daemon) followPause(s *stream.Session, now time.Time) {
	r := d.run
	if r.pauseSoon {
		_ = d.pauseJob(s) // there is a job
	}
	if r.file != nil || d.pipeline.isTable() || r.byPrinter {
		return
	}
	printing := r.beads != r.beadsAtTick
	r.beadsAtTick = r.beads
	switch asked := !r.askedHostAt.IsZero(); {
	case printing && r.paused:
		d.setPaused(false)
	case asked && !printing && r.action == "cancel":
		// Its script normally ends the job. Without one, it has merely stopped sending.
		if s.Quiet() && now.Sub(r.movedAt) > hostPatience {
			d.coolDown(s)
			d.endRun(receipts.Cancelled, "")
		}
	case d.detector.Paused(), asked && !printing && s.Quiet():
		r.askedHostAt = time.Time{}
		d.setPaused(true)
	case asked && printing && now.Sub(r.askedHostAt) > hostPatience:
		r.askedHostAt = time.Time{}
		d.alarm("pause_ignored", "the host ignored // action:%s and is still printing: %[1]s it there", r.action)
	}
}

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
		s.Restore()
		s.Queue(park...)
	}
	r.pauseSoon = false
	d.setPaused(true)
}

// parkCommands returns the way to a spot, and the way back to the same position, E, modes and feed.
func parkCommands(s *gcode.State, spot gcode.Point) (park, unpark []string) {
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

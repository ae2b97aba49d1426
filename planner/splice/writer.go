package splice

import (
	"gproxy/gcode"
	"gproxy/geom"
)

const (
	xyzDecimals = 3
	// progressEveryS is how often the job's progress line is repeated within added paths.
	progressEveryS = 60
)

// A Writer writes a stretch of a job again, with other moves among its own. The
// job as it came runs beside the new text, so that its state can be restored.
type Writer struct {
	gcode.Writer
	Job TimedJob // as it came

	profile *Profile
	trail
	wear       wear
	own, added meter // the job as it came, and the new text
	change     Change
	delayedS   float64
	shownS     float64 // when progress was last written
}

// NewWriter returns a Writer that starts where a job stands.
func NewWriter(job *TimedJob, profile *Profile, ending string) *Writer {
	w := &Writer{Job: *job, profile: profile, trail: job.trail, wear: job.wear, own: newMeter(job.limits), added: newMeter(job.limits)}
	w.Writer = gcode.Writer{State: job.State, Ending: ending, Ran: w.ran}
	return w
}

func (w *Writer) ran(line *gcode.Line, effect gcode.Effect) {
	w.follow(line, effect, &w.State)
	w.wear.note(effect, &w.State)
	w.added.run(line, effect, &w.State)
	if line.Traits().Has(gcode.ReportsProgress) {
		w.shownS = w.added.seconds()
	}
}

// Skip runs the job's next line without writing it.
func (w *Writer) Skip(line *gcode.Line) { w.own.run(line, w.Job.Run(line), &w.Job.State) }

// Keep runs the job's next line and writes it as it is.
func (w *Writer) Keep(line *gcode.Line) {
	w.Skip(line)
	if line.Code == gcode.Blank || line.Traits().Has(gcode.ReportsProgress) { // either may state a time
		w.noteDelay(1)
	}
	w.Raw(line.Raw)
}

// Habits returns how the tool in use travels.
func (w *Writer) Habits() *Habits { return &w.profile.Tools[w.State.Tool].Habits }

// SetTags writes the tags that differ from those in force.
func (w *Writer) SetTags(want Tags) {
	for which, line := range want {
		if line != w.Tags[which] {
			w.Say(line)
		}
	}
}

// Extrude lays a straight bead. One too short to write is left out, since it would be a blob.
func (w *Writer) Extrude(to geom.Point, ePerMM, feedMMS float64) {
	const leastMM = 0.003
	if lengthMM := geom.Distance(w.State.Position, to); lengthMM >= leastMM {
		w.Move(to, xyzDecimals, lengthMM*ePerMM, feedMMS)
	}
}

// Travel goes to a point the way the job would: retracted and lifted, unless it is near.
func (w *Writer) Travel(to geom.Point, feedMMS float64) {
	w.travel(to, xyzDecimals, feedMMS, mostRetractions-spareRetractions)
}

// Restore gives the machine the job's own position, E and feed. The job must not be retracted there.
func (w *Writer) Restore() {
	w.travel(w.Job.State.Position, gcode.ExactDecimals, w.Habits().TravelMMS, mostRetractions)
	w.RestoreModes(&w.Job.State)
}

func (w *Writer) travel(to geom.Point, decimals int, feedMMS float64, retractions int) {
	h, from := w.Habits(), w.State.Position
	far, z := geom.Distance(from, to) > shortTravelMM, max(from.Z, to.Z)
	retracts := far && w.wear.allows(h, retractions)
	if retracts {
		w.retract(gcode.G|10, -h.RetractMM, h.RetractMMS)
	}
	if far {
		z += h.LiftMM
	}
	w.Move(geom.Point{X: from.X, Y: from.Y, Z: z}, decimals, 0, h.LiftMMS)
	w.Move(geom.Point{X: to.X, Y: to.Y, Z: z}, decimals, 0, feedMMS)
	w.Move(to, decimals, 0, h.LiftMMS)
	if retracts {
		w.retract(gcode.G|11, h.RetractMM, h.PrimeMMS)
	}
}

func (w *Writer) retract(firmware gcode.Code, eMM, feedMMS float64) {
	if w.Habits().FirmwareRetracts {
		w.Command(firmware)
		return
	}
	w.Move(w.State.Position, gcode.ExactDecimals, eMM, feedMMS)
}

// ShowProgress repeats the job's progress line if it is due, so that the display counts down through added paths.
func (w *Writer) ShowProgress() {
	if w.added.seconds()-w.shownS < progressEveryS {
		return
	}
	w.shownS = w.added.seconds()
	w.noteDelay(1)
	for _, line := range w.Job.progress {
		w.Say(line)
	}
}

// noteDelay records the time added since the last call, at a line counted from the last one written.
func (w *Writer) noteDelay(ahead int) {
	if delayedS := w.added.seconds() - w.own.seconds(); delayedS != w.delayedS {
		w.change.Delays = append(w.change.Delays, Delay{w.added.lines + ahead, delayedS - w.delayedS})
		w.delayedS = delayedS
	}
}

// Finish returns the number of lines in Text and what they add. The job that
// reads on from here learns of the added retractions.
func (w *Writer) Finish(next *TimedJob) (lines int, change *Change) {
	w.added.Stop()
	w.own.Stop()
	w.noteDelay(0)
	for tool := range w.change.EMM {
		w.change.EMM[tool] = w.added.eMM[tool] - w.own.eMM[tool]
	}
	next.wear = w.wear
	return w.added.lines, &w.change
}

package machine

import (
	"cmp"
	"errors"
	"fmt"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/stream/queue"
)

// jobPhase is how far a job has come.
//
//	noJob ─► running ─► (a file: allSent) ─► ending ─► noJob
//
// Its record is closed on the way to ending, and people are told on the way from it, when the machine stands.
type jobPhase uint8

const (
	noJob jobPhase = iota
	running
	allSent
	ending
)

type job struct {
	phase  jobPhase
	source status.Source
	name   string
	ending receipts.Ending
	why    string

	state     *gcode.State // the job's own, after the last line taken
	beads     int
	firstBead geom.Point // which is off the part
	topMM     float64    // of the highest bead
}

func (j *job) isOpen() bool { return j.phase == running || j.phase == allSent }

func (j *job) isFile() bool { return j.isOpen() && j.source == status.FromFile }

// take follows the lines on their way in. That is where jobs show, a second or more before the machine gets there.
func (m *Machine) take(l *Line) {
	d := l.Decision
	m.progress.count(l.Line, m.now)
	if !m.job.isFile() {
		m.takeFromHost(l.Line, d)
	}
	m.job.state = d.State
	if d.Effect == gcode.Moved && d.State.Move.Extrudes() && !m.draws() {
		m.job.beads++
		if m.job.beads == 1 {
			m.job.firstBead = d.State.Move.To
		}
		m.job.topMM = max(m.job.topMM, d.State.Move.To.Z)
		m.heat.lay()
		m.fan.watch(l, m.now)
	}
	if m.pause.phase == wanted {
		m.park()
	}
}

func (m *Machine) beginJob(from status.Source) {
	m.concludeJob()
	m.progress.begin()
	m.job, m.out.problem = job{phase: running, source: from, state: m.job.state}, ""
	m.card.yield()
	m.link.unknown = nil
	m.out.Began = true
	m.out.tell(status.EventJobStarted, "%s started", m.jobName())
}

func (m *Machine) jobName() string { return cmp.Or(m.progress.name, "the host's job") }

// endJob says that the job, if there is one, has had its last line.
func (m *Machine) endJob(how receipts.Ending, why string) {
	m.host.forgetJob()
	if !m.job.isOpen() {
		return
	}
	m.job.phase, m.job.ending, m.job.why, m.job.name = ending, how, why, m.jobName()
	m.pause, m.fan = pause{}, fanGuard{}
	m.progress.end()
	m.out.Ended, m.out.EndedName = how, m.progress.name
}

func (m *Machine) watchEnding() {
	if m.activity.Standing && m.heat.phase == steady {
		m.concludeJob()
	}
}

// concludeJob tells people how a job that is ending has ended.
func (m *Machine) concludeJob() {
	j := &m.job
	if j.phase != ending {
		return
	}
	j.phase = noJob
	switch j.ending {
	case receipts.Done:
		m.progress.finish()
		m.heat.release(j.beads > 0)
		m.out.tell(status.EventJobDone, "%s is done", j.name)
	case receipts.Cancelled:
		m.out.tell(status.EventJobCancelled, "%s was cancelled%s", j.name, status.Because(j.why))
	default:
		m.out.alarm(status.EventJobFailed, "%s failed%s", j.name, status.Because(j.why))
	}
	m.askPosition()
}

// stopJob stops a table's job, or a print that gproxy sends itself.
func (m *Machine) stopJob(how receipts.Ending, why string) {
	m.out.order(abort)
	m.activity.Standing = false
	switch {
	case m.draws():
		m.out.order(cancelHost, restore)
	case m.job.isFile():
		m.switchOff()
		if leave := m.link.dialect.Pause.Abandon; leave != "" && (m.pause.entered || m.pause.by == byFirmware) {
			m.out.send(leave)
		}
		// Also when paused, since the way to the park position may just have been dropped.
		m.out.send("M107")
		if m.job.beads > 0 {
			m.out.send(liftCommands()...)
		}
	}
	// The lines that were dropped may have set modes. GRBL's reset has seen to that.
	fresh := gcode.NewState(m.link.dialect)
	if m.job.isFile() && m.link.dialect.Family == dialect.FamilyMarlin {
		m.out.send(fresh.ModeCommands()...)
	}
	if m.job.phase == ending && m.job.ending == receipts.Done {
		m.job.ending = how // in its last moves
	}
	m.endJob(how, why)
}

func (m *Machine) cancelledAtDisplay() {
	const why = "stopped at the printer"
	m.card = card{absent: m.card.absent}
	if m.job.isFile() {
		m.stopJob(receipts.Cancelled, why)
		return
	}
	// The host has heard it too, and has its own script.
	m.endJob(receipts.Cancelled, why)
	if m.host.attached {
		m.host.request = request{Cancel, m.now}
	}
}

func (m *Machine) beginFile(f FileBegan) error {
	switch {
	case m.link.state == relaying:
		return errors.New("relay mode is a plain pipe, which cannot send files: use observe")
	case m.link.state != ready:
		return errors.New("the controller is not connected, or is halted")
	case m.card.state == cardPrinting:
		return errors.New("the printer is printing by itself, from its SD card or another program")
	case m.card.state == cardPaused:
		return errors.New("the printer has paused a print of its own: end that, or switch its heaters off")
	case m.activity.Held:
		return errors.New("the machine is in a feed hold: resume or cancel that first")
	case m.job.isOpen() || m.heat.phase != steady || m.card.asking:
		return errors.New("the machine is busy with another job")
	}
	m.concludeJob()
	m.progress = progress{name: f.Name, totalLines: f.Lines, timeline: f.Timeline}
	m.beginJob(status.FromFile)
	m.progress.follow(0, m.now)
	return nil
}

// Feeding reports whether the file's next line is wanted.
func (m *Machine) Feeding() bool {
	return m.job.phase == running && m.job.source == status.FromFile && (m.pause.phase <= wanted || m.draws() || m.pause.by == byCommand)
}

func (m *Machine) endFile(err error) {
	switch {
	case !m.job.isFile():
	case err != nil:
		m.stopJob(receipts.Failed, err.Error())
	default:
		commands := []string{m.link.dialect.Drain}
		if !m.draws() && m.job.beads > 0 {
			commands = append(commands, "M105") // to see what an end macro has left on
		}
		m.job.phase = allSent
		if m.pause.phase == wanted {
			m.pause = pause{}
		}
		m.out.order(restore)
		m.out.queue(queue.InOrder, fileRan, commands...)
	}
}

func (m *Machine) fileRan() {
	if m.job.phase != allSent {
		return
	}
	if m.job.beads > 0 && m.heat.ours&gcode.Nozzles != 0 {
		m.out.tell(status.EventWarning, "%s has no ending that switches the nozzle off, so it may be cut off", m.jobName())
		m.switchOff()
	}
	m.endJob(receipts.Done, "")
	m.tickAt = m.now + 1 // it has drained, so there is no reason to wait
}

// refuseFile takes the controller's refusal of a line, whose number is 0 if it is gproxy's own.
func (m *Machine) refuseFile(number int, why string) {
	if number != 0 {
		why = fmt.Sprintf("line %d: %s", number, why)
	}
	if m.job.isFile() {
		m.stopJob(receipts.Failed, why)
	}
}

package daemon

import (
	"time"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/machine"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/stream"
	"gproxy/stream/event"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// driver joins the session, the pipeline and the machine: it gives the machine
// what happens, and carries out what that decides. It is guarded by the loop's lock, and does no I/O.
type driver struct {
	hub      *status.Hub
	device   string
	session  *stream.Session
	machine  *machine.Machine
	pipeline *pipeline
	record   recordKeeper
	hangUp   func()               // closes the host's port, without blocking
	onLink   func(connected bool) // a table's

	file    *playing // nil unless gproxy is sending one
	link    link
	ball    ball
	shown   status.Status // when readers were last told to look
	line    machine.Line
	pending []machine.Action
}

// link is what the controller has said of itself, and how fast it is.
type link struct {
	connections int
	firmware    string

	linesPerS  float64
	lines      int64
	measuredAt time.Duration
}

// measure updates the rate once a second, and returns when to do so again, or 0.
func (l *link) measure(lines int64, now time.Duration) time.Duration {
	switch elapsed := now - l.measuredAt; {
	case lines == l.lines && l.linesPerS == 0:
		l.measuredAt = now
		return 0
	case elapsed >= time.Second:
		l.linesPerS, l.lines, l.measuredAt = gcode.Round(float64(lines-l.lines)/min(elapsed, 2*time.Second).Seconds(), 1), lines, now
	}
	return l.measuredAt + time.Second
}

// turn implements stream.Owner.
func (d *driver) turn(s *stream.Session) time.Duration {
	for d.act(); ; d.act() {
		if e, ok := s.NextEvent(); ok {
			d.hear(e)
		} else if due := d.machine.NextTick(); due != 0 && due <= s.Now() {
			_ = d.step(machine.Tick(s.Activity()))
			d.record.keepUp(d.machine)
		} else {
			break
		}
	}
	rate := d.link.linesPerS
	measureAt := d.link.measure(s.Counters().Lines, s.Now())
	if rate != d.link.linesPerS {
		d.hub.Touch()
	}
	return time.Duration(wire.Earliest(wire.Timer(d.machine.NextTick()), wire.Timer(measureAt)))
}

// step gives the machine an event. Its actions wait for act, since the session may be in the middle of a line.
func (d *driver) step(e machine.Event) error {
	actions, err := d.machine.Step(e, d.session.Now())
	d.pending = append(d.pending, actions...)
	if _, isTick := e.(machine.Tick); !isTick {
		d.hub.Touch()
	} else if now := d.machine.Status(); now != d.shown || now != status.Idle {
		d.shown = now
		d.hub.Touch()
	}
	return err
}

// ask is step for somebody's request, which is judged by how things stand now.
func (d *driver) ask(e machine.Event) error {
	_ = d.step(machine.Tick(d.session.Activity()))
	d.act()
	defer d.act()
	return d.step(e)
}

func (d *driver) hear(e event.Event) {
	switch e.Kind {
	case event.Connected:
		d.link.connections++
		d.link.firmware = status.Printable(e.Text)
		d.session.SetLimits(d.pipeline.connect(e.Controller))
		d.hub.Tell(status.EventConnected, "%s runs %s (as %s)", d.device, d.link.firmware, e.Controller.Dialect.Name)
	case event.Relaying:
		d.link.connections++
		d.link.firmware = "" // a pipe asks nothing
		d.hub.Tell(status.EventConnected, "%s is open, as a plain pipe", d.device)
	}
	if d.pipeline.isTable() {
		d.hearOfTable(e)
	}
	_ = d.step(machine.Heard(e))
}

// act carries out the machine's actions, and has the session follow its state.
func (d *driver) act() {
	s, cooling := d.session, d.machine.Cooling()
	if cooling {
		s.Preempt(true)
	}
	for i := 0; i < len(d.pending); i++ { // each may lead to more
		d.apply(d.pending[i])
	}
	d.pending = d.pending[:0]
	// A job in progress cannot become a pipe, and a pipe cannot switch heaters off. It is tried again at each turn.
	_ = s.SetRelay(d.pipeline.mode == status.ModeRelay && !cooling && (s.Phase() == stream.Relaying || d.file == nil))
	s.Preempt(d.machine.Cooling())
	s.CutStrokes(d.pipeline.isTable() && d.pipeline.applies())
	d.pipeline.keepsFan = d.machine.KeepsFan()
}

func (d *driver) apply(action machine.Action) {
	switch s := d.session; a := action.(type) {
	case machine.Queue:
		s.Queue(a.Lane, a.Mark, a.Commands...)
	case machine.Leave:
		s.Leave(a.LastResort, a.Commands...)
	case machine.TellHost:
		s.Tell(string(a))
	case machine.FailHost:
		s.FailHost(string(a))
	case machine.Publish:
		if a.Type == status.EventJobStarted && d.file != nil && d.file.Report.Outlook != nil {
			a.Message += ". " + d.file.Report.Outlook.Headline + " (modelled)"
		}
		d.hub.Publish(status.Event(a))
	case machine.ReportDone:
		d.hub.Tell(status.EventJobDone, "%s is done: %s", a, d.record.times.describe())
	case machine.OpenRecord:
		d.record.open(d.machine, d.file, d.link.firmware)
	case machine.CloseRecord:
		d.closeRecord(receipts.Ending(a))
	case machine.Order:
		d.obey(a)
	}
}

func (d *driver) obey(order machine.Order) {
	switch s := d.session; order {
	case machine.Check:
		s.Check()
	case machine.Hold, machine.Release:
		s.Hold(order == machine.Hold)
	case machine.Abort:
		s.Abort()
	case machine.Restore:
		if d.file != nil && d.pipeline.planner.Cued() {
			d.file.nextCue = max(d.file.nextCue-1, 0) // the fan starts early again when the file goes on
		}
		s.Restore()
	case machine.CancelHost:
		s.CancelHost()
	case machine.HangUp:
		d.dropHost()
	}
}

// dropHost also stops listening at once, since more of the host's lines are on their way.
func (d *driver) dropHost() {
	d.hangUp()
	if d.session.HostAttached() {
		d.session.HostClosed()
	}
}

func (d *driver) closeRecord(ending receipts.Ending) {
	findings := d.record.close(d.machine, d.file, ending)
	_ = d.step(machine.Findings{Events: findings, Applied: d.pipeline.applies()})
	if d.file == nil {
		return
	}
	if ending != receipts.Done {
		d.pipeline.planner.Reset(d.pipeline.state().Dialect) // the machine has been given a fresh one's modes
	}
	d.file.ending, d.file = ending, nil
}

// Rewrite implements queue.Rewriter: the Planner, and everybody's view of each line that passes.
func (d *driver) Rewrite(dst []byte, line *gcode.Line) []byte {
	dst = d.pipeline.rewrite(dst, line)
	decision := d.pipeline.planner.Decision()
	d.ball.follow(line, decision)
	if len(decision.Events) > 0 {
		_ = d.step(machine.Findings{Events: decision.Events, Applied: d.pipeline.applies()})
	}
	d.line = machine.Line{Line: line, Decision: decision, Applied: d.pipeline.applies()}
	first := len(d.pending)
	_ = d.step(&d.line)
	// A job's record must begin and end between the right two lines.
	for i := first; i < len(d.pending); i++ {
		switch action := d.pending[i]; action.(type) {
		case machine.OpenRecord, machine.CloseRecord:
			d.pending[i] = nil
			d.apply(action)
		}
	}
	d.record.observe(line, decision)
	return dst
}

func (d *driver) StrokeKind() queue.StrokeKind {
	if stretches := d.pipeline.planner.Decision().Stretches; len(stretches) > 0 {
		return queue.StrokeKind(stretches[0].Kind)
	}
	return queue.StrokeKind(classify.Unknown)
}

func (d *driver) Reset(firmware *dialect.Dialect) { d.pipeline.planner.Reset(firmware) }
func (d *driver) Discard()                        { d.pipeline.planner.Discard() }

func (d *driver) Restore(dst []byte, ending string) []byte {
	return d.pipeline.planner.Restore(dst, ending)
}

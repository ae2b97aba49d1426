package daemon

import (
	"time"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/machine"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/wait"
	"gproxy/planner"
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
	onLink   func(connected bool)

	seat *seat    // nil while it is free
	file *playing // nil unless gproxy is sending one
	link link
	ball ball

	left        leftovers // when leftChanged was last signalled
	leftChanged chan struct{}
	shown       status.Status // when readers were last told to look
	line        machine.Line
	orders      []func(*stream.Session)
}

func (d *Daemon) newDriver(p *pipeline) *driver {
	cfg := &d.Config
	rules := machine.Config{
		Table: p.isTable(), PauseOnAlarm: cfg.PauseOnAlarm, IdleHeatLimit: time.Duration(cfg.Link.IdleHeatLimitS * float64(time.Second)),
	}
	if spot, given := cfg.Link.ParkPoint(); given {
		rules.Park = &spot
	}
	dr := &driver{
		hub: &d.Hub, device: cfg.Link.Device, machine: machine.New(rules), pipeline: p, onLink: d.onLink, leftChanged: make(chan struct{}, 1),
		record: recordKeeper{pipeline: p, writer: d.Writer, reloadWeights: d.reloadWeights},
	}
	protocol := stream.Config{Rewriter: dr, NoStaging: cfg.Link.NoStaging}
	if cfg.Machine.NamesFirmware() {
		protocol.Dialect = cfg.Machine.Dialect()
	}
	dr.session = stream.NewSession(protocol)
	return dr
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
func (l *link) measure(lines int64, now time.Duration, hub *status.Hub) wire.Timer {
	switch elapsed := now - l.measuredAt; {
	case lines == l.lines && l.linesPerS == 0:
		l.measuredAt = now
		return 0
	case elapsed >= time.Second:
		l.linesPerS, l.lines, l.measuredAt = gcode.Round(float64(lines-l.lines)/min(elapsed, 2*time.Second).Seconds(), 1), lines, now
		hub.Touch()
	}
	return wire.Timer(l.measuredAt + time.Second)
}

// turn implements stream.Owner.
func (d *driver) turn(s *stream.Session) time.Duration {
	for d.act(); ; d.act() {
		if e, ok := s.NextEvent(); ok {
			d.hear(e)
		} else if due := d.machine.NextTick(); due != 0 && due <= s.Now() {
			d.tick()
		} else {
			return time.Duration(wire.Earliest(wire.Timer(due), d.link.measure(s.Counters().Lines, s.Now(), d.hub)))
		}
	}
}

// tick shows the machine how things stand. Readers are spared one that has found it idle as before, unless it is the last.
func (d *driver) tick() {
	actions, _ := d.machine.Step(machine.Tick(d.session.Activity()), d.session.Now()) // nobody has asked for anything
	d.take(actions)
	d.record.keepUp(d.machine.JobName())
	if now := d.machine.Status(); now != d.shown || now != status.Idle || d.machine.NextTick() == 0 {
		d.shown = now
		d.hub.Touch()
	}
}

// step gives the machine any other event.
func (d *driver) step(e machine.Event) error {
	actions, err := d.machine.Step(e, d.session.Now())
	d.take(actions)
	d.hub.Touch()
	return err
}

// ask is step for somebody's request, which is judged by how things stand now.
func (d *driver) ask(e machine.Event) error {
	d.tick()
	d.act()
	defer d.act()
	return d.step(e)
}

// take does a step's actions. Its orders wait for act, since the session may be in the middle of a line.
func (d *driver) take(a *machine.Actions) {
	var findings []planner.Event
	if a.Ended != receipts.Running {
		findings = d.record.close(a.EndedName, d.file, a.Ended)
		d.endFile(a.Ended)
	}
	for _, e := range a.Events {
		switch {
		case e.Type == status.EventJobDone:
			e.Message += ": " + d.record.times.describe()
		case e.Type == status.EventJobStarted && d.file != nil && d.file.Report.Outlook != nil:
			e.Message += ". " + d.file.Report.Outlook.Headline + " (modelled)"
		}
		d.hub.Publish(e)
	}
	if a.Began {
		d.record.open(d.machine.JobName(), d.file, d.link.firmware)
	}
	if a.HangUp {
		d.orders = append(d.orders, d.hangUp)
	}
	d.orders = append(d.orders, a.Orders...)
	d.report(findings)
}

// report gives the machine what the rule has to say.
func (d *driver) report(findings []planner.Event) {
	if len(findings) > 0 {
		_ = d.step(machine.Findings{Events: findings, Applied: d.pipeline.applies()})
	}
}

// act gives the session the machine's orders, and has all else follow the machine's state.
func (d *driver) act() {
	s, p := d.session, d.pipeline
	if d.machine.Cooling() {
		s.Preempt(true)
	}
	for i := 0; i < len(d.orders); i++ { // each may lead to more
		d.orders[i](s)
	}
	d.orders = d.orders[:0]
	// A job in progress cannot become a pipe, and a pipe cannot switch heaters off. It is tried again at each turn.
	_ = s.SetRelay(p.mode == status.ModeRelay && !d.machine.Cooling() && (s.Phase() == stream.Relaying || d.file == nil))
	s.Preempt(d.machine.Cooling())
	s.CutStrokes(p.isTable() && p.applies())
	p.keepsFan = d.machine.KeepsFan()
	if left := d.leftovers(); left != d.left {
		d.left = left
		wait.Wake(d.leftChanged)
	}
}

func (d *driver) hear(e event.Event) {
	switch e.Kind {
	case event.Connected:
		d.link.connections++
		d.link.firmware = status.Printable(e.Text)
		limits, undo := d.pipeline.connect(e.Controller)
		d.session.SetLimits(limits)
		if undo != "" {
			d.session.Queue(queue.InOrder, "", undo)
		}
		d.hub.Tell(status.EventConnected, "%s runs %s (as %s)", d.device, d.link.firmware, e.Controller.Dialect.Name)
		d.onLink(true)
	case event.Relaying:
		d.link.connections++
		d.link.firmware = "" // a pipe asks nothing
		d.hub.Tell(status.EventConnected, "%s is open, as a plain pipe", d.device)
		d.onLink(false)
	case event.Closed, event.Reset, event.Restarted, event.Failed, event.Halted:
		d.onLink(false)
	}
	if d.pipeline.isTable() {
		d.ball.hear(e, d.pipeline)
	}
	_ = d.step(machine.Heard(e))
}

// Rewrite implements queue.Rewriter: the Planner, and everybody's view of each line that passes.
func (d *driver) Rewrite(dst []byte, line *gcode.Line) []byte {
	dst = d.pipeline.rewrite(dst, line)
	decision := d.pipeline.planner.Decision()
	d.line = machine.Line{Line: line, Decision: decision, Applied: d.pipeline.applies()}
	if d.pipeline.table != nil {
		d.ball.follow(line, decision)
	}
	d.report(decision.Events)
	_ = d.step(&d.line)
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
	if d.file != nil && d.pipeline.planner.Cued() {
		d.file.cues.Repeat() // the fan starts early again when the file goes on
	}
	return d.pipeline.planner.Restore(dst, ending)
}

package daemon

import (
	"cmp"
	"slices"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/gcode/thr"
	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/internal/trail"
	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/planner/table"
	"gproxy/stream/event"
	"gproxy/thermal"
)

// pipeline is the Planner with the rule in force, and what follows its decisions.
type pipeline struct {
	// settings are the daemon's own, as commands and the firmware have changed them.
	settings config.Machine
	mode     status.Mode

	rules         // in force
	own     rules // the daemon's, which a file's replace until a host comes
	planner *planner.Planner
	clock   *planner.Clock
	trail   trail.Trail
	wiping  bool          // the last stroke in open sand was a wipe's
	accel   planner.Accel // the last change of a table's acceleration, until it has surely been put back

	keepsFan    bool    // the job's own, whatever the rule wants
	topSpeedMMS float64 // of a table's ball by the firmware's limits, or 0
}

// rules lets one Planner, and so one modal state, outlive the rules of many jobs.
type rules struct {
	planner.Rule
	table    *table.Rule    // nil on a printer
	overhang *overhang.Rule // nil on a table
	still    []string
}

// newRules reads the disk, for materials and for the weights that are installed now.
func (d *Daemon) newRules(machine *config.Machine, mode status.Mode) (r rules, err error) {
	r.still = machine.Still
	if machine.Table.IsSet() {
		r.table, err = machine.NewTableRule()
		r.Rule = r.table
		return r, err
	}
	// Where nothing is changed, the receipt needs the heat of the job as it came.
	r.overhang, err = machine.NewPrinterRule(overhang.Options{Weights: d.loadWeights(), Compare: mode != status.ModeActive})
	r.Rule = r.overhang
	return r, err
}

func (d *Daemon) loadWeights() *thermal.Weights {
	weights, err := d.Config.Machine.Weights()
	if err != nil {
		d.Log.Warn().Err(err).Msg("using the shipped risk weights")
		return thermal.DefaultWeights()
	}
	return weights
}

// reloadWeights reads the disk away from the motion path. No gate depends on the weights.
func (d *Daemon) reloadWeights(rule *overhang.Rule) {
	d.Workers.Go(func() {
		weights := d.loadWeights()
		d.do(func(*driver) { rule.Weights = weights })
	})
}

func newPipeline(settings config.Machine, mode status.Mode, first rules) *pipeline {
	p := &pipeline{settings: settings, own: first}
	p.planner = settings.NewPlanner(p)
	p.clock = planner.NewClock(settings.MotionLimits())
	p.setMode(mode)
	p.use(first)
	return p
}

func (p *pipeline) isTable() bool { return p.settings.Table.IsSet() }

// applies reports whether decisions reach the controller.
func (p *pipeline) applies() bool { return p.mode == status.ModeActive }

// Decide implements planner.Rule.
func (p *pipeline) Decide(d *planner.Decision, line *gcode.Line) {
	p.Rule.Decide(d, line)
	for i := 0; p.keepsFan && i < len(d.Stretches); i++ {
		d.Stretches[i].Fan = 0
	}
}

// cue returns the command that starts the fan early, unless that must not be.
func (p *pipeline) cue(fan float64) string {
	if p.keepsFan {
		return ""
	}
	return string(p.planner.Cue(nil, fan, ""))
}

// state is the job's own modal state.
func (p *pipeline) state() *gcode.State { return p.planner.Decision().State }

func (p *pipeline) setMode(mode status.Mode) {
	p.mode = mode
	p.planner.Observe(!p.applies())
}

func (p *pipeline) use(next rules) {
	if p.table != nil && next.table != nil {
		next.table.SetBearings(p.table.Bearings())
	}
	p.rules, p.state().Still = next, next.still
	if p.table != nil {
		p.trail.SetOutline(p.table.Table().Outline())
	}
}

// connect takes in what the firmware has said of itself, and returns its limits. If a crash or a pulled
// cable has left it with an edge's acceleration, it also returns the command that must give it its own back.
func (p *pipeline) connect(c *event.Controller) (limits motion.Limits, undo string) {
	read := func(limits motion.Limits, replies []string) *motion.Limits {
		for _, reply := range replies {
			limits.ReadReply([]byte(reply))
		}
		return &limits
	}
	replies, said := c.Replies, read(motion.Limits{}, c.Replies)
	// One that does not report it is taken to have it still.
	if edgeMMS2 := p.accel.Want.Value; edgeMMS2 != 0 && cmp.Or(said.TravelAccelMMS2, said.AccelMMS2, edgeMMS2) == edgeMMS2 {
		undo = string(p.accel.AppendUndo(nil, ""))
		replies = append(slices.Clip(replies), undo)
	}
	p.settings.Firmware, p.settings.Limits.Reported, p.settings.Table.Replies = c.Dialect.Name, nil, replies
	p.settings.Limits.Reported = read(p.settings.MotionLimits(), replies)
	limits = p.settings.MotionLimits()
	p.clock.SetLimits(limits)
	if p.isTable() {
		p.topSpeedMMS = p.settings.TopSpeedMMS()
		p.own.table.SetOwnAccel(p.settings.OwnAccelMMS2())
	}
	return limits, undo
}

func (p *pipeline) rewrite(dst []byte, line *gcode.Line) []byte {
	dst = p.planner.Rewrite(dst, line)
	d := p.planner.Decision()
	p.clock.Add(d, line)
	if p.table == nil {
		p.trail.Nozzle(d, p.overhang.Layer())
		return dst
	}
	if p.applies() {
		p.accel = cmp.Or(d.Accel, p.accel)
	}
	p.clearAfterWipe(line, d)
	p.trail.Ball(d, p.table)
	return dst
}

// clearAfterWipe starts the live path over when the sand is clean, so that it shows the pattern alone.
func (p *pipeline) clearAfterWipe(line *gcode.Line, d *planner.Decision) {
	if len(d.Stretches) == 0 || d.Stretches[0].Kind != classify.Drawing {
		return
	}
	wasWiping := p.wiping
	p.wiping = thr.MarkOf(line) == thr.Erasing
	if wasWiping && !p.wiping {
		p.trail.Restart()
	}
}

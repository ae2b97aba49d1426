package daemon

import (
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/planner"
)

// tap is the link's Rewriter: the Planner, and the daemon's view of each line that passes.
type tap struct{ d *Daemon }

func (t tap) Reset(d *dialect.Dialect) { t.d.pipeline.planner.Reset(d) }
func (t tap) Discard()                 { t.d.pipeline.planner.Discard() }

func (t tap) Restore(dst []byte, ending string) []byte {
	return t.d.pipeline.planner.Restore(dst, ending)
}

func (t tap) Rewrite(dst []byte, line *gcode.Line) []byte {
	d := t.d
	dst = d.pipeline.rewrite(dst, line)
	decision := d.pipeline.planner.Decision()
	d.report(decision.Events)
	if !d.pipeline.isTable() && !d.link.printingSD {
		d.heat.follow(line, decision.State, decision.Effect)
	}
	fromFile := d.run != nil && d.run.file != nil
	d.progress.count(line, fromFile)
	if !fromFile {
		d.followHost(line, decision)
	}
	if d.run != nil {
		d.run.observe(line, decision, d.pipeline.mode == config.ModeActive)
	}
	d.Touch()
	return dst
}

// report passes on what a rule has to say.
func (d *Daemon) report(events []planner.Event) {
	for _, event := range events {
		if !event.Alarm {
			d.Publish(status.Event{Type: event.Type, Message: event.Message})
			continue
		}
		d.alarm(event.Type, "%s", event.Message)
		if d.cfg.PauseOnAlarm && d.run != nil && d.pipeline.mode == config.ModeActive {
			d.run.pauseSoon = true
		}
	}
}

package daemon

import (
	"math"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/internal/status"
	"gproxy/stream"
)

const (
	pollEvery    = 3 * time.Second
	readingLasts = time.Minute
	warmC        = 45 // cool enough to stop watching
)

// thermometer holds the firmware's last temperature report.
type thermometer struct {
	status.Temperatures
	reportedAt time.Time
	asked      bool // and not answered yet
}

func (t *thermometer) note(report stream.Temperatures) {
	update := func(shown **float64, reportedC float64) {
		if !math.IsNaN(reportedC) && !math.IsInf(reportedC, 0) {
			*shown = &reportedC
		}
	}
	update(&t.NozzleC, report.NozzleC)
	update(&t.NozzleTargetC, report.NozzleTargetC)
	update(&t.BedC, report.BedC)
	update(&t.BedTargetC, report.BedTargetC)
	t.reportedAt, t.asked = time.Now(), false
}

func above(reading *float64, limitC float64) bool { return reading != nil && *reading > limitC }

// watchTemperatures asks for a report while a printer is warm and no host is
// there to ask, and forgets an old one. It reports whether it must run again.
func (d *Daemon) watchTemperatures(s *stream.Session, now time.Time) bool {
	t := &d.thermometer
	age := now.Sub(t.reportedAt)
	if age > readingLasts && t.Temperatures != (status.Temperatures{}) {
		t.Temperatures = status.Temperatures{}
		d.Touch()
	}
	warm := d.run != nil || above(t.NozzleC, warmC) || above(t.BedC, warmC)
	if warm && age > pollEvery && !t.asked && !s.HostAttached() && !d.pipeline.isTable() &&
		s.Phase() == stream.Ready && d.link.dialect.Family == dialect.FamilyMarlin {
		t.asked = true
		s.Interject("M105")
	}
	return t.Temperatures != status.Temperatures{}
}

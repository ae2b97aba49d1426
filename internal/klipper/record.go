package klipper

import (
	"cmp"
	"math"
	"path"
	"time"

	"gproxy/device/moonraker"
	"gproxy/gcode"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/planner"
)

// record is the receipt of one print in the making.
type record struct {
	*receipts.Recorder
	started time.Time
	earlier *receipts.Receipt // of this print, by a gproxy that has stopped since; or nil
	rewrite *receipts.Receipt // what this gproxy changed in the file; or nil
	topMM   float64
}

func newRecord(p *printRun, earlier *receipts.Receipt) *record {
	r := &record{started: time.Now().Add(-time.Duration(p.elapsedS * float64(time.Second))), earlier: earlier}
	if earlier != nil {
		r.started = earlier.Started
	}
	r.Recorder = receipts.NewRecorder(status.FromFile, r.started)
	r.Job = jobName(p.name)
	return r
}

func jobName(file string) string { return status.Printable(path.Base(file)) }

// isAbout reports whether a receipt is of the print that Klipper has loaded.
func isAbout(r *receipts.Receipt, s *moonraker.Status) bool {
	const slackS = 30
	switch {
	case r.Job == nil || *r.Job != jobName(s.Print.Name):
		return false
	case isUnderWay(s):
		return math.Abs(time.Since(r.Started).Seconds()-s.Print.ElapsedS) < slackS
	}
	return hasEnded(s) && s.Print.ElapsedS > r.Updated.Sub(r.Started).Seconds()-slackS
}

func (r *record) observe(line *gcode.Line, d *planner.Decision) {
	r.Observe(line, d)
	if d.Effect == gcode.Moved && d.State.Move.Extrudes() {
		r.topMM = max(r.topMM, d.State.Move.To.Z)
	}
}

// snapshot describes the file as it stands. What the gates would do to a gated file has not happened, and is left out.
func (r *record) snapshot(ending receipts.Ending, at time.Time, gated bool) *receipts.Receipt {
	receipt := r.Snapshot(ending, at)
	receipt.Simulation.Gated = gated
	if gated {
		receipt.Changes, receipt.Simulation.RiskBefore = []receipts.Change{}, nil
		if known := cmp.Or(r.rewrite, r.earlier); known != nil {
			receipt.TakeChanges(known, r.topMM)
		}
	}
	if r.earlier != nil {
		receipt.ID = r.earlier.ID
	}
	return receipt
}

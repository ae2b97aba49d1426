package job

import (
	"errors"
	"io"

	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/gcode/container"
	"gproxy/internal/config"
	"gproxy/internal/memory"
	"gproxy/planner"
	"gproxy/planner/scaffold"
	"gproxy/planner/splice"
	"gproxy/planner/wave"
)

// additions are what the passes that add plastic have made of a printer's file, before the Planner.
type additions struct {
	file     splice.File     // for the next pass
	profile  *splice.Profile // nil unless the filament totals are still to be corrected
	change   splice.Change
	totals   container.Change // for an archive's own
	waves    *wave.Result     // nil without --waves
	supports *scaffold.Result // nil without --supports
}

// An addition is a pass over a.file. It returns errUnused if what it has written is to be thrown away.
type addition func(w io.Writer, m *config.Machine) (*splice.Change, error)

var errUnused = errors.New("the output is of no use")

// add runs the passes that are asked for, the last of them by applyLast.
func (a *additions) add(j *Job, applyLast func(*Job, addition) error) error {
	m := &j.Machine
	a.file = splice.NewFile(j.ctx, j.reader(), j.firmware(), m.Printer.GivenFilamentMM())
	switch {
	case m.Waves.On && m.Supports.On:
		if err := a.apply(j, a.addWaves); err != nil {
			return err
		}
		a.file.Read = j.reader()
		return applyLast(j, a.addSupports)
	case m.Waves.On:
		return applyLast(j, a.addWaves)
	case m.Supports.On:
		return applyLast(j, a.addSupports)
	}
	return nil
}

// reader returns what reads the file that is the job's source now.
func (j *Job) reader() func(use func(r io.Reader) error) error {
	files, path := j.scratch, j.source
	return func(use func(r io.Reader) error) error { return files.readFile(path, use) }
}

func (j *Job) firmware() *splice.Firmware {
	return &splice.Firmware{Dialect: j.Machine.Dialect(), Still: j.Machine.Still, Limits: j.Machine.MotionLimits()}
}

// apply runs one pass. A file that it does not change stays the job's source.
func (a *additions) apply(j *Job, pass addition) error {
	changed := false
	path, err := j.spool(func(w io.Writer) (err error) {
		changed, err = a.runPass(w, pass, &j.Machine)
		return err
	})
	return j.adopt(path, changed, err)
}

// applyAndTotal is apply with the filament totals corrected, since the file may be sent as it then stands.
func (a *additions) applyAndTotal(j *Job, pass addition) error {
	err := a.apply(j, pass)
	if err != nil || !a.added() {
		return err
	}
	defer func() { a.profile = nil }()
	return j.pass(func(w io.Writer, r io.Reader) error {
		lines := gcode.NewScanner(r)
		for raw := lines.Scan(); raw != nil; raw = lines.Scan() {
			if _, err := w.Write(a.correctTotal(raw)); err != nil {
				return err
			}
		}
		return lines.Err()
	})
}

// applyAndGate is apply with the Planner at work on the other core. Most files need nothing added, so it
// starts on the file as it is, with the steps of the pass's own support map. If the pass
// finds work, it starts again on what the pass writes. Whatever it cannot finish is left to rewrite.
func (p *printer) applyAndGate(j *Job, pass addition) error {
	below, sender := support.NewRelay()
	changed := false
	output, err := j.spoolAhead(func(w io.Writer) (err error) {
		defer sender.Close()
		p.file.Relay = sender
		changed, err = p.runPass(w, pass, &j.Machine)
		p.file.Relay = nil // its batches hold regions
		sender.Break(err)
		return err
	})
	if err != nil {
		return err
	}
	p.gated, err = p.gateOn(below, j, whileOfUse(below))
	below.Leave()
	if errors.Is(err, splice.ErrHasWork) {
		following := *j
		following.source, following.growing = output.path, output
		p.gated, _ = p.gate(&following)
	}
	err = output.wait()
	return j.adopt(output.path, changed, err)
}

// whileOfUse returns the Watcher that stops a run on a pass's map once the relay has broken, or memory is short.
func whileOfUse(below *support.Relay) Watcher {
	const checkLines = 4096
	lines := 0
	return func(*gcode.Line, *planner.Decision) error {
		lines++
		if lines%checkLines == 0 && memory.IsShort() {
			return errUnused
		}
		return below.Err()
	}
}

// runPass runs a pass, and moves what earlier ones have recorded to the lines of its output.
func (a *additions) runPass(w io.Writer, pass addition, m *config.Machine) (changed bool, err error) {
	waves := a.waves
	change, err := pass(w, m)
	if err != nil || !change.Any() {
		return false, err
	}
	a.change.Then(change)
	if waves != nil {
		for i := range waves.Regions {
			waves.Regions[i].Line = change.Moved(waves.Regions[i].Line)
		}
	}
	a.profile, err = a.file.Profile()
	if err != nil {
		return false, err
	}
	a.totals = container.Change{AddedShare: a.profile.AddedShare(&a.change, 0, gcode.MaxTools)}
	for tool := range gcode.MaxTools {
		a.totals.AddedShares = append(a.totals.AddedShares, a.profile.AddedShare(&a.change, tool, tool+1))
	}
	return true, nil
}

// adopt makes a pass's output the job's source, if it differs.
func (j *Job) adopt(path string, changed bool, err error) error {
	if errors.Is(err, errUnused) {
		return nil
	}
	if changed {
		j.source = path
	}
	return err
}

// correctTotal returns a line with any filament total in it grown by what was added.
func (a *additions) correctTotal(raw []byte) []byte {
	if a.profile == nil {
		return raw
	}
	return a.profile.CorrectTotal(raw, &a.change)
}

// added reports whether the passes have changed the file.
func (a *additions) added() bool { return a.change.Any() }

// suffix ends the name of the rewritten file.
func (a *additions) suffix() string {
	switch {
	case a.supports != nil && a.supports.Columns.Count() > 0:
		return "-supported"
	case a.added():
		return "-waves"
	}
	return "-gated"
}

// report adds what the passes did and found.
func (a *additions) report(r *Report) {
	r.Delays, r.totals = a.change.Delays, a.totals
	a.reportWaves(r)
	a.reportSupports(r)
}

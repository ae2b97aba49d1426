package job

import (
	"io"
	"sync"

	"gproxy/planner/scaffold"
	"gproxy/planner/splice"
	"gproxy/planner/wave"
)

// additions are what the passes that add plastic have made of a printer's file, before the Planner.
type additions struct {
	firmware splice.Firmware
	survey   splice.LazyProfile
	change   splice.Change
	waves    *wave.Result     // nil without --waves
	supports *scaffold.Result // nil without --supports
}

// add runs the passes that are asked for.
func (a *additions) add(j *Job) error {
	m := &j.Machine
	if !m.AddsPlastic() {
		return nil
	}
	a.firmware = *j.firmware()
	sliced := j.source
	a.survey = sync.OnceValues(func() (profile *splice.Profile, err error) {
		err = j.readFile(sliced, func(r io.Reader) (err error) {
			profile, err = splice.Survey(r, &a.firmware, m.Printer.GivenFilamentMM())
			return err
		})
		return profile, err
	})
	if err := a.addWaves(j); err != nil {
		return err
	}
	if err := a.addSupports(j); err != nil || !a.added() {
		return err
	}
	profile, err := a.survey()
	if err != nil {
		return err
	}
	return j.pass(func(w io.Writer, r io.Reader) error { return profile.CorrectTotals(w, r, &a.change) })
}

func (j *Job) firmware() *splice.Firmware {
	return &splice.Firmware{Dialect: j.Machine.Dialect(), Still: j.Machine.Still, Limits: j.Machine.MotionLimits()}
}

// apply runs one pass, and moves what earlier ones have recorded to the lines of its
// output. A file that it does not change stays the job's source.
func (a *additions) apply(j *Job, pass func(w io.Writer, r io.Reader) (*splice.Change, error)) error {
	source, waves := j.source, a.waves
	var change *splice.Change
	err := j.pass(func(w io.Writer, r io.Reader) (err error) {
		change, err = pass(w, r)
		return err
	})
	if err != nil || !change.Any() {
		j.source = source
		return err
	}
	a.change.Then(change)
	if waves != nil {
		for i := range waves.Regions {
			waves.Regions[i].Line = change.Moved(waves.Regions[i].Line)
		}
	}
	return nil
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
	r.Delays = a.change.Delays
	a.reportWaves(r)
	a.reportSupports(r)
}

package job

import (
	"cmp"

	"gproxy/gcode"
	"gproxy/internal/outlook"
	"gproxy/planner"
	"gproxy/planner/material"
	"gproxy/planner/wave"
)

// cooling follows what a run does with the fan, and what it learns of the material.
type cooling struct {
	filament      *material.Filament
	cooledMM      float64 // of bead, with more fan than the job's own
	unknown       bool    // the material of an overhang was
	contradiction string
}

func (c *cooling) watch(_ *gcode.Line, d *planner.Decision) error {
	if c.contradiction == "" {
		c.contradiction = c.filament.Contradiction()
	}
	from := 0.0
	for i := range d.Stretches {
		s := &d.Stretches[i]
		if s.Fan > d.State.Fan && d.State.Move.Extrudes() {
			c.cooledMM += (s.End - from) * d.State.Move.LengthMM
		}
		c.unknown = c.unknown || s.Kind.Hangs() && d.State.Fan < 1 && !c.filament.Material().Known()
		from = s.End
	}
	return nil
}

// conclude puts a report into words.
func (p *printer) conclude(j *Job, r *Report) {
	facts := outlook.Facts{
		Risk: r.Risk, RiskBefore: r.RiskBefore, RiskStatus: r.RiskStatus, Changed: r.ChangedLines > 0 || p.added(), Observed: j.Machine.Observed,
		SecondsBefore: r.SecondsBefore, SecondsAfter: r.SecondsAfter, SlowedMM: r.SlowedMM, CooledMM: r.cooling.cooledMM,
		Waves: j.Machine.Waves.On, Supports: j.Machine.Supports.On,
		MaterialUnknown: r.cooling.unknown, WrongMaterial: cmp.Or(p.wrongMaterial, r.cooling.contradiction),
	}
	for i := range r.Regions {
		facts.Regions = append(facts.Regions, r.Regions[i].Region)
	}
	for i := 0; r.Waves != nil && i < len(r.Waves.Regions); i++ {
		if r.Waves.Regions[i].Outcome == wave.Waved {
			facts.WavedRegions++
		}
	}
	if r.Supports != nil {
		facts.SupportMM3 = r.Supports.PlasticMM3
	}
	r.Outlook = outlook.Of(&facts)
}

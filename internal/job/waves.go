package job

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"gproxy/internal/picture"
	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/planner/wave"
)

// addWaves runs the wave pass if it is asked for. A file that it does not change stays the job's source.
func (p *printer) addWaves(j *Job) error {
	m := &j.Machine
	if !m.Waves.On {
		return nil
	}
	filament, err := m.Printer.NewFilament()
	if err != nil {
		return err
	}
	pass := wave.Pass{
		Settings: m.Waves.Settings(), Gates: m.Printer.Gates(), Filament: filament, FilamentMM: m.Printer.FilamentMM,
		Dialect: m.Dialect(), Still: m.Still, Limits: m.Limits.Motion(false),
	}
	source := j.source
	if err := j.pass(func(w io.Writer, r io.Reader) (err error) {
		p.waves, err = pass.Run(w, r)
		return err
	}); err != nil {
		return err
	}
	if p.waved, p.delays = p.waves.Changed(), p.waves.Delays; !p.waved {
		j.source = source
	}
	return nil
}

// reportWaves adds what the wave pass did and found.
func (p *printer) reportWaves(r *Report) {
	if r.Waves = p.waves; p.waves == nil {
		return
	}
	if p.waves.AlreadyWaved {
		r.addEvent(1, planner.Event{Type: "warning", Message: "the file has waves already, so none are added"})
	}
	for i := range p.waves.Regions {
		region := &p.waves.Regions[i]
		for _, event := range region.Events() {
			r.addEvent(region.Line, event)
		}
	}
}

func (p *printer) wavePanels() (panels []picture.Panel) {
	if p.waves == nil {
		return nil
	}
	for i := range p.waves.Regions {
		if region := &p.waves.Regions[i]; region.Waves != nil && region.Paths != nil {
			panels = append(panels, picture.Waves(region))
		}
	}
	return panels
}

func writeWaves(w io.Writer, result *wave.Result) {
	if result == nil || result.AlreadyWaved {
		return
	}
	counts := map[wave.Outcome]int{}
	for _, r := range result.Regions {
		counts[r.Outcome]++
	}
	fmt.Fprintf(w, "Flat overhangs waved: %d; left as bridges: %d; needing support: %d\n",
		counts[wave.Waved], counts[wave.Bridged], counts[wave.NeedsSupport])
	if counts[wave.Waved] == 0 {
		return
	}
	columns, rows := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), 0
	fmt.Fprintln(columns, "\nZ\tPlace\tOrder\tTracks\tLength mm\tTime\tFan %\tPruned mm²")
	for _, r := range result.Regions {
		if r.Waves != nil && rows < mostRows {
			rows++
			fmt.Fprintf(columns, "%.2f\t%s\t%s\t%d\t%.0f\t%v\t%.0f\t%.1f\n", r.ZMM, (&overhang.Region{Box: r.Box}).Place(),
				r.Order, r.Tracks, r.LengthMM, time.Duration(r.Seconds)*time.Second, r.FanPercent, r.PrunedMM2)
		}
	}
	_ = columns.Flush() // like the rest of the summary
	fmt.Fprint(w, "These paths have been checked in geometry and in the heat model, not yet on a printer.\n\n")
}

package job

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"gproxy/internal/config"
	"gproxy/internal/picture"
	"gproxy/planner/splice"
	"gproxy/planner/wave"
)

func (a *additions) addWaves(w io.Writer, m *config.Machine) (*splice.Change, error) {
	filament, err := m.Printer.NewFilament()
	if err != nil {
		return nil, err
	}
	pass := wave.Pass{Settings: m.Waves.Settings(), Gates: m.Printer.Gates(), Filament: filament}
	pass.WallMMS = m.Printer.OverhangMMS
	if m.Waves.CoolAbove {
		pass.CoolingMMS = m.Printer.CoolingMMS
	}
	a.waves, err = pass.Run(w, &a.file)
	switch {
	case err != nil:
		return nil, err
	case a.waves.AlreadyWaved:
		return nil, errUnused
	}
	return &a.waves.Change, nil
}

// reportWaves adds what the wave pass did and found.
func (a *additions) reportWaves(r *Report) {
	r.Waves = a.waves
	if a.waves == nil {
		return
	}
	if a.waves.AlreadyWaved {
		r.warn("the file has waves already, so none are added")
	}
	for i := range a.waves.Regions {
		region := &a.waves.Regions[i]
		for _, event := range region.Events() {
			// What waves leave is then held up, or the support pass says why not.
			if event.Type == wave.EventSettings || a.supports == nil {
				r.addEvent(region.Line, event)
			}
		}
	}
}

func (a *additions) wavePanels() (panels []picture.Panel) {
	if a.waves == nil {
		return nil
	}
	for i := range a.waves.Regions {
		if region := &a.waves.Regions[i]; region.Waves != nil && region.Paths != nil {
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
			fmt.Fprintf(columns, "%.2f\t%s\t%s\t%d\t%.0f\t%v\t%.0f\t%.1f\n", r.ZMM, r.Box.Place(),
				r.Order, r.Tracks, r.LengthMM, time.Duration(r.Seconds)*time.Second, r.FanPercent, r.PrunedMM2)
		}
	}
	_ = columns.Flush() // like the rest of the summary
	fmt.Fprint(w, "These paths have been checked in geometry and in the heat model, not yet on a printer.\n\n")
}

package config

import (
	"cmp"
	"fmt"
	"strings"

	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/internal/optional"
	"gproxy/internal/status"
	"gproxy/planner/material"
	"gproxy/planner/overhang"
	"gproxy/thermal"
)

// Printer describes a printer and its gates.
type Printer struct {
	Material   material.Names  `placeholder:"NAME" sep:"none" help:"The filament, such as PLA or PETG-CF; or one for each tool, as in PLA,PETG. Default: what a file's header says. If that is unknown, the fan rises no higher than the job sets it."`
	Materials  string          `type:"path" placeholder:"FILE" help:"A TOML file of your own materials, or of changes to the built-in ones."`
	FilamentMM *float64        `name:"filament-diameter" placeholder:"MM" help:"The filament's diameter. Default: the file's for added paths, and 1.75 for the heat model."`
	Cooling    thermal.Cooling `default:"top" placeholder:"top|both" help:"Which faces of an overhang the part fan reaches: both, on a printer with a side fan."`

	OverhangMMS  float64 `name:"overhang-speed" default:"10" placeholder:"MM/S" help:"The slowest that an overhang is run. A bead that is all over air runs at up to half as much again."`
	CoolingMMS   float64 `name:"cooling-speed" default:"15" placeholder:"MM/S" help:"The slowest that the hot-time gate goes, and the speed just above waves."`
	AddedPercent float64 `name:"max-added-time" default:"70" placeholder:"PERCENT" help:"The most time that the gates may add. A job under ten minutes counts as ten."`
	FanLeadS     float64 `name:"fan-lead" default:"2" placeholder:"SECONDS" help:"How early the fan starts before an overhang, in files."`

	Anchor       float64 `name:"min-anchor" default:"1" placeholder:"0..1" help:"Gate a stretch whose anchor, exp(-distance past the edge of support / 2 mm), is below this. 0 turns the gate off."`
	HotS         float64 `name:"max-hot-time" default:"7" placeholder:"SECONDS" help:"Gate an overhang that stays soft for longer."`
	GradientKMM  float64 `name:"max-gradient" default:"400" placeholder:"K/MM" help:"Gate an overhang with a steeper bead-scale gradient."`
	SpanMM       float64 `name:"max-span" default:"5" placeholder:"MM" help:"Raise an alarm for a cantilever or slope that reaches further from support."`
	BridgeSpanMM float64 `name:"max-bridge-span" default:"40" placeholder:"MM" help:"The same for the middle of a bridge, so half its length."`
	WaveSpanMM   float64 `name:"max-wave-span" default:"60" placeholder:"MM" help:"The same for a wave overhang."`
	NeckMM       float64 `name:"min-neck" default:"0.7" placeholder:"MM" help:"Raise an alarm for an overhang that hangs by a narrower neck."`
	CellMM       float64 `name:"heat-cell" default:"0.8" placeholder:"MM" help:"The heat field's cell. Halve it to check a result, or for a finer picture."`
}

// Check returns the first setting that cannot be used.
func (p *Printer) Check() error {
	const slowestMMS, never = support.WaveFeedMMS, 1e6 // slower strands count as waves
	_, err := p.NewFilament()
	return cmp.Or(err, betweenIfSet("filament-diameter", p.FilamentMM, 0.5, 5),
		between("overhang-speed", p.OverhangMMS, slowestMMS, 1000), between("cooling-speed", p.CoolingMMS, slowestMMS, 1000),
		between("max-added-time", p.AddedPercent, 0, 1000), between("fan-lead", p.FanLeadS, 0, 30), between("min-anchor", p.Anchor, 0, 1),
		between("max-hot-time", p.HotS, 0, never), between("max-gradient", p.GradientKMM, 0, never),
		between("max-span", p.SpanMM, 0, never), between("max-bridge-span", p.BridgeSpanMM, 0, never),
		between("max-wave-span", p.WaveSpanMM, 0, never), between("min-neck", p.NeckMM, 0, 3), between("heat-cell", p.CellMM, 0.2, 2))
}

// GivenFilamentMM returns --filament-diameter, or 0 if it was not given.
func (p *Printer) GivenFilamentMM() float64 { return optional.OrZero(p.FilamentMM) }

// NewFilament returns a tracker that starts from --material.
func (p *Printer) NewFilament() (*material.Filament, error) {
	table, err := p.materials()
	if err != nil {
		return nil, err
	}
	filament := material.NewFilament(table)
	return filament, setNames(filament, p.Material)
}

// SetMaterial runs the material command on trackers, and returns the names for Printer.Material.
func SetMaterial(text string, filaments ...*material.Filament) (material.Names, error) {
	names := material.ParseNames(status.Printable(text))
	if names == nil {
		return nil, Invalid("material", text, "a name, or "+material.Unknown)
	}
	for _, filament := range filaments {
		if err := setNames(filament, names); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func setNames(filament *material.Filament, names material.Names) error {
	if err := filament.Set(names...); err != nil {
		return Invalid("material", names, fmt.Sprintf("%s or %s; or one for each of up to %d tools, with commas between",
			strings.Join(filament.Names(), ", "), material.Unknown, gcode.MaxTools))
	}
	return nil
}

func (p *Printer) materials() (*material.Table, error) {
	const mostBytes = 256 << 10
	if p.Materials == "" {
		return material.BuiltIn(), nil
	}
	text, err := readText(p.Materials, mostBytes)
	if err != nil {
		return nil, fmt.Errorf("materials: %w", err)
	}

	table, err := material.BuiltIn().With(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Materials, err)
	}
	return table, nil
}

// Gates returns the thresholds and ceilings.
func (p *Printer) Gates() overhang.GateSettings {
	return overhang.GateSettings{
		Anchor: p.Anchor, HotS: p.HotS, GradientKMM: p.GradientKMM, NeckMM: p.NeckMM,
		SpanMM: p.SpanMM, BridgeSpanMM: p.BridgeSpanMM, WaveSpanMM: p.WaveSpanMM,
		OverhangMMS: p.OverhangMMS, CoolingMMS: p.CoolingMMS, AddedShare: p.AddedPercent / 100,
	}
}

// NewPrinterRule returns the rule for a machine that is a printer. The caller gives only the options that are not settings.
func (m *Machine) NewPrinterRule(options overhang.Options) (*overhang.Rule, error) {
	p := &m.Printer
	filament, err := p.NewFilament()
	if err != nil {
		return nil, err
	}
	options.Filament, options.FilamentMM = filament, optional.Or(p.FilamentMM, 1.75)
	options.Gates, options.Cooling, options.CellMM = p.Gates(), p.Cooling, p.CellMM
	options.SpareAboveWaves = m.Waves.On && !m.Waves.CoolAbove
	return overhang.New(options), nil
}

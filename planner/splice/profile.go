package splice

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"gproxy/gcode"
)

// A Profile is how a whole job prints.
type Profile struct {
	Tools    [gcode.MaxTools]Tool
	Features Features
	// HeadRadiusMM is the room that the slicer leaves round the nozzle in a sequential print, or 0.
	HeadRadiusMM float64
}

// Tool is how one tool prints.
type Tool struct {
	Habits
	NozzleMM float64
	// MM3PerE is the volume that a unit of E stands for. It is 0 where that is in doubt.
	MM3PerE float64
	// Doubt says why it is, or why the diameter that was given looks wrong.
	Doubt string
	// PitchMM is the usual distance between neighbouring beads.
	PitchMM float64
	// EPerMM3 is the job's flow: what it feeds for the room that its beads fill. It needs no diameter.
	EPerMM3 float64

	usedE float64 // in the whole job
}

const (
	usualNozzleMM = 0.4
	// pitchPerNozzle is how far apart slicers lay their lines by default.
	pitchPerNozzle = 1.02
)

// surveyor is a Survey under way.
type surveyor struct {
	job        Job
	header     header
	gauge      gauge
	travel     travel
	votes      [gcode.MaxTools]habitVotes
	fedE       [gcode.MaxTools]float64
	features   Features
	featureTag string // the last that was looked up
}

// Survey reads a whole file. FilamentMM is the diameter that the user gave, or 0.
func Survey(r io.Reader, firmware *Firmware, filamentMM float64) (*Profile, error) {
	s := &surveyor{job: firmware.Start(), features: featuresByWall["Outer wall"]}
	lines := gcode.NewReader(r)
	for lines.Next() {
		s.take(&lines.Line)
	}
	s.gauge.close()
	p := &Profile{Features: s.features, HeadRadiusMM: s.header.headRadiusMM}
	for tool := range p.Tools {
		p.Tools[tool] = s.tool(tool, filamentMM)
	}
	return p, lines.Err()
}

func (s *surveyor) take(line *gcode.Line) {
	effect, state := s.job.Run(line), &s.job.State
	switch m := &state.Move; {
	case effect == gcode.Moved && m.Extrudes():
		s.bead(m, state.Tool)
	case effect == gcode.Moved:
		s.travel.add(m)
	case effect == gcode.Lost && state.Tool != s.travel.tool:
		s.travel = travel{}
	default:
		s.travel.byFirmware = s.travel.byFirmware || state.Retracted
		s.header.read(line)
		s.noteFeature()
	}
}

func (s *surveyor) noteFeature() {
	if tags := &s.job.Tags; tags[TagType] != s.featureTag {
		s.featureTag = tags[TagType]
		s.features = cmp.Or(featuresByWall[tags.Feature()], s.features)
	}
}

func (s *surveyor) bead(m *gcode.Move, tool int) {
	rested := travel{tool: tool, afterBead: true, fromZ: m.To.Z}
	if s.travel != rested && s.travel.afterBead && s.travel.tool == tool {
		s.votes[tool].add(&s.travel, m.From.Z)
	}
	s.travel = rested
	s.fedE[tool] += m.EMM
	if m.Known.Has(gcode.AxesXYZ) && m.LengthMM > 0 {
		s.gauge.add(m, tool)
	}
}

func (s *surveyor) tool(n int, givenMM float64) Tool {
	t := Tool{Habits: s.votes[n].habits(), NozzleMM: s.header.nozzleMM.of(n), usedE: s.fedE[n]}
	usualPitchMM := pitchPerNozzle * cmp.Or(t.NozzleMM, usualNozzleMM)
	beads := s.gauge.of(n, usualPitchMM)
	t.PitchMM = cmp.Or(beads.median(func(r reading) float64 { return r.pitchMM }), usualPitchMM)
	t.NozzleMM = cmp.Or(t.NozzleMM, nozzleFor(t.PitchMM))
	t.MM3PerE, t.Doubt = s.filament(n, givenMM, beads)
	t.EPerMM3 = cmp.Or(beads.median(func(r reading) float64 { return r.ePerMM2 / r.pitchMM }), 1/cmp.Or(t.MM3PerE, stocks[0].mm3PerE))
	// No slicer's flow is further than this from the filament's; lines that do not quite touch only make it seem so.
	const leastFlow, mostFlow = 0.92, 1.1
	if beads.fit(t.MM3PerE) {
		t.EPerMM3 = min(max(t.EPerMM3, leastFlow/t.MM3PerE), mostFlow/t.MM3PerE)
	}
	// The slicer's own total is the better base for its totals: it may leave out the purge.
	if n < len(s.header.usedMM) && s.header.usedMM[n] > 0 && !s.header.volumetric {
		t.usedE = s.header.usedMM[n]
	}
	return t
}

// nozzleFor returns the likeliest nozzle for lines so far apart. The usual one is given the benefit of the doubt.
func nozzleFor(pitchMM float64) float64 {
	if pitchMM > 0.32 && pitchMM < 0.53 {
		return usualNozzleMM
	}
	misfit := func(nozzleMM float64) float64 { return math.Abs(math.Log(pitchMM / pitchPerNozzle / nozzleMM)) }
	return slices.MinFunc([]float64{0.2, 0.25, 0.6, 0.8, 1, 1.2}, func(a, b float64) int { return cmp.Compare(misfit(a), misfit(b)) })
}

// A stock is a meaning that E may have.
type stock struct {
	name    string
	mm3PerE float64
}

var stocks = []stock{{"1.75 mm filament", DiscAreaMM2(1.75)}, {"2.85 mm filament", DiscAreaMM2(2.85)}, {"E in mm³", 1}}

// filament settles what a unit of E is: by the diameter given, or else the header's, or else the beads' size.
func (s *surveyor) filament(tool int, givenMM float64, beads beads) (mm3PerE float64, doubt string) {
	if s.header.volumetric {
		return 1, ""
	}
	shown := slices.IndexFunc(stocks, func(s stock) bool { return beads.fit(s.mm3PerE) })
	statedMM := cmp.Or(givenMM, s.header.filamentMM.of(tool))
	switch stated := DiscAreaMM2(statedMM); {
	case statedMM == 0 && shown < 0:
		return 0, "the file does not state its filament's diameter, and its beads fit neither 1.75 nor 2.85 mm"
	case statedMM == 0:
		return stocks[shown].mm3PerE, ""
	case shown < 0 || beads.fit(stated):
		return stated, ""
	case givenMM > 0:
		return stated, fmt.Sprintf("--filament-diameter is %g, but the file's beads fit %s", givenMM, stocks[shown].name)
	}
	return 0, fmt.Sprintf("the file states %g mm filament, but its beads fit %s", statedMM, stocks[shown].name)
}

// DiscAreaMM2 returns the cross-section of a round strand.
func DiscAreaMM2(diameterMM float64) float64 { return math.Pi / 4 * diameterMM * diameterMM }

package overhang

import (
	"math"

	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/thermal"
)

// The two ways in which a job is modelled.
const (
	asGated = iota
	asSliced
)

// chordMM is how closely the heat source follows an arc.
const chordMM = 0.1

// heatModel is the heat of a job, as it will run and as it came.
type heatModel struct {
	*Options
	walls  [2]thermal.Wall
	fields []*thermal.Field // the second only for Compare
	topZMM float64
}

func newHeatModel(options *Options) *heatModel {
	h := &heatModel{Options: options, fields: []*thermal.Field{thermal.NewField(options.CellMM)}}
	if options.Compare {
		h.fields = append(h.fields, thermal.NewField(options.CellMM))
	}
	h.fields[asGated].SetAir(thermal.Air{C: thermal.RoomC, Cooling: options.Cooling})
	return h
}

// air returns what cools the print, with the fan at least at a level.
func (h *heatModel) air(s *gcode.State, fan float64) thermal.Air {
	const hottestC = 150
	return thermal.Air{C: min(max(s.ChamberC, thermal.RoomC), hottestC), Fan: max(s.Fan, fan), Cooling: h.Cooling}
}

func (h *heatModel) strand(p *piece, way int) thermal.Strand {
	return thermal.Strand{Polymer: &h.Filament.Material().Polymer, NozzleC: h.Filament.NozzleC(), AnchorMM: p.DistanceMM, BelowK: h.walls[way].ExcessK}
}

// sectionMM2 returns a bead's cross-section.
func (h *heatModel) sectionMM2(m *gcode.Move) float64 {
	const leastMM2, mostMM2 = 0.002, 4 // beyond any nozzle; a wrong E must not upset the field
	return min(max(m.EMM*math.Pi/4*h.FilamentMM*h.FilamentMM/m.LengthMM, leastMM2), mostMM2)
}

// nextLayer begins a layer. One that is no higher than the last, such as a low wipe tower's, adds no heat to the part.
func (h *heatModel) nextLayer(s *gcode.State, zMM float64) {
	if zMM <= support.BedMM && zMM < h.topZMM-thermal.DepthMM {
		h.walls, h.topZMM = [2]thermal.Wall{}, 0 // the next object
	}
	for i := range h.walls {
		h.walls[i].NextLayer(zMM-h.topZMM, h.Filament.NozzleC(), &h.Filament.Material().Polymer, h.air(s, 0))
	}
	h.topZMM = max(h.topZMM, zMM)
}

// near reports whether a supported move may reheat an overhang.
func (h *heatModel) near(m *gcode.Move) bool {
	field := h.fields[asGated]
	return !field.Empty() && (m.IsArc() || field.Near(m.From, m.To))
}

// above reports whether a supported piece reheats an overhang that is gated.
func (h *heatModel) above(m *gcode.Move, p *piece) bool {
	from, to := m.At(p.from), m.At(p.End)
	if m.IsArc() { // its middle speaks for it
		from = m.At((p.from + p.End) / 2)
		to = from
	}
	return h.fields[asGated].Over(from, to, to.Z)
}

// travel lets time pass while the nozzle lays nothing that the field holds.
func (h *heatModel) travel(s *gcode.State, from, to geom.Point, fan, seconds float64) {
	h.walls[asGated].Pass(seconds, max(s.Fan, fan))
	h.walls[asSliced].Pass(seconds, s.Fan)
	if h.fields[asGated].Empty() {
		return
	}
	for _, field := range h.fields {
		field.SetAir(h.air(s, fan))
		field.Travel(from, to, seconds)
		fan = 0 // the second field has the job's own
	}
}

// lay lays a piece that takes so long as gated, and returns what its end met.
func (h *heatModel) lay(s *gcode.State, m *gcode.Move, p *piece, role thermal.Role, fan, seconds float64) (met thermal.Contact) {
	fans, times := [2]float64{max(s.Fan, fan), s.Fan}, [2]float64{seconds, secondsAt(p.lengthMM, m.FeedMMS, s)}
	for way := range h.walls {
		h.walls[way].Pass(times[way], fans[way])
	}
	b := thermal.Bead{AreaMM2: h.sectionMM2(m), NozzleC: h.Filament.NozzleC(), Polymer: &h.Filament.Material().Polymer, Role: role, AnchorMM: p.DistanceMM}
	chords := 1
	if m.IsArc() {
		const mostChords = 256
		chords = min(int(float64(m.Chords(chordMM))*(p.End-p.from))+1, mostChords)
	}
	b.To = m.At(p.from)
	for i := 1; i <= chords; i++ {
		b.From, b.To = b.To, m.At(p.from+(p.End-p.from)*float64(i)/float64(chords))
		b.ZMM = b.To.Z
		for way := len(h.fields) - 1; way >= 0; way-- {
			b.Seconds = times[way] / float64(chords)
			h.fields[way].SetAir(h.air(s, fans[way]))
			met = h.fields[way].Lay(&b)
		}
	}
	return met
}

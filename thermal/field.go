// Package thermal models the heat in a printed overhang, and scores its risk of curling.
//
// The overhang is a thin sheet seen from above. With u its mean temperature
// over that of the air, d its thickness, and k and ρc those of its plastic:
//
//	ρc ∂(d u)/∂t = ∇·(k d ∇u) + ρc q u_nozzle − (h_top + h_under) u − ρc d r u
//
// The nozzle is q, a moving Gaussian that adds plastic, both in the overhang
// and in the layers up to DepthMM above it. The last two terms are the loss to
// the air, which is greatest near the nozzle, and conduction into the anchor.
// The top is cooler than the underside by Δ, the slowest mode through the sheet:
//
//	∂Δ/∂t = π² k / (ρc d²) · ((h_top − h_under) u d / 2k − Δ)
//
// Plastic that lands on the top lowers Δ. Units are mm, s, J and K. The anchor
// stays at the temperature of the air. Radiation, latent heat, sag and stress are left out.
package thermal

import (
	"math"
	"slices"

	"gproxy/geom"
)

const (
	// DepthMM is how far above an overhang a bead still reheats it. Deeper
	// sheets no longer have one temperature through their thickness.
	DepthMM = 1.0
	// DefaultCellMM is the coarsest grid on which halving the cell moves no observable by 10%.
	DefaultCellMM = 0.8
	// RoomC is the temperature of the air where no chamber is heated.
	RoomC = 30

	sameLayerMM = 0.01
	// fourier is α·step/cell². The explicit step is stable up to 0.25.
	fourier = 0.2
	// stepSPerMM keeps a step short beside the few seconds that a strand takes to set.
	stepSPerMM = 1.25
	// jetSampleS is how often the jet is given to the tiles round the nozzle.
	jetSampleS = 0.1
	// maxTileSteps bounds the work of one call. Time beyond it passes without conduction along the sheet.
	maxTileSteps = 4096
)

// Polymer is what the model needs to know of a plastic.
type Polymer struct {
	ConductivityWMK float64 `json:"conductivity_w_mk" toml:"conductivity"`
	DensityKgM3     float64 `json:"density_kg_m3" toml:"density"`
	HeatJKgK        float64 `json:"heat_capacity_j_kgk" toml:"heat-capacity"`
	SoftC           float64 `json:"soft_c" toml:"soft"` // the glass transition, or what stands in for it
	ExpansionPPMK   float64 `json:"expansion_ppm_k" toml:"expansion"`
	StiffnessGPa    float64 `json:"stiffness_gpa" toml:"stiffness"`
	Filled          bool    `json:"filled" toml:"filled"` // with carbon or glass fibre
}

func (p *Polymer) capacityJMM3K() float64 { return p.DensityKgM3 * p.HeatJKgK * 1e-9 }

func (p *Polymer) conductWMMK() float64 { return p.ConductivityWMK * 1e-3 }

// DiffusivityMM2S returns k/ρc.
func (p *Polymer) DiffusivityMM2S() float64 { return p.conductWMMK() / p.capacityJMM3K() }

// Field is the heat in every overhang that is not yet buried. It stores only
// the tiles that hold an overhang, and steps only those that are soft; the
// others cool by formula when next looked at.
type Field struct {
	cellMM float64
	air    Air
	far    faces // the air's
	stepS  float64

	now, stepped instant
	nozzle       geom.Point
	jetS         float64 // at full fan, that the tiles round the nozzle have not been given yet
	tiles        tileSet
	awake        []*tile
	spare        []*flow
	work         int // tile steps in this call
	scratch      [tileCells]float64

	runs  []*run // laid since the last Claim
	layer int
}

// instant is a modelled time, with the cooling that the air has offered until then.
type instant struct {
	seconds  float64
	airJMM2K faces
}

func (a instant) since(b instant) instant {
	return instant{a.seconds - b.seconds, a.airJMM2K.plus(b.airJMM2K, -1)}
}

// NewField returns an empty field in still air at RoomC.
func NewField(cellMM float64) *Field {
	f := &Field{cellMM: cellMM, stepS: cellMM * stepSPerMM}
	f.SetAir(Air{C: RoomC})
	return f
}

// Settings describe the model, for a print's record.
type Settings struct {
	CellMM        float64 `json:"cell_mm"`
	StepS         float64 `json:"step_s"`
	AirC          float64 `json:"air_c"`
	StillAirWM2K  float64 `json:"still_air_w_m2k"`
	FullFanWM2K   float64 `json:"full_fan_w_m2k"` // both faces together, away from the nozzle
	JetWM2K       float64 `json:"jet_w_m2k"`      // added at the nozzle
	Cooling       Cooling `json:"cooling"`
	DepthMM       float64 `json:"reheat_depth_mm"`
	SigmaPerWidth float64 `json:"source_sigma_per_width"`
}

// Settings returns those in force.
func (f *Field) Settings() Settings {
	full := Air{Fan: 1, Cooling: f.air.Cooling}
	perM2 := func(h faces) float64 { return math.Round(h.sum * 1e6) }
	return Settings{f.cellMM, f.stepS, f.air.C, perM2(Air{}.far()), perM2(full.far()), perM2(full.jet()), full.Cooling, DepthMM, sigmaPerWidth}
}

// SetAir sets what cools the field from now on.
func (f *Field) SetAir(air Air) { f.air, f.far = air, air.far() }

// Empty reports whether the field holds no overhang, so that only an unsupported bead can change it.
func (f *Field) Empty() bool { return len(f.tiles.all) == 0 }

// Full reports whether the field has had to leave plastic out for want of room.
func (f *Field) Full() bool { return f.tiles.full }

// Travel lets time pass while the nozzle, and the fan's jet with it, goes from one point to another.
func (f *Field) Travel(from, to geom.Point, seconds float64) {
	const mostSamples = 64
	samples := 1
	if seconds >= jetSampleS && !f.Empty() && from != to {
		samples += int(min(seconds/jetSampleS, mostSamples))
	}
	way := to.Sub(from)
	for i := range samples {
		f.nozzle = from.Add(way.Scale((float64(i) + 0.5) / float64(samples)))
		f.pass(seconds / float64(samples))
	}
	f.rest()
}

// Wait lets time pass with the nozzle where it is.
func (f *Field) Wait(seconds float64) { f.Travel(f.nozzle, f.nozzle, seconds) }

// rest ends a call, cooling the field in one go for any time that it could not step through.
func (f *Field) rest() {
	if f.work >= maxTileSteps && f.untilStepS() == 0 {
		f.cool()
	}
	f.work = 0
}

// Settle lets everything cool until it has set.
func (f *Field) Settle() {
	const ampleS = 3600
	f.Wait(ampleS)
}

func (f *Field) pass(seconds float64) {
	for len(f.awake) > 0 && seconds >= f.untilStepS() && f.work < maxTileSteps {
		partS := f.untilStepS()
		f.tick(partS)
		seconds -= partS
		f.conduct()
		f.cool()
	}
	f.tick(seconds)
	if len(f.awake) == 0 {
		f.cool()
	}
}

func (f *Field) untilStepS() float64 { return max(f.stepped.seconds+f.stepS-f.now.seconds, 0) }

func (f *Field) tick(seconds float64) {
	f.now.seconds += seconds
	f.now.airJMM2K = f.now.airJMM2K.plus(f.far, seconds)
	f.jetS += seconds * f.air.Fan
	if f.jetS >= jetSampleS {
		f.blow()
	}
}

// blow gives the tiles round the nozzle their share of the fan's jet.
func (f *Field) blow() {
	seconds := f.jetS
	f.jetS = 0
	sideMM := f.cellMM * tileSide
	near := f.tiles.under(geom.Box{Min: f.nozzle, Max: f.nozzle}.Padded(jetRadiusMM), sideMM)
	for row := near.minY; row <= near.maxY; row++ {
		for column := near.minX; column <= near.maxX; column++ {
			if t := f.tiles.find(column, row); t != nil {
				t.jet.add(f.nozzle.X-float64(column)*sideMM, f.nozzle.Y-float64(row)*sideMM, sideMM, seconds)
			}
		}
	}
}

func (f *Field) fullJet() faces { return Air{Fan: 1, Cooling: f.air.Cooling}.jet() }

// conduct moves heat along the sheet for one step. Every flux is taken from
// one cell and given to another, so no energy is made or lost.
func (f *Field) conduct() {
	for i := 0; i < len(f.awake); i++ { // grows as it goes
		for side, neighbour := range f.awake[i].neighbours {
			if neighbour != nil && f.awake[i].soft&sideCells[side] != 0 {
				f.wake(neighbour)
			}
		}
	}
	for _, t := range f.awake {
		t.conductWithin(&f.scratch)
	}
	for _, t := range f.awake {
		t.conductAcross()
	}
	f.work += len(f.awake)
}

// cool finishes a step, and puts to sleep the tiles that have set.
func (f *Field) cool() {
	elapsed, awake := f.now.since(f.stepped), f.awake[:0]
	for _, t := range f.awake {
		t.cool(elapsed, f.fullJet(), t.flow, f.stepS)
		if t.soft != 0 {
			awake = append(awake, t)
		} else {
			f.spare = append(f.spare, t.flow)
			t.flow, t.slept = nil, f.now
		}
	}
	f.awake, f.stepped = awake, f.now
}

func (f *Field) wake(t *tile) {
	if t.flow == nil {
		f.rouse(t)
	}
}

func (f *Field) rouse(t *tile) {
	if last := len(f.spare) - 1; last >= 0 {
		t.flow, f.spare = f.spare[last], f.spare[:last]
		*t.flow = flow{}
	} else {
		t.flow = new(flow)
	}
	if t.slept != f.stepped {
		t.cool(f.stepped.since(t.slept), f.fullJet(), t.flow, 0)
	}
	t.stale, f.awake = true, append(f.awake, t)
}

// NextLayer says that the nozzle now prints at zMM, and forgets what it can no longer reheat.
func (f *Field) NextLayer(zMM float64) {
	f.layer++
	f.tiles.keep(func(t *tile) bool { return !Buried(zMM, t.topZMM) })
	f.awake = slices.DeleteFunc(f.awake, func(t *tile) bool { return t.flow == nil })
}

// Reheats reports whether a bead at zMM reheats an overhang that was laid at baseZMM.
func Reheats(zMM, baseZMM float64) bool {
	return zMM > baseZMM+sameLayerMM && zMM < baseZMM+DepthMM+sameLayerMM
}

// Buried reports whether an overhang that was laid at baseZMM is done with, now
// that the nozzle prints at zMM. Far below it, the nozzle is on another object.
func Buried(zMM, baseZMM float64) bool { return math.Abs(zMM-baseZMM) >= DepthMM+sameLayerMM }

// cellAt returns the column and row that hold a point.
func (f *Field) cellAt(p geom.Point) (x, y int) {
	return int(math.Floor(p.X / f.cellMM)), int(math.Floor(p.Y / f.cellMM))
}

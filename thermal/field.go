// Package thermal models the heat in a printed overhang, and scores its risk of curling.
//
// The overhang is a thin sheet seen from above. With u its temperature over
// that of the air, d its thickness, and k and ρc those of its plastic:
//
//	ρc ∂(d u)/∂t = ∇·(k d ∇u) + ρc q u_nozzle − h(fan) u − ρc d r u
//
// The nozzle is q, a moving Gaussian that adds plastic, both in the overhang
// and in the layers up to DepthMM above it. The last two terms are the loss to
// the air and conduction into the anchor. Units are mm, s, J and K.
//
// The sheet has one temperature through its thickness, and the anchor stays at
// the temperature of the air. Radiation, latent heat, sag and stress are left out.
package thermal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"
)

const (
	// DepthMM is how far above an overhang a bead still reheats it. Deeper
	// sheets no longer have one temperature through their thickness.
	DepthMM = 1.0
	// DefaultCellMM is the coarsest grid on which halving the cell moves no observable by 10%.
	DefaultCellMM = 0.8
	// RoomC is the temperature of the air where no chamber is heated.
	RoomC = 30

	// Heat transfer to the air from both faces together, in W/mm²K. These are
	// assumptions within the handbook ranges for free and forced convection:
	// 15 W/m²K a face in still air; at full fan, 100 on top and 50 beneath.
	stillAirWMM2K = 30e-6
	fullFanWMM2K  = 150e-6

	sameLayerMM = 0.01
	// fourier is α·step/cell². The explicit step is stable up to 0.25.
	fourier = 0.2
	// stepSPerMM keeps a step short beside the few seconds that a strand takes to set.
	stepSPerMM = 1.25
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

// DiffusivityMM2S returns k/ρc.
func (p *Polymer) DiffusivityMM2S() float64 { return p.ConductivityWMK * 1e-3 / p.capacityJMM3K() }

// Field is the heat in every overhang that is not yet buried. It stores only
// the tiles that hold an overhang, and steps only those that are soft; the
// others cool by formula when next looked at.
type Field struct {
	cellMM   float64
	airC     float64
	airWMM2K float64
	stepS    float64

	now, stepped instant
	tiles        tileSet
	awake        []*tile
	spare        []*flow
	work         int // tile steps in this call
	scratch      [tileCells]float64

	runs  []*run // laid since the last Claim
	layer int
}

// instant is a modelled time, with the cooling that the air has offered until then.
type instant struct{ seconds, airJMM2K float64 }

func (a instant) since(b instant) instant {
	return instant{a.seconds - b.seconds, a.airJMM2K - b.airJMM2K}
}

// NewField returns an empty field in still air at RoomC.
func NewField(cellMM float64) *Field {
	return &Field{cellMM: cellMM, airC: RoomC, airWMM2K: stillAirWMM2K, stepS: cellMM * stepSPerMM}
}

// Settings describe the model, for a print's record.
type Settings struct {
	CellMM        float64 `json:"cell_mm"`
	StepS         float64 `json:"step_s"`
	AirC          float64 `json:"air_c"`
	StillAirWM2K  float64 `json:"still_air_w_m2k"`
	FullFanWM2K   float64 `json:"full_fan_w_m2k"`
	DepthMM       float64 `json:"reheat_depth_mm"`
	SigmaPerWidth float64 `json:"source_sigma_per_width"`
}

// Settings returns those in force.
func (f *Field) Settings() Settings {
	return Settings{f.cellMM, f.stepS, f.airC, stillAirWMM2K * 1e6, fullFanWMM2K * 1e6, DepthMM, sigmaPerWidth}
}

// SetAir sets the temperature of the air, and the part fan from 0 to 1.
func (f *Field) SetAir(airC, fan float64) { f.airC, f.airWMM2K = airC, airWMM2K(fan) }

func airWMM2K(fan float64) float64 { return stillAirWMM2K + fan*(fullFanWMM2K-stillAirWMM2K) }

// Empty reports whether the field holds no overhang, so that only an unsupported bead can change it.
func (f *Field) Empty() bool { return len(f.tiles.all) == 0 }

// Full reports whether the field has had to leave plastic out for want of room.
func (f *Field) Full() bool { return f.tiles.full }

// Wait lets time pass.
func (f *Field) Wait(seconds float64) {
	f.pass(seconds)
	f.rest()
}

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
	f.now.airJMM2K += seconds * f.airWMM2K
}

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
		if t.cool(elapsed, &t.flow.gainW, f.stepS); t.soft != 0 {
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
	f.catchUp(t)
	if last := len(f.spare) - 1; last >= 0 {
		t.flow, f.spare = f.spare[last], f.spare[:last]
	} else {
		t.flow = new(flow)
	}
	t.stale, f.awake = true, append(f.awake, t)
}

func (f *Field) catchUp(t *tile) {
	if t.flow == nil && t.slept != f.stepped {
		t.cool(f.stepped.since(t.slept), &f.scratch, 0)
		t.slept = f.stepped
	}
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
func (f *Field) cellAt(p r2.Vec) (x, y int) {
	return int(math.Floor(p.X / f.cellMM)), int(math.Floor(p.Y / f.cellMM))
}

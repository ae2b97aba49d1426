package thermal

import "math"

const (
	// strandMM is the thickness of the bead that a forecast is made for. Tuned
	// profiles hardly change their overhang speeds with the nozzle, so it is one for all.
	strandMM = 0.2
	// wallMM is the depth of wall that holds the heat of the last layers.
	wallMM = 0.8
)

// Strand is a bead that is about to be laid over air. It obeys the field's
// equation with nothing beside it, which has a closed form, so a gate can try
// many speeds and fans for the price of one cell.
type Strand struct {
	Polymer  *Polymer
	NozzleC  float64
	AnchorMM float64 // from the edge of support
	BelowK   float64 // what is left in the layer below, over the air; see Wall
}

// Forecast is a Strand in some air, at a speed that is still to be chosen.
type Forecast struct {
	folds, farPerS, jetPerS float64 // of cooling: those it needs to set, and those it gets
	below, faceK            float64
}

// In forecasts the strand.
func (s *Strand) In(air Air) Forecast {
	softK := air.softK(s.Polymer)
	beadK := max(s.NozzleC-air.C, softK+1)
	perJK, far := 1/(s.Polymer.capacityJMM3K()*strandMM), air.far()
	// A wall that is still warm takes less.
	anchorPerS := anchorPerS(s.Polymer, s.AnchorMM) * max(1-s.BelowK/beadK, 0)
	return Forecast{
		folds: math.Log(beadK / softK), farPerS: far.sum*perJK + anchorPerS, jetPerS: air.jet().sum * perJK,
		below: s.BelowK / softK, faceK: steadyFaceK(beadK, far.skew, strandMM, s.Polymer.conductWMMK()),
	}
}

// At returns what becomes of the strand at a speed.
func (f *Forecast) At(speedMMS float64) Heat {
	const jetMM = 2.0 / 3 * jetRadiusMM // the jet behind the nozzle, as a length at full strength
	softS := max(f.folds/(f.farPerS+f.jetPerS), (f.folds-f.jetPerS*jetMM/speedMMS)/f.farPerS)
	return Heat{SoftS: softS, TrailMM: speedMMS * softS, Below: f.below, FaceK: f.faceK}
}

// Heat is the state of a strand as it is laid.
type Heat struct {
	SoftS   float64 `json:"soft_s"`   // until it sets
	TrailMM float64 `json:"trail_mm"` // how much of it is soft at once, behind the nozzle
	Below   float64 `json:"below"`    // the heat left in the layer below, where 1 is just soft
	FaceK   float64 `json:"face_k"`   // by which its top is cooler than its underside
}

// Strands are means along unsupported strands.
type Strands struct {
	LengthMM float64 `json:"length_mm"`
	Loose    float64 `json:"looseness"` // see Looseness
	// Heat is weighted by looseness and averaged as the score counts it, so the score of the mean is the mean of the scores.
	Heat
}

// Merge makes s the mean over its own strands and other's.
func (s *Strands) Merge(other Strands) {
	weight := other.LengthMM * other.Loose
	if weight == 0 {
		return
	}
	share := weight / (weight + s.LengthMM*s.Loose)
	mean := func(a, b float64) float64 { return a + share*(b-a) }
	meanRoot := func(a, b float64) float64 {
		root := mean(math.Sqrt(a), math.Sqrt(b))
		return root * root
	}
	s.Heat = Heat{meanRoot(s.SoftS, other.SoftS), meanRoot(s.TrailMM, other.TrailMM), mean(s.Below, other.Below), mean(s.FaceK, other.FaceK)}
	s.Loose = (weight + s.LengthMM*s.Loose) / (s.LengthMM + other.LengthMM)
	s.LengthMM += other.LengthMM
}

// Wall follows the heat that is left at the top of a part when the next layer
// begins. A small part gives it little time to cool, and it builds up.
type Wall struct {
	ExcessK float64 // over the air, under the layer that is being laid

	seconds, fanS float64 // of that layer so far
	share         float64 // of the wall that it replaces
}

// Pass lets time pass, with the fan from 0 to 1.
func (w *Wall) Pass(seconds, fan float64) { w.seconds, w.fanS = w.seconds+seconds, w.fanS+seconds*fan }

// NextLayer ends a layer of this plastic, and begins one that is riseMM higher. The air's own fan is not used.
func (w *Wall) NextLayer(riseMM, nozzleC float64, p *Polymer, air Air) {
	air.Fan = w.fanS / max(w.seconds, 1e-9)
	perS := air.far().sum/(p.capacityJMM3K()*wallMM) + p.DiffusivityMM2S()/(wallMM*wallMM)
	laidK := w.ExcessK + w.share*(max(nozzleC-air.C, 0)-w.ExcessK)
	*w = Wall{ExcessK: laidK * math.Exp(-perS*w.seconds), share: min(max(riseMM, 0)/wallMM, 0.5)}
}

// anchorPerS returns how fast support that is so far away draws heat.
func anchorPerS(p *Polymer, distanceMM float64) float64 {
	const depthMM = 0.5 // how far heat must go into the anchor to count as gone
	pathMM := distanceMM + depthMM
	return p.DiffusivityMM2S() / (pathMM * pathMM)
}

// steadyFaceK returns by how much a sheet's top ends up cooler than its underside, when it loses skewWMM2K more.
func steadyFaceK(excessK, skewWMM2K, thickMM, conductWMMK float64) float64 {
	return excessK * skewWMM2K * thickMM / (2 * conductWMMK)
}

package thermal

import (
	"math"
	"testing"

	"gproxy/classify"
	"gproxy/geom"

	"pgregory.net/rapid"
)

var (
	pla   = Polymer{ConductivityWMK: 0.13, DensityKgM3: 1240, HeatJKgK: 1800, SoftC: 60, ExpansionPPMK: 68, StiffnessGPa: 3.5}
	petg  = Polymer{ConductivityWMK: 0.29, DensityKgM3: 1270, HeatJKgK: 1200, SoftC: 81, ExpansionPPMK: 68, StiffnessGPa: 2.1}
	abs   = Polymer{ConductivityWMK: 0.2, DensityKgM3: 1040, HeatJKgK: 1300, SoftC: 105, ExpansionPPMK: 90, StiffnessGPa: 2.2}
	plaCF = Polymer{ConductivityWMK: 0.23, DensityKgM3: 1240, HeatJKgK: 1800, SoftC: 60, ExpansionPPMK: 68, StiffnessGPa: 7, Filled: true}
)

// parked is where the nozzle's jet reaches nothing.
var parked = geom.Point{X: 900}

const (
	baseZMM = 5
	nozzleC = 210
)

// shelf is a flat overhang of parallel lines, laid back and forth away from its anchor, with solid layers above.
type shelf struct {
	polymer                  *Polymer
	cooling                  Cooling
	lines, layersAbove       int
	lengthMM, spacingMM      float64
	areaMM2, speedMMS, fan   float64
	angleRad, aboveMMS, hotC float64
}

func waveShelf() shelf {
	return shelf{polymer: &pla, lines: 20, lengthMM: 20, spacingMM: 0.46, areaMM2: 0.2, speedMMS: 2, fan: 1, aboveMMS: 40, hotC: nozzleC}
}

func turned(x, y, angleRad float64) geom.Point {
	sin, cos := math.Sincos(angleRad)
	return geom.Point{X: x*cos - y*sin, Y: x*sin + y*cos}
}

func (s shelf) point(along, across float64) geom.Point {
	return geom.Point{X: 100.1, Y: -49.7}.Add(turned(along, across, s.angleRad))
}

// lay prints the overhang's own layer, and returns what its beads met.
func (s shelf) lay(f *Field) (met Contact) {
	f.SetAir(Air{RoomC, s.fan, s.cooling})
	for i := range s.lines {
		across, side := float64(i)*s.spacingMM, float64(i%2)
		contact := f.Lay(&Bead{
			From: s.point(side*s.lengthMM, across), To: s.point((1-side)*s.lengthMM, across), ZMM: baseZMM, AreaMM2: s.areaMM2,
			Seconds: s.lengthMM / s.speedMMS, NozzleC: s.hotC, Polymer: s.polymer, Role: Overhang, AnchorMM: across + s.spacingMM,
		})
		met.LengthMM += contact.LengthMM
		met.ExcessK += contact.ExcessK / float64(s.lines)
	}
	return met
}

func (s shelf) observe(cellMM float64) Observables {
	const widthMM, heightMM = 0.42, 0.2
	f := NewField(cellMM)
	s.lay(f)
	own := f.Claim()
	patch := own.All()
	depthMM := float64(s.lines) * s.spacingMM
	for layer := 1; layer <= s.layersAbove; layer++ {
		zMM := baseZMM + float64(layer)*heightMM
		f.NextLayer(zMM)
		for along := -1.0; along < s.lengthMM+1; along += widthMM {
			f.Lay(&Bead{
				From: s.point(along, -2), To: s.point(along, depthMM+1), ZMM: zMM, AreaMM2: widthMM * heightMM,
				Seconds: (depthMM + 3) / s.aboveMMS, NozzleC: s.hotC, Polymer: s.polymer,
			})
		}
	}
	f.Settle()
	return patch.Observe()
}

// eachCell visits every cell that holds plastic, brought up to date.
func eachCell(f *Field, visit func(at geom.Point, t *tile, i int)) {
	for _, t := range f.tiles.all {
		f.wake(t)
		for i := range tileCells {
			if t.plastic&(1<<i) != 0 {
				visit(geom.Point{X: float64(t.x*tileSide+i%tileSide) + 0.5, Y: float64(t.y*tileSide+i/tileSide) + 0.5}.Scale(f.cellMM), t, i)
			}
		}
	}
}

func heatJ(f *Field) (joules float64) {
	eachCell(f, func(_ geom.Point, t *tile, i int) { joules += t.excessK[i] * float64(t.cells[i].capacityJK) })
	return joules
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*math.Abs(want) }

// A Gaussian hot spot in an even sheet stays Gaussian: its variance grows by
// 2αt, and the air takes the same share of it everywhere.
func TestHotSpotSpreadsAndCoolsAsTheAnalyticSolutionSays(t *testing.T) {
	const sideMM, thickMM, sigmaMM, peakK, evenK, seconds = 24.0, 0.5, 2.0, 100.0, 100.0, 6.4
	worstError := func(cellMM float64) (worstK float64) {
		f := NewField(cellMM)
		f.SetAir(Air{C: RoomC, Fan: 0.2})
		for y := -sideMM / 2; y < sideMM/2; y += 0.05 {
			f.Lay(&Bead{From: geom.Point{X: -sideMM / 2, Y: y}, To: geom.Point{X: sideMM / 2, Y: y}, ZMM: baseZMM,
				AreaMM2: 0.05 * thickMM, Polymer: &petg, Role: Overhang, AnchorMM: math.Inf(1)})
		}
		spot := func(at geom.Point, variance float64) float64 {
			return evenK + peakK*sigmaMM*sigmaMM/variance*math.Exp(-at.Dot(at)/(2*variance))
		}
		eachCell(f, func(at geom.Point, t *tile, i int) { t.excessK[i] = spot(at, sigmaMM*sigmaMM) })
		for range int(seconds / f.stepS) {
			f.Travel(parked, parked, f.stepS)
		}
		elapsedS := f.stepped.seconds
		remains := math.Exp(-f.far.sum * elapsedS / (petg.capacityJMM3K() * thickMM))
		eachCell(f, func(at geom.Point, t *tile, i int) {
			if at.Norm() < 3*sigmaMM {
				worstK = max(worstK, math.Abs(t.excessK[i]-remains*spot(at, sigmaMM*sigmaMM+2*petg.DiffusivityMM2S()*elapsedS)))
			}
		})
		return worstK
	}
	coarseK, fineK := worstError(DefaultCellMM), worstError(DefaultCellMM/2)
	t.Logf("worst error: %.3f K, and %.3f K with half the cell", coarseK, fineK)
	if coarseK > 0.5 || fineK > coarseK/2 {
		t.Errorf("worst error is %.3f K, then %.3f K; want under 0.5, and falling by half", coarseK, fineK)
	}
}

func TestLoneStrandStaysSoftForTheAnalyticTime(t *testing.T) {
	s := waveShelf()
	for _, fan := range []float64{0, 0.5, 1} {
		f := NewField(DefaultCellMM)
		f.SetAir(Air{C: RoomC, Fan: fan})
		f.Lay(&Bead{To: geom.Point{X: 30, Y: 11}, ZMM: baseZMM, AreaMM2: s.areaMM2, NozzleC: nozzleC, Polymer: &pla, Role: Overhang, AnchorMM: math.Inf(1)})
		f.Travel(parked, parked, 3600)
		widthMM := widthPerDiameter * math.Sqrt(4/math.Pi*s.areaMM2)
		wantS := pla.capacityJMM3K() * s.areaMM2 / (f.far.sum * widthMM) * math.Log((nozzleC-RoomC)/(pla.SoftC-RoomC))
		if got := f.Observe().HotS; !near(got, wantS, 0.01) {
			t.Errorf("fan %g: soft for %.2f s, want %.2f", fan, got, wantS)
		}
	}
}

func TestEnergyIsConservedAndNothingOverheats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := NewField(rapid.SampledFrom([]float64{0.4, DefaultCellMM}).Draw(t, "cell"))
		f.far = faces{}
		laidJ, hottestK := 0.0, 0.0
		place := rapid.Float64Range(-8, 8)
		for range rapid.IntRange(1, 12).Draw(t, "beads") {
			b := Bead{
				From: geom.Point{X: place.Draw(t, "x"), Y: place.Draw(t, "y")}, ZMM: baseZMM, Role: Overhang, AnchorMM: math.Inf(1),
				AreaMM2: rapid.Float64Range(0.02, 0.5).Draw(t, "area"), Seconds: rapid.Float64Range(0, 5).Draw(t, "seconds"),
				NozzleC: rapid.Float64Range(180, 300).Draw(t, "nozzle"), Polymer: rapid.SampledFrom([]*Polymer{&pla, &petg, &abs}).Draw(t, "polymer"),
			}
			lengthMM := rapid.Float64Range(0.01, 12).Draw(t, "length")
			b.To = b.From.Add(turned(lengthMM, 0, rapid.Float64Range(0, 7).Draw(t, "angle")))
			f.Lay(&b)
			laidJ += lengthMM * b.AreaMM2 * b.Polymer.capacityJMM3K() * (b.NozzleC - RoomC)
			hottestK = max(hottestK, b.NozzleC-RoomC)
		}
		f.Wait(10)
		if got := heatJ(f); !near(got, laidJ, 1e-5) {
			t.Fatalf("the field holds %g J of %g", got, laidJ)
		}
		eachCell(f, func(at geom.Point, tile *tile, i int) {
			if k := tile.excessK[i]; !(k >= 0 && k <= hottestK+1e-3) {
				t.Fatalf("%v is %g K over the air, want 0 to %g", at, k, hottestK)
			}
		})
	})
}

func TestObservablesMoveUnderTenPercentWhenTheCellIsHalved(t *testing.T) {
	worst := 0.0
	for _, polymer := range []*Polymer{&pla, &petg, &abs} {
		for _, speedMMS := range []float64{2, 10, 30} {
			for _, angleRad := range []float64{0, 0.6} {
				s := waveShelf()
				s.polymer, s.speedMMS, s.angleRad, s.layersAbove, s.hotC, s.fan = polymer, speedMMS, angleRad, 4, 240, 0.6
				coarse, fine := s.observe(DefaultCellMM), s.observe(DefaultCellMM/2)
				for name, pair := range map[string][2]float64{
					"gradient": {coarse.GradientKMM, fine.GradientKMM}, "hot time": {coarse.HotS, fine.HotS},
					"reheat": {coarse.Reheat, fine.Reheat}, "anchor": {coarse.Anchor, fine.Anchor},
				} {
					worst = max(worst, math.Abs(pair[0]/pair[1]-1))
					if !near(pair[0], pair[1], 0.1) {
						t.Errorf("Tg %g at %g mm/s, angle %g: %s moves from %.3f to %.3f", polymer.SoftC, speedMMS, angleRad, name, pair[0], pair[1])
					}
				}
			}
		}
	}
	t.Logf("the largest move is %.1f%%", 100*worst)
}

func TestObservablesVaryWithThePrint(t *testing.T) {
	s := waveShelf()
	s.layersAbove, s.speedMMS = 4, 20
	base := s.observe(DefaultCellMM)
	calm, short, bare, stiff := s, s, s, s
	calm.fan, short.lines, bare.layersAbove, stiff.polymer = 0.2, 4, 0, &abs
	if o := calm.observe(DefaultCellMM); o.HotS < 1.5*base.HotS || o.GradientKMM > base.GradientKMM {
		t.Errorf("less fan gives %+v, want more hot time and less gradient than %+v", o, base)
	}
	if o := short.observe(DefaultCellMM); o.Anchor < 2*base.Anchor {
		t.Errorf("a short overhang has anchor %.2f, want far more than %.2f", o.Anchor, base.Anchor)
	}
	if o := bare.observe(DefaultCellMM); o.Reheat != 0 || o.AboveMM != 0 || base.Reheat < 0.3 || !near(base.AboveMM, 0.8, 0.05) {
		t.Errorf("with nothing above: %+v; with four layers: %+v", o, base)
	}
	if o := stiff.observe(DefaultCellMM); o.Reheat > base.Reheat/2 {
		t.Errorf("ABS has reheat %.2f, want far less than PLA's %.2f", o.Reheat, base.Reheat)
	}
}

func TestA_SingleStripeLeavesASmoothTrailThatTheFanShortens(t *testing.T) {
	s := waveShelf()
	s.lines = 1
	f := NewField(DefaultCellMM / 2)
	s.lay(f)
	trail := func() (temperaturesC []float64) {
		m := f.Map(geom.Box{Min: s.point(1, 0), Max: s.point(s.lengthMM-1, 0)}, baseZMM)
		for cell := range m.Cells {
			temperaturesC = append(temperaturesC, cell.TemperatureC)
		}
		return temperaturesC
	}
	behind := trail()
	for i := 1; i < len(behind); i++ {
		if riseK := behind[i] - behind[i-1]; riseK < -1 || riseK > 20 {
			t.Fatalf("the trail jumps by %.1f K at cell %d: %.0f", riseK, i, behind)
		}
	}
	last := len(behind) - 1
	f.Wait(3)
	if later := trail(); behind[last] < 2*behind[0] || later[last] > 0.7*behind[last] {
		t.Errorf("the trail runs from %.0f to %.0f °C, and its peak is %.0f after 3 s", behind[0], behind[last], later[last])
	}
	blown := s.observe(DefaultCellMM).HotS
	s.fan = 0.3
	if calm := s.observe(DefaultCellMM).HotS; blown > 0.7*calm {
		t.Errorf("soft for %.1f s at full fan and %.1f s at 30%%", blown, calm)
	}
}

func TestB_AdjacentLinesCoupleBySpacingFlowAndSpeed(t *testing.T) {
	s := waveShelf()
	s.speedMMS = 5
	tight, rich, slow := s, s, s
	tight.spacingMM, rich.areaMM2, slow.speedMMS = 0.3, 0.3, 2
	lay := func(s shelf) (*Field, Contact) {
		f := NewField(DefaultCellMM)
		return f, s.lay(f)
	}
	field, met := lay(s)
	if _, tightMet := lay(tight); tightMet.LengthMM <= met.LengthMM {
		t.Errorf("tighter lines overlap by %.1f mm, want more than %.1f", tightMet.LengthMM, met.LengthMM)
	}
	if richField, _ := lay(rich); heatJ(richField) < 1.5*heatJ(field) {
		t.Errorf("half as much flow again leaves %.2f J, want 1.5 times %.2f", heatJ(richField), heatJ(field))
	}
	// A slow line finds its neighbour set, and softens it a second time.
	lone := slow
	lone.lines = 1
	_, slowMet := lay(slow)
	if slowMet.ExcessK >= met.ExcessK || slow.observe(DefaultCellMM).HotS <= lone.observe(DefaultCellMM).HotS {
		t.Errorf("slow lines meet %.0f K against %.0f, and are soft for %.1f s against %.1f alone",
			slowMet.ExcessK, met.ExcessK, slow.observe(DefaultCellMM).HotS, lone.observe(DefaultCellMM).HotS)
	}
}

func TestD_LargerSpanRaisesTheRiskAndFibreLowersIt(t *testing.T) {
	risk := func(lines int, polymer *Polymer) float64 {
		s := waveShelf()
		s.lines, s.polymer, s.layersAbove = lines, polymer, 2
		spanMM := float64(lines) * s.spacingMM
		return DefaultWeights().Risk(classify.Wave, &Features{Observables: s.observe(DefaultCellMM), SpanMM: spanMM, AreaMM2: spanMM * s.lengthMM, Polymer: *polymer})
	}
	if small, medium, large := risk(10, &pla), risk(40, &pla), risk(80, &pla); small >= medium || medium >= large {
		t.Errorf("risk by span is %.1f, %.1f, %.1f; want it to rise", small, medium, large)
	}
	if filled, plain := risk(60, &plaCF), risk(60, &pla); filled >= plain {
		t.Errorf("risk is %.1f with fibre and %.1f without", filled, plain)
	}
}

func TestD_CoolingBothFacesEvensThemOut(t *testing.T) {
	for _, polymer := range []*Polymer{&pla, &petg, &abs} {
		top := waveShelf()
		top.polymer, top.layersAbove = polymer, 3
		both, calm := top, top
		both.cooling, calm.fan = CoolingBoth, 0.3
		one, two := top.observe(DefaultCellMM), both.observe(DefaultCellMM)
		if less := calm.observe(DefaultCellMM); two.FaceK > one.FaceK/10 || less.FaceK >= one.FaceK || two.HotS >= one.HotS {
			t.Errorf("from the top %+v; from both sides %+v; with less fan %+v", one, two, less)
		}
	}
}

func TestTheFanCoolsMostNearTheNozzle(t *testing.T) {
	softS := func(awayMM float64) float64 {
		f := NewField(DefaultCellMM)
		f.SetAir(Air{C: RoomC, Fan: 1})
		f.Lay(&Bead{From: geom.Point{X: 2, Y: 3}, To: geom.Point{X: 4, Y: 3}, ZMM: baseZMM, AreaMM2: 0.1, NozzleC: nozzleC, Polymer: &pla, Role: Overhang, AnchorMM: 9})
		at := geom.Point{X: 3, Y: 3 + awayMM}
		f.Travel(at, at, 60)
		return f.Observe().HotS
	}
	if under, beside, far := softS(0), softS(9), softS(50); under > 0.8*beside || beside > 0.8*far || far != softS(100) {
		t.Errorf("soft for %.1f s under the nozzle, %.1f s beside it and %.1f s far away", under, beside, far)
	}
}

func TestAStrandsForecastAgreesWithTheField(t *testing.T) {
	const areaMM2 = 0.0796 // as thick as a forecast's bead
	for _, air := range []Air{{RoomC, 0, CoolingTop}, {RoomC, 0.5, CoolingTop}, {RoomC, 1, CoolingTop}, {45, 1, CoolingBoth}} {
		for _, speedMMS := range []float64{10, 40} {
			f, far := NewField(DefaultCellMM/2), geom.Point{X: 300, Y: 110}
			f.SetAir(air)
			f.Lay(&Bead{To: far, ZMM: baseZMM, AreaMM2: areaMM2, Seconds: far.Norm() / speedMMS, NozzleC: nozzleC, Polymer: &pla, Role: Overhang, AnchorMM: 0.3})
			f.Travel(parked, parked, 3600)
			forecast := (&Strand{Polymer: &pla, NozzleC: nozzleC, AnchorMM: 0.3}).In(air)
			if got, want := forecast.At(speedMMS).SoftS, f.Observe().HotS; !near(got, want, 0.1) {
				t.Errorf("%+v at %g mm/s: forecast soft for %.2f s, and the field gives %.2f", air, speedMMS, got, want)
			}
		}
	}
}

func TestOverFindsAMoveAboveAnOverhang(t *testing.T) {
	s, f := waveShelf(), NewField(DefaultCellMM)
	s.lay(f)
	from, to := s.point(-20, 4), s.point(60, 4)
	if !f.Over(from, to, baseZMM+0.2) || f.Over(from, s.point(-2, 4), baseZMM+0.2) {
		t.Error("want the move across the shelf to be over it, and not the one that stops short")
	}
	for _, zMM := range []float64{baseZMM - 0.2, baseZMM, baseZMM + DepthMM + 0.2} {
		if f.Over(from, to, zMM) {
			t.Errorf("a move at Z %g is over it", zMM)
		}
	}
}

func TestBuriedOverhangsAreForgottenAndSetOnesCostNothing(t *testing.T) {
	f := NewField(DefaultCellMM)
	waveShelf().lay(f)
	f.Wait(60)
	f.pass(1e7)
	if f.work != 0 || f.Empty() {
		t.Errorf("a set overhang took %d tile steps; empty: %v", f.work, f.Empty())
	}
	f.NextLayer(baseZMM + DepthMM + 0.2)
	if !f.Empty() {
		t.Error("a buried overhang is still held")
	}
}

func TestWorkAndMemoryAreBoundedOnAHugeHotPlate(t *testing.T) {
	f := NewField(DefaultCellMM)
	for y := 0.0; y < 600; y += 6 {
		f.Lay(&Bead{From: geom.Point{Y: y}, To: geom.Point{X: 600, Y: y}, ZMM: baseZMM, AreaMM2: 0.2, NozzleC: nozzleC, Polymer: &pla, Role: Overhang, AnchorMM: 9})
	}
	f.pass(1e7)
	work := f.work
	f.rest()
	if !f.Full() || len(f.tiles.all) > maxTiles || work > maxTileSteps+maxTiles || heatJ(f) > 1e-6 {
		t.Errorf("full: %v, %d tiles, %d tile steps, %g J left", f.Full(), len(f.tiles.all), work, heatJ(f))
	}
}

func BenchmarkWaveShelf(b *testing.B) {
	s := waveShelf()
	s.lines, s.lengthMM, s.layersAbove = 100, 50, 4
	for b.Loop() {
		s.observe(DefaultCellMM)
	}
}

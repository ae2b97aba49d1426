package thermal

import (
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify"
)

// overhang is a region that is the same all along, on layers that all take as long.
type overhang struct {
	kind                           classify.Kind
	polymer                        *Polymer
	overAir, spanMM                float64
	speedMMS, fan, nozzleC, layerS float64
}

func ordinaryWall(overAir, speedMMS float64) overhang {
	return overhang{classify.Slope, &pla, overAir, 0.45 * overAir, speedMMS, 1, 210, 15}
}

func (o overhang) risk() float64 {
	air := Air{C: RoomC, Fan: o.fan}
	var wall Wall
	for range 30 {
		wall.Pass(o.layerS, o.fan)
		wall.NextLayer(0.2, o.nozzleC, o.polymer, air)
	}
	forecast := (&Strand{o.polymer, o.nozzleC, max(o.spanMM-0.225, 0), wall.ExcessK}).In(air)
	strands := Strands{LengthMM: 50, Loose: Looseness(o.overAir), Heat: forecast.At(o.speedMMS)}
	return DefaultWeights().Risk(o.kind, &Features{Strands: strands, SpanMM: o.spanMM, Polymer: *o.polymer})
}

// The speeds are the lower and upper quartiles of OrcaSlicer's and PrusaSlicer's vendor profiles.
func TestAnOrdinaryWallTurnsRoughNearTheSpeedsOfTunedProfiles(t *testing.T) {
	for overAir, speedsMMS := range map[float64][2]float64{0.56: {30, 60}, 0.75: {15, 30}, 1: {10, 15}} {
		slow, fast := ordinaryWall(overAir, speedsMMS[0]).risk(), ordinaryWall(overAir, speedsMMS[1]).risk()
		if slow >= RoughRisk || fast < RoughRisk {
			t.Errorf("%.0f%% over air: risk %.1f and %.1f at %v mm/s", 100*overAir, slow, fast, speedsMMS)
		}
	}
}

func TestNoPlasticIsTrustedWithMoreSpeedThanPLA(t *testing.T) {
	for _, polymer := range []*Polymer{&petg, &abs} {
		other := ordinaryWall(0.75, 25)
		other.polymer, other.nozzleC, other.fan = polymer, polymer.SoftC+150, 0.5
		if plain := ordinaryWall(0.75, 25).risk(); !near(other.risk(), plain, 0.1) {
			t.Errorf("soft at %g °C: risk %.1f, against PLA's %.1f", polymer.SoftC, other.risk(), plain)
		}
	}
}

func TestABridgeIsRoughFromAbout37Millimetres(t *testing.T) {
	risk := func(lengthMM float64) float64 {
		return overhang{classify.Bridge, &pla, 1, lengthMM / 2, 30, 1, 210, 15}.risk()
	}
	if risk(35) >= RoughRisk || risk(39) < RoughRisk || risk(80) < FailingRisk {
		t.Errorf("risk %.0f at 35 mm, %.0f at 39 and %.0f at 80", risk(35), risk(39), risk(80))
	}
}

func TestTheScoreKeepsItsOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		between := func(name string, low, high float64) float64 { return rapid.Float64Range(low, high).Draw(t, name) }
		base := overhang{
			kind:    rapid.SampledFrom([]classify.Kind{classify.Slope, classify.Cantilever, classify.Bridge}).Draw(t, "kind"),
			polymer: rapid.SampledFrom([]*Polymer{&pla, &petg, &abs, &plaCF}).Draw(t, "polymer"),
			overAir: between("share", 0.5, 0.9), spanMM: between("span", 0.3, 30), speedMMS: between("speed", 8, 300),
			fan: between("fan", 0, 0.9), nozzleC: between("nozzle", 180, 280), layerS: between("layer", 1, 8),
		}
		for name, c := range map[string]struct {
			change func(*overhang)
			sign   float64
		}{
			"lean":         {func(o *overhang) { o.overAir += 0.1; o.spanMM += 0.045 }, 1},
			"span":         {func(o *overhang) { o.spanMM++ }, 1},
			"nozzle":       {func(o *overhang) { o.nozzleC += 10 }, 1},
			"speed":        {func(o *overhang) { o.speedMMS *= 1.2 }, 1},
			"fan":          {func(o *overhang) { o.fan += 0.1 }, -1},
			"time to cool": {func(o *overhang) { o.layerS++ }, -1},
		} {
			if name == "speed" && base.kind == classify.Bridge {
				continue // a bridge is pulled taut, and its soft length does not count
			}
			changed := base
			c.change(&changed)
			if (changed.risk()-base.risk())*c.sign <= 0 {
				t.Fatalf("more %s takes the risk from %g to %g", name, base.risk(), changed.risk())
			}
		}
	})
}

func TestWhatNothingHoldsFailsInAnyPlastic(t *testing.T) {
	for _, kind := range []classify.Kind{classify.Cantilever, classify.Wave} {
		if risk := DefaultWeights().Risk(kind, &Features{MidAir: true, Polymer: plaCF}); VerdictOf(risk, false) != Fails {
			t.Errorf("a %v has risk %.0f", kind, risk)
		}
	}
}

func TestTheScoreOfMergedStrandsIsTheMeanOfTheirs(t *testing.T) {
	a, b := Strands{20, 0.4, Heat{3, 500, 2, 1}}, Strands{60, 1, Heat{5, 50, 0, 4}}
	score := func(s Strands) float64 {
		return DefaultWeights().Score(classify.Slope, &Features{Strands: s, Polymer: pla})
	}
	want := (score(a) + 3*score(b)) / 4
	a.Merge(b)
	if !near(score(a), want, 1e-9) {
		t.Errorf("got %g, want %g", score(a), want)
	}
}

package outlook

import (
	"cmp"
	"slices"
	"strings"

	"gproxy/geom"
	"gproxy/planner/overhang"
	"gproxy/thermal"
)

// Place is one spot on the part that may go wrong. It has the figures of its riskiest layer.
type Place struct {
	Verdict  thermal.Verdict `json:"verdict"`
	Headline string          `json:"headline"`
	Detail   string          `json:"detail"`
	Risk     float64         `json:"risk"`
	ZMM      float64         `json:"z"`
	Box      geom.Box        `json:"box"`

	incurable, suitsWaves bool
}

// spot gathers the regions that lie on one another.
type spot struct {
	worst, last           overhang.Region
	incurable, suitsWaves bool
}

func placesOf(f *Facts) []Place {
	const nearMM, sameSpotMM = 2, 1 // in plan, and in height
	var spots []*spot
	for _, r := range f.Regions {
		if f.Observed {
			r = r.Ungated()
		}
		if r.Risk < thermal.RoughRisk && r.Trouble == overhang.NoTrouble {
			continue
		}
		i := slices.IndexFunc(spots, func(s *spot) bool {
			return r.ZMM >= s.last.ZMM && r.ZMM-s.last.ZMM <= sameSpotMM && s.last.Box.Padded(nearMM).Overlaps(r.Box)
		})
		if i < 0 {
			i, spots = len(spots), append(spots, &spot{worst: r})
		}
		spots[i].add(r)
	}
	places := make([]Place, len(spots))
	for i, s := range spots {
		places[i] = s.place()
	}
	slices.SortStableFunc(places, func(a, b Place) int { return cmp.Compare(b.Risk, a.Risk) })
	return places
}

func (s *spot) add(r overhang.Region) {
	s.last = r
	if r.Risk > s.worst.Risk {
		s.worst = r
	}
	s.incurable, s.suitsWaves = s.incurable || r.Trouble != overhang.NoTrouble, s.suitsWaves || r.SuitsWaves
}

func (s *spot) place() Place {
	r := &s.worst
	verdict := thermal.VerdictOf(r.Risk, true)
	return Place{
		Verdict: verdict, Headline: overhang.Headline(verdict, height(r.ZMM)), Detail: capitalised(r.Describe(r.Trouble)) + ".",
		Risk: float64(int(r.Risk)), ZMM: r.ZMM, Box: r.Box, incurable: s.incurable, suitsWaves: s.suitsWaves,
	}
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

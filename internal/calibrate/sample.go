// Package calibrate holds the risk score against real prints: it fits the
// weights, and measures them on prints that the fit has not seen.
package calibrate

import (
	"maps"
	"slices"

	"gproxy/classify"
	"gproxy/thermal"
)

// Sample is one print, and how it came out.
type Sample struct {
	ID, Geometry, Material string
	// Kind and Features are those of the region that a measured curl is about; see receipts.Subject.
	Kind     string
	Features thermal.Features
	// Risk is the print's, which is what a pass or a failure is about, and RiskKind the kind of its
	// riskiest region. Risk is nil if it is not known on today's scale.
	Risk     *float64
	RiskKind string

	MeasuredMM *float64
	Passed     *bool

	// Where the print is to be found, for measuring its features again.
	File  string
	BoxMM [4]float64
}

func isWave(kind string) bool { return kind == classify.Wave.String() }

// scored reports whether the print's risk is known. That of waves follows from their features.
func (s *Sample) scored() bool { return s.Risk != nil || s.riskIsOfWaves() }

func (s *Sample) riskIsOfWaves() bool { return isWave(s.Kind) && isWave(s.RiskKind) }

// Unscored counts the passes and failures that cannot be used, for want of a risk on today's scale.
func (set *Set) Unscored() int {
	return len(where(set.Samples, func(s *Sample) bool { return s.Passed != nil && !s.scored() }))
}

// Set is prints whose deviations were all measured one way.
type Set struct {
	Samples []Sample
	Measure string // "rms" or "curl"
	Credit  string
}

// grouping names the group that a print is held out with.
type grouping func(*Sample) string

func byMaterial(s *Sample) string { return s.Material }
func byGeometry(s *Sample) string { return s.Geometry }
func byKind(s *Sample) string     { return s.Kind }
func byRiskKind(s *Sample) string { return s.RiskKind }

// groups returns the indices of each group's prints, in order of the groups' names.
func groups(samples []Sample, by grouping) (names []string, members [][]int) {
	named := map[string][]int{}
	for i := range samples {
		named[by(&samples[i])] = append(named[by(&samples[i])], i)
	}
	names = slices.Sorted(maps.Keys(named))
	for _, name := range names {
		members = append(members, named[name])
	}
	return names, members
}

// minOfKind is how many prints a kind of region needs before a claim covers it.
const minOfKind = 6

func evidence(samples []Sample, kindOf grouping) thermal.Evidence {
	geometries, _ := groups(samples, byGeometry)
	materials, _ := groups(samples, byMaterial)
	e := thermal.Evidence{Prints: len(samples), Geometries: len(geometries), Materials: len(materials)}
	kinds, members := groups(samples, kindOf)
	for i, kind := range kinds {
		if len(members[i]) >= minOfKind {
			e.Kinds = append(e.Kinds, kind)
		}
	}
	return e
}

func where(samples []Sample, keep func(*Sample) bool) []Sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return !keep(&s) })
}

func pick[T any](values []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

func each(samples []Sample, value func(*Sample) float64) []float64 {
	values := make([]float64, len(samples))
	for i := range samples {
		values[i] = value(&samples[i])
	}
	return values
}

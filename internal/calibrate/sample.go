// Package calibrate holds the curl score against real prints: it fits the
// weights, and measures them on prints that the fit has not seen.
package calibrate

import (
	"maps"
	"slices"

	"gproxy/thermal"
)

// Sample is one print: the widest of its overhangs, and how it came out.
type Sample struct {
	ID, Geometry, Material string
	Kind                   string
	Features               thermal.Features

	MeasuredMM *float64
	Passed     *bool

	// Where the print is to be found, for measuring its features again.
	File  string
	BoxMM [4]float64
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

// holdOuts are the two ways of hiding prints from a fit.
var holdOuts = [...]grouping{byMaterial, byGeometry}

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

func evidence(samples []Sample) thermal.Evidence {
	geometries, _ := groups(samples, byGeometry)
	materials, _ := groups(samples, byMaterial)
	e := thermal.Evidence{Prints: len(samples), Geometries: len(geometries), Materials: len(materials)}
	kinds, members := groups(samples, byKind)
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

package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gproxy/internal/optional"
	"gproxy/internal/receipts"
	"gproxy/planner/material"
	"gproxy/thermal"
)

// FromReceipts makes a sample of each receipt that has an outcome. It also
// says, for each reason, how many of those could not be used.
func FromReceipts(list []*receipts.Receipt) (set *Set, leftOut map[string]int) {
	set, leftOut = &Set{Measure: "curl"}, map[string]int{}
	var known shapes
	for _, r := range slices.Backward(list) {
		region := receipts.Subject(r.Geometry.Regions)
		switch {
		case r.Outcome.CurlMM == nil && r.Outcome.Passed == nil:
		case r.Ended == receipts.Running:
			leftOut["still running"]++
		case region == nil:
			leftOut["no overhang"]++
		case region.Material == material.Unknown:
			leftOut["unknown material (print with --material)"]++
		case !plausible(region.Features) || !isRisk(r.Geometry.Regions[0].Risk):
			leftOut["damaged: an overhang's figures are out of range"]++
		default:
			s := Sample{ID: r.ID, Material: region.Material, MeasuredMM: r.Outcome.CurlMM, Passed: r.Outcome.Passed}
			s.describe(r.Geometry.Regions, r.OldScale())
			if r.Job != nil {
				s.File = *r.Job
			}
			if label := r.Geometry.Label; label != nil {
				s.Geometry = strings.ToLower(strings.TrimSpace(*label))
			}
			s.Geometry = cmp.Or(s.Geometry, known.name(region))
			set.Samples = append(set.Samples, s)
		}
	}
	return set, leftOut
}

func isRisk(risk float64) bool { return risk >= 0 && risk <= 100 }

func plausible(f thermal.Features) bool {
	s := Sample{Features: f}
	return f.SpanMM >= 0 && !slices.ContainsFunc(s.featureColumns(), func(c numberColumn) bool { return math.Abs(*c.field) > maxFeature })
}

// describe takes a print's figures from its regions, the riskiest first. It gives
// them the digits that a table keeps, so that a fit to either is the same.
func (s *Sample) describe(regions []receipts.Region, oldScale bool) {
	subject, riskiest := receipts.Subject(regions), &regions[0]
	s.Kind, s.Features, s.RiskKind, s.Risk = subject.Kind, subject.Features, riskiest.Kind, nil
	if !oldScale {
		s.Risk = new(significant(riskiest.Risk))
	}
	// A wave's risk is worked out anew from these features, which must then be the riskiest one's.
	s.Features.MidAir = riskiest.Kind == subject.Kind && optional.OrZero(riskiest.MidAir)
	for _, column := range s.featureColumns() {
		*column.field = significant(*column.field)
	}
}

// shapes tells geometries apart by measure. File names would not: one model
// is sliced under many, and would then be predicted from itself.
type shapes []*receipts.Region

func (s *shapes) name(r *receipts.Region) string {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 0.1*max(a, b) }
	if i := slices.IndexFunc(*s, func(k *receipts.Region) bool { return near(k.SpanMM, r.SpanMM) && near(k.AreaMM2, r.AreaMM2) }); i >= 0 {
		r = (*s)[i]
	} else {
		*s = append(*s, r)
	}
	return fmt.Sprintf("%.3g mm over %.4g mm2", r.SpanMM, r.AreaMM2)
}

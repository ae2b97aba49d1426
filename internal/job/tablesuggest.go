package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/internal/config"
)

// Suggestion is the table and tolerance that fit a set of patterns.
type Suggestion struct {
	Table       string  `json:"suggested_table"`
	ToleranceMM float64 `json:"suggested_edge_tolerance"`
	Patterns    int     `json:"patterns"`

	shape    edge.Shape
	patterns []string
}

// SuggestTable measures the patterns for a Cartesian table among the files, and
// returns nil if there are none. A table that is already set is kept, and only
// the tolerance is suggested. Files that cannot be read are passed over.
func SuggestTable(ctx context.Context, files []string, m config.Machine) *Suggestion {
	if !m.Table.IsCartesian() {
		return nil
	}
	shape, fits := m.Table.Shape.Outline, m.Table.Fit
	anyTable := edge.Circle{Centre: geom.Point{X: 100, Y: 100}, RadiusMM: 100} // opens a pattern
	m.Table = config.Table{Shape: config.Shape{Outline: anyTable}, Home: m.Table.Home}
	if shape != nil {
		m.Table.Shape.Outline, m.Table.Fit = shape, fits
	}
	var patterns []*measured
	for _, path := range files {
		if p := measure(ctx, path, m); p != nil {
			defer p.job.Close()
			if shape != nil || !p.job.IsThetaRho() { // which has no size of its own
				patterns = append(patterns, p)
			}
		}
	}
	if len(patterns) == 0 {
		return nil
	}
	if shape == nil {
		shape = enclose(patterns)
	}
	if !edge.Rectangle(shape.Corners(0).Extent()).CanBeTable() {
		return nil // one straight line encloses nothing
	}
	s := &Suggestion{Table: shape.String(), ToleranceMM: suggestToleranceMM(shape, patterns), Patterns: len(patterns), shape: shape}
	for _, p := range patterns {
		s.patterns = append(s.patterns, p.job.Path)
	}
	return s
}

// Apply returns the settings for one of the files: the suggestion, if it is a pattern and no table is set.
func (s *Suggestion) Apply(m config.Machine, path string) config.Machine {
	if s == nil || m.Table.IsSet() || !slices.Contains(s.patterns, path) {
		return m
	}
	m.Table.Shape.Outline = s.shape
	if m.Table.ToleranceMM == nil {
		m.Table.ToleranceMM = &s.ToleranceMM
	}
	return m
}

// WriteSummary writes the suggestion for a person.
func (s *Suggestion) WriteSummary(w io.Writer) {
	fmt.Fprintf(w, "Suggested for these patterns (%d): --table %s --edge-tolerance %g\n", s.Patterns, s.Table, s.ToleranceMM)
	fmt.Fprintln(w, "Check it against your table: where the real walls lie further out, strokes in open sand would run at edge speed.")
}

// measured is a pattern that has been read once without an error, so later passes need not check.
type measured struct {
	job      *Job
	extent   edge.Rectangle
	declared edge.Shape // in its header, or nil
	insetsMM []float64
}

var errPrints = errors.New("feeds filament")

func measure(ctx context.Context, path string, m config.Machine) *measured {
	j, err := Open(ctx, path, m)
	if err != nil {
		return nil
	}
	if j.eachMove(refusePrinting) == nil {
		if extent, err := j.extent(); err == nil && extent.Min.X <= extent.Max.X {
			header, _ := j.readHeader()
			return &measured{job: j, extent: extent, declared: header.shape()}
		}
	}
	j.Close()
	return nil
}

func refusePrinting(m *gcode.Move, _ []geom.Point) error {
	if m.Extrudes() {
		return errPrints
	}
	return nil
}

// enclose returns the largest table that a header names, if that holds every pattern. Otherwise
// it is the rectangle around them all or, if that is clearly smaller and no header names a rectangle, the circle.
func enclose(patterns []*measured) edge.Shape {
	var largest edge.Shape
	extent, mayBeRound := geom.EmptyBox(), true
	for _, p := range patterns {
		if p.declared != nil {
			box := p.declared.Corners(0).Extent()
			if largest == nil || box.Size().NormXY() > largest.Corners(0).Extent().Size().NormXY() {
				largest = p.declared
			}
			_, isRectangle := p.declared.(edge.Rectangle)
			mayBeRound = mayBeRound && !isRectangle
			extent.Join(box)
		}
		extent.Join(geom.Box(p.extent))
	}
	if largest != nil && !slices.ContainsFunc(patterns, func(p *measured) bool { return p.leastDepthMM(largest) < -config.DefaultToleranceMM }) {
		return largest
	}
	box := roundedOut(edge.Rectangle(extent))
	circle := edge.Circle{Centre: geom.Box(box).Centre()}
	for _, p := range patterns {
		circle.RadiusMM = max(circle.RadiusMM, halfUp(-p.leastDepthMM(edge.Circle{Centre: circle.Centre})))
	}
	// A circle has 79% of the area of the square around it.
	if size := box.Max.Sub(box.Min); mayBeRound && math.Pi*circle.RadiusMM*circle.RadiusMM < 0.85*size.X*size.Y {
		return circle
	}
	return box
}

func (p *measured) leastDepthMM(shape edge.Shape) float64 {
	depthMM := math.Inf(1)
	_ = p.job.eachMove(func(_ *gcode.Move, trace []geom.Point) error {
		for _, point := range trace {
			depthMM = min(depthMM, shape.DepthMM(point))
		}
		return nil
	})
	return depthMM
}

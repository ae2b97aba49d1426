package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/internal/config"
)

const (
	// A pattern counts as clipped inside the table if it stays at most mostInsetMM
	// from a wall, and runs along it there for leastShare of its path.
	mostInsetMM = 10
	leastShare  = 0.02
)

// Suggestion is the table and tolerance that fit a set of patterns.
type Suggestion struct {
	Table       string  `json:"suggested_table"`
	ToleranceMM float64 `json:"suggested_edge_tolerance"`
	Patterns    int     `json:"patterns"`

	patterns []string
}

// SuggestTable measures the patterns for a Cartesian table among the files, and
// returns nil if there are none. A table that is already set is kept, and only
// the tolerance is suggested. Files that cannot be read are passed over.
func SuggestTable(ctx context.Context, files []string, m config.Machine) *Suggestion {
	if !m.Table.IsCartesian() {
		return nil
	}
	shape, _ := edge.ParseShape(m.Table.Shape)
	m.Table = config.Table{Shape: boundless, Home: m.Table.Home}
	if shape != nil {
		m.Table.Shape = shape.String()
	}
	var patterns []*measured
	for _, path := range files {
		if p := measure(ctx, path, m); p != nil {
			defer p.job.Close()
			patterns = append(patterns, p)
		}
	}
	if len(patterns) == 0 {
		return nil
	}
	if shape == nil {
		// One straight line encloses nothing.
		if shape, _ = edge.ParseShape(enclose(patterns).String()); shape == nil {
			return nil
		}
	}
	s := &Suggestion{Table: shape.String(), ToleranceMM: config.DefaultToleranceMM, Patterns: len(patterns)}
	for _, p := range patterns {
		s.ToleranceMM = max(s.ToleranceMM, p.toleranceMM(shape))
		s.patterns = append(s.patterns, p.job.Path)
	}
	return s
}

// Apply returns the settings for one of the files: the suggestion, if it is a pattern and no table is set.
func (s *Suggestion) Apply(m config.Machine, path string) config.Machine {
	if s == nil || m.Table.IsSet() || !slices.Contains(s.patterns, path) {
		return m
	}
	m.Table.Shape = s.Table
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
	job    *Job
	extent edge.Rectangle
}

var errPrints = errors.New("feeds filament")

func measure(ctx context.Context, path string, m config.Machine) *measured {
	if (&Job{Path: path}).IsThetaRho() && m.Table.Shape == boundless {
		return nil // it has no size of its own
	}
	j, err := Open(ctx, path, m)
	if err != nil {
		return nil
	}
	if j.eachMove(refusePrinting) == nil {
		if extent, err := j.extent(); err == nil && extent.Min.X <= extent.Max.X {
			return &measured{j, extent}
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

// enclose returns the rectangle around the patterns, or the circle if that is clearly smaller.
func enclose(patterns []*measured) edge.Shape {
	extent := geom.EmptyBox()
	for _, p := range patterns {
		extent.Grow(p.extent.Min)
		extent.Grow(p.extent.Max)
	}
	box := roundedOut(edge.Rectangle(extent))
	circle := edge.Circle{Centre: geom.Box(box).Centre()}
	for _, p := range patterns {
		circle.RadiusMM = max(circle.RadiusMM, halfUp(-p.leastDepthMM(edge.Circle{Centre: circle.Centre})))
	}
	// A circle has 79% of the area of the square around it.
	if size := box.Max.Sub(box.Min); math.Pi*circle.RadiusMM*circle.RadiusMM < 0.85*size.X*size.Y {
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

// insetsMM returns how close the pattern comes to each wall.
func (p *measured) insetsMM(shape edge.Shape) []float64 {
	if box, ok := shape.(edge.Rectangle); ok {
		low, high := p.extent.Min.Sub(box.Min), box.Max.Sub(p.extent.Max)
		return []float64{low.X, low.Y, high.X, high.Y}
	}
	return []float64{p.leastDepthMM(shape)}
}

// toleranceMM returns the tolerance that reaches the line along which the pattern was clipped.
func (p *measured) toleranceMM(shape edge.Shape) float64 {
	best := edge.Table{Shape: shape, ToleranceMM: config.DefaultToleranceMM}
	for _, insetMM := range slices.Sorted(slices.Values(p.insetsMM(shape))) {
		const marginMM = 0.2 // for the chords of a round clip
		wider := edge.Table{Shape: shape, ToleranceMM: halfUp(insetMM + marginMM)}
		if insetMM <= mostInsetMM && wider.ToleranceMM > best.ToleranceMM && p.edgeShare(&wider)-p.edgeShare(&best) >= leastShare {
			best = wider
		}
	}
	return best.ToleranceMM
}

func (p *measured) edgeShare(table *edge.Table) float64 {
	var edgeMM, totalMM float64
	_ = p.job.eachMove(func(m *gcode.Move, _ []geom.Point) error {
		if m.Known.Has(gcode.AxesXY) {
			kind, ballMM := table.Classify(m)
			if totalMM += ballMM; kind == classify.Edge {
				edgeMM += ballMM
			}
		}
		return nil
	})
	return edgeMM / max(totalMM, 1)
}

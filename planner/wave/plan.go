package wave

import (
	"errors"
	"fmt"
	"slices"

	"gproxy/classify/raster"
	"gproxy/classify/support"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/material"
	"gproxy/planner/splice"
	"gproxy/thermal"
)

// A plan is the waves of one region, ready to be spliced in.
type plan struct {
	Settings // as the gates have steered them
	z        float64
	strokes  []stroke
	// The slicer's paths that follow the waves: the outer wall, then the fill of the pruned parts.
	walls, unreached []piece
	pruned           []Pruned
	below            []geom.Segment

	material *material.Material
	fan      float64
	tool     *splice.Tool
	heat     thermal.Observables
	tripped  planner.Gates
}

// A nozzle is what one tool was last printing with.
type nozzle struct {
	material      *material.Material
	fanCeiling    float64
	nozzleC, airC float64
}

var (
	errNoAnchor = errors.New("nothing below it is wide enough to start waves from")
	errShared   = errors.New("more than one tool or object prints it")
	errModes    = errors.New("its layer is not plain absolute moves in millimetres")
)

// planRegion plans a region and marks on the layer's beads what changes. An error says why it cannot, and changes nothing.
func (p *run) planRegion(region *flat, beads *beads) (*plan, error) {
	tool := &p.profile.Tools[toolIn(region.Region, beads)]
	settings := p.forNozzle(tool.NozzleMM)
	grid, fits := gridFor(siteBox(region.Region), settings.SpacingMM)
	switch {
	case region.loose:
		return nil, errors.New("it grows from an island that hangs in the air")
	case region.SpanMM > p.Gates.WaveSpanMM:
		return nil, fmt.Errorf("it spans %.1f mm, and --max-wave-span is %g", region.SpanMM, p.Gates.WaveSpanMM)
	case tool.MM3PerE == 0:
		return nil, fmt.Errorf("%s, so no waves are laid without --filament-diameter", tool.Doubt)
	case !fits:
		return nil, fmt.Errorf("it is too large to plan at --wave-spacing %g", settings.SpacingMM)
	}
	site := survey(&p.scratch, grid, region.Mask, beads, region.footing, p.taken, tool.PitchMM)
	cut := slices.Concat(site.walls, site.fill)
	if err := checkCut(cut); err != nil {
		return nil, err
	}
	nozzle := p.nozzles[cut[0].tool]
	anchor := lastAnchor(site, cut)
	steering := steering{site: site, nozzle: nozzle, gates: &p.Gates, from: anchor.To, fan: min(p.Fan, nozzle.fanCeiling)}
	plan := steering.plan(settings)
	if plan == nil {
		return nil, errNoAnchor
	}
	plan.z, plan.tool = usualZ(cut), tool
	for _, piece := range cut {
		piece.removed = append(piece.removed, piece.span)
	}
	anchor.then, p.taken = append(anchor.then, plan), append(p.taken, site.body)
	p.out.cooler.addFloor(plan.z, plan.fan, site.body)
	return plan, nil
}

// toolIn returns the tool that prints a region.
func toolIn(region *support.Region, beads *beads) int {
	for c := range beads.near(region.Box) {
		for i := c.start; i < c.end; i++ {
			if middle := beads.all[i].At(0.5); region.Contains(middle.X, middle.Y) {
				return beads.all[i].tool
			}
		}
	}
	return beads.all[0].tool
}

// usualZ returns the height of most of the pieces' length. A scarf seam starts lower, and some walls are raised by half a layer.
func usualZ(pieces []piece) (zMM float64) {
	lengthsMM := map[float64]float64{}
	for _, p := range pieces {
		lengthsMM[p.To.Z] += p.lengthMM()
		if lengthsMM[p.To.Z] > lengthsMM[zMM] {
			zMM = p.To.Z
		}
	}
	return zMM
}

func checkCut(cut []piece) error {
	if len(cut) == 0 {
		return errNoAnchor
	}
	for _, piece := range cut {
		if piece.owner != cut[0].owner {
			return errShared
		}
		if piece.lostBy != "" {
			return fmt.Errorf("the nozzle's position there is not known, after %.40q", piece.lostBy)
		}
		if !piece.plain {
			return errModes
		}
	}
	return nil
}

// lastAnchor returns the bead that the waves follow: their owner's last that is cut or touches them.
func lastAnchor(s *site, cut []piece) *bead {
	const touchMM = 0.7
	last := slices.MaxFunc(cut, func(a, b piece) int { return a.line - b.line }).bead
	around := grown(s.body, touchMM)
	for i := len(s.beads) - 1; s.beads[i].line > last.line; i-- {
		if b := s.beads[i]; b.owner == last.owner && b.plain && crosses(b, around) {
			return b
		}
	}
	return last
}

func crosses(b *bead, m *raster.Mask) bool {
	return len(piece{b, span{0, 1}}.split(nil, func(p geom.Point) bool { return holds(m, p) })) > 0
}

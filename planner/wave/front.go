package wave

import (
	"math"

	"gproxy/classify/raster"
	"gproxy/geom"
)

// A front is the arrival field of a wave that spreads over a site from the plastic below.
type front struct {
	*site
	*Settings
	insetMM float64       // from the outer wall's centreline to the nearest track's
	domain  *raster.Mask  // where tracks may run: inside the walls, and short of narrow necks
	arrival *raster.Field // in mm; also one cell beyond the domain, so that tracks reach its edge
}

// spread marches the front. It returns nil if the front has nowhere to start.
func spread(s *site, settings *Settings) *front {
	f := &front{site: s, Settings: settings, insetMM: s.pitchMM/2 + settings.WidthMM/2 - settings.OverlapMM}
	f.outer.Reset(f.insetMM+1, s.wallLines...)
	room, shore := f.room(0), raster.Stroked(s.Grid, s.footing, s.pitchMM/2+1.5*s.CellMM)

	// An opening: what a disc of the least width can reach from the support, with its corners put back.
	coreMM := max((settings.MinWidthMM-settings.WidthMM)/2, s.CellMM/2)
	core := touching(f.room(coreMM), shore)
	f.domain = touching(intersect(room, grown(core, math.Sqrt2*coreMM+s.CellMM)), core)
	if f.domain.Empty() {
		return nil
	}
	f.arrival = sampled(new(raster.Field), intersect(f.domain, shore), s.hangMM)
	f.marcher.March(f.arrival, f.slowness())
	f.extend()
	return f
}

// room returns the cells in which a track has marginMM to spare.
func (f *front) room(marginMM float64) *raster.Mask {
	clearMM := f.insetMM + marginMM
	room := subtract(f.body, raster.Stroked(f.Grid, f.wallLines, clearMM))
	// The air is coarser than the walls, and decides only where they have a gap.
	room.AndNot(grown(f.air, crackPitches*f.pitchMM+clearMM-2*f.CellMM))
	return room
}

// roomMM returns how much nearer to the wall than this point a track may come.
func (f *front) roomMM(p geom.Point) float64 { return f.outer.DistanceMM(p) - f.insetMM }

func (f *front) inside(p geom.Point) bool { return f.roomMM(p) > -f.CellMM/4 }

// slowness returns 1/c. The front slows in corners and narrow arms, where a
// track is short or ends in the open, so that it lies closer to the one before.
func (f *front) slowness() []float32 {
	const openRadiusMM, rampMM = 1, 0.4
	blocked := inverted(f.domain)
	open := inverted(grown(subtract(blocked, f.solid), openRadiusMM))
	field := f.field.Distance(open)
	for at := range cells(f.domain) {
		pastMM := float64(field.V[at]) - openRadiusMM - f.CellMM
		field.V[at] = float32(1 / (1 - (1-f.Weight)*min(max(pastMM/rampMM, 0), 1)))
	}
	blocked.Fill(field, 0)
	return field.V
}

// extend continues the field in a straight line into the cells round the domain.
// Marching through them instead would let the front cut corners that tracks cannot.
func (f *front) extend() {
	t, w := f.arrival.V, f.W
	for at, centre := range cells(subtract(grown(f.domain, f.CellMM), f.domain)) {
		i, j := f.Cell(centre.X, centre.Y)
		var sum, weights float32
		for _, step := range [...][2]int{{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}} {
			switch di, dj := step[0], step[1]; {
			case !f.domain.At(i+di, j+dj):
			case f.domain.At(i+2*di, j+2*dj):
				sum, weights = sum+2*t[at+dj*w+di]-t[at+2*(dj*w+di)], weights+1
			default:
				const lastResort = 1e-3
				sum, weights = sum+lastResort*t[at+dj*w+di], weights+lastResort
			}
		}
		t[at] = sum / weights
	}
}

// arrivalMM returns the field at a point, or a long way where there is none.
func (f *front) arrivalMM(p geom.Point) float64 {
	const farMM = 1000
	if i, j := f.Cell(p.X, p.Y); i >= 0 && i < f.W && j >= 0 && j < f.H && f.arrival.V[j*f.W+i] < farMM {
		return float64(f.arrival.V[j*f.W+i])
	}
	return farMM
}

// hold returns the share of a small half disc that earlier plastic fills round a point.
func (f *front) hold(p geom.Point, arrivalMM float64) float64 {
	const radius = 6 // in half spacings
	held, all := 0, 0
	for y := 0.5 - radius; y < radius; y++ {
		for x := 0.5 - radius; x < radius; x++ {
			if x*x+y*y > radius*radius {
				continue
			}
			all++
			probe := p.Add(geom.Point{X: x, Y: y}.Scale(f.SpacingMM / 2))
			if holds(f.solid, probe) || f.arrivalMM(probe) < arrivalMM-f.SpacingMM/2 && f.roomMM(probe) > 0 {
				held++
			}
		}
	}
	return min(2*float64(held)/float64(all), 1)
}

// Pruned is a part of a region that waves do not reach. It keeps the slicer's paths.
type Pruned struct {
	Box     geom.Box `json:"box"`
	AreaMM2 float64  `json:"area_mm2"`
}

func (f *front) pruned() (parts []Pruned) {
	// Smaller parts are the tips of corners, and a ledge beside the support holds itself up.
	const leastMM2, ledgeMM = 0.5, 1
	left := subtract(intersect(f.body, f.region), grown(f.domain, f.insetMM+f.pitchMM/2+2*f.CellMM))
	left.AndNot(grown(f.solid, ledgeMM))
	for runs := range left.Components() {
		part := Pruned{Box: geom.EmptyBox()}
		for _, run := range runs {
			left, y := f.Centre(run.From, run.Row)
			right, _ := f.Centre(run.To-1, run.Row)
			part.Box.Join(geom.NewBox(left, y, right, y))
			part.AreaMM2 += float64(run.To-run.From) * f.CellMM * f.CellMM
		}
		if part.AreaMM2 >= leastMM2 {
			parts = append(parts, part)
		}
	}
	return parts
}

// unreached returns the stretches of the slicer's fill that no wave replaces.
func (f *front) unreached() (kept []piece) {
	const crumbMM = 0.5
	covered := grown(f.domain, f.insetMM)
	var parts []piece
	for _, whole := range f.fill {
		parts = whole.split(parts[:0], func(p geom.Point) bool { return !holds(covered, p) })
		for _, part := range parts {
			if part == whole || part.lengthMM() >= crumbMM {
				kept = append(kept, part)
			}
		}
	}
	return kept
}

package support

import (
	"iter"

	"gproxy/classify/raster"
	"gproxy/geom"
)

// nearness is the best strand so far in a search about a point.
type nearness struct {
	gapMM float32 // from the strand's edge; the search looks no farther
	away  vec     // from its centreline to the point
	layer *layer  // nil until one is found
	index int32
}

// steep reports whether the strand that was found for p hung at its nearest point.
func (n *nearness) steep(p vec) bool {
	if n.layer == nil || n.gapMM > slopeMM {
		return false
	}
	at := cellAt(p.sub(n.away))
	t := n.layer.find(at.tile())
	return t != nil && t.steep&at.bit() != 0
}

// search improves on best with the strands that began before an odometer
// reading, and stops early at a gap of enoughMM.
func (l *layer) search(p vec, best *nearness, enoughMM, beforeMM float32) {
	// A centreline passes within half a step of a marked cell; few beads are wider than this allows.
	const slackMM = 0.5
	reach := vec{best.gapMM + slackMM, best.gapMM + slackMM}
	low, high := cellAt(p.sub(reach)), cellAt(p.add(reach))
	for j := low.j >> 3; j <= high.j>>3; j++ {
		for i := low.i >> 3; i <= high.i>>3; i++ {
			t := l.find(cell{i, j})
			if t != nil && t.cells&raster.BlockOf(int(low.i-i<<3), int(low.j-j<<3), int(high.i-i<<3), int(high.j-j<<3)) != 0 && l.searchTile(t, p, best, enoughMM, beforeMM) {
				return
			}
		}
	}
}

func (l *layer) searchTile(t *tile, p vec, best *nearness, enoughMM, beforeMM float32) bool {
	for at := t.head; at >= 0; at = l.links[at].next {
		index := l.links[at].strand
		s := &l.strands[index]
		within := best.gapMM + s.halfMM
		// Most strands fail by their line alone, which takes no division and no guess at a branch.
		const roundingMM = 0.01
		if square(p.sub(s.from).cross(s.along)) > square(within+roundingMM)*s.along.square() {
			continue
		}
		away, share := s.toward(p)
		if away.square() >= within*within || s.odometerMM+share*s.along.norm() > beforeMM {
			continue
		}
		*best = nearness{away.norm() - s.halfMM, away, l, index}
		if best.gapMM <= enoughMM {
			return true
		}
	}
	return false
}

func square(x float32) float32 { return x * x }

// strandsIn yields, once each, the strands that cross the tiles under a box.
func (l *layer) strandsIn(box geom.Box) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		low, high := cellAt(plan(box.Min)).tile(), cellAt(plan(box.Max)).tile()
		seen := make([]uint64, len(l.strands)/64+1)
		for j := low.j; j <= high.j; j++ {
			for i := low.i; i <= high.i; i++ {
				t := l.find(cell{i, j})
				if t == nil {
					continue
				}
				for at := t.head; at >= 0; at = l.links[at].next {
					n := l.links[at].strand
					if seen[n>>6]>>(n&63)&1 != 0 {
						continue
					}
					seen[n>>6] |= 1 << (n & 63)
					if !yield(n) {
						return
					}
				}
			}
		}
	}
}

package trail

import (
	"slices"

	"gproxy/internal/status"
)

// stack keeps a print's finished layers, so that a page which opens late can draw the part. Readers share its slices.
type stack struct {
	layers []status.Layer
	points int
	stride int // of the older layers, one in this many is kept
}

func (s *stack) push(layer status.Layer) {
	s.layers, s.points = append(s.layers, layer), s.points+len(layer.Points)
	if s.points <= status.MaxPathPoints {
		return
	}
	// Down to three quarters, or every further layer would thin it again.
	for s.stride = max(s.stride, 2); ; s.stride *= 2 {
		s.points = 0
		s.layers = slices.DeleteFunc(slices.Clone(s.layers), func(l status.Layer) bool { return (l.Number-s.layers[0].Number)%s.stride != 0 })
		for _, kept := range s.layers {
			s.points += len(kept.Points)
		}
		if s.points <= status.MaxPathPoints*3/4 || len(s.layers) == 1 {
			return
		}
	}
}

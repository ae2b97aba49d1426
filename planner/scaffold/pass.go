// Package scaffold grows support under what gates, bridges and waves cannot
// hold, from the G-code alone.
//
// It reads the file up to three times. The first finds the job's layers (layers.go)
// and the strands that need holding (needs.go), and most files end there. The second keeps the beads that
// support must stay clear of (obstacles.go). The strands are then shared out
// among heads (heads.go), and from each head a hollow column is routed down
// to the bed, another column or the part (route.go). The third writes each
// layer's paths (paths.go) after that layer's last bead (write.go).
package scaffold

import (
	"errors"
	"io"

	"gproxy/planner/splice"
)

// Pass is the whole-file pass that adds support.
type Pass struct {
	// The farthest that a cantilever or slope, and the middle of a bridge, may be from support.
	SpanMM, BridgeSpanMM float64
}

var errHasSupport = errors.New("the file has gproxy's support")

// Run writes the file with support in place, if any of it needs some. No line of the job changes.
func (p *Pass) Run(w io.Writer, file *splice.File) (*Result, error) {
	result := &Result{Regions: []Region{}}
	f := newFinder(p, file)
	needs, err := f.find()
	if errors.Is(err, errHasSupport) {
		result.AlreadySupported = true
		return result, nil
	}
	if err != nil || len(needs) == 0 {
		return result, err
	}
	profile, err := file.Profile()
	if err != nil {
		return nil, err
	}
	obstacles := newObstacles(profile, needs)
	if err := obstacles.read(file, f.heights.lastLineUpTo(obstacles.topMM)); err != nil {
		return nil, err
	}
	objects, err := result.build(needs, f.layers.finish(profile), obstacles, file.Stopped)
	if err != nil {
		return nil, err
	}
	return result, result.write(w, file, stopsOf(objects, obstacles), profile)
}

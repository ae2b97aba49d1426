// Package scaffold grows support under what gates, bridges and waves cannot
// hold, from the G-code alone.
//
// It reads the file three times. The first finds the job's layers (layers.go)
// and the strands that need holding (needs.go). The second keeps the beads that
// support must stay clear of (obstacles.go). The strands are then shared out
// among heads (heads.go), and from each head a hollow column is routed down
// to the bed, another column or the part (route.go). The third writes each
// layer's paths (paths.go) after that layer's last bead (write.go).
package scaffold

import (
	"errors"
	"io"

	"gproxy/gcode"
	"gproxy/planner/splice"
)

// Pass is the whole-file pass that adds support.
type Pass struct {
	// The farthest that a cantilever or slope, and the middle of a bridge, may be from support.
	SpanMM, BridgeSpanMM float64

	Firmware *splice.Firmware
	Survey   splice.LazyProfile
}

// A Source gives the same file to use each time that it is called.
type Source func(use func(r io.Reader) error) error

var errHasSupport = errors.New("the file has gproxy's support")

// Plan works out the support for a file.
func (p *Pass) Plan(source Source) (*Result, error) {
	result := &Result{firmware: p.Firmware, Regions: []Region{}}
	f := newFinder(p)
	switch err := p.follow(source, f.take); {
	case errors.Is(err, errHasSupport):
		result.AlreadySupported = true
		return result, nil
	case err != nil:
		return nil, err
	}
	needs := f.finish()
	if len(needs) == 0 {
		return result, nil
	}
	var err error
	result.profile, err = p.Survey()
	if err != nil {
		return nil, err
	}
	obstacles := newObstacles(result.profile, needs)
	if err := p.follow(source, obstacles.take); err != nil {
		return nil, err
	}
	obstacles.sort()
	result.build(needs, f.layers.finish(result.profile), obstacles)
	return result, nil
}

// follow shows each move that lays a bead at a known place, with its line's number.
func (p *Pass) follow(source Source, bead func(job *splice.Job, line *gcode.Line, number int)) error {
	return source(func(r io.Reader) error {
		job, lines := p.Firmware.Start(), gcode.NewReader(r)
		for lines.Next() {
			line, move := &lines.Line, &job.State.Move
			if job.Run(line) == gcode.Moved && move.Extrudes() {
				bead(&job, line, lines.Count)
			} else if job.Block == splice.Support {
				return errHasSupport
			}
		}
		return lines.Err()
	})
}

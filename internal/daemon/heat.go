package daemon

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gproxy/gcode"
	"gproxy/internal/atomicfile"
	"gproxy/stream"
)

// heatMarker is a file that exists while heaters may be on at gproxy's word.
// A start that finds it switches them off first. Only its existence counts.
type heatMarker struct {
	path string
	wake chan struct{}

	hot bool // guarded by the loop
}

const heatMarkerContent = `{"version":1}` + "\n"

// newHeatMarker names the file after the device, so that daemons may share a state folder.
func newHeatMarker(stateDir, device string) *heatMarker {
	sum := sha256.Sum256([]byte(device))
	h := &heatMarker{path: filepath.Join(stateDir, fmt.Sprintf("hot-%x.json", sum[:6])), wake: make(chan struct{}, 1)}
	_, err := os.Stat(h.path)
	h.hot = err == nil
	return h
}

func (h *heatMarker) set(hot bool) {
	if h.hot == hot {
		return
	}
	h.hot = hot
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

// follow takes each line of a printer's job. Laying plastic and unknown macros
// count as heat, since a start macro may hide the command.
func (h *heatMarker) follow(line *gcode.Line, s *gcode.State, effect gcode.Effect) {
	switch line.Code {
	case gcode.M | 104, gcode.M | 109, gcode.M | 140, gcode.M | 190, gcode.M | 141, gcode.M | 191:
		h.set(s.NozzleC != [gcode.MaxTools]float64{} || s.BedC > 0 || s.ChamberC > 0)
	case gcode.Extended, gcode.G | 9111:
		h.set(h.hot || effect == gcode.Lost)
	case gcode.M | 24, gcode.M | 32:
		h.set(false) // the heaters are the card's now
	default:
		h.set(h.hot || effect == gcode.Moved && s.Move.EMM > 0)
	}
}

// keepMarker makes the file follow the heaters, away from the motion path.
func (d *Daemon) keepMarker(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.heat.wake:
		}
		// The line that switched them off may still be held.
		hot := false
		settled := func(s *stream.Session) bool { hot = d.heat.hot; return hot || s.Quiet() }
		if d.loop.Until(ctx, settled) == nil {
			d.storeMarker(hot)
		}
	}
}

func (d *Daemon) storeMarker(hot bool) {
	var err error
	if !hot {
		err = os.Remove(d.heat.path)
	} else if err = atomicfile.WriteBytes(d.heat.path, []byte(heatMarkerContent)); err != nil {
		err = os.WriteFile(d.heat.path, nil, 0o666) // a full disk still has room for a name
	}
	if err != nil && (hot || !errors.Is(err, fs.ErrNotExist)) {
		d.warn("cannot note the heaters' state, so a start after a crash may get it wrong: %v", err)
	}
}

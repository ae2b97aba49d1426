package daemon

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gproxy/device"
	"gproxy/gcode"
	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/planner"
)

const markerVersion = 3

// leftovers are what gproxy has changed in the controller, and the next one must undo if this one dies.
type leftovers struct {
	machine.Hot
	accel planner.Accel
}

func (l leftovers) isEmpty() bool { return l.Heaters == 0 && l.accel == planner.Accel{} }

func (l leftovers) with(other leftovers) leftovers {
	return leftovers{machine.Hot{Heaters: l.Heaters | other.Heaters, CardByte: max(l.CardByte, other.CardByte)}, cmp.Or(other.accel, l.accel)}
}

func (d *driver) leftovers() leftovers { return leftovers{d.machine.Hot(), d.pipeline.accel} }

// inherit takes on what an earlier gproxy has left.
func (d *driver) inherit(left leftovers) {
	d.pipeline.accel = cmp.Or(d.pipeline.accel, left.accel)
	if left.Heaters != 0 {
		_ = d.ask(machine.LeftOn(left.Hot))
	}
}

// marker is a file that exists while there are leftovers. A start that finds it undoes them first.
type marker struct {
	device string
	// paths are a copy for when the state folder is deleted or cannot be written, and the one in that folder.
	paths   []string
	folders []string // where an earlier run may have left one
}

// markerContent is the file. Version 1 named no heaters, and before version 3 some were always on.
type markerContent struct {
	Version  int    `json:"version"`
	Device   string `json:"device"`
	Cold     bool   `json:"cold,omitempty"`
	Tools    []int  `json:"tools,omitempty"`
	CardByte int    `json:"card_byte,omitempty"`
	Chamber  bool   `json:"chamber,omitempty"`
	// The letter of M204, and its values on an edge and off it.
	AccelLetter string  `json:"accel_letter,omitempty"`
	EdgeAccel   float64 `json:"edge_accel,omitempty"`
	OwnAccel    float64 `json:"own_accel,omitempty"`
}

// newMarker names the file after the device, so that daemons may share a state folder.
func newMarker(instance *config.Instance, link *config.Link) marker {
	m, stateDir := marker{device: link.Device}, instance.StateDir()
	if _, simulated := link.Simulator(); !simulated { // each is a machine of its own
		m.folders = instance.StateDirsOfAllNames()
		if path, err := filepath.Abs(m.device); err == nil && !strings.HasPrefix(m.device, "tcp://") {
			m.device = path
		}
	}
	m.paths = []string{spareMarker(stateDir, m.device), filepath.Join(stateDir, markerName(m.device))}
	return m
}

func markerName(key string) string {
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("hot-%x.json", sum[:6])
}

func spareMarker(stateDir, device string) string {
	return filepath.Join(cmp.Or(os.Getenv("RUNTIME_DIRECTORY"), os.TempDir()), "gproxy-"+markerName(stateDir+"\n"+device))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readMarker returns nothing if there is no such file. An empty one, which is all that a full disk has room for, counts as hot.
func readMarker(path string) (left leftovers, device string) {
	if !exists(path) {
		return left, ""
	}
	var content markerContent
	text, _ := os.ReadFile(path) // an error leaves nothing to decode
	_ = json.Unmarshal(text, &content)
	if letter := content.AccelLetter; (letter == "S" || letter == "T") && content.OwnAccel > 0 {
		left.accel = planner.NewAccel(letter[0], content.EdgeAccel, content.OwnAccel)
	}
	if !content.Cold {
		left.Hot = machine.Hot{Heaters: gcode.Nozzle(0) | gcode.Bed, CardByte: content.CardByte}
	}
	for _, tool := range content.Tools {
		left.Heaters |= gcode.Nozzle(tool)
	}
	if content.Chamber || content.Version < 2 {
		left.Heaters |= gcode.Chamber
	}
	return left, content.Device
}

// read returns what an earlier run has left.
func (m *marker) read() (left leftovers) {
	for _, path := range m.paths {
		found, _ := readMarker(path)
		left = left.with(found)
	}
	return left
}

// store fails only if no copy could be written, or one could not be removed.
func (m *marker) store(left leftovers) error {
	content := markerContent{
		Version: markerVersion, Device: m.device, Cold: left.Heaters == 0, CardByte: left.CardByte, Chamber: left.Heaters&gcode.Chamber != 0,
		EdgeAccel: left.accel.Want.Value, OwnAccel: left.accel.Own.Value,
	}
	if letter := left.accel.Own.Letter; letter != 0 {
		content.AccelLetter = string(letter)
	}
	for tool := range gcode.MaxTools {
		if left.Heaters&gcode.Nozzle(tool) != 0 {
			content.Tools = append(content.Tools, tool)
		}
	}
	var failures []error
	for _, path := range m.paths {
		err := os.Remove(path)
		if !left.isEmpty() {
			failures = append(failures, content.write(path))
		} else if err != nil && exists(path) {
			return err
		}
	}
	if slices.Contains(failures, nil) {
		return nil
	}
	return errors.Join(failures...)
}

func (c markerContent) write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// The copy is in a folder where anybody can put a link, so the file must be new.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_SYNC, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(c), file.Close())
}

// adopt takes over the markers that were left for this port under another path
// or another --name. The port must be open, which shows that their makers are gone.
func (m *marker) adopt() (left leftovers) {
	for _, folder := range m.folders {
		entries, _ := os.ReadDir(folder) // a folder that cannot be read shows none
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			if !strings.HasPrefix(entry.Name(), "hot-") || slices.Contains(m.paths, path) {
				continue
			}
			if found, name := readMarker(path); name != "" && device.Same(name, m.device) {
				left = left.with(found)
				if err := m.store(left.with(m.read())); err == nil {
					_ = os.Remove(path)
					_ = os.Remove(spareMarker(folder, name))
				}
			}
		}
	}
	return left
}

// keepMarker makes the file follow the leftovers, away from the motion path.
func (d *Daemon) keepMarker(stored leftovers) {
	for {
		select {
		case <-d.driver.leftChanged:
		case <-d.Ctx.Done():
			return
		}
		var left leftovers
		d.do(func(dr *driver) { left = dr.left })
		// Naming a heater too many does no harm.
		covered := stored.with(left) == stored && left.CardByte == stored.CardByte
		if left.isEmpty() != stored.isEmpty() || !left.isEmpty() && !covered {
			stored = left
			d.storeMarker(left)
		}
	}
}

func (d *Daemon) storeMarker(left leftovers) {
	if err := d.marker.store(left); err != nil {
		d.Warn("cannot note the heaters' state, so a start after a crash may get it wrong: %v", err)
	}
}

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
	"syscall"

	"gproxy/device"
	"gproxy/gcode"
	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/stream"
)

const markerVersion = 2

// marker is a file that exists while heaters may be on at gproxy's word.
// A start that finds it switches them off first.
type marker struct {
	device string
	// paths are a copy for when the state folder is deleted or cannot be written, and the one in that folder.
	paths   []string
	folders []string // where an earlier run may have left one
}

// markerContent is the file. Version 1 named no heaters.
type markerContent struct {
	Version  int    `json:"version"`
	Device   string `json:"device"`
	Tools    []int  `json:"tools,omitempty"`
	CardByte int    `json:"card_byte,omitempty"`
	Chamber  bool   `json:"chamber,omitempty"`
}

// newMarker names the file after the device, so that daemons may share a state folder.
func newMarker(instance *config.Instance, name string) marker {
	if path, err := filepath.Abs(name); err == nil && !strings.HasPrefix(name, "tcp://") && !strings.HasPrefix(name, "sim:") {
		name = path
	}
	stateDir := instance.StateDir()
	return marker{name, []string{spareMarker(stateDir, name), filepath.Join(stateDir, markerName(name))}, instance.StateDirsOfAllNames()}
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

// readMarker returns no heaters if there is no such file. An empty one, which is all that a full disk has room for, counts.
func readMarker(path string) (hot machine.Hot, device string) {
	if !exists(path) {
		return hot, ""
	}
	var content markerContent
	text, _ := os.ReadFile(path) // an error leaves nothing to decode
	_ = json.Unmarshal(text, &content)
	heaters := gcode.Nozzle(0) | gcode.Bed
	for _, tool := range content.Tools {
		heaters |= gcode.Nozzle(tool)
	}
	if content.Chamber || content.Version < markerVersion {
		heaters |= gcode.Chamber
	}
	return machine.Hot{Heaters: heaters, CardByte: content.CardByte}, content.Device
}

// read returns the heaters that an earlier run has left on.
func (m *marker) read() (hot machine.Hot) {
	for _, path := range m.paths {
		found, _ := readMarker(path)
		hot = merged(hot, found)
	}
	return hot
}

func merged(a, b machine.Hot) machine.Hot {
	return machine.Hot{Heaters: a.Heaters | b.Heaters, CardByte: max(a.CardByte, b.CardByte)}
}

// store fails only if no copy could be written, or one could not be removed.
func (m *marker) store(hot machine.Hot) error {
	content := markerContent{Version: markerVersion, Device: m.device, CardByte: hot.CardByte, Chamber: hot.Heaters&gcode.Chamber != 0}
	for tool := range gcode.MaxTools {
		if hot.Heaters&gcode.Nozzle(tool) != 0 {
			content.Tools = append(content.Tools, tool)
		}
	}
	var failures []error
	for _, path := range m.paths {
		if hot.Heaters == 0 {
			if err := os.Remove(path); err != nil && exists(path) {
				return err
			}
		} else if err := content.write(path); err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) < len(m.paths) {
		return nil
	}
	return errors.Join(failures...)
}

func (c markerContent) write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// The copy is in a folder that anybody can write to.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC|syscall.O_NOFOLLOW, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(c), file.Close())
}

// adopt takes over the markers that were left for this port under another path
// or another --name, and returns their heaters. The port must be open, which shows that their makers are gone.
func (m *marker) adopt() (hot machine.Hot) {
	if strings.HasPrefix(m.device, "sim:") {
		return hot // each is a machine of its own
	}
	for _, folder := range m.folders {
		entries, _ := os.ReadDir(folder) // a folder that cannot be read shows none
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			if !strings.HasPrefix(entry.Name(), "hot-") || slices.Contains(m.paths, path) {
				continue
			}
			if found, name := readMarker(path); name != "" && device.Same(name, m.device) {
				hot = merged(hot, found)
				if m.store(merged(hot, m.read())) == nil {
					_ = os.Remove(path)
					_ = os.Remove(spareMarker(folder, name))
				}
			}
		}
	}
	return hot
}

// keepMarker makes the file follow the heaters, away from the motion path.
func (d *Daemon) keepMarker(stored machine.Hot) {
	changed := func(*stream.Session) bool {
		hot := d.driver.machine.Hot()
		if hot.Heaters|stored.Heaters == 0 || hot.Heaters != 0 && merged(hot, stored) == stored && hot.CardByte == stored.CardByte {
			return false // naming a heater too many does no harm
		}
		stored = hot
		return true
	}
	for d.loop.Until(d.ctx, changed) == nil {
		d.storeMarker(stored)
	}
}

func (d *Daemon) storeMarker(hot machine.Hot) {
	if err := d.marker.store(hot); err != nil {
		d.Warn("cannot note the heaters' state, so a start after a crash may get it wrong: %v", err)
	}
}

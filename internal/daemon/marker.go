package daemon

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gproxy/device"
	"gproxy/internal/config"
)

// marker is a file that exists while heaters may be on at gproxy's word.
// A start that finds it switches them off first.
type marker struct {
	Version int    `json:"version"`
	Device  string `json:"device"`

	path    string
	folders []string // where an earlier run may have left one
}

// newMarker names the file after the device, so that daemons may share a state folder.
func newMarker(instance *config.Instance, name string) marker {
	if path, err := filepath.Abs(name); err == nil && !strings.HasPrefix(name, "tcp://") && !strings.HasPrefix(name, "sim:") {
		name = path
	}
	sum := sha256.Sum256([]byte(name))
	return marker{
		Version: 1, Device: name, folders: instance.StateDirsOfAllNames(),
		path: filepath.Join(instance.StateDir(), fmt.Sprintf("hot-%x.json", sum[:6])),
	}
}

// exists counts an empty file too, which is all that a full disk has room for.
func (m *marker) exists() bool {
	_, err := os.Stat(m.path)
	return err == nil
}

func (m *marker) store(hot bool) error {
	if !hot {
		return os.Remove(m.path)
	}
	file, err := os.OpenFile(m.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(m), file.Close())
}

// adopt takes over the markers that were left for this port under another path
// or another --name, and reports whether there were any. The port must be open,
// which shows that their makers are gone.
func (m *marker) adopt() (found bool) {
	if strings.HasPrefix(m.Device, "sim:") {
		return false // each is a machine of its own
	}
	var paths []string
	for _, folder := range m.folders {
		entries, _ := os.ReadDir(folder) // a folder that cannot be read shows none
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); strings.HasPrefix(entry.Name(), "hot-") && path != m.path {
				paths = append(paths, path)
			}
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		var other marker
		content, _ := os.ReadFile(path) // an error leaves nothing to decode
		return json.Unmarshal(content, &other) != nil || !device.Same(other.Device, m.Device)
	})
	if len(paths) > 0 && m.store(true) == nil {
		for _, path := range paths {
			_ = os.Remove(path)
		}
	}
	return len(paths) > 0
}

package playlist

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gproxy/internal/atomicfile"
	"gproxy/internal/config"
	"gproxy/internal/optional"
)

const (
	speedsFile    = "speeds.json"
	speedsVersion = 1
)

// storedSpeeds are the speeds that were set while a daemon ran.
type storedSpeeds struct {
	Version int          `json:"version"`
	Draw    *storedSpeed `json:"draw_speed,omitempty"`
	Edge    *storedSpeed `json:"edge_speed,omitempty"`
}

// storedSpeed lapses when the owner edits the setting that it stands in for, since that is then the later word.
type storedSpeed struct {
	SpeedMMS    float64 `json:"mm_per_s"` // either is 0 for the job's own
	ReplacesMMS float64 `json:"replaces"`
}

// SaveSpeeds stores those of a table's speeds that differ from the configured ones.
func SaveSpeeds(stateDir string, configured, now *config.Table) error {
	changed := func(configuredMMS, nowMMS float64) *storedSpeed {
		if nowMMS == configuredMMS {
			return nil
		}
		return &storedSpeed{nowMMS, configuredMMS}
	}
	oldDrawMMS, oldEdgeMMS := configured.Speeds()
	drawMMS, edgeMMS := now.Speeds()
	text, err := json.Marshal(storedSpeeds{speedsVersion, changed(oldDrawMMS, drawMMS), changed(oldEdgeMMS, edgeMMS)})
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(stateDir, speedsFile), append(text, '\n'))
}

// LoadSpeeds returns a table's settings with the speeds that were stored. With an error, they are the configured ones.
func LoadSpeeds(stateDir string, configured config.Table) (config.Table, error) {
	path := filepath.Join(stateDir, speedsFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return configured, nil
	}
	var stored storedSpeeds
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err == nil && stored.Version != speedsVersion {
		err = fmt.Errorf("it has version %d, and this gproxy reads version %d", stored.Version, speedsVersion)
	}
	loaded := configured
	drawMMS, edgeMMS := configured.Speeds()
	if stored.Draw != nil && stored.Draw.ReplacesMMS == drawMMS {
		loaded.DrawSpeedMMS = optional.UnlessZero(stored.Draw.SpeedMMS)
	}
	if stored.Edge != nil && stored.Edge.ReplacesMMS == edgeMMS {
		loaded.EdgeSpeedMMS = optional.UnlessZero(stored.Edge.SpeedMMS)
	}
	if err == nil {
		err = loaded.Check()
	}
	if err != nil {
		return configured, fmt.Errorf("the speeds in %s are not used: %w", path, err)
	}
	return loaded, nil
}

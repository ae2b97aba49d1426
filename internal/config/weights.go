package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gproxy/thermal"
)

// WeightsPath returns where gproxy calibrate installs its fit.
func (i *Instance) WeightsPath() string { return filepath.Join(i.StateDir(), "weights.json") }

// Weights returns the curl score's weights in use: the installed ones, or else the shipped ones.
func (i *Instance) Weights() (*thermal.Weights, error) {
	data, err := os.ReadFile(i.WeightsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return thermal.DefaultWeights(), nil
	} else if err != nil {
		return nil, err
	}
	weights, err := thermal.ParseWeights(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; gproxy calibrate --reset goes back to the shipped weights", i.WeightsPath(), err)
	}
	return weights, nil
}

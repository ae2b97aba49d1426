package config

import (
	"cmp"
	"errors"

	"gproxy/internal/optional"
)

// Playlist describes the folder that a table plays by itself.
type Playlist struct {
	Patterns      string   `type:"path" placeholder:"DIR" help:"A folder of patterns, which the play command draws one after another."`
	Shuffle       bool     `help:"Play them in a random order."`
	RestS         float64  `name:"rest" default:"0" placeholder:"SECONDS" help:"How long a finished pattern stays in the sand."`
	Autostart     bool     `help:"Home and play whenever gproxy or the controller has started."`
	NoErase       bool     `help:"Draw each pattern over the last one."`
	EraseSpeedMMS *float64 `name:"erase-speed" placeholder:"MM/S" help:"The ball's speed while it erases. Default: twice the drawing speed, and at most halfway to the edge speed."`
	ErasePitchMM  float64  `name:"erase-pitch" default:"5" placeholder:"MM" help:"The distance between the laps  of the wipe."`
}

// Check returns the first setting that cannot be used.
func (p *Playlist) Check(table *Table) error {
	const weekS = 7 * 24 * 3600
	switch {
	case p.Patterns != "" && !table.IsSet():
		return errors.New("--patterns is for sand tables: add --table with your table's size")
	case p.Patterns == "" && p.Autostart:
		return errors.New("--autostart has nothing to play: add --patterns DIR")
	}
	return cmp.Or(between("rest", p.RestS, 0, weekS), checkSpeed("erase-speed", p.EraseSpeedMMS), between("erase-pitch", p.ErasePitchMM, 1, 100))
}

// Wipe returns how the sand is erased before a pattern, or nil.
func (p *Playlist) Wipe() *Wipe {
	if p.NoErase {
		return nil
	}
	return &Wipe{SpeedMMS: optional.OrZero(p.EraseSpeedMMS), PitchMM: p.ErasePitchMM}
}

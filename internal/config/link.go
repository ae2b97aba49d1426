package config

import (
	"cmp"
	"slices"
	"strings"

	"gproxy/classify/edge"
	"gproxy/geom"
	"gproxy/internal/status"
)

// CheckMode refuses anything but the three modes.
func CheckMode(mode status.Mode) error {
	if !slices.Contains(status.Modes, mode) {
		return Invalid("mode", mode, "active, observe or relay")
	}
	return nil
}

// Link describes the controller's end.
type Link struct {
	Device    string      `placeholder:"PATH" help:"The controller: a serial port, tcp://HOST:PORT, moonraker://HOST[:7125], sim:marlin or sim:grbl."`
	Baud      int         `default:"115200" help:"The serial port's speed."`
	Mode      status.Mode `default:"active" help:"active rewrites, observe reports what it would change, relay is a plain pipe."`
	NoStaging bool        `help:"On Marlin, send each line only after the ok for the one before."`
	Park      string      `placeholder:"X,Y" help:"Where the nozzle waits while gproxy's own print is paused. Default: where the print began."`
	Speedup   float64     `default:"1" placeholder:"N" help:"How many times faster than real time a sim: device runs."`

	IdleHeatLimitS float64 `name:"idle-heat-limit" default:"600" placeholder:"SECONDS" help:"Switch the heaters off when the host has been gone or silent for this long, or with 0 never."`

	MoonrakerKeyFile string `name:"moonraker-api-key-file" type:"path" placeholder:"FILE" help:"A file that holds Moonraker's API key. Default: the key in GPROXY_MOONRAKER_API_KEY."`
}

// Check returns the first setting that cannot be used.
func (l *Link) Check() error {
	if _, ok := l.ParkPoint(); !ok && l.Park != "" {
		return Invalid("park", l.Park, "X,Y, such as 10,200")
	}
	if name, simulated := l.Simulator(); simulated && name != "marlin" && name != "grbl" {
		return Invalid("device", l.Device, "sim:marlin or sim:grbl")
	}
	return cmp.Or(l.checkMoonraker(), CheckMode(l.Mode), between("baud", float64(l.Baud), 300, 4e6), between("speedup", l.Speedup, 0.01, 10000),
		between("idle-heat-limit", l.IdleHeatLimitS, 0, 1e7))
}

// Simulator returns the name after "sim:", if the device is a simulator.
func (l *Link) Simulator() (name string, simulated bool) { return strings.CutPrefix(l.Device, "sim:") }

// ParkPoint returns --park, if it is set.
func (l *Link) ParkPoint() (geom.Point, bool) { return edge.ParsePoint(l.Park) }

// Hosts describes the host's end.
type Hosts struct {
	PTY    string   `name:"pty" type:"path" placeholder:"PATH" help:"The port that the host opens. Default: tty in the unit's runtime folder, else in the state folder."`
	Listen string   `placeholder:"ADDR" help:"Also take a host over raw TCP. A bare :PORT is on loopback."`
	Allow  []string `placeholder:"IP[/BITS]" help:"The addresses that may connect to --listen. Required off loopback."`
}

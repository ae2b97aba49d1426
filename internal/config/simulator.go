package config

import (
	"cmp"
	"time"

	"gproxy/device/sim"
)

// Simulator describes the controller and cable of "gproxy sim".
type Simulator struct {
	Speedup  float64 `default:"1" help:"Run the machine's clock this many times faster."`
	EightBit bool    `help:"Take as long over a command as a 16 MHz AVR, not the 0.5 ms of a 32-bit board."`

	Baud          int     `group:"Wire" default:"115200" help:"The wire's speed."`
	LatencyMs     float64 `group:"Wire" help:"The delay each way, in milliseconds."`
	Damage        float64 `group:"Wire" placeholder:"SHARE" help:"The share of lines to the board that have a byte flipped, dropped or doubled."`
	DamageReplies float64 `group:"Wire" placeholder:"SHARE" help:"The same, for lines from the board."`
	Seed          uint64  `group:"Wire" default:"1" help:"Chooses the damage."`

	AdvancedOk      bool `group:"Marlin" help:"Build with ADVANCED_OK."`
	EmergencyParser bool `group:"Marlin" help:"Build with EMERGENCY_PARSER."`
	HostActions     bool `group:"Marlin" help:"Build with HOST_ACTION_COMMANDS."`
	Meatpack        bool `group:"Marlin" help:"Build with MEATPACK_ON_SERIAL_PORT_1."`
	SdCard          bool `group:"Marlin" help:"Build with an SD card."`
}

// Check returns the first setting that cannot be used.
func (c *Simulator) Check() error {
	return cmp.Or(
		between("speedup", c.Speedup, 0.01, sim.MaxSpeed),
		between("baud", float64(c.Baud), 300, 1e8),
		between("latency-ms", c.LatencyMs, 0, 10000),
		between("damage", c.Damage, 0, 1),
		between("damage-replies", c.DamageReplies, 0, 1),
	)
}

// Config returns a "marlin" or "grbl" that is already on.
func (c *Simulator) Config(kind string) sim.Config {
	m, _ := sim.Named(kind) // the command has checked it
	if c.EightBit {
		m = m.EightBit()
	}
	m.Running = true
	m.Baud, m.Latency = c.Baud, time.Duration(c.LatencyMs*float64(time.Millisecond))
	m.ToBoard = sim.Faults{Seed: c.Seed, LineRate: c.Damage}
	m.ToHost = sim.Faults{Seed: ^c.Seed, LineRate: c.DamageReplies}
	m.Build.AdvancedOK, m.Build.EmergencyParser = c.AdvancedOk, c.EmergencyParser
	m.Build.HostActions, m.Build.SDCard = c.HostActions, c.SdCard
	m.Build.MeatPack = c.Meatpack
	return m
}

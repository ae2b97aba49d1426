package sim

import (
	"fmt"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
)

// Config describes a controller and its cable. Start from Marlin or GRBL.
type Config struct {
	Family dialect.Family
	CPU    CPU
	Limits motion.Limits // at power-on; PlannerBlocks is the usable number

	RXBytes int // what the receive buffer holds; more is lost
	TXBytes int // what the firmware can print without waiting for the wire

	Baud    int
	Latency time.Duration // each way, on top of the bytes' own time
	ToBoard Faults
	ToHost  Faults

	BootTime time.Duration // the bootloader's deaf spell after a reset
	Running  bool          // the board was on already, so it does not greet until it is reset

	Build Build // Marlin only

	OnCommand func(command string) // as each starts to run, without number, checksum or comment
	OnMove    func(Move)           // as each ends
}

// CPU is how long the firmware's own work takes.
type CPU struct {
	Command time.Duration // to parse and run any command
	Move    time.Duration // to plan one block, on top of that
	Byte    time.Duration // lost to interrupts for each byte that arrives meanwhile
}

// Build is Marlin's version and compile-time options.
type Build struct {
	Version         string
	QueueLines      int // BUFSIZE
	AdvancedOK      bool
	EmergencyParser bool
	HostActions     bool // //action: lines and prompts
	SDCard          bool
	MeatPack        bool
	Wait            bool // NO_TIMEOUTS: "wait" after each idle second
	RefuseRepeats   bool // before 2.1, a repeated line number is an error, not ignored
	NoBackspace     bool // 1.1 and Prusa's firmwares
	NoOKAfterResend bool // 1.1, early 2.0 and Buddy
}

var cpu32Bit = CPU{Command: 500 * time.Microsecond}

// Marlin returns Marlin 2.1 with stock buffers on a 32-bit board.
func Marlin() Config {
	return Config{
		Family: dialect.FamilyMarlin,
		CPU:    cpu32Bit,
		Limits: motion.Limits{
			MaxSpeedMMS:         [4]float64{500, 500, 5, 25},
			MaxAccelMMS2:        [4]float64{500, 500, 100, 5000},
			AccelMMS2:           500,
			JunctionDeviationMM: 0.08,
			PlannerBlocks:       15,
		},
		RXBytes: 127,
		Baud:    115200,
		Build:   Build{Version: "2.1.2.7", QueueLines: 4},
	}
}

// GRBL returns GRBL 1.1 with stock buffers on a 32-bit board.
func GRBL() Config {
	return Config{
		Family: dialect.FamilyGRBL,
		CPU:    cpu32Bit,
		Limits: motion.Limits{
			MaxSpeedMMS:         [4]float64{100, 100, 500.0 / 60},
			MaxAccelMMS2:        [4]float64{200, 200, 10},
			JunctionDeviationMM: 0.01,
			ArcToleranceMM:      0.002,
			PlannerBlocks:       15,
		},
		RXBytes: 128,
		TXBytes: 104,
		Baud:    115200,
	}
}

// Named returns the configuration called "marlin" or "grbl".
func Named(name string) (Config, error) {
	switch name {
	case "marlin":
		return Marlin(), nil
	case "grbl":
		return GRBL(), nil
	}
	return Config{}, fmt.Errorf("simulated firmware is %q, want marlin or grbl", name)
}

// EightBit returns c on a 16 MHz AVR. The times are fitted to the throughput of
// the real firmwares under emulation, in testdata/timing.
func (c Config) EightBit() Config {
	const µs = time.Microsecond
	c.CPU = CPU{Command: 300 * µs, Move: 2750 * µs, Byte: 29 * µs}
	if c.Family == dialect.FamilyGRBL {
		c.CPU = CPU{Command: 400 * µs, Move: 1450 * µs, Byte: 43 * µs}
	}
	return c
}

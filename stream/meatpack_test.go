package stream_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"gproxy/device/sim"
	"gproxy/gcode/meatpack"
	"gproxy/stream"
)

// packingOn returns an encoder, and the commands that put a decoder in its mode.
func packingOn(noSpaces bool) (*meatpack.Encoder, []byte) {
	e := &meatpack.Encoder{}
	commands := e.AppendCommand(nil, meatpack.EnablePacking)
	if noSpaces {
		commands = e.AppendCommand(commands, meatpack.EnableNoSpaces)
	}
	return e, commands
}

func TestEveryCommandRunsOnceFromAHostThatPacks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		board := anyMarlin(t)
		board.Build.MeatPack = rapid.Bool().Draw(t, "the firmware has MeatPack")
		r, lines := connectedRig(t, board, stream.Config{}), printJob(130)
		encoder, commands := packingOn(rapid.Bool().Draw(t, "no spaces"))
		r.write(string(commands))
		host := anyHost(t, lines)
		host.packer = encoder
		r.stream(host)
		r.ranExactly(lines)
	})
}

func TestAFirmwareLeftPackingIsReturnedToText(t *testing.T) {
	const line = "N7G1X100.25Y100.5*33"
	for cut := range len(line) {
		board := sim.Marlin()
		board.Running, board.Build.MeatPack = true, true
		r := newRig(closer{t}, board, stream.Config{})
		// The other program died anywhere in a line, also between a byte and the character that follows it in full.
		encoder, commands := packingOn(true)
		packed := encoder.Append(nil, []byte(line))
		r.machine.Write(append(commands, packed[:min(cut, len(packed))]...))
		r.untilReady(10 * time.Second)
		r.ask("G1 X1 F600")
		r.ask("M400")
		if len(r.ran.Moves) != 1 {
			r.fatalf("cut at byte %d, the moves were %v", cut, r.ran.Moves)
		}
		r.machine.Close()
	}
}

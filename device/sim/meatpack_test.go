package sim_test

import (
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/gcode/meatpack"
)

func TestMeatPackIsOfferedAnsweredAndHiddenFromTheEmergencyParser(t *testing.T) {
	config := sim.Marlin()
	config.Build.MeatPack, config.Build.EmergencyParser = true, true
	h := newHost(t, config)
	h.Write([]byte("M115\n"))
	h.until("Cap:MEATPACK:1")
	h.until("ok")
	var e meatpack.Encoder
	h.Write(e.AppendCommand(e.AppendCommand(nil, meatpack.EnablePacking), meatpack.EnableNoSpaces))
	if said := h.next().text + h.next().text; said != "[MP] PV01 ON ESP\n[MP] PV01 ON NSP\n" {
		t.Fatalf("it said %q", said)
	}
	h.Write(e.Append(nil, []byte("G1X10Y5E0F600\nM112\n")))
	h.wait(5 * time.Second)
	if h.State().Halted || h.State().Position.Y != 5 {
		t.Errorf("want the move run and M112 missed, got %+v", h.State())
	}
	h.Write(e.Append(e.AppendCommand(nil, meatpack.Reset), []byte("\nM112\n")))
	h.wait(time.Second)
	if !h.State().Halted {
		t.Error("M112 as text was missed too")
	}
}

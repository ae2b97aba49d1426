package stream_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/stream"
)

func TestAGarbledNameIsAskedForAgain(t *testing.T) {
	r := newRig(t, sim.Marlin(), stream.Config{})
	r.tamper = replaceInTurn("NAME:Marlin", "NAME:Marin")
	r.untilReady(time.Minute)
	if !slices.ContainsFunc(r.trace, func(entry string) bool { return strings.Contains(entry, "connected Marlin") }) {
		r.fatalf("it was not taken for Marlin")
	}
}

func TestOneDamagedQuestionDoesNotShowThatNumbersGoUnchecked(t *testing.T) {
	r := newRig(t, sim.Marlin(), stream.Config{})
	r.garble = replaceInTurn("N8000", "\x02N8000")
	r.tamper = func(p []byte) []byte { return bytes.ReplaceAll(p, []byte("NAME:Marlin"), []byte("NAME:Other")) }
	r.untilReady(time.Minute)
	r.ask("M83")
	r.heard, r.ran.Commands, r.tamper = nil, nil, replaceInTurn("ok\n", "")
	lines := []string{"G1 E1 F600", "M400"}
	r.stream(&sender{lines: lines})
	r.ranExactly(lines)
}

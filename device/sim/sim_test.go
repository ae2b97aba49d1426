package sim_test

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/geom"
)

func running(config sim.Config) sim.Config {
	config.Running = true
	return config
}

// stream sends lines with at most so many lines and bytes unanswered, and returns their rate.
func (h *host) stream(lines []string, windowLines, windowBytes int) (perSecond float64) {
	start := h.Now()
	var unanswered []int
	for sent, inFlight := 0, 0; sent < len(lines) || len(unanswered) > 0; {
		if sent < len(lines) && len(unanswered) < windowLines && inFlight+len(lines[sent])+1 <= windowBytes {
			h.Write([]byte(lines[sent] + "\n"))
			unanswered = append(unanswered, len(lines[sent])+1)
			inFlight += len(lines[sent]) + 1
			sent++
			continue
		}
		h.until("ok")
		inFlight, unanswered = inFlight-unanswered[0], unanswered[1:]
	}
	return float64(len(lines)) / (h.Now() - start).Seconds()
}

func readCSV(t *testing.T, name string) [][]string {
	t.Helper()
	text, err := os.ReadFile("testdata/timing/" + name)
	rows, err2 := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func TestEightBitBoardsAreAsFastAsTheEmulatedOnes(t *testing.T) {
	compared := 0
	for _, row := range append(readCSV(t, "marlin-2.1.2.7-throughput.csv"), readCSV(t, "grbl-throughput.csv")...) {
		workload, protocol := row[0], row[2]
		latency, _ := time.ParseDuration(row[3] + "ms")
		want, _ := strconv.ParseFloat(row[4], 64)
		config, window, setup := sim.GRBL(), 99, []string{"$110=30000", "$111=30000", "$120=5000", "$121=5000", "G1 F12000"}
		move := func(i int) string { return fmt.Sprintf("G1 X%.3f Y%.3f", 9.7+float64(i)/10, 1.5) }
		switch {
		case strings.HasSuffix(workload, "M205 B0"):
			config, setup = sim.Marlin(), []string{"M302 P1", "M201 X3000", "M204 S3000", "M205 B0", "M83", "G1 F9000"}
			move = func(i int) string { return frame(i+1, fmt.Sprintf("G1 X%.3f Y10.000 E.00665", float64(i)/5)) }
			window, _ = strconv.Atoi(strings.TrimPrefix(protocol, "window-"))
		case strings.HasPrefix(workload, "parse only"):
			setup = append(setup, "$C")
		case workload != "0.1 mm segments accel 5000" || want == 28: // GRBL's stall on every stop is not simulated
			continue
		}
		if protocol == "send-and-wait" {
			window = 1
		}
		config.Latency = latency / 2
		h := newHost(t, running(config.EightBit()))
		h.ask(setup...)
		lines := make([]string, 550)
		for i := range lines {
			lines[i] = move(i)
		}
		got := h.stream(lines, window, config.RXBytes)
		t.Logf("%v: %.0f lines/s", row, got)
		compared++
		if math.Abs(got/want-1) > 0.12 {
			t.Errorf("%v: got %.0f lines/s", row, got)
		}
	}
	if compared < 20 {
		t.Fatalf("compared only %d rows", compared)
	}
}

func TestTheRecordHoldsWhatRanWithItsFeedAndFan(t *testing.T) {
	config := running(sim.Marlin())
	ran := config.Record()
	h := newHost(t, config)
	h.ask("M302 P1", frame(1, "G1 X10 E1 F600"), "M106 S51", "G92 X0 E0", "G1 X5 E.5 F1200 ; on", "M400")
	for i := range ran.Moves {
		ran.Moves[i].Start, ran.Moves[i].End = 0, 0
	}
	want := []sim.Move{
		{To: geom.Point{X: 10}, EMM: 1, FeedMMS: 10},
		{From: geom.Point{X: 10}, To: geom.Point{X: 15}, EMM: 0.5, FeedMMS: 20, Fan: 0.2},
	}
	if !slices.Equal(ran.Moves, want) || ran.Commands[1] != "G1 X10 E1 F600" || len(ran.Commands) != 6 {
		t.Errorf("ran %+v", ran)
	}
}

func TestOnlyAnUnaskedStopIsAnUnderrun(t *testing.T) {
	for _, config := range []sim.Config{sim.Marlin(), sim.GRBL()} {
		h := newHost(t, running(config))
		h.ask("G1 X1 F600", "G1 X2", "G4 P0")
		h.wait(time.Second)
		h.ask("G1 X3")
		if got := h.Stats().Underruns; got != 0 {
			t.Errorf("%d underruns after a dwell", got)
		}
		h.wait(time.Second)
		h.ask("G1 X4")
		if got := h.Stats(); got.Underruns != 1 || got.Starved < time.Second/2 {
			t.Errorf("after a silence: %+v", got)
		}
	}
}

func TestARunoutParksUntilTheUserAnswers(t *testing.T) {
	config := running(sim.Marlin())
	config.Build.HostActions, config.Build.EmergencyParser = true, true
	ran := config.Record()
	h := newHost(t, config)
	h.ask("G1 X50 Y50 F3000")
	h.Trigger(sim.Runout)
	h.Write([]byte("G1 X60\n"))
	if said := h.until("echo:busy: paused for user"); !strings.Contains(said, "//action:paused") || strings.Contains(said, "\nok") {
		t.Fatalf("said %q", said)
	}
	h.Write([]byte("M876 S0\n"))
	h.until("//action:prompt_button PurgeMore")
	h.until("//action:prompt_show")
	h.Write([]byte("M876 S1\n"))
	h.until("//action:resumed")
	h.until("ok")
	h.until("ok")
	h.until("ok")
	h.ask("M400")
	if len(ran.Moves) != 2 || ran.Moves[1].From != (geom.Point{X: 50, Y: 50}) {
		t.Errorf("ran %+v", ran.Moves)
	}
}

func TestAMoveSentToAParkedPrinterStartsFromThePark(t *testing.T) {
	config := running(sim.Marlin())
	config.Build.HostActions = true
	ran := config.Record()
	h := newHost(t, config)
	h.Trigger(sim.DisplayPark)
	h.until("//action:paused")
	h.ask("G1 X1 Y1", "M400")
	if ran.Moves[0].From == (geom.Point{}) {
		t.Errorf("ran %+v", ran.Moves)
	}
}

func TestAnUploadIsStoredAndRunsOnlyWhenPrinted(t *testing.T) {
	config := running(sim.Marlin())
	config.Build.SDCard = true
	h := newHost(t, config)
	h.ask("M28 a.gco", frame(1, "G1 X5 F600"), frame(2, "G1 X9"))
	if said := h.ask("G1 X99"); !strings.Contains(said, "No Checksum") {
		t.Errorf("an unchecked line got %q", said)
	}
	h.ask("M29", "M400")
	if file := h.SDFile("a.gco"); !slices.Equal(file, []string{"G1 X5 F600", "G1 X9"}) || h.Stats().Moves > 0 {
		t.Fatalf("stored %q, and ran %d moves", file, h.Stats().Moves)
	}
	if said := h.ask("M23 a.gco", "M24", "M27"); !strings.Contains(said, "SD printing byte") || !h.State().PrintingSD {
		t.Errorf("said %q", said)
	}
	if said := h.until("Done printing file"); strings.Contains(said, "ok") || h.State().Position.X != 9 {
		t.Errorf("said %q, at %+v", said, h.State())
	}
}

func TestAHaltedBoardIsColdAndDeafUntilReset(t *testing.T) {
	h := newHost(t, running(sim.Marlin()))
	if said := h.ask("M109 S200"); !strings.Contains(said, "W:?") || h.Now() < time.Minute {
		t.Fatalf("heated in %v, saying %.100q", h.Now(), said)
	}
	h.Trigger(sim.ThermalRunaway)
	h.until("Error:Printer halted")
	h.Write([]byte("M105\n"))
	if state := h.State(); h.next().text != "" || !state.Halted || state.NozzleTargetC != 0 {
		t.Fatalf("state is %+v", state)
	}
	h.Reset()
	h.until("start")
	h.ask("M105")
}

func TestNoiseDamagesItsShareOfLinesOnce(t *testing.T) {
	const line, lines = "N1 G1 X10*81\n", 10000
	faults := sim.Faults{Seed: 7, LineRate: 0.02}
	noise, again, damaged := sim.NewNoise(faults), sim.NewNoise(faults), 0
	for range lines {
		got := string(noise.Append(nil, []byte(line)))
		if got != string(again.Append(nil, []byte(line))) {
			t.Fatal("one seed gave two results")
		}
		if got != line {
			damaged++
		}
	}
	if damaged != noise.Count || damaged < 150 || damaged > 250 {
		t.Errorf("%d bytes in %d lines damaged, want about 200 of each", noise.Count, damaged)
	}
}

func TestAPortAnswersInRealTimeAndThenRests(t *testing.T) {
	port, err := sim.Open(running(sim.GRBL()), 1000)
	if err != nil {
		t.Fatal(err)
	}
	replies := bufio.NewReader(port)
	for _, line := range []string{"G1 X100 F600\n", "G4 P0\n"} {
		_, _ = port.Write([]byte(line))
		if got, err := replies.ReadString('\n'); got != "ok\r\n" {
			t.Fatalf("got %q, %v", got, err)
		}
	}
	port.Do(func(m *sim.Machine) {
		if m.State().Position.X != 100 || m.Next() != sim.Never {
			t.Errorf("at %+v, next event at %v", m.State(), m.Next())
		}
	})
	go port.Close()
	if _, err := replies.ReadByte(); !errors.Is(err, os.ErrClosed) {
		t.Errorf("after Close, got %v", err)
	}
}

func FuzzNoInputHangsOrPanicsAFirmware(f *testing.F) {
	for _, seed := range []string{
		"N1 G1 X5*100\nN\nM110 N99999999999\nG2 I1e9\nG4 S99999999999999\n", "M28 a\nM29\nM23 a\nM24\nM600\nM108\nM410\n",
		"$J=G91X5F9\n\x85!?~G10L20P0X1\nG92X1\nG28\n$H\n\x18$110=0\nG0X5\nM0\n", "G1 X99999999999999999999 F0.00000001\nM400\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		full := sim.Marlin()
		full.Build = sim.Build{QueueLines: 4, AdvancedOK: true, EmergencyParser: true, HostActions: true, SDCard: true, Wait: true}
		for _, config := range []sim.Config{sim.Marlin(), full, sim.GRBL()} {
			h := newHost(t, running(config))
			h.Write(input)
			h.wait(30 * time.Second)
			h.Reset()
			h.wait(time.Second)
			h.lines = nil
			if h.State().Moving && len(input) < 1000 {
				t.Error("still moving after a reset")
			}
		}
	})
}

func BenchmarkMarlinLine(b *testing.B) {
	m := sim.New(running(sim.Marlin()))
	defer m.Close()
	lines := [][]byte{[]byte("G1 X100.123 Y100.456 F9000\n"), []byte("G1 X100.423 Y100.456\n")}
	for i := 0; b.Loop(); i++ {
		m.Write(lines[i%2])
		m.Step(sim.Never)
	}
}

// Whether the tail of a cut line runs depends on where the flush ends, to the byte.
// How often depends on the mix of line numbers, which the recording does not give.
func TestPipeliningRunsACutLineWhereRealMarlinDoes(t *testing.T) {
	for _, row := range readCSV(t, "marlin-fragment-rate.csv") {
		if row[0] != sim.Marlin().Build.Version {
			continue
		}
		behind, _ := strconv.Atoi(row[2])
		want, _ := strconv.Atoi(row[5])
		ran := 0
		for trial := range 100 {
			number := []int{100, 1000, 10000}[trial%3] + 7*trial
			h := newHost(t, running(sim.Marlin().EightBit()))
			h.ask("M302 P1", fmt.Sprint("M110 N", number-1))
			h.Write([]byte(strings.Replace(frame(number, row[1]), "X1", "X2", 1) + "\n"))
			for i := range behind {
				h.Write([]byte(frame(number+1+i, row[1]) + "\n"))
			}
			h.wait(time.Minute)
			ran += h.Stats().Moves
		}
		t.Logf("%v: %d", row, ran)
		if (ran > 0) != (want > 0) {
			t.Errorf("%v: a cut line ran in %d trials", row, ran)
		}
	}
}

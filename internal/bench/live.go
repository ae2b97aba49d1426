//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"gproxy/device/sim"
	"gproxy/gcode/dialect"
	"gproxy/internal/testkit"
)

// quick returns a machine whose motors are never what holds it back.
func quick(config sim.Config, latency time.Duration) sim.Config {
	config.Limits.MaxSpeedMMS, config.Limits.MaxAccelMMS2 = [4]float64{1000, 1000, 100, 100}, [4]float64{5e4, 5e4, 5e4, 5e4}
	config.Limits.AccelMMS2, config.Latency = 5e4, latency
	return config
}

func quickMarlin() sim.Config { return quick(sim.Marlin(), 500*time.Microsecond) }
func quickGRBL() sim.Config   { return quick(sim.GRBL(), time.Millisecond) }

// linesPerSecond sends segments that are too fast for the link, and times their running.
func (b *bench) linesPerSecond(config sim.Config, via route, send sender) (rate float64) {
	const moves, warmUp = 1200, 100
	b.scope(func() {
		ran := config.Record()
		d := b.realTimeBoard(config)
		send(via(d).path, d.family, circle(d.family, moves, 0.3, 300))
		b.awaitMoves(d, ran, moves, 2*waitTimeout)
		rate = (moves - 2*warmUp) / (ran.Moves[moves-warmUp].End - ran.Moves[warmUp].End).Seconds()
	})
	return rate
}

func linkSpeed(b *bench) {
	b.atLeast(2, "printcore to 32-bit Marlin", "lines/s", b.linesPerSecond(quickMarlin(), b.serve(), b.printcore),
		"direct", b.linesPerSecond(quickMarlin(), direct, b.printcore))
	b.atLeast(2.5, "send-and-wait host to 32-bit GRBL", "lines/s", b.linesPerSecond(quickGRBL(), b.serve(), b.windowed(1)),
		"direct", b.linesPerSecond(quickGRBL(), direct, b.windowed(1)))
}

func eightBitSpeed(b *bench) {
	for _, c := range []struct {
		name, peer string
		config     sim.Config
		send       sender
		window     int
	}{
		{"printcore to 8-bit Marlin", "three lines in flight", quickMarlin(), b.printcore, 3},
		{"the same against the bare cable", "direct", quickMarlin(), b.printcore, 1},
		{"printcore to 8-bit Marlin with no latency", "three lines in flight", quick(sim.Marlin(), 0), b.printcore, 3},
		{"send-and-wait host to 8-bit GRBL", "character counting", quickGRBL(), b.windowed(1), 99},
	} {
		config := c.config.EightBit()
		b.atLeast(0.95, c.name, "lines/s", b.linesPerSecond(config, b.serve(), c.send), c.peer, b.linesPerSecond(config, direct, b.windowed(c.window)))
	}
}

func telemetryCost(b *bench) {
	broker := testkit.StartBroker(b)
	subscriber := broker.Subscribe("gproxy/#")
	online := func(d *board) relay {
		subscriber.Forget()
		r := b.serve("--mqtt", broker.URL)(d)
		subscriber.Await("gproxy/gproxy/availability", "online")
		return r
	}
	alone := b.linesPerSecond(quickMarlin(), b.serve(), b.windowed(1))
	watched := b.linesPerSecond(quickMarlin(), func(d *board) relay {
		r := online(d)
		for range 5 {
			b.watchPage(r)
		}
		return r
	}, b.windowed(1))
	b.atLeast(0.95, "streaming with a subscriber and five page readers", "lines/s", watched, "unwatched", alone)
	frozen := b.linesPerSecond(quickMarlin(), func(d *board) relay {
		defer broker.Freeze()
		return online(d)
	}, b.windowed(1))
	b.atLeast(0.95, "streaming with the broker frozen", "lines/s", frozen, "no broker", alone)
}

// watchPage reads the stream that an open page reads.
func (b *bench) watchPage(r relay) {
	b.await(r.process, "the page", func() bool {
		response, err := http.Get(r.page + "/api/live?path")
		if err != nil {
			return false
		}
		b.Cleanup(func() { _ = response.Body.Close() })
		go func() { _, _ = io.Copy(io.Discard, response.Body) }()
		return response.StatusCode == http.StatusOK
	})
}

func underruns(b *bench) {
	printer := sim.Marlin()
	printer.Limits.MaxAccelMMS2, printer.Limits.AccelMMS2 = [4]float64{5000, 5000, 500, 5000}, 3000
	printer.Latency = quickMarlin().Latency
	for _, c := range []struct {
		name   string
		config sim.Config
		job    []string
	}{
		{"a sliced print", printer, fromTheMiddle(b.slicedPrint())},
		{"a curve on GRBL", quickGRBL(), circle(dialect.FamilyGRBL, 5000, 1, 100)},
	} {
		ours, theirs := b.withFreezes(c.config, b.serve(), c.job), b.withFreezes(c.config, direct, c.job)
		b.row("planner underruns in "+c.name+", host frozen 0.5 s in every 2", fmt.Sprintf("%d in %d moves", ours.Underruns, ours.Moves),
			fmt.Sprintf("direct: %d in %d", theirs.Underruns, theirs.Moves), "", "none", ours.Underruns == 0 && ours.Moves >= theirs.Moves)
	}
}

func (b *bench) withFreezes(config sim.Config, via route, job []string) (stats sim.Stats) {
	const freezes = 5
	b.scope(func() {
		d := b.realTimeBoard(config)
		h := b.connect(via(d).path, d.family)
		begun, frozen := time.Now(), 0
		for _, command := range job {
			if time.Since(begun) > time.Duration(frozen+1)*2*time.Second {
				frozen++
				if frozen > freezes {
					break
				}
				time.Sleep(500 * time.Millisecond)
			}
			must(h.port.Write(h.frame(command)))
			check(h.awaitOK(waitTimeout))
		}
		stats = d.stats()
	})
	return stats
}

func stopLatency(b *bench) {
	for _, c := range []struct {
		name, stop string
		config     sim.Config
	}{{"M112", "M112\n", quickMarlin()}, {"GRBL's feed hold", "!", quickGRBL()}} {
		through := func(via route) float64 {
			return median(3, func() float64 { return b.stopMilliseconds(c.config, via, c.stop) })
		}
		b.under(5, c.name+" from host to wire, everything full", "ms", through(b.serve()), fmt.Sprintf("socat: %.3g", through(b.socat)))
	}
}

func (b *bench) stopMilliseconds(config sim.Config, via route, stop string) (ms float64) {
	b.scope(func() {
		d := b.realTimeBoard(config)
		h := b.connect(via(d).path, d.family)
		// Each move takes 0.4 s, so a shorter silence means that nothing has room.
		for _, command := range circle(d.family, 100, 4, 10) {
			must(h.port.Write(h.frame(command)))
			if err := h.awaitOK(150 * time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
				check(err)
			} else if d.stats().Commands > config.Limits.PlannerBlocks {
				break
			}
		}
		arrived := make(chan time.Time, 8)
		d.onRead.Store(new(func(p []byte) {
			if bytes.Contains(p, []byte(stop)) {
				arrived <- time.Now()
			}
		}))
		sent := time.Now()
		h.write(stop)
		select {
		case at := <-arrived:
			ms = at.Sub(sent).Seconds() * 1000
		case <-time.After(waitTimeout):
			b.Fatalf("%q never reached the wire", stop)
		}
	})
	return ms
}

func cpuPerLine(b *bench) {
	const lines = 30000
	printJob := fromTheMiddle(b.slicedPrint())
	for _, c := range []struct {
		name   string
		config sim.Config
		job    []string
	}{
		{"a print to Marlin", quickMarlin(), printJob[:min(lines, len(printJob))]},
		{"a pattern to GRBL", quickGRBL(), slices.Collect(pattern(lines))},
	} {
		through := func(via route) float64 {
			return median(3, func() (µs float64) {
				b.scope(func() {
					r := via(b.instantBoard(c.config))
					h := b.connect(r.path, c.config.Family)
					before := r.cpu()
					h.stream(slices.Values(append(slices.Clip(c.job), "G4 P0")), 1)
					µs = (r.cpu() - before).Seconds() * 1e6 / float64(len(c.job))
				})
				return µs
			})
		}
		b.atMost(2.5, "CPU on one core, "+c.name, "µs a line", through(b.serve()), "socat", through(b.socat))
	}
}

func streamingMemory(b *bench) {
	r := b.serve()(b.instantBoard(quickGRBL()))
	h := b.connect(r.path, dialect.FamilyGRBL)
	h.stream(pattern(3e5), 99)
	b.under(25, "peak memory as a table proxy, host counting characters", "MB", r.peakMB(), "")
	before := r.cpu()
	h.flood(1e6, pattern)
	earlyMB, earlyCPU := r.peakMB(), r.cpu()-before
	h.flood(9e6, pattern)
	b.under(25, "the same, host never waiting", "MB", r.peakMB(), "")
	b.atMost(1.1, "that peak after ten million lines", "MB", r.peakMB(), "after one million", earlyMB)
	b.atMost(11, "CPU for those lines", "s", (r.cpu() - before).Seconds(), "for one million", earlyCPU.Seconds())
}

func idleCPU(b *bench) {
	// The rest begins when the state has settled, and takes in one question about the temperatures.
	const settle, rest = 5 * time.Second, 45 * time.Second
	r := b.serve("--mqtt", testkit.StartBroker(b).URL)(b.realTimeBoard(sim.Marlin()))
	b.connect(r.path, dialect.FamilyMarlin)
	time.Sleep(settle)
	before := r.cpu()
	time.Sleep(rest)
	b.under(0.2, "idle, with a printer, a host and a broker", "% of a core", 100*(r.cpu()-before).Seconds()/rest.Seconds(), "")
}

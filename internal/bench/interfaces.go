//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/internal/testkit"
)

// otherWaysIn times TCP and gproxy send beside a host on the pty.
func otherWaysIn(b *bench) {
	pty := b.linesPerSecond(quickMarlin(), b.serve(), b.windowed(1))
	address := testkit.FreeAddress(b)
	overTCP := b.linesPerSecond(quickMarlin(), func(d *board) relay {
		r := b.serve("--listen", address)(d)
		r.path = "tcp://" + address
		return r
	}, b.windowed(1))
	b.atLeast(0.95, "a host on TCP to 32-bit Marlin", "lines/s", overTCP, "on the pty", pty)
	sent := b.linesPerSecond(quickMarlin(), direct, func(path string, _ dialect.Family, job []string) {
		b.measure(b.gproxy, "send", b.save(slices.Values(job)), "--device", path, "--state", b.TempDir())
	})
	b.atLeast(0.95, "gproxy send to 32-bit Marlin", "lines/s", sent, "a host on the pty", pty)
}

// dryRun times analyze.
func dryRun(b *bench) {
	text := b.benchies(10)
	input := b.saveBytes("print.gcode", text)
	size, ours := megabytes(input), b.best(b.gproxy, b.analyzeArgs(input)...)
	b.atLeast(2, fmt.Sprintf("analyze, a %.0f MB print", size), "MB/s", size/ours.seconds, peerName, size/b.peerSeconds(text))
}

// commandLatency times an MQTT command until the state shows it.
func commandLatency(b *bench) {
	broker := testkit.StartBroker(b)
	subscriber := broker.Subscribe("gproxy/#")
	b.serve("--mqtt", broker.URL)(b.realTimeBoard(quickGRBL()))
	subscriber.Await("gproxy/gproxy/state", `"idle"`)
	speedMMS := 100
	b.under(100, "an MQTT command, until the state shows it", "ms", median(3, func() float64 {
		time.Sleep(1500 * time.Millisecond) // the state goes out at most once a second
		speedMMS++
		begun := time.Now()
		subscriber.Publish("gproxy/gproxy/cmd/edge_speed", fmt.Sprint(speedMMS))
		subscriber.Await("gproxy/gproxy/state", fmt.Sprintf(`"edge_speed":%d`, speedMMS))
		return time.Since(begun).Seconds() * 1000
	}), "")
}

//go:build linux

package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/internal/testkit"
)

// otherWaysIn times TCP and gproxy send beside a host on the pty.
func otherWaysIn(b *bench) {
	pty := b.linesPerSecond(quickMarlin(), b.serve(), b.windowed(1))
	address := freeAddress()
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

// dryRuns times analyze, and the same dry run as an upload to the page.
func dryRuns(b *bench) {
	input := b.save(b.printOf(20))
	size, theirs := megabytes(input), b.best("/usr/bin/python3", "-c", gcoder, input)
	analyzed := b.best(b.gproxy, append([]string{"analyze", input, "--state", b.TempDir()}, printerFlags...)...)
	b.atLeast(2, fmt.Sprintf("analyze, a %.0f MB print", size), "MB/s", size/analyzed.seconds, gcoderName, size/theirs.seconds)

	r := b.serve()(b.realTimeBoard(quickMarlin()))
	seconds := median(3, func() float64 {
		begun := time.Now()
		response, err := http.Post(r.page+"/api/uploads?name=print.gcode", "text/plain", must(os.Open(input)))
		check(err)
		_ = response.Body.Close()
		if response.StatusCode != http.StatusOK {
			b.Fatalf("the upload got %s", response.Status)
		}
		return time.Since(begun).Seconds()
	})
	b.atLeast(2, "the same as an HTTP upload, on one core", "MB/s", size/seconds, gcoderName, size/theirs.seconds)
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

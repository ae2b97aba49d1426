//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"gproxy/device/moonraker/moonrakertest"
	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

// ask makes a request of a daemon's page, and returns the whole answer.
func (b *bench) ask(method, address string, body io.Reader) []byte {
	response, err := http.DefaultClient.Do(must(http.NewRequest(method, address, body)))
	check(err)
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))
	if response.StatusCode >= http.StatusMultipleChoices {
		b.Fatalf("%s %s got %s: %.200s", method, address, response.Status, answer)
	}
	return answer
}

// upload sends a file to a daemon's page, and returns its address there.
func (b *bench) upload(r relay, path string) string {
	var upload status.Upload
	check(json.Unmarshal(b.ask(http.MethodPost, r.page+"/api/uploads?name="+filepath.Base(path), must(os.Open(path))), &upload))
	return r.page + "/api/uploads/" + upload.ID
}

// awaitIdle returns once a daemon's page shows an idle machine.
func (b *bench) awaitIdle(r relay) {
	b.await(r.process, "an idle machine", func() bool {
		response, err := http.Get(r.page + "/api/state")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		var state struct{ Status status.Status }
		return json.NewDecoder(response.Body).Decode(&state) == nil && state.Status == status.Idle
	})
}

// during returns what a daemon spends while work runs, and its peak of memory so far.
func (p *process) during(work func()) cost {
	begun, before := time.Now(), p.cpu()
	work()
	return cost{time.Since(begun).Seconds(), (p.cpu() - before).Seconds(), p.peakMB()}
}

// pageView times what the page asks for to show a print: the dry run, and the shape for its view.
func pageView(b *bench) {
	b.uploadRows("upload a print and fetch its view", func(input string) cost {
		r := b.serve()(b.realTimeBoard(quickMarlin()))
		b.awaitIdle(r)
		return r.during(func() { b.ask(http.MethodGet, b.upload(r, input)+"/shape", nil) })
	})
}

// throughMoonraker times a print from its upload to gproxy until Klipper has been told to start it.
func throughMoonraker(b *bench) {
	b.uploadRows("gate a print and start it through Moonraker", func(input string) cost {
		printer, address := moonrakertest.New(b, ""), testkit.FreeAddress(b)
		r := relay{page: "http://" + address, process: b.start("taskset", append([]string{
			"--cpu-list", "0", b.gproxy, "serve", "--device", config.MoonrakerDevice(printer.Address), "--http", address, "--state", b.TempDir(),
		}, printerFlags...)...)}
		b.awaitIdle(r)
		return r.during(func() {
			b.ask(http.MethodPost, b.upload(r, input)+"/start", nil)
			b.await(r.process, "a start", func() bool { return len(printer.Commands()) > 0 })
		})
	})
}

// uploadRows prints how a fresh daemon takes a print, and one that is ten times as long.
func (b *bench) uploadRows(measure string, take func(input string) cost) {
	var input string
	large := b.tenfold(measure, 64, func(times int) (c cost) {
		input = b.saveBytes("print.gcode", b.benchies(times))
		return leastOf(func() cost { b.scope(func() { c = take(input) }); return c })
	})
	size := megabytes(input)
	b.atLeast(2, fmt.Sprintf("the same by the clock, %.0f MB on one core", size), "MB/s", size/large.seconds,
		peerName, size/b.peerSeconds(must(os.ReadFile(input))))
}

// patternFolder times a table's daemon over a folder: its start, the page's list, and every picture.
func patternFolder(b *bench) {
	var listed cost
	b.tenfold("list and draw a folder of 1,000 patterns on the page", 32, func(times int) (all cost) {
		dir := b.folder(times * 100)
		b.scope(func() {
			r := b.serve("--patterns", dir, "--draw-speed", "100")(b.realTimeBoard(quickGRBL()))
			b.awaitIdle(r)
			var names []string
			listed = r.during(func() { check(json.Unmarshal(b.ask(http.MethodGet, r.page+"/api/patterns", nil), &names)) })
			if len(names) != times*100 {
				b.Fatalf("the page lists %d of %d patterns", len(names), times*100)
			}
			for _, name := range names {
				b.ask(http.MethodGet, r.page+"/api/patterns/picture?name="+url.QueryEscape(name), nil)
			}
			all = cost{cpuSeconds: r.cpu().Seconds(), peakMB: r.peakMB()}
		})
		return all
	})
	b.under(100, "the list alone", "ms", listed.seconds*1000, "")
}

// tableDaemon measures a table's memory as most people get it: from a plain go build, with a broker and a page open.
func tableDaemon(b *bench) {
	installed, linked := b.gproxy, filepath.Join(b.TempDir(), "gproxy")
	b.measure("go", "-C", testkit.Repo(), "build", "-o", linked, "./cmd/gproxy")
	defer func() { b.gproxy = installed }()
	for _, binary := range []struct{ name, path string }{{"from a plain go build", linked}, {"as packaged", installed}} {
		b.scope(func() {
			b.gproxy = binary.path
			r := b.serve("--mqtt", testkit.StartBroker(b).URL)(b.instantBoard(quickGRBL()))
			b.awaitIdle(r)
			b.ask(http.MethodGet, r.page, nil)
			live, err := http.Get(r.page + "/api/live")
			check(err)
			defer live.Body.Close()
			go func(events io.Reader) { _, _ = io.Copy(io.Discard, events) }(live.Body)
			b.connect(r.path, quickGRBL().Family).stream(pattern(1e5), 99)
			b.under(25, "peak memory of a table's daemon with MQTT and a page, "+binary.name, "MB", r.peakMB(), "")
		})
	}
}

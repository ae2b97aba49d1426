//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"gproxy/device"
	"gproxy/device/sim"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/testkit"
)

// board is a simulated controller behind a pty.
type board struct {
	path   string
	family dialect.Family
	port   *sim.Port
	onRead atomic.Pointer[func([]byte)] // sees bytes as they leave the pty
}

func (d *board) Write(p []byte) (int, error) {
	if f := d.onRead.Load(); f != nil {
		(*f)(p)
	}
	return d.port.Write(p)
}

func (d *board) stats() (stats sim.Stats) {
	d.port.Do(func(m *sim.Machine) { stats = m.Stats() })
	return stats
}

// newBoard offers a pty, and hands whoever opens it to serve.
func (b *bench) newBoard(family dialect.Family, serve func(*board, *device.Host)) *board {
	d := &board{path: filepath.Join(b.TempDir(), "board"), family: family}
	hosts := must(device.ListenSharedPTY(d.path))
	b.Cleanup(func() { _ = hosts.Close() })
	go func() {
		if host, err := hosts.Accept(); err == nil {
			serve(d, host)
		}
	}()
	return d
}

// realTimeBoard takes as long as the real thing.
func (b *bench) realTimeBoard(config sim.Config) *board {
	config.Running = true
	port := must(sim.Open(config, 1))
	b.Cleanup(func() { _ = port.Close() })
	d := b.newBoard(config.Family, func(d *board, host *device.Host) {
		go func() { _, _ = io.Copy(host, port) }()
		_, _ = io.Copy(d, host)
	})
	d.port = port
	return d
}

// instantBoard answers without delay: its clock jumps to each reply.
func (b *bench) instantBoard(config sim.Config) *board {
	config.Running, config.RXBytes = true, 1<<16
	return b.newBoard(config.Family, func(_ *board, host *device.Host) {
		m := sim.New(config)
		defer m.Close()
		var replies []byte
		for in := make([]byte, 4096); ; replies = replies[:0] {
			n, err := host.Read(in)
			if err != nil {
				return
			}
			m.Write(in[:n])
			owed, limit := bytes.Count(in[:n], []byte("\n")), m.Now()+time.Minute
			if owed == 0 {
				owed, limit = 1, m.Now()+20*time.Millisecond // time for a status report
			}
			for owed > 0 && m.Now() < limit {
				reply := m.Step(limit)
				replies, owed = append(replies, reply...), owed-bytes.Count(reply, []byte("ok"))
			}
			if len(replies) > 0 {
				_, _ = host.Write(replies)
			}
		}
	})
}

// relay is a program between a host and a board.
type relay struct {
	*process
	path string // what the host opens
	page string // gproxy's URL
}

// A route leads to a board.
type route func(*board) relay

func direct(d *board) relay { return relay{path: d.path} }

// socat and serve run on one core, as the least that they might be given.
func (b *bench) launch(path string, command ...string) *process {
	p := b.start("taskset", append([]string{"--cpu-list", "0"}, command...)...)
	b.await(p, "a pty", func() bool { _, err := os.Stat(path); return err == nil })
	return p
}

func (b *bench) socat(d *board) relay {
	path := filepath.Join(b.TempDir(), "tty")
	return relay{process: b.launch(path, "socat", "pty,rawer,link="+path, "file:"+d.path+",rawer"), path: path}
}

var (
	tableFlags   = []string{"--table", "500x500", "--edge-speed", "1000"}
	printerFlags = []string{"--material", "PLA"}
)

// serve is the route through gproxy, with rewriting and the page on.
func (b *bench) serve(flags ...string) route {
	return func(d *board) relay {
		address, state := testkit.FreeAddress(b), b.TempDir()
		r := relay{path: filepath.Join(state, "tty"), page: "http://" + address}
		command := append([]string{b.gproxy, "serve", "--device", d.path, "--pty", r.path, "--state", state, "--http", address}, flags...)
		if d.family == dialect.FamilyGRBL {
			command = append(command, tableFlags...)
		} else {
			command = append(command, printerFlags...)
		}
		r.process = b.launch(r.path, command...)
		return r
	}
}

// host is a sender with no overhead to speak of.
type host struct {
	port     *os.File
	replies  *bufio.Reader
	numbered bool
	number   int
	line     []byte
}

func openPort(path string) *os.File {
	address, isTCP := strings.CutPrefix(path, "tcp://")
	if !isTCP {
		return must(os.OpenFile(path, os.O_RDWR|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0))
	}
	conn := must(net.Dial("tcp", address))
	defer conn.Close()
	return must(conn.(*net.TCPConn).File())
}

// connect opens a port, and returns once the controller has answered through it.
func (b *bench) connect(path string, family dialect.Family) *host {
	port := openPort(path)
	b.Cleanup(func() { _ = port.Close() })
	h := &host{port: port, replies: bufio.NewReader(port), numbered: family == dialect.FamilyMarlin}
	if h.numbered {
		h.write("M110 N0\nM400\n")
	} else {
		h.write("G21\nG4 P0\n")
	}
	check(h.awaitOK(waitTimeout))
	check(h.awaitOK(waitTimeout))
	return h
}

func (h *host) write(text string) { must(h.port.WriteString(text)) }

func (h *host) awaitOK(within time.Duration) error {
	_ = h.port.SetReadDeadline(time.Now().Add(within))
	for {
		reply, err := h.replies.ReadSlice('\n')
		switch {
		case err != nil:
			return fmt.Errorf("waiting for an ok: %w", err)
		case bytes.HasPrefix(reply, []byte("ok")):
			return nil
		case bytes.HasPrefix(reply[1:], []byte("rror")):
			return fmt.Errorf("the host was told %s", bytes.TrimSpace(reply))
		}
	}
}

func (h *host) frame(command string) []byte {
	h.line = h.line[:0]
	if !h.numbered {
		h.line = append(append(h.line, command...), '\n')
		return h.line
	}
	h.number++
	h.line = fmt.Appendf(h.line, "N%d %s", h.number, command)
	h.line = fmt.Appendf(h.line, "*%d\n", gcode.XOR(h.line))
	return h.line
}

// stream sends commands with at most window of them, and 127 bytes, unanswered.
func (h *host) stream(commands iter.Seq[string], window int) {
	var unanswered []int
	inFlight := 0
	settle := func(while func() bool) {
		for len(unanswered) > 0 && while() {
			check(h.awaitOK(waitTimeout))
			inFlight, unanswered = inFlight-unanswered[0], unanswered[1:]
		}
	}
	for command := range commands {
		line := h.frame(command)
		settle(func() bool { return len(unanswered) >= window || inFlight+len(line) > 127 })
		must(h.port.Write(line))
		inFlight, unanswered = inFlight+len(line), append(unanswered, len(line))
	}
	settle(func() bool { return true })
}

// flood sends lines without waiting for their oks, and then waits for them all.
func (h *host) flood(lines int, job func(lines int) iter.Seq[string]) {
	go func() {
		w := bufio.NewWriter(h.port)
		for command := range job(lines) {
			if _, err := w.Write(h.frame(command)); err != nil {
				return
			}
		}
		_ = w.Flush()
	}()
	for range lines {
		check(h.awaitOK(waitTimeout))
	}
}

// A sender streams a job to a port.
type sender func(path string, family dialect.Family, job []string)

func (b *bench) windowed(window int) sender {
	return func(path string, family dialect.Family, job []string) {
		b.connect(path, family).stream(slices.Values(job), window)
	}
}

func (b *bench) printcore(path string, _ dialect.Family, job []string) {
	b.start("printcore", "--baud", "115200", path, b.save(slices.Values(job)))
}

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"gproxy/device"
	"gproxy/device/sim"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/control"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
	"gproxy/internal/web"
)

const (
	star       = "demo/star.gcode"
	cantilever = "demo/cantilever.gcode"
	cube       = "testdata/cube.gcode"
)

var tableFlags = []string{"--table=500x500", "--draw-speed=100", "--edge-speed=1000"}

// board is a simulated controller behind a real pty.
type board struct {
	path   string
	port   *sim.Port
	record *sim.Record
	cable  atomic.Pointer[device.Host]
	unplug func()
}

func newBoard(t *testing.T, config sim.Config, speedup float64) *board {
	config.Running = true
	b := &board{path: filepath.Join(t.TempDir(), "board"), record: config.Record()}
	b.port = testkit.Must(sim.Open(config, speedup))
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := b.port.Read(buffer)
			if err != nil {
				return
			}
			if cable := b.cable.Load(); cable != nil {
				_, _ = cable.TryWrite(buffer[:n])
			}
		}
	}()
	b.plugIn()
	t.Cleanup(func() {
		b.unplug()
		_ = b.port.Close()
	})
	return b
}

func (b *board) plugIn() {
	listener := testkit.Must(device.ListenSharedPTY(b.path))
	b.unplug = func() {
		_ = listener.Close()
		if cable := b.cable.Swap(nil); cable != nil {
			_ = cable.Close()
		}
	}
	go func() {
		for cable, err := listener.Accept(); err == nil; cable, err = listener.Accept() {
			b.cable.Store(cable)
			_, _ = io.Copy(b.port, cable)
		}
	}()
}

func (b *board) state() (state sim.State) {
	b.port.Do(func(m *sim.Machine) { state = m.State() })
	return state
}

func (b *board) cold() bool { s := b.state(); return s.NozzleTargetC == 0 && s.BedTargetC == 0 }

func (b *board) ran() (record sim.Record) {
	b.port.Do(func(*sim.Machine) {
		record = sim.Record{Commands: slices.Clone(b.record.Commands), Moves: slices.Clone(b.record.Moves)}
	})
	return record
}

func (b *board) beads() []sim.Move { return slices.DeleteFunc(b.ran().Moves, laysNothing) }

func laysNothing(m sim.Move) bool { return m.EMM <= 0 || m.From == m.To }

// movesOf returns the moves that a file asks for, leaving out those from an unknown place.
func movesOf(path string) (moves []sim.Move) {
	state, lines := gcode.NewState(dialect.Marlin), gcode.NewReader(bytes.NewReader(testkit.Must(os.ReadFile(path))))
	for lines.Next() {
		if m := &state.Move; state.Apply(&lines.Line) == gcode.Moved && m.Known.Has(gcode.AxesXY) && m.From != m.To {
			moves = append(moves, sim.Move{From: m.From, To: m.To, EMM: m.EMM, FeedMMS: m.FeedMMS, Fan: state.Fan})
		}
	}
	return moves
}

// process is a gproxy that the test has started.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	exited chan struct{}

	log testkit.Log
}

func start(t *testing.T, args ...string) *process {
	return launch(t, exec.Command("gproxy", args...))
}

// launch keeps the command's own Stderr and Env, where it has them.
func launch(t *testing.T, cmd *exec.Cmd) *process {
	if signal.Ignored(syscall.SIGHUP) {
		// The tests run under nohup. A child inherits an ignored signal, but not a caught one.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	p := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.log, cmp.Or(cmd.Stderr, io.Writer(&p.log))
	cmd.Env = slices.Concat(os.Environ(), []string{"STATE_DIRECTORY=" + t.TempDir(), "RUNTIME_DIRECTORY="}, cmd.Env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that panics leaves no daemon behind
	testkit.Must(0, cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.stop(syscall.SIGKILL)
		if t.Failed() {
			t.Logf("%s:\n%s", cmd, p.log.String())
		}
	})
	return p
}

func (p *process) await(text string) {
	p.t.Helper()
	testkit.Eventually(p.t, "the log says "+text, func() bool { return strings.Contains(p.log.String(), text) })
}

func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(testkit.Timeout):
		p.t.Fatal("gproxy did not exit")
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) stop(signal os.Signal) int {
	_ = p.cmd.Process.Signal(signal)
	return p.wait()
}

func (p *process) succeed() {
	p.t.Helper()
	if code := p.wait(); code != 0 {
		p.t.Fatalf("exit status %d", code)
	}
}

// proxy is a running gproxy serve.
type proxy struct {
	*process
	dir, pty string
	client   *web.Client
}

func serve(t *testing.T, b *board, flags ...string) *proxy {
	return serveIn(t, t.TempDir(), b, flags...)
}

func serveIn(t *testing.T, dir string, b *board, flags ...string) *proxy {
	p := &proxy{dir: dir, pty: filepath.Join(dir, "tty"), client: web.NewClient(control.SocketPath(dir))}
	p.process = start(t, append([]string{"serve", "--device", b.path, "--state", dir, "--http=off"}, flags...)...)
	p.await("waiting for a host")
	return p
}

func (p *proxy) state() status.State { return testkit.Must(p.client.State(p.t.Context())) }

func (p *proxy) awaitStatus(want status.Status) {
	p.t.Helper()
	testkit.Eventually(p.t, "the status is "+string(want), func() bool { return p.state().Status == want })
}

func (p *proxy) command(name, payload string) {
	p.t.Helper()
	if err := p.client.Command(p.t.Context(), name, payload); err != nil {
		p.t.Fatalf("%s: %v", name, err)
	}
}

func (p *proxy) run(args ...string) *process { return start(p.t, append(args, "--state", p.dir)...) }

// host is a send-and-wait sender.
type host struct {
	io.ReadWriteCloser
	replies *bufio.Scanner
	heard   sync.Map
}

func connect(t *testing.T, name string) *host {
	port := testkit.Must(device.Open(t.Context(), name, 115200))
	timeout := time.AfterFunc(testkit.Timeout, func() {
		t.Error("the host timed out")
		_ = port.Close()
	})
	t.Cleanup(func() {
		timeout.Stop()
		_ = port.Close()
	})
	return &host{ReadWriteCloser: port, replies: bufio.NewScanner(port)}
}

// send returns the first error that the host is given.
func (h *host) send(lines ...string) error {
	for i, line := range lines {
		if _, err := fmt.Fprintln(h, line); err != nil {
			return err
		}
		for reply := ""; !strings.HasPrefix(reply, "ok"); h.heard.Store(reply, true) {
			if !h.replies.Scan() {
				return errors.Join(io.EOF, h.replies.Err())
			}
			reply = h.replies.Text()
			if strings.HasPrefix(strings.ToLower(reply), "error") {
				return errors.New(reply)
			}
			if reply == "start" && i > 0 {
				break // a restarted board never answers the line, and a careless host sends the next
			}
		}
	}
	return nil
}

// stream sends a file in the background, without its comments.
func (h *host) stream(path string) <-chan error {
	result := make(chan error, 1)
	go func() { result <- h.send(commandsOf(path)...) }()
	return result
}

func commandsOf(path string) (commands []string) {
	for lines := gcode.NewReader(bytes.NewReader(testkit.Must(os.ReadFile(path)))); lines.Next(); {
		if lines.Line.Code != gcode.Blank {
			commands = append(commands, string(lines.Line.Command()))
		}
	}
	return commands
}

// printcore sends a file to a pty, over a cable that damages this share of its lines.
func printcore(t *testing.T, pty, path string, damage float64) {
	program, noise := testkit.Tool(t, "printcore"), sim.NewNoise(sim.Faults{Seed: 7, LineRate: damage})
	done := make(chan struct{})
	if damage > 0 {
		far := testkit.Must(device.Open(t.Context(), pty, 115200))
		pty = filepath.Join(t.TempDir(), "noisy")
		listener := testkit.Must(device.ListenSharedPTY(pty))
		defer listener.Close()
		go func() {
			defer close(done)
			defer far.Close()
			near := testkit.Must(listener.Accept())
			go io.Copy(near, far) //nolint:errcheck // it ends with either port
			for lines := bufio.NewReader(near); ; {
				line, err := lines.ReadBytes('\n')
				if err != nil {
					return
				}
				// Lines without a checksum, as printcore's greeting is, are past anyone's help.
				if bytes.HasPrefix(line, []byte("N")) {
					line = noise.Append(nil, line)
				}
				_, _ = far.Write(line)
			}
		}()
	}
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Timeout)
	defer cancel()
	if output, err := exec.CommandContext(ctx, program, pty, path).CombinedOutput(); err != nil {
		t.Fatalf("printcore: %v\n%s", err, output)
	}
	if damage > 0 {
		<-done
		if noise.Count == 0 {
			t.Fatal("the cable damaged nothing")
		}
	}
}

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"

	"github.com/rs/zerolog"

	"gproxy/device"
	"gproxy/device/sim"
	"gproxy/internal/config"
)

type simCmd struct {
	Kind string `arg:"" enum:"marlin,grbl" help:"One of: ${enum}."`

	Pty    string `required:"" placeholder:"PATH" help:"The name to give the simulated port."`
	Log    string `placeholder:"FILE" help:"Write each command and move that ran, and the totals at the end, as JSON lines. - is standard output."`
	OnOpen string `enum:"reset-first,reset,nothing" default:"reset-first" help:"What opening the port does to the board: ${enum}."`

	config.Simulator `embed:""`
}

func (c *simCmd) Validate() error { return c.Check() }

func (c *simCmd) Run(ctx context.Context, log zerolog.Logger) error {
	hosts, err := device.ListenSharedPTY(c.Pty)
	if err != nil {
		return err
	}
	defer hosts.Close()
	defer context.AfterFunc(ctx, func() { _ = hosts.Close() })()

	machine := c.Config(c.Kind)
	ran, err := openRunLog(c.Log, &machine)
	if err != nil {
		return err
	}
	port, err := sim.Open(machine, c.Speedup)
	if err != nil {
		return err
	}
	log.Info().Str("firmware", c.Kind).Str("pty", c.Pty).Msg("simulating")
	err = c.serve(hosts, port, log)
	_ = port.Close()
	port.Do(func(m *sim.Machine) {
		log.Info().Interface("totals", m.Stats()).Msg("stopped")
		ran.write("totals", m.Stats())
	})
	return errors.Join(err, ran.close())
}

// serve joins one host after another to the same machine, which runs on between them.
func (c *simCmd) serve(hosts device.Listener, port *sim.Port, log zerolog.Logger) error {
	var current atomic.Pointer[device.Host]
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := port.Read(buffer)
			if err != nil {
				return
			}
			if host := current.Load(); host != nil {
				_, _ = host.TryWrite(buffer[:n]) // a UART does not wait for its reader either
			}
		}
	}()
	for {
		host, err := hosts.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		if first := current.Swap(host) == nil; c.OnOpen == "reset" || c.OnOpen == "reset-first" && first {
			_ = port.Reset()
		}
		log.Info().Msg("port opened")
		_, _ = io.Copy(port, host)
		log.Info().Msg("port closed")
	}
}

// runLog writes what ran. It is not buffered, so that it can be followed.
type runLog struct {
	file *os.File
	err  error
}

func openRunLog(path string, machine *sim.Config) (log *runLog, err error) {
	log = &runLog{}
	switch path {
	case "":
		return log, nil
	case "-":
		log.file = os.Stdout
	default:
		log.file, err = os.Create(path)
		if err != nil {
			return nil, fmt.Errorf("--log: %w", err)
		}
	}
	log.write("version", 1)
	machine.OnCommand = func(command string) { log.write("command", command) }
	machine.OnMove = func(move sim.Move) { log.write("move", move) }
	return log, nil
}

func (l *runLog) write(key string, value any) {
	if l.file != nil && l.err == nil {
		l.err = json.NewEncoder(l.file).Encode(map[string]any{key: value})
	}
}

func (l *runLog) close() error {
	if l.file == nil {
		return nil
	}
	return errors.Join(l.err, l.file.Close())
}

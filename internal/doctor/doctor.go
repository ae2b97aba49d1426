// Package doctor goes from a plugged-in cable to a config.
package doctor

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/internal/config"
	"gproxy/internal/daemon"
	"gproxy/stream"
	"gproxy/stream/event"
)

// answerTimeout covers a bootloader, a boot screen and the questions.
const answerTimeout = 8 * time.Second

// usualBauds are tried after the one that was given, the commonest first.
var usualBauds = []int{115200, 250000, 230400, 57600}

// FindPorts lists the USB serial ports under dev, by their stable names where they have one.
func FindPorts(dev string) []string {
	var ports []string
	seen := map[string]bool{}
	for _, pattern := range []string{"serial/by-id/*", "ttyACM*", "ttyUSB*"} {
		paths, _ := filepath.Glob(filepath.Join(dev, pattern)) // the patterns are well formed
		for _, path := range paths {
			if target, err := filepath.EvalSymlinks(path); err == nil && !seen[target] {
				seen[target] = true
				ports = append(ports, path)
			}
		}
	}
	return ports
}

// Controller is a board that has answered.
type Controller struct {
	Device   string
	Baud     int
	Firmware string
	Dialect  *dialect.Dialect

	replies  []string // to the questions about its limits
	noNozzle bool
	keyFile  string // for a Moonraker that wants its API key
}

func (c *Controller) String() string {
	if config.IsMoonraker(c.Device) {
		return fmt.Sprintf("%s is %s.", c.Device, c.Firmware)
	}
	return fmt.Sprintf("%s runs %q at %d baud, which gproxy treats as %s.", c.Device, c.Firmware, c.Baud, c.Dialect.Name)
}

// Examine opens a port and asks who is there, at one baud rate after another. It moves and heats nothing.
func Examine(ctx context.Context, link config.Link, trying func(baud int)) (*Controller, error) {
	bauds := []int{link.Baud}
	if !strings.HasPrefix(link.Device, "tcp://") {
		bauds = append(bauds, slices.DeleteFunc(slices.Clone(usualBauds), func(baud int) bool { return baud == link.Baud })...)
	}
	for _, link.Baud = range bauds {
		trying(link.Baud)
		if controller, err := ask(ctx, link); controller != nil || err != nil {
			return controller, err
		}
	}
	return nil, fmt.Errorf("%s does not answer at any of %v baud: switch on the machine's own power, "+
		"or give its firmware's rate with --baud; a Klipper board answers only its own host", link.Device, bauds)
}

// ask returns nil without an error if nobody answers.
func ask(ctx context.Context, link config.Link) (found *Controller, err error) {
	port, err := daemon.OpenPort(ctx, link, config.Limits{})
	if err != nil {
		return nil, err
	}
	asking, stop := context.WithTimeout(ctx, answerTimeout)
	defer stop()
	context.AfterFunc(asking, func() { _ = port.Close() })
	loop := stream.NewLoop(stream.NewSession(stream.Config{}), func(s *stream.Session) time.Duration {
		for e, ok := s.NextEvent(); ok; e, ok = s.NextEvent() {
			switch e.Kind {
			case event.Connected:
				found = &Controller{Device: link.Device, Baud: link.Baud, Firmware: e.Text, Dialect: e.Controller.Dialect, replies: e.Controller.Replies, noNozzle: e.Controller.NoNozzle}
				stop()
			case event.Halted:
				err = fmt.Errorf("%s is halted (%q): press its reset button", link.Device, e.Text)
				stop()
			}
		}
		return 0
	})
	lost := loop.ServeController(port)
	if asking.Err() == nil {
		return nil, fmt.Errorf("%s went away: %w; try another cable or power supply", link.Device, lost)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return found, err
}

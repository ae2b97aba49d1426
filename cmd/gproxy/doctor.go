package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"gproxy/internal/config"
	"gproxy/internal/doctor"
	"gproxy/internal/telemetry"
)

type doctorCmd struct {
	Link config.Link `embed:"" group:"Controller"`
	Yes  bool        `short:"y" help:"Open the ports that are found without asking."`
	MQTT config.MQTT `embed:"" group:"MQTT"`
}

func (c *doctorCmd) Validate() error { return cmp.Or(c.Link.Check(), c.MQTT.Check()) }

// Run writes its findings to standard error, and the config alone to standard output.
func (c *doctorCmd) Run(ctx context.Context) error {
	found, problems := c.examineMoonrakers(ctx)
	if len(found)+len(problems) == 0 {
		found, problems = c.examinePorts(ctx)
	}
	if c.MQTT.Enabled() {
		if err := telemetry.Probe(ctx, c.MQTT); err != nil {
			problems = append(problems, err)
		} else {
			say("The MQTT broker lets gproxy in.")
		}
	}
	if len(found) > 0 {
		say("A config for %s follows. Save it as /etc/gproxy/NAME.toml, or give it to gproxy serve --config.", found[0].Device)
		for _, other := range found[1:] {
			say("For the other machine, run: gproxy doctor --device %s", other.Device)
		}
		if err := found[0].WriteConfig(os.Stdout, c.MQTT); err != nil {
			return err
		}
	}
	return cmp.Or(ctx.Err(), errors.Join(problems...))
}

// examineMoonrakers comes first, because a port that Klipper drives must not be opened.
func (c *doctorCmd) examineMoonrakers(ctx context.Context) (found []*doctor.Controller, problems []error) {
	switch {
	case c.Link.Device == "":
		found, problems = doctor.FindMoonrakers(ctx, c.Link, doctor.LocalMoonrakers)
	case config.IsMoonraker(c.Link.Device):
		controller, err := doctor.ExamineMoonraker(ctx, c.Link)
		problems = []error{err}
		if controller != nil {
			found = append(found, controller)
		}
	}
	for _, controller := range found {
		say("%s", controller)
	}
	if ports := doctor.FindPorts("/dev"); c.Link.Device == "" && len(found) > 0 && len(ports) > 0 {
		say("Klipper may be using %s, so no port was opened. Name another machine's with --device.", strings.Join(ports, " or "))
	}
	return found, problems
}

func (c *doctorCmd) examinePorts(ctx context.Context) (found []*doctor.Controller, problems []error) {
	ports := []string{c.Link.Device}
	if c.Link.Device == "" {
		ports = doctor.FindPorts("/dev")
		if len(ports) == 0 {
			return nil, []error{errors.New("no USB serial port is present, and no Moonraker: switch the machine on, use a cable that carries data, " +
				"and look at dmesg; name any other port, or moonraker://HOST, with --device")}
		}
	}
	for _, port := range ports {
		say("Opening %s can reset its board, which would end a print.", port)
		if !c.mayOpen(ctx) {
			problems = append(problems, fmt.Errorf("%s was not opened: when it is idle, run gproxy doctor --yes", port))
			continue
		}
		link := c.Link
		link.Device = port
		controller, err := doctor.Examine(ctx, link, func(baud int) { say("Asking at %d baud…", baud) })
		if err != nil {
			problems = append(problems, err)
			continue
		}
		say("%s", controller)
		found = append(found, controller)
	}
	return found, problems
}

func (c *doctorCmd) mayOpen(ctx context.Context) bool {
	if c.Yes || !onTerminal(os.Stdin) {
		return c.Yes || c.Link.Device != ""
	}
	return strings.HasPrefix(strings.ToLower(awaitEnter(ctx, "Open it? [y/N]")), "y")
}

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

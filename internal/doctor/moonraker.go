package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gproxy/device/moonraker"
	"gproxy/gcode/dialect"
	"gproxy/internal/config"
	"gproxy/internal/klipper"
	"gproxy/internal/status"
)

// LocalMoonrakers are where Moonraker listens on this computer. Installers count up from its port for each further printer.
var LocalMoonrakers = []string{"127.0.0.1:7125", "127.0.0.1:7126", "127.0.0.1:7127", "127.0.0.1:7128"}

// FindMoonrakers returns those that answer at these addresses, and what keeps gproxy out of them.
func FindMoonrakers(ctx context.Context, link config.Link, addresses []string) (found []*Controller, problems []error) {
	if _, err := link.MoonrakerKey(); err != nil {
		return nil, []error{err}
	}
	for _, address := range addresses {
		link.Device = config.MoonrakerDevice(address)
		if controller, err := ExamineMoonraker(ctx, link); controller != nil {
			found, problems = append(found, controller), append(problems, err)
		}
	}
	return found, problems
}

// ExamineMoonraker only asks questions. A Moonraker that refuses gproxy comes with an error.
func ExamineMoonraker(ctx context.Context, link config.Link) (*Controller, error) {
	client, err := link.NewMoonrakerClient()
	if err != nil {
		return nil, err
	}
	found := &Controller{Device: link.Device, Dialect: dialect.Klipper, Firmware: "a Moonraker that wants its API key", keyFile: link.MoonrakerKeyFile}
	server, err := client.Server(ctx)
	if errors.Is(err, moonraker.ErrUnauthorized) {
		found.keyFile = cmp.Or(found.keyFile, "/etc/gproxy/moonraker.key")
		return found, klipper.Explain(link.Device, err)
	}
	if err != nil {
		return nil, klipper.Explain(link.Device, err)
	}
	found.Firmware = "Moonraker " + server.Version + ", whose Klipper is not running"
	if k, err := client.Klipper(ctx); err == nil {
		found.Firmware = "Moonraker " + server.Version + " with Klipper " + k.Version + " (" + string(k.State) + ")"
	}
	if !slices.Contains(server.Components, klipper.ProcessorName) {
		found.Firmware += ". It lacks gproxy's component, so uploads from Mainsail and slicers are not gated"
	}
	found.Firmware = status.Printable(found.Firmware)
	return found, nil
}

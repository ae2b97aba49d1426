package config

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"gproxy/device/moonraker"
	"gproxy/internal/status"
)

const (
	moonrakerScheme = "moonraker:"
	// MoonrakerKeyVariable holds Moonraker's API key, unless a file does.
	MoonrakerKeyVariable = "GPROXY_MOONRAKER_API_KEY"
)

// IsMoonraker reports whether a device is a Klipper printer behind Moonraker.
func IsMoonraker(device string) bool {
	return strings.HasPrefix(strings.ToLower(device), moonrakerScheme)
}

// MoonrakerDevice returns the device for HOST:PORT.
func MoonrakerDevice(address string) string { return moonrakerScheme + "//" + address }

// MoonrakerAddress returns the device's HOST:PORT. Its error never shows a key that was put in the URL.
func (l *Link) MoonrakerAddress() (string, error) {
	const want = "moonraker://HOST[:" + moonraker.DefaultPort + "]"
	if strings.ContainsAny(l.Device, "@?") {
		return "", Invalid("device", MoonrakerDevice("***"), want+", with any key in moonraker-api-key-file")
	}
	u, err := url.Parse(strings.TrimSpace(l.Device))
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.Fragment != "" {
		return "", Invalid("device", l.Device, want)
	}
	port := cmp.Or(u.Port(), moonraker.DefaultPort)
	if !isPort(port) {
		return "", Invalid("device", l.Device, want)
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), port), nil
}

// NewMoonrakerClient reads the API key, and returns a client of the device.
func (l *Link) NewMoonrakerClient() (*moonraker.Client, error) {
	address, err := l.MoonrakerAddress()
	if err != nil {
		return nil, err
	}
	key, err := l.MoonrakerKey()
	return moonraker.NewClient(address, key), err
}

// MoonrakerKey returns the API key, or nothing.
func (l *Link) MoonrakerKey() (string, error) {
	key, err := ReadSecret("moonraker-api-key-file", l.MoonrakerKeyFile, MoonrakerKeyVariable)
	return strings.TrimSpace(key), err
}

// checkMoonraker also spells the device one way, so that two commands can tell that they mean the same.
func (l *Link) checkMoonraker() error {
	if !IsMoonraker(l.Device) {
		return nil
	}
	address, err := l.MoonrakerAddress()
	if err != nil {
		return err
	}
	l.Device = MoonrakerDevice(address)
	return CheckMoonrakerMode(l.Mode)
}

// CheckMoonrakerMode is CheckMode where there is no cable to be a pipe for.
func CheckMoonrakerMode(mode status.Mode) error {
	if mode != status.ModeActive && mode != status.ModeObserve {
		return Invalid("mode", mode, "active or observe, since this machine is behind Moonraker")
	}
	return nil
}

package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"gproxy/gcode/dialect"
	"gproxy/internal/config"
)

func TestEachPortIsListedOnceUnderItsStableName(t *testing.T) {
	dev := t.TempDir()
	at := func(name string) string { return filepath.Join(dev, name) }
	if err := errors.Join(
		os.MkdirAll(at("serial/by-id"), 0o755),
		os.WriteFile(at("ttyUSB0"), nil, 0o600), os.WriteFile(at("ttyACM3"), nil, 0o600), os.WriteFile(at("ttyS0"), nil, 0o600),
		os.Symlink("../../ttyUSB0", at("serial/by-id/usb-ch340")), os.Symlink("../../ttyUSB7", at("serial/by-id/usb-gone")),
	); err != nil {
		t.Fatal(err)
	}
	if got, want := FindPorts(dev), []string{at("serial/by-id/usb-ch340"), at("ttyACM3")}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

func TestTheStarterConfigChangesNothingAndHoldsNoPassword(t *testing.T) {
	controller := Controller{Device: `/dev/a"b`, Baud: 250000, Dialect: dialect.GRBL, replies: []string{"$130=590.000", "$131=980.500"}}
	for _, broker := range []string{"mqtt://me:hunter2@broker", "me:hunter2@broker", "mqtt://me:hunter2#@broker"} {
		var text strings.Builder
		if err := controller.WriteConfig(&text, config.MQTT{URL: broker}); err != nil {
			t.Fatal(err)
		}
		err := toml.Unmarshal([]byte(text.String()), new(map[string]any))
		if got := text.String(); err != nil || strings.Contains(got, "hunter2") ||
			!strings.Contains(got, "mode = 'observe'") || !strings.Contains(got, "table = '590x980.5'") {
			t.Errorf("%v in:\n%s", err, got)
		}
	}
}

package doctor

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"gproxy/device/moonraker/moonrakertest"
	"gproxy/internal/config"
)

func TestMoonrakersAreFoundAndOtherServersAreNot(t *testing.T) {
	t.Setenv(config.MoonrakerKeyVariable, "")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) }))
	defer other.Close()
	open, locked := moonrakertest.New(t, ""), moonrakertest.New(t, "secret")
	found, problems := FindMoonrakers(t.Context(), config.Link{Baud: 115200}, []string{other.Listener.Addr().String(), open.Address, locked.Address})
	if err := errors.Join(problems...); len(found) != 2 || err == nil || !strings.Contains(err.Error(), locked.Address+" refuses gproxy") {
		t.Fatalf("found %v, with %v", found, err)
	}
	for i, server := range []*moonrakertest.Server{open, locked} {
		var text strings.Builder
		if err := found[i].WriteConfig(&text, config.MQTT{}); err != nil {
			t.Fatal(err)
		}
		if got := text.String(); !strings.Contains(got, "device = 'moonraker://"+server.Address+"'") || strings.Contains(got, "table") || strings.Contains(got, "baud") ||
			strings.Contains(got, "moonraker-api-key-file") != (server == locked) {
			t.Errorf("got:\n%s", got)
		}
		if commands := server.Commands(); len(commands) > 0 {
			t.Errorf("Klipper was told %q", commands)
		}
	}
}

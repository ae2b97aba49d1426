package doctor

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"gproxy/gcode/dialect"
	"gproxy/internal/config"
	"gproxy/internal/testkit"
)

func keysOf(t *testing.T, text string) (keys map[string]any) {
	t.Helper()
	if err := toml.Unmarshal([]byte(text), &keys); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return keys
}

func TestADuneWeaverIsKnownByItsStepsAndGetsTheShippedConfig(t *testing.T) {
	for name, replies := range map[string]string{
		"dune-weaver": "$100=320.000 $101=287.000", "dune-weaver-mini": "$100=256 $101=180", "dune-weaver-mini-pro": "$100=200 $101=164",
		"dune-weaver-gold": "$100=200 $101=270 $130=500", "dune-weaver-pro": "$100=320 $101=533 $110=500.000",
	} {
		shipped, err := os.ReadFile(testkit.Repo("configs", name+".toml"))
		if err != nil {
			t.Fatal(err)
		}
		controller := Controller{Dialect: dialect.FluidNC, replies: strings.Fields(replies)}
		if got, want := keysOf(t, controller.tableConfig()), keysOf(t, string(shipped)); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestMarlinIsOfferedATable(t *testing.T) {
	for _, isTable := range []bool{true, false} {
		var text strings.Builder
		controller := Controller{Dialect: dialect.Marlin, noNozzle: isTable}
		if err := controller.WriteConfig(&text, config.MQTT{}); err != nil {
			t.Fatal(err)
		}
		if _, set := keysOf(t, text.String())["table"]; set != isTable || !strings.Contains(text.String(), "table = '500x500'") {
			t.Errorf("with noNozzle %v:\n%s", isTable, &text)
		}
	}
}

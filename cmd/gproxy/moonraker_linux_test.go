package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gproxy/device/moonraker/moonrakertest"
	"gproxy/internal/config"
	"gproxy/internal/control"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
	"gproxy/internal/web"
)

func TestAPrintThroughMoonrakerOutlivesEveryGproxy(t *testing.T) {
	t.Parallel()
	const key = "0123456789abcdef"
	printer, dir := moonrakertest.New(t, key), t.TempDir()
	keyFile := filepath.Join(dir, "key")
	testkit.Must(0, os.WriteFile(keyFile, []byte(key+"\r\n"), 0o600))
	flags := []string{"--device", config.MoonrakerDevice(printer.Address) + "/", "--state", dir, "--material=PLA"}

	refused := start(t, append([]string{"serve", "--http=off"}, flags...)...)
	refused.await("refuses gproxy")
	if refused.wait() != 1 {
		t.Error("without the key, it did not fail")
	}
	flags = append(flags, "--moonraker-api-key-file", keyFile)
	direct := start(t, append([]string{"send", testkit.Repo("internal/job/testdata/prints/cant10_prusa_pla_rele.bgcode")}, flags...)...)
	direct.await("is gated")
	direct.stop(os.Interrupt)

	p := &proxy{dir: dir, client: web.NewClient(control.SocketPath(dir)), process: start(t, append([]string{"serve", "--http=off"}, flags...)...)}
	p.await("picked it up")
	printer.Finish()
	p.awaitStatus(status.Idle)
	through := start(t, append([]string{"send", cube}, flags...)...)
	through.await("through the running daemon")
	p.await("cube-gated.gcode is gated")
	through.stop(os.Interrupt)
	if p.stop(syscall.SIGTERM) != 0 || strings.Contains(p.log.String()+direct.log.String(), key) {
		t.Error("the daemon failed, or the key is in a log")
	}
	if got, want := printer.Commands(), []string{"start cant10_prusa_pla_rele-gated.gcode", "start cube-gated.gcode"}; !slices.Equal(got, want) {
		t.Errorf("Klipper was told %q, want %q", got, want)
	}
}

func TestAKeyInMoonrakersAddressIsRefusedUnshown(t *testing.T) {
	for _, device := range []string{"moonraker://hunter2@127.0.0.1", "moonraker://127.0.0.1?key=hunter2"} {
		if _, err := new(cli).parse([]string{"serve", "--device", device}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", device, err)
		}
	}
}

// The component is loaded as Moonraker loads it, and its processor is run as Moonraker runs it.
func TestTheMoonrakerComponentGatesAFileAndKnowsItAgain(t *testing.T) {
	const load = `import gproxy, json, types
server = types.SimpleNamespace(add_warning=exit, register_gcode_processor=lambda name, processor: print(json.dumps(processor)))
server.lookup_component = lambda name: server
server.get_metadata_storage = lambda: server
gproxy.load_component(types.SimpleNamespace(
	get_server=lambda: server, get={"flags": "--material 'PLA'"}.get, getfloat=lambda name, default, above: default))`
	python := exec.Command(testkit.Tool(t, "python3"), "-B", "-c", load)
	python.Dir = testkit.Repo("packaging", "moonraker")
	var processor struct {
		Command []string
		Ident   struct{ Regex string }
	}
	testkit.Must(0, json.Unmarshal(testkit.Must(python.Output()), &processor))

	path, text := filepath.Join(t.TempDir(), "a part.gcode"), testkit.Must(os.ReadFile(cantilever))
	testkit.Must(0, os.WriteFile(path, text, 0o600))
	processor.Command[slices.Index(processor.Command, "{gcode_file_path}")] = path
	launch(t, exec.Command(processor.Command[0], processor.Command[1:]...)).succeed()
	ident, gated := regexp.MustCompile("(?m)"+processor.Ident.Regex), testkit.Must(os.ReadFile(path))
	if ident.Match(text) || !ident.Match(gated) || !bytes.Contains(gated, []byte("F600")) {
		t.Errorf("%q has not gated and marked the file", processor.Command)
	}
}

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gproxy/device/sim"
	"gproxy/internal/testkit"
)

// shownCommands returns the arguments of each gproxy command in a page's shell blocks.
func shownCommands(page string) (commands [][]string) {
	command := regexp.MustCompile(`(?m)^gproxy ([^#|>\n]*)`)
	word := regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	for _, block := range blocks(page, "sh") {
		for _, match := range command.FindAllStringSubmatch(block, -1) {
			args := word.FindAllString(match[1], -1)
			for i := range args {
				args[i] = strings.Trim(args[i], `"'`)
			}
			commands = append(commands, args)
		}
	}
	return commands
}

var spiral = []byte("0 0\n20 1\n")

// reader follows a page in a folder of their own, with a simulated board for any port.
type reader struct {
	t   *testing.T
	dir string
}

func (r reader) file(name string, content []byte) string {
	path := filepath.Join(r.dir, filepath.Base(name))
	testkit.Must(0, os.WriteFile(path, content, 0o600))
	return path
}

// localise replaces what only the page's imagined Pi has.
func (r reader) localise(args []string, isTable bool) []string {
	for i, arg := range args {
		flag, here := args[max(i-1, 0)], filepath.Join(r.dir, filepath.Base(arg))
		switch {
		case flag == "--device":
			args[i] = newBoard(r.t, sim.Marlin(), 5000).path
		case flag == "--mqtt":
			args[i] = testkit.StartBroker(r.t).URL
		case flag == "--http":
			args[i] = "127.0.0.1:0"
		case flag == "--pty", flag == "--log", flag == "--picture", strings.HasPrefix(flag, "--save-"), flag == "export", flag == "import":
			args[i] = here
		case flag == "--gcode-dir":
			args[i] = testkit.Shared(r.t, "study")
		case flag == "--http-token-file", flag == "--photo":
			args[i] = r.file(arg, []byte("0123456789abcdef"))
		case arg == "machine.toml":
			args[i] = r.file(arg, []byte(`device = "sim:marlin"`))
		case arg == "patterns/":
			folder := reader{r.t, r.t.TempDir()}
			args[i] = folder.dir
			if strings.Contains(strings.Join(args, " "), "dune-weaver") {
				folder.file("spiral.thr", spiral)
			} else {
				folder.file(star, testkit.Must(os.ReadFile(star)))
			}
		case strings.Contains(arg, "/"):
			args[i] = testkit.Repo(arg)
		case strings.HasSuffix(arg, ".thr"):
			args[i] = r.file(arg, spiral)
		case strings.HasSuffix(arg, ".gcode") && args[0] != "receipts":
			args[i] = r.file(arg, testkit.Must(os.ReadFile(map[bool]string{true: "testdata/square.gcode", false: cube}[isTable])))
		}
	}
	return args
}

func (r reader) follow(args []string) {
	shown := strings.Join(args, " ")
	isTable := strings.Contains(shown, "table") || strings.Contains(shown, ".thr")
	args = r.localise(args, isTable)
	switch direct := slices.Contains(args, "--device"); {
	case args[0] == "doctor":
		args = append(args, "--device=sim:marlin")
	case args[0] == "release", args[0] == "reset", args[0] == "send" && !direct:
		flags := []string{"--speedup=1000"}
		if isTable {
			flags = append(flags, tableFlags...)
		}
		p := serve(r.t, &board{path: "sim:marlin"}, flags...)
		p.await("runs Marlin")
		args = append(args, "--state", p.dir)
	case args[0] == "serve" && !slices.Contains(args, "--http"):
		args = append(args, "--http=off")
	case args[0] == "receipts", args[0] == "calibrate", args[0] == "analyze":
		args = append(args, "--state", r.dir)
	}
	p := start(r.t, args...)
	switch {
	case args[0] == "serve", args[0] == "sim":
		p.await(map[string]string{"serve": "waiting for a host", "sim": "simulating"}[args[0]])
		_ = p.cmd.Process.Signal(syscall.SIGTERM)
	case slices.Contains(args, "--repeat"):
		p.await("job_done")
		return
	case args[0] == "calibrate" && p.wait() == 1 && strings.Contains(p.log.String(), "12 prints"):
		return // one print is too few, and it says so
	}
	p.succeed()
}

func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	count := 0
	for path, page := range manual(t) {
		commands := shownCommands(page)
		count += len(commands)
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			// A page about receipts is read by someone who has printed.
			start(t, "analyze", "--receipt", "--material=PLA", "--state", dir, cantilever).succeed()
			for _, args := range commands {
				t.Run(args[0], func(t *testing.T) { reader{t, dir}.follow(args) })
			}
		})
	}
	if count == 0 {
		t.Fatal("found no commands")
	}
}

package sim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/gcode"
)

type reply struct {
	text string
	at   time.Duration
}

// host talks to a machine, a line at a time.
type host struct {
	*sim.Machine
	t     testing.TB
	lines []reply // received, and not yet looked at
}

func newHost(t testing.TB, config sim.Config) *host {
	t.Helper()
	h := &host{Machine: sim.New(config), t: t}
	t.Cleanup(h.Close)
	return h
}

func (h *host) step(limit time.Duration) {
	for line := range strings.Lines(string(h.Step(limit))) {
		h.lines = append(h.lines, reply{line, h.Now()})
	}
}

func (h *host) wait(d time.Duration) {
	for limit := h.Now() + d; h.Now() < limit; {
		h.step(limit)
	}
}

// next returns the next line, or an empty one after a silent minute.
func (h *host) next() reply {
	for limit := h.Now() + time.Minute; len(h.lines) == 0; h.step(limit) {
		if h.Now() >= limit {
			return reply{}
		}
	}
	line := h.lines[0]
	h.lines = h.lines[1:]
	return line
}

// until returns the lines up to the first with this prefix, that one included.
func (h *host) until(prefix string) (said string) {
	h.t.Helper()
	for limit := h.Now() + time.Hour; ; {
		line := h.next().text
		said += line
		if strings.HasPrefix(line, prefix) {
			return said
		} else if line == "" || h.Now() > limit {
			h.t.Fatalf("no %q after %.300q", prefix, said)
		}
	}
}

// ask sends each command and waits for its ok, and returns all that was said.
func (h *host) ask(commands ...string) (said string) {
	h.t.Helper()
	for _, command := range commands {
		h.Write([]byte(command + "\n"))
		said += h.until("ok")
	}
	return said
}

func frame(number int, command string) string {
	body := fmt.Sprintf("N%d %s", number, command)
	return fmt.Sprintf("%s*%d", body, gcode.XOR([]byte(body)))
}

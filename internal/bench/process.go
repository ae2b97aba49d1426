//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gproxy/internal/testkit"
)

const waitTimeout = 30 * time.Second

type process struct {
	*exec.Cmd
	stderr bytes.Buffer
	exited chan struct{}
}

// start runs a program until the scope ends.
func (b *bench) start(program string, args ...string) *process {
	p := &process{Cmd: exec.Command(testkit.Tool(b, program), args...), exited: make(chan struct{})}
	p.Stderr, p.SysProcAttr = &p.stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(p.Start())
	go func() { _ = p.Wait(); close(p.exited) }()
	b.Cleanup(func() { _ = p.Process.Kill(); <-p.exited })
	return p
}

// await polls until a condition holds, and fails if the process ends first.
func (b *bench) await(p *process, what string, condition func() bool) {
	for deadline := time.Now().Add(waitTimeout); !condition(); {
		select {
		case <-p.exited:
			if !condition() {
				b.Fatalf("%s ended before %s: %.500s", p.Path, what, &p.stderr)
			}
		case <-time.After(10 * time.Millisecond):
			if time.Now().After(deadline) {
				b.Fatalf("no %s within %v", what, waitTimeout)
			}
		}
	}
}

// cpu returns the processor time of all its threads so far.
func (p *process) cpu() time.Duration {
	var t unix.Timespec
	check(unix.ClockGettime(int32(^p.Process.Pid<<3|2), &t)) // as clock_getcpuclockid
	return time.Duration(t.Nano())
}

// peakMB returns the most resident memory so far, or 0 after the process has ended.
func (p *process) peakMB() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes * 1024 / 1e6
}

type cost struct{ seconds, cpuSeconds, peakMB float64 }

// run runs a program to its end. Memory is polled, since rusage would count this program's too.
func (b *bench) run(program string, args ...string) (c cost, p *process) {
	begun := time.Now()
	p = b.start(program, args...)
	for {
		select {
		case <-time.After(5 * time.Millisecond):
			c.peakMB = max(c.peakMB, p.peakMB())
		case <-p.exited:
			c.seconds, c.cpuSeconds = time.Since(begun).Seconds(), (p.ProcessState.UserTime() + p.ProcessState.SystemTime()).Seconds()
			return c, p
		}
	}
}

// measure is run for a program that must succeed.
func (b *bench) measure(program string, args ...string) cost {
	c, p := b.run(program, args...)
	if !p.ProcessState.Success() {
		b.Fatalf("%s %s: %.500s", program, strings.Join(args, " "), &p.stderr)
	}
	return c
}

// leastOf returns the least times of three trials, with the most memory. One of over three seconds is steady enough alone.
func leastOf(trial func() cost) cost {
	least := trial()
	for n := 1; n < 3 && least.seconds < 3; n++ {
		c := trial()
		least = cost{min(least.seconds, c.seconds), min(least.cpuSeconds, c.cpuSeconds), max(least.peakMB, c.peakMB)}
	}
	return least
}

func (b *bench) best(program string, args ...string) cost {
	return leastOf(func() cost { return b.measure(program, args...) })
}

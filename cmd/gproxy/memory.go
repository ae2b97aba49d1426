package main

import (
	"os"
	"runtime/debug"
	"strings"
)

// heapLimitBytes keeps a full bed within 64 MB, of which the program itself maps about 20.
// It is no cap: near it the collector runs more often.
const heapLimitBytes = 40 << 20

// tuneCollector suits the collector to a command, unless the environment has.
func (c *cli) tuneCollector(command string) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// Waves and support hold more than the limit, which would only keep the collector running.
	large := c.Rewrite.Machine.AddsPlastic() || c.Analyze.Machine.AddsPlastic() || c.Send.Flags.Machine.AddsPlastic() ||
		c.Serve.Flags.Machine.AddsPlastic()
	if !large {
		debug.SetMemoryLimit(heapLimitBytes)
	}
	// Collecting sooner keeps a daemon small, and collecting later saves a file command a tenth of its time.
	if large || !strings.HasPrefix(command, "rewrite") && !strings.HasPrefix(command, "analyze") {
		debug.SetGCPercent(50)
	} else {
		debug.SetGCPercent(300)
	}
}

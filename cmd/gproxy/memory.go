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
func tuneCollector(command string) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// A daemon stays small. A file command is over in moments, a fifth of which would go on collecting.
	percent := 50
	if strings.HasPrefix(command, "rewrite") || strings.HasPrefix(command, "analyze") {
		percent = 300
	}
	debug.SetGCPercent(percent)
	debug.SetMemoryLimit(heapLimitBytes)
}

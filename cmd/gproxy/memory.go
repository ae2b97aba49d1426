package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapLimitBytes keeps a full bed within 64 MB, of which the program itself maps about 18.
// It is no cap: near it the collector runs more often.
const heapLimitBytes = 40 << 20

// tuneCollector suits the collector to a command, unless the environment has.
func tuneCollector(command string) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	if command == "rewrite" || command == "analyze" {
		// Most files are done before a first collection at 8 MB, which saves a tenth of their time.
		debug.SetGCPercent(200)
		runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, 100)
	} else {
		debug.SetGCPercent(50) // collecting sooner keeps a daemon small
	}
	followHeap(struct{}{})
}

// followHeap sets the limit, and again after each collection.
func followHeap(struct{}) {
	debug.SetMemoryLimit(heapLimit())
	runtime.AddCleanup(new(*byte), followHeap, struct{}{})
}

// heapLimit rises for a job that holds more than heapLimitBytes, or the collector would run without a pause and free nothing.
func heapLimit() int64 {
	const runtimeBytes = 8 << 20 // stacks, the collector's own tables and the gaps in the heap
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return max(heapLimitBytes, int64(live[0].Value.Uint64())*8/7+runtimeBytes)
}

// Package memory keeps the heap within what a Pi can spare.
package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapLimitBytes keeps a full bed within 64 MB, of which the program itself maps about 18.
// It is no cap: near it the collector runs more often.
const heapLimitBytes = 40 << 20

// TuneCollector suits the collector to a command that ends with its files, or to a daemon, unless the environment has.
func TuneCollector(forFiles bool) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	if forFiles {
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
	return max(heapLimitBytes, liveBytes()*8/7+runtimeBytes)
}

// IsShort reports whether two stages of a job had better take turns. On a full bed, each needs most of a Pi's share.
func IsShort() bool {
	const mostBytes = 20 << 20 // twice what usual prints hold, both stages together
	return liveBytes() > mostBytes
}

// liveBytes returns what the last collection found in use.
func liveBytes() int64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return int64(live[0].Value.Uint64())
}

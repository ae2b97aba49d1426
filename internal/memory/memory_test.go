package memory

import (
	"runtime"
	"testing"
)

func TestTheHeapLimitStaysAboveWhatAJobHolds(t *testing.T) {
	held := make([]byte, 2*heapLimitBytes)
	runtime.GC()
	if limit := heapLimit(); limit <= int64(len(held)) || limit > 2*int64(len(held)) {
		t.Errorf("the limit is %d with %d bytes held", limit, len(held))
	}
	runtime.KeepAlive(held)
}

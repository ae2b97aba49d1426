package main

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// yieldToKlipper gives up the priority that the unit grants for a serial link. Modelling a
// file takes a core for a while, and a Klipper that is kept waiting shuts the printer down.
func yieldToKlipper() {
	const niceness = 10
	// Linux keeps it for each thread, and later ones inherit it. It refuses one that is nicer already.
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if id, err := strconv.Atoi(thread.Name()); err == nil {
			_ = unix.Setpriority(unix.PRIO_PROCESS, id, niceness)
		}
	}
}

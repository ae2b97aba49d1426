package device

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// findHolder names another process that has the port open, among those that we may look into.
func findHolder(path string) string {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		if directory := filepath.Join("/proc", process.Name()); holds(directory, path) {
			name, _ := os.ReadFile(filepath.Join(directory, "comm"))
			return fmt.Sprintf("%q (process %d)", strings.TrimSpace(string(name)), pid)
		}
	}
	return ""
}

// holds reports whether a process has the port open. A pty's maker, such as
// Klipper or socat, keeps it open without using it, and does not count.
func holds(process, path string) (found bool) {
	descriptors, _ := os.ReadDir(filepath.Join(process, "fd"))
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(filepath.Join(process, "fd", descriptor.Name()))
		if isPTY(path) && filepath.Base(target) == "ptmx" {
			return false
		}
		found = found || target == path
	}
	return found
}

// Package testkit finds the programs and data that tests need.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// RequireToolsVariable makes a missing program fail a test, not skip it, when it is set.
const RequireToolsVariable = "GPROXY_REQUIRE_TOOLS"

// Tool returns the path of a program, or skips the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	// Debian puts daemons in /usr/sbin, which is not on a user's PATH.
	for _, candidate := range []string{name, filepath.Join("/usr/sbin", name)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv(RequireToolsVariable) != "" {
		t.Fatalf("%s is not installed, and %s is set", name, RequireToolsVariable)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

// Repo returns the path of a file in the repository.
func Repo(elements ...string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(thisFile), "..", "..", filepath.Join(elements...))
}

// Shared returns the path of a file in the reference data, which lives in
// ../shared/data beside the repository, or skips the test.
func Shared(t testing.TB, elements ...string) string {
	t.Helper()
	path := Repo("..", "shared", "data", filepath.Join(elements...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the reference data is not beside the repository: %v", err)
	}
	return path
}

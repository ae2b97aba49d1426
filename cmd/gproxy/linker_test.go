package main

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"
)

// One lookup of a method by a name that is not constant, in any library, has the linker keep every method.
func TestTheLinkerLeavesUnusedMethodsOut(t *testing.T) {
	out, err := exec.Command("go", "build", "-ldflags=-dumpdep -s -w", "-o", filepath.Join(t.TempDir(), "gproxy"), ".").CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("main.main")) {
		t.Fatalf("go build: %v: %.1000s", err, out)
	}
	for line := range bytes.Lines(out) {
		if bytes.Contains(line, []byte("<ReflectMethod>")) {
			t.Fatalf("a method is looked up at run time: %s", line)
		}
	}
}

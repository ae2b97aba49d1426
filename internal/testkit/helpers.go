package testkit

import (
	"bytes"
	"compress/gzip"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

// Timeout bounds a wait. It is long, for a loaded machine, and only a failing test waits so long.
const Timeout = 90 * time.Second

// Must returns a value, or panics with the error that came with it.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Happens reports whether something comes to hold within Timeout.
func Happens(holds func() bool) bool {
	for deadline := time.Now().Add(Timeout); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Eventually ends the test unless something Happens.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !Happens(holds) {
		t.Fatalf("never happened: %s", what)
	}
}

// Text returns what a file holds, unpacked if its name ends in .gz.
func Text(t testing.TB, path string) string {
	t.Helper()
	text, err := ReadFile(path)
	Check(t, err)
	return string(text)
}

// ReadFile is Text for a caller without a test.
func ReadFile(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil || !strings.HasSuffix(path, ".gz") {
		return content, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}

// Log collects output, and can be read while it is being written.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// FreeAddress returns a loopback address that was free a moment ago.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

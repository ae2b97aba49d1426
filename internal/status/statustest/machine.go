// Package statustest has a status.Machine that a test steers, for the packages that show one.
package statustest

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"gproxy/internal/status"
)

// Data is what a Machine shows.
type Data struct {
	State    status.State
	Risk     status.Risk
	Path     status.Path // all of it
	Receipts []status.Receipt
	Report   any
	// Refusal, if set, is the answer to every command and upload.
	Refusal error
}

// Machine records what it is told and moves nothing.
type Machine struct {
	status.Hub
	calls chan string

	mu         sync.Mutex
	data       Data
	uploadName string
}

// New returns an idle "table" or "printer".
func New(kind status.Kind) *Machine {
	return &Machine{
		data:  Data{State: status.State{Status: status.Idle, Machine: kind, Mode: "active"}, Path: status.Path{Epoch: 1}},
		calls: make(chan string, 1024),
	}
}

// Set changes what the machine shows.
func (m *Machine) Set(change func(*Data)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.data)
	m.Touch()
}

// Expect waits for the next calls, such as `pause ""`, `upload "a.gcode" "G28\n"` or `start "u1"`.
func (m *Machine) Expect(t testing.TB, calls ...string) {
	t.Helper()
	for _, want := range calls {
		select {
		case got := <-m.calls:
			if got != want {
				t.Fatalf("the machine was told %.200s, want %.200s", got, want)
			}
		case <-time.After(time.Minute):
			t.Fatalf("the machine was never told %.200s", want)
		}
	}
}

// ExpectNothing fails if there is a call that Expect has not taken.
func (m *Machine) ExpectNothing(t testing.TB) {
	t.Helper()
	if len(m.calls) > 0 {
		t.Fatalf("the machine was told %.200s, want nothing", <-m.calls)
	}
}

func (m *Machine) read() Data {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.data
}

func (m *Machine) record(format string, values ...any) error {
	refusal := m.read().Refusal
	m.calls <- fmt.Sprintf(format, values...)
	return refusal
}

// State implements status.Machine.
func (m *Machine) State() status.State { return m.read().State }

// Risk implements status.Machine.
func (m *Machine) Risk() status.Risk { return m.read().Risk }

// Path implements status.Machine.
func (m *Machine) Path(epoch int64, offset int) status.Path {
	path := m.read().Path
	path.Next = len(path.Points)
	if epoch == path.Epoch {
		path.Points = slices.Clip(path.Points[offset:])
	}
	return path
}

// Materials implements status.Machine.
func (m *Machine) Materials() []string { return []string{"PLA", "PETG", "ABS"} }

// Command implements status.Machine.
func (m *Machine) Command(name, payload string) error { return m.record("%s %q", name, payload) }

// Upload implements status.Machine. Every upload is "u1".
func (m *Machine) Upload(_ context.Context, name string, content io.Reader) (status.Upload, error) {
	text, err := io.ReadAll(content)
	if err != nil {
		return status.Upload{}, err
	}
	m.Set(func(*Data) { m.uploadName = name })
	return status.Upload{ID: "u1", Name: name, Report: m.read().Report}, m.record("upload %q %q", name, text)
}

// Review implements status.Machine.
func (m *Machine) Review(_ context.Context, id string, switches map[string]bool) (status.Upload, error) {
	if id != "u1" {
		return status.Upload{}, status.ErrNoUpload
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return status.Upload{ID: id, Name: m.uploadName, Report: m.data.Report, Switches: switches}, nil
}

// Shape implements status.Machine. It is empty.
func (m *Machine) Shape(id string, _ io.Writer) error {
	_, err := m.Review(context.Background(), id, nil)
	return err
}

// Preview implements status.Machine.
func (m *Machine) Preview(id string, w io.Writer) error {
	if id != "u1" {
		return errors.New("no such upload")
	}
	return png.Encode(w, image.NewGray(image.Rect(0, 0, 40, 30)))
}

// Start implements status.Machine.
func (m *Machine) Start(id string) error { return m.record("start %q", id) }

// Receipts implements status.Machine.
func (m *Machine) Receipts(int) ([]status.Receipt, error) { return m.read().Receipts, nil }

// Remove implements status.Machine.
func (m *Machine) Remove(id string) error { return m.record("remove %q", id) }

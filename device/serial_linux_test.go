package device_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"gproxy/device"
	"gproxy/internal/testkit"
)

// newBoard returns the far end of a pty that stands in for a serial port, and the port's own open file.
func newBoard(t *testing.T) (board, port *os.File) {
	t.Helper()
	board, port, err := pty.Open()
	testkit.Must(0, err)
	t.Cleanup(func() { _, _ = board.Close(), port.Close() })
	return board, port
}

func TestAPortIsRawAtAnyBaudRateAndKeepsDTROnClose(t *testing.T) {
	for _, baud := range []int{115200, 250000} {
		board, tty := newBoard(t)
		settings := testkit.Must(unix.IoctlGetTermios(int(tty.Fd()), unix.TCGETS))
		settings.Cflag |= unix.HUPCL
		testkit.Must(0, unix.IoctlSetTermios(int(tty.Fd()), unix.TCSETS, settings))

		port := testkit.Must(device.Open(t.Context(), tty.Name(), baud))
		converse(t, port, board)
		port.Close()
		settings = testkit.Must(unix.IoctlGetTermios(int(tty.Fd()), unix.TCGETS2))
		if settings.Cflag&unix.HUPCL != 0 || int(settings.Ospeed) != baud {
			t.Errorf("at %d baud, settings are %+v", baud, settings)
		}
	}
}

func TestClosingOrUnpluggingEndsARead(t *testing.T) {
	for _, unplug := range []bool{false, true} {
		board, tty := newBoard(t)
		port := testkit.Must(device.Open(t.Context(), tty.Name(), 115200))
		if unplug {
			go board.Close()
		} else {
			go port.Close()
		}
		if n, err := port.Read(make([]byte, 1)); err == nil {
			t.Errorf("read %d bytes and no error", n)
		}
		port.Close()
	}
}

func TestAPortIsFoundAgainUnderItsStableName(t *testing.T) {
	name := filepath.Join(t.TempDir(), "by-id")
	for range 2 {
		if _, err := device.Open(t.Context(), name, 115200); !errors.Is(err, device.ErrMissing) {
			t.Fatalf("got %v, want ErrMissing", err)
		}
		board, tty := newBoard(t)
		testkit.Must(0, os.Symlink(tty.Name(), name))
		port := testkit.Must(device.Open(t.Context(), name, 115200))
		converse(t, port, board)
		testkit.Must(0, errors.Join(port.Close(), os.Remove(name)))
	}
}

func TestABusyPortIsRefusedInOneLine(t *testing.T) {
	for name, hold := range map[string]func(t *testing.T, tty *os.File) (mention string){
		"by another gproxy": func(t *testing.T, tty *os.File) string {
			port := testkit.Must(device.Open(t.Context(), tty.Name(), 115200))
			t.Cleanup(func() { port.Close() })
			return "locked"
		},
		"by flock": func(_ *testing.T, tty *os.File) string {
			return testkit.Must("locked", unix.Flock(int(tty.Fd()), unix.LOCK_EX))
		},
		"by TIOCEXCL": func(_ *testing.T, tty *os.File) string {
			return testkit.Must("locked", unix.IoctlSetInt(int(tty.Fd()), unix.TIOCEXCL, 0))
		},
		"by a process with no lock": func(t *testing.T, tty *os.File) string {
			cat := exec.Command(testkit.Tool(t, "cat"))
			cat.Stdin = tty
			output := testkit.Must(cat.StdoutPipe())
			testkit.Must(0, cat.Start())
			t.Cleanup(func() { _, _, _ = cat.Process.Kill(), output.Close(), cat.Wait() })
			return `"cat" (process`
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, tty := newBoard(t)
			mention := hold(t, tty)
			_, err := device.Open(t.Context(), tty.Name(), 115200)
			if !errors.Is(err, device.ErrBusy) || strings.Contains(err.Error(), "\n") ||
				!strings.Contains(err.Error(), mention) || !strings.HasPrefix(err.Error(), tty.Name()) {
				t.Fatalf("got %v, want one line with the path and %q", err, mention)
			}
		})
	}
}

func TestAForbiddenPortSaysSo(t *testing.T) {
	_, tty := newBoard(t)
	testkit.Must(0, tty.Chmod(0))
	failure := make(chan error)
	go func() {
		becomeNobody()
		_, err := device.Open(t.Context(), tty.Name(), 115200)
		failure <- err
	}()
	if err := <-failure; !errors.Is(err, device.ErrDenied) {
		t.Fatalf("got %v, want ErrDenied", err)
	}
}

// becomeNobody takes root's access to files from this goroutine's thread, which ends with it.
func becomeNobody() {
	runtime.LockOSThread()
	_ = unix.Setfsuid(65534)
}

func TestAFileIsNotAPort(t *testing.T) {
	file := filepath.Join(t.TempDir(), "print.gcode")
	testkit.Must(0, os.WriteFile(file, nil, 0o600))
	for _, path := range []string{file, t.TempDir(), "/dev/full"} {
		if _, err := device.Open(t.Context(), path, 115200); err == nil || !strings.Contains(err.Error(), "not a serial port") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAPTYCannotBeReset(t *testing.T) {
	_, tty := newBoard(t)
	port := testkit.Must(device.Open(t.Context(), tty.Name(), 115200))
	defer port.Close()
	if err := port.Reset(); !errors.Is(err, device.ErrNoDTR) {
		t.Fatalf("got %v", err)
	}
}

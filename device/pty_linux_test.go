package device_test

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"gproxy/device"
	"gproxy/internal/testkit"
)

func listen(t *testing.T, listen func(string) (device.Listener, error)) device.Listener {
	t.Helper()
	l := testkit.Must(listen(filepath.Join(t.TempDir(), "run", "printer")))
	t.Cleanup(func() { l.Close() })
	return l
}

func openClient(t *testing.T, path string) *os.File {
	t.Helper()
	client := testkit.Must(os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0))
	testkit.Must(0, client.SetDeadline(time.Now().Add(testkit.Timeout)))
	t.Cleanup(func() { client.Close() })
	return client
}

// withFD lends a file's descriptor without making it blocking, as Fd would.
func withFD(file *os.File, f func(fd int) error) {
	testkit.Must(0, testkit.Must(file.SyscallConn()).Control(func(fd uintptr) { testkit.Must(0, f(int(fd))) }))
}

func expect(t *testing.T, r io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); err != nil || string(got) != want {
		t.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

// converse checks that bytes cross both ways untouched, and are not echoed.
func converse(t *testing.T, a, b io.ReadWriter) {
	t.Helper()
	const awkward = "G1\r\n\x00\x03\x04\x08\x11\x13\x18\x7f\xff\n"
	for range 2 {
		testkit.Must(io.WriteString(a, "a"+awkward))
		expect(t, b, "a"+awkward)
		testkit.Must(io.WriteString(b, "b"+awkward))
		expect(t, a, "b"+awkward)
	}
}

func expectEOF(t *testing.T, host *device.Host) {
	t.Helper()
	if rest, err := io.ReadAll(host); err != nil || len(rest) > 0 {
		t.Fatalf("read %q, %v; want the end", rest, err)
	}
}

func TestHostsComeAndGoUnderOneName(t *testing.T) {
	l := listen(t, device.ListenPTY)
	for range 4 {
		client := openClient(t, l.Addr())
		host := testkit.Must(l.Accept())
		converse(t, host, client)
		client.Close()
		expectEOF(t, host)
	}
}

func TestAHostThatOnlyWritesIsHeard(t *testing.T) {
	l := listen(t, device.ListenPTY)
	testkit.Must(0, os.WriteFile(l.Addr(), []byte("M112\n"), 0))
	host := testkit.Must(l.Accept())
	expect(t, host, "M112\n")
	expectEOF(t, host)
}

func TestRepliesToAHostThatHasGoneNeitherBlockNorReachTheNext(t *testing.T) {
	l := listen(t, device.ListenPTY)
	first := testkit.Must(os.Readlink(l.Addr()))
	client := openClient(t, l.Addr())
	host := testkit.Must(l.Accept())
	megabyte := make([]byte, 1<<20)
	for testkit.Must(host.TryWrite(megabyte)) > 0 {
		continue
	}
	client.Close()
	expectEOF(t, host)
	testkit.Must(host.Write(megabyte))

	testkit.Eventually(t, "the first pty to be offered again", func() bool { return testkit.Must(os.Readlink(l.Addr())) == first })
	client = openClient(t, l.Addr())
	converse(t, testkit.Must(l.Accept()), client)
}

func TestASecondHostArrivesApartAndCanBeRefused(t *testing.T) {
	l := listen(t, device.ListenPTY)
	first := openClient(t, l.Addr())
	host := testkit.Must(l.Accept())
	second := openClient(t, l.Addr())
	converse(t, testkit.Must(l.Accept()), second)
	converse(t, host, first)
}

func TestClosingHangsUpAndOffersAFreshPTY(t *testing.T) {
	l := listen(t, device.ListenPTY)
	client := openClient(t, l.Addr())
	testkit.Must(l.Accept()).Close()
	if _, err := client.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the host was not hung up on: %v", err)
	}
	client = openClient(t, l.Addr())
	converse(t, testkit.Must(l.Accept()), client)
}

func TestAFlushIsReported(t *testing.T) {
	l := listen(t, device.ListenPTY)
	client := openClient(t, l.Addr())
	host := testkit.Must(l.Accept())
	if len(host.Flushed) > 0 {
		t.Fatal("a flush was reported before there was one")
	}
	withFD(client, func(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) })
	converse(t, client, host)
	if len(host.Flushed) == 0 || len(host.Retracted) > 0 {
		t.Fatal("the flush was not reported as one of the input")
	}
	withFD(client, func(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCOFLUSH) })
	converse(t, client, host)
	if len(host.Retracted) == 0 {
		t.Fatal("a flush of the output was not reported")
	}
}

func TestWhatAHostLeavesSetIsUndone(t *testing.T) {
	for name, spoil := range map[string]func(fd int) error{
		"exclusive": func(fd int) error { return unix.IoctlSetInt(fd, unix.TIOCEXCL, 0) },
		"echo and odd parity": func(fd int) error {
			settings := testkit.Must(unix.IoctlGetTermios(fd, unix.TCGETS))
			settings.Lflag, settings.Cflag = settings.Lflag|unix.ECHO|unix.ICANON, settings.Cflag|unix.PARODD
			return unix.IoctlSetTermios(fd, unix.TCSETS, settings)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := listen(t, device.ListenSharedPTY)
			client := openClient(t, l.Addr())
			host := testkit.Must(l.Accept())
			withFD(client, spoil)
			client.Close()
			expectEOF(t, host)
			go func() {
				for host, err := l.Accept(); err == nil; host, err = l.Accept() {
					_, _ = io.Copy(io.Discard, host)
				}
			}()
			testkit.Eventually(t, "a clean pty", func() bool {
				fd, err := unix.Open(l.Addr(), unix.O_RDWR|unix.O_NOCTTY, 0)
				defer unix.Close(fd)
				exclusive, _ := unix.IoctlGetUint32(fd, unix.TIOCGEXCL)
				settings, hungUp := unix.IoctlGetTermios(fd, unix.TCGETS)
				return err == nil && hungUp == nil && exclusive == 0 && settings.Lflag&unix.ECHO == 0 && settings.Cflag&unix.PARODD == 0
			})
		})
	}
}

// OctoPrint opens with odd parity, closes, and opens with none. Two odd opens in a row fail with EINVAL.
func TestPyserialCanOpenAsOctoPrintDoes(t *testing.T) {
	python := testkit.Tool(t, "/usr/bin/python3")
	if exec.Command(python, "-c", "import serial").Run() != nil {
		t.Skip("pyserial is not installed")
	}
	l := listen(t, device.ListenPTY)
	go func() {
		for host, err := l.Accept(); err == nil; host, err = l.Accept() {
			go func() { _, _ = io.Copy(host, host) }()
		}
	}()
	const script = `
import serial, sys, time
for _ in range(20):
    time.sleep(0.03)  # a person reconnects; an odd open during the pty's clean-up can fail
    serial.Serial(sys.argv[1], 115200, parity=serial.PARITY_ODD).close()
    with serial.Serial(sys.argv[1], 250000, timeout=20, exclusive=True) as port:
        port.write(b"N0 M110 N0*125\n")
        assert port.readline() == b"N0 M110 N0*125\n"
`
	if output, err := exec.Command(python, "-c", script, l.Addr()).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestThePTYIsClosedToStrangers(t *testing.T) {
	if mode := testkit.Must(os.Stat(listen(t, device.ListenPTY).Addr())).Mode().Perm(); mode != 0o660 && mode != 0o600 {
		t.Fatalf("mode is %o", mode)
	}
}

func TestClosingTheListenerEndsEverythingAndLeavesNoFiles(t *testing.T) {
	l := listen(t, device.ListenPTY)
	openClient(t, l.Addr())
	host := testkit.Must(l.Accept())
	l.Close()
	if _, err := host.Read(make([]byte, 1)); err == nil {
		t.Error("the host can still be read")
	}
	if _, err := l.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Accept gave %v", err)
	}
	if left := testkit.Must(os.ReadDir(filepath.Dir(l.Addr()))); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestOnlyAStaleNameIsReplaced(t *testing.T) {
	master, slave, err := pty.Open()
	testkit.Must(0, err)
	defer master.Close()
	defer slave.Close()
	for name, c := range map[string]struct {
		prepare func(path string) error
		refusal string
	}{
		"dangling link": {func(path string) error { return os.Symlink("/dev/pts/999999", path) }, ""},
		"our link after a crash, its number reused": {func(path string) error {
			return errors.Join(os.Symlink(slave.Name(), path), os.WriteFile(filepath.Join(filepath.Dir(path), ".printer.lock"), nil, 0o600))
		}, ""},
		"another program's pty": {func(path string) error { return os.Symlink(slave.Name(), path) }, "did not make"},
		"file":                  {func(path string) error { return os.WriteFile(path, []byte("notes"), 0o600) }, "a file of this name"},
		"folder":                {func(path string) error { return os.Mkdir(path, 0o700) }, "a file of this name"},
		"live daemon": {func(path string) error {
			l, err := device.ListenPTY(path)
			t.Cleanup(func() { l.Close() })
			return err
		}, "another gproxy"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "printer")
			testkit.Must(0, c.prepare(path))
			before := testkit.Must(os.Lstat(path))
			for range 2 { // a refusal must not make the name look like ours
				l, err := device.ListenPTY(path)
				if c.refusal == "" {
					client := openClient(t, testkit.Must(l, err).Addr())
					converse(t, client, testkit.Must(l.Accept()))
					client.Close()
					l.Close()
				} else if err == nil || !strings.Contains(err.Error(), c.refusal) || !os.SameFile(before, testkit.Must(os.Lstat(path))) {
					t.Fatalf("got %v, want %q and the name untouched", err, c.refusal)
				}
			}
		})
	}
}

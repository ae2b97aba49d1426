package device_test

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"gproxy/device"
	"gproxy/internal/testkit"
)

func TestABarePortIsLoopbackAndCarriesAController(t *testing.T) {
	for _, address := range []string{":0", "0", "127.0.0.1:0"} {
		l := testkit.Must(device.ListenTCP(address, nil))
		if !strings.HasPrefix(l.Addr(), "127.0.0.1:") {
			t.Errorf("%q listens on %s", address, l.Addr())
		}
		port := testkit.Must(device.Open(t.Context(), "tcp://"+l.Addr(), 0))
		host := testkit.Must(l.Accept())
		converse(t, port, host)
		port.Close()
		expectEOF(t, host)
		testkit.Must(0, errors.Join(host.Close(), l.Close()))
		if _, err := l.Accept(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("Accept gave %v", err)
		}
	}
}

func TestABadListenerIsRefused(t *testing.T) {
	for _, c := range []struct {
		address, want string
		allow         []string
	}{
		{"0.0.0.0:0", "list the addresses to allow", nil},
		{"[::]:0", "list the addresses to allow", nil},
		{":0", `"the-laptop"`, []string{"the-laptop"}},
		{":99999", "want host:port", nil},
	} {
		if _, err := device.ListenTCP(c.address, c.allow); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.address, err, c.want)
		}
	}
}

func TestOnlyAllowedAddressesGetIn(t *testing.T) {
	l := testkit.Must(device.ListenTCP(":0", []string{"127.0.0.2", "127.0.1.0/24"}))
	defer l.Close()
	from := func(address string) net.Conn {
		conn := testkit.Must((&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(address)}}).Dial("tcp", l.Addr()))
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	stranger := from("127.0.0.3")
	for _, address := range []string{"127.0.0.2", "127.0.1.7"} {
		client := from(address)
		converse(t, client, testkit.Must(l.Accept()))
	}
	if said := string(testkit.Must(io.ReadAll(stranger))); !strings.Contains(said, "does not allow hosts at 127.0.0.3") {
		t.Errorf("the stranger was told %q", said)
	}
}

func TestAWebPageCannotPostCommands(t *testing.T) {
	l := testkit.Must(device.ListenTCP(":0", nil))
	defer l.Close()
	browser := testkit.Must(net.Dial("tcp", l.Addr()))
	testkit.Must(io.WriteString(browser, "POST / HTTP/1.1\r\nContent-Length: 10\r\n\r\nM104 S300\n"))
	browser.Close()
	if got, err := io.ReadAll(testkit.Must(l.Accept())); err == nil || len(got) > 0 {
		t.Fatalf("read %q, %v", got, err)
	}
}

package device

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gproxy/device/mdns"
)

const dialTimeout = 5 * time.Second

type tcpPort struct{ polled }

func (tcpPort) Reset() error { return ErrNoDTR }

func dial(ctx context.Context, address string) (Port, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, errors.New("want tcp://host:port")
	}
	socket, err := mdns.Dialer{Timeout: dialTimeout}.DialContext(ctx, "tcp", address)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMissing, err)
	}
	return tcpPort{newPolled(socket.(*net.TCPConn))}, nil
}

type tcpListener struct {
	*net.TCPListener
	allowed []netip.Prefix
}

// ListenTCP waits for hosts at an address, where "8023" and ":8023" mean
// loopback. G-code has no passwords, so any other address needs a list of the
// addresses or networks that may connect.
func ListenTCP(address string, allow []string) (Listener, error) {
	allowed, err := parseAllowed(allow)
	if err != nil {
		return nil, err
	}
	full := address
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		full = "127.0.0.1:" + port
	}
	local, err := net.ResolveTCPAddr("tcp", full)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q, want host:port or :port: %w", address, err)
	}
	if !local.IP.IsLoopback() && len(allowed) == 0 {
		return nil, fmt.Errorf("listening on %s would let anyone on the network heat the machine; list the addresses to allow", address)
	}
	listener, err := net.ListenTCP("tcp", local)
	if err != nil {
		return nil, err
	}
	return tcpListener{listener, allowed}, nil
}

func parseAllowed(allow []string) (allowed []netip.Prefix, err error) {
	for _, entry := range allow {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(entry))
		if address, notOne := netip.ParseAddr(strings.TrimSpace(entry)); notOne == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("allowed address is %q, want one such as 192.168.1.20 or 192.168.1.0/24", entry)
		}
		allowed = append(allowed, prefix)
	}
	return allowed, nil
}

func (l tcpListener) Addr() string { return l.TCPListener.Addr().String() }

// admits takes an empty list as "this computer only".
func (l tcpListener) admits(peer netip.Addr) bool {
	peer = peer.Unmap().WithZone("")
	return len(l.allowed) == 0 && peer.IsLoopback() ||
		slices.ContainsFunc(l.allowed, func(p netip.Prefix) bool { return p.Contains(peer) })
}

func (l tcpListener) Accept() (*Host, error) {
	for {
		socket, err := l.AcceptTCP()
		if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) {
			time.Sleep(time.Second) // a flood of connections must not end a print
			continue
		} else if err != nil {
			return nil, err
		}
		peer := socket.RemoteAddr().(*net.TCPAddr).AddrPort()
		if l.admits(peer.Addr()) {
			return &Host{conn: &tcpHost{polled: newPolled(socket)}, Name: peer.String()}, nil
		}
		_, _ = io.WriteString(socket, "Error:gproxy does not allow hosts at "+peer.Addr().Unmap().String()+"\n")
		_ = socket.Close()
	}
}

// tcpHost is a host on a socket. Any web page can make a browser post lines of
// its choosing to a loopback port, so a connection that opens like HTTP is cut off.
type tcpHost struct {
	polled
	opening []byte // the first few bytes
}

const openingBytes = len("OPTIONS /")

var browserOpening = regexp.MustCompile(`^([A-Z]{3,7} /|\x16\x03)`)

var errBrowser = errors.New("the peer speaks HTTP, not G-code")

func (h *tcpHost) Read(p []byte) (int, error) {
	n, err := h.polled.Read(p)
	if len(h.opening) < openingBytes {
		h.opening = append(h.opening, p[:min(n, openingBytes)]...)
		if browserOpening.Match(h.opening) {
			_ = h.Close()
			return 0, errBrowser
		}
	}
	return n, err
}

package mdns

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/pion/mdns/v2"
	"golang.org/x/net/ipv4"
)

// onLoopback returns a Dialer that asks nobody beyond this computer, and the port of a listener there.
func onLoopback(t *testing.T) (Dialer, string) {
	loopback, err := net.InterfaceByName("lo")
	if err != nil {
		t.Skip(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	noDNS := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no DNS") }}
	return Dialer{Timeout: time.Minute, interfaces: []net.Interface{*loopback}, resolver: noDNS}, port
}

func TestALocalNameIsFoundByMulticast(t *testing.T) {
	dialer, port := onLoopback(t)
	socket, err := net.ListenPacket("udp4", mdns.DefaultAddressIPv4)
	if err != nil {
		t.Skip(err)
	}
	responder, err := mdns.NewServer(ipv4.NewPacketConn(socket), nil,
		mdns.WithInterfaces(dialer.interfaces...), mdns.WithIncludeLoopback(true), mdns.WithLocalNames("gproxy-test.local"))
	if err != nil {
		t.Fatal(err)
	}
	defer responder.Close()
	for _, host := range []string{"gproxy-test.local", "Gproxy-Test.LOCAL.", "localhost", "127.0.0.1"} {
		conn, err := dialer.DialContext(t.Context(), "tcp", net.JoinHostPort(host, port))
		if err != nil {
			t.Fatalf("%s: %v", host, err)
		}
		_ = conn.Close()
	}
}

func TestANameThatNobodyAnswersToIsAFailureToDial(t *testing.T) {
	dialer, port := onLoopback(t)
	dialer.Timeout = 100 * time.Millisecond
	_, err := dialer.DialContext(t.Context(), "tcp", "gproxy-absent.local:"+port)
	if op, ok := errors.AsType[*net.OpError](err); !ok || op.Op != "dial" || !strings.Contains(err.Error(), "gproxy-absent.local by DNS or by mDNS") {
		t.Error(err)
	}
}

// Package mdns connects to hosts by name, including names such as homeassistant.local.
// Those are answered by multicast DNS, which a Go program without cgo does not otherwise ask.
package mdns

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/pion/logging"
	"github.com/pion/mdns/v2"
	"golang.org/x/net/ipv4"
)

// lookUpTimeout allows for three questions, a second apart.
const lookUpTimeout = 3 * time.Second

// Dialer is a net.Dialer that knows .local names.
type Dialer struct {
	// Timeout bounds the look-up and the connection together.
	Timeout time.Duration

	// For tests; nil means every interface, and the system's resolver.
	interfaces []net.Interface
	resolver   *net.Resolver
}

// DialContext is net.Dialer's.
func (d Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	host, port, _ := net.SplitHostPort(address) // the net.Dialer will say what is wrong with it
	name, dialer := strings.TrimSuffix(strings.ToLower(host), "."), net.Dialer{Resolver: d.resolver}
	if !strings.HasSuffix(name, ".local") {
		return dialer.DialContext(ctx, network, address)
	}
	found, err := d.lookUp(ctx, name)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: err}
	}
	if found.IsValid() {
		address = net.JoinHostPort(found.String(), port)
	}
	return dialer.DialContext(ctx, network, address)
}

// lookUp returns no address if the system knows the name first, as from /etc/hosts or an office's DNS.
func (d Dialer) lookUp(ctx context.Context, name string) (netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	system := make(chan error, 1)
	go func() {
		_, err := d.resolver.LookupHost(ctx, name)
		system <- err
		if err == nil {
			cancel()
		}
	}()
	found, err := d.ask(ctx, name)
	if err == nil || <-system == nil {
		return found, nil
	}
	return found, fmt.Errorf("cannot find %s by DNS or by mDNS: %w", name, err)
}

func (d Dialer) ask(ctx context.Context, name string) (netip.Addr, error) {
	// A multicast address is bound so that the system's own responder can share it.
	socket, err := net.ListenPacket("udp4", mdns.DefaultAddressIPv4)
	if err != nil {
		return netip.Addr{}, err
	}
	defer socket.Close()
	querier, err := mdns.NewServer(ipv4.NewPacketConn(socket), nil, mdns.WithInterfaces(d.interfaces...), mdns.WithIncludeLoopback(true),
		mdns.WithLoggerFactory(&logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}))
	if err != nil {
		return netip.Addr{}, err
	}
	defer querier.Close()
	if _, found, err := querier.QueryAddr(ctx, name); err == nil {
		return found.Unmap(), nil
	}
	return netip.Addr{}, errors.New("nothing on this network answers to it")
}

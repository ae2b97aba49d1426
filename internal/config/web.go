package config

import (
	"net"
	"strings"
)

// The values of --http that are not addresses.
const (
	HTTPAuto = "auto"
	HTTPOff  = "off"
)

// Web says where the page is served, and to whom.
type Web struct {
	Address   string   `name:"http" default:"auto" placeholder:"ADDR" help:"The page's address: HOST:PORT, a PORT on loopback, auto for loopback's first free port from 8470, or off. Off loopback it needs a token."`
	TokenFile string   `name:"http-token-file" type:"path" placeholder:"FILE" help:"A file that holds the page's token. Default: the token in GPROXY_HTTP_TOKEN."`
	Hosts     []string `name:"http-hosts" placeholder:"NAME" help:"Other names under which the page is opened, such as a reverse proxy's. Needs a token."`
}

// Check returns the first setting that cannot be used.
func (w *Web) Check() error {
	if w.Address == HTTPAuto || w.Address == HTTPOff {
		return nil
	}
	_, port, _ := net.SplitHostPort(w.HostPort()) // on an error the port is empty
	if !isPort(port) {
		return Invalid("http", w.Address, "HOST:PORT, PORT, auto or off")
	}
	return nil
}

// HostPort returns the address to listen on, which for HTTPAuto is the first to try.
func (w *Web) HostPort() string {
	switch {
	case w.Address == HTTPAuto:
		return "127.0.0.1:8470"
	case !strings.Contains(w.Address, ":"):
		return "127.0.0.1:" + w.Address
	}
	return w.Address
}

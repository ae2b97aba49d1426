package web

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"gproxy/internal/config"
)

const (
	tokenVariable = "GPROXY_HTTP_TOKEN"
	// With --http auto, each daemon on a computer takes the next free port of this many.
	autoPorts     = 100
	minTokenBytes = 8
	shutdownGrace = time.Second
)

//go:embed page
var pageFiles embed.FS

// Page is the listener of the page and its API.
type Page struct {
	listener net.Listener
	guard    guard
}

// Listen binds the page's address. It returns nil for --http off.
func Listen(cfg config.Web) (*Page, error) {
	if cfg.Address == config.HTTPOff {
		return nil, nil
	}
	token, err := readToken(cfg)
	if err != nil {
		return nil, err
	}
	address, err := net.ResolveTCPAddr("tcp", cfg.HostPort())
	if err != nil {
		return nil, fmt.Errorf("--http %s: %w", cfg.Address, err)
	}
	exposed := !address.IP.IsLoopback()
	if token == "" && (exposed || len(cfg.Hosts) > 0) {
		what := "--http " + cfg.Address
		if !exposed {
			what = "--http-hosts"
		}
		return nil, fmt.Errorf("%s lets other computers control the machine, so it needs a token: set --http-token-file or %s", what, tokenVariable)
	}
	listener, err := bind(address, cfg.Address == config.HTTPAuto)
	if err != nil {
		return nil, fmt.Errorf("--http %s: %w", cfg.Address, err)
	}
	return &Page{listener, newGuard(token, exposed, cfg.Hosts)}, nil
}

func readToken(cfg config.Web) (string, error) {
	token, err := config.ReadSecret("http-token-file", cfg.TokenFile, tokenVariable)
	if err != nil {
		return "", err
	}
	token = strings.TrimSpace(token)
	unfit := func(r rune) bool { return r < ' ' || r > '~' } // for an HTTP header
	if token != "" && (len(token) < minTokenBytes || strings.ContainsFunc(token, unfit)) {
		return "", fmt.Errorf("the page's token is too short or not plain ASCII, want one line of at least %d characters", minTokenBytes)
	}
	return token, nil
}

// bind listens on address or, if any port will do, on the first free one from there.
func bind(address *net.TCPAddr, anyPort bool) (net.Listener, error) {
	if !anyPort {
		return net.ListenTCP("tcp", address)
	}
	for port := address.Port; port < address.Port+autoPorts; port++ {
		if listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: address.IP, Port: port}); err == nil {
			return listener, nil
		}
	}
	return net.ListenTCP("tcp", &net.TCPAddr{IP: address.IP})
}

// URL is where to open the page. It never holds the token.
func (p *Page) URL() string {
	address := p.listener.Addr().(*net.TCPAddr)
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		name, _ := os.Hostname()
		host = cmp.Or(name, "localhost")
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port)) + "/"
}

// Close frees the address of a Page that will not be served.
func (p *Page) Close() error { return p.listener.Close() }

// Serve serves the page and api, behind the guards, until ctx ends.
func (p *Page) Serve(ctx context.Context, api http.Handler) error {
	files, err := fs.Sub(pageFiles, "page")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/", withTypes(http.FileServerFS(files)))
	mux.Handle("/api/", p.guard.callers(api))
	return Serve(ctx, p.listener, p.guard.hosts(mux))
}

// pageTypes spare reading the system's table of types, which takes a third of a megabyte for good.
var pageTypes = map[string]string{
	"": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

func withTypes(files http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if contentType, known := pageTypes[path.Ext(r.URL.Path)]; known {
			w.Header().Set("Content-Type", contentType)
		}
		files.ServeHTTP(w, r)
	})
}

// Serve serves handler on listener until ctx ends. Live streams then send
// their last events, for which it waits a second at most.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(io.Discard, "", 0), // its plain lines would break a JSON log
	}
	var err error
	stopped := make(chan struct{})
	go func() { err = server.Serve(listener); close(stopped) }()
	select {
	case <-stopped:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(grace); errors.Is(err, context.DeadlineExceeded) {
		_ = server.Close()
	}
	<-stopped // the listener is closed only once Serve has returned
	return nil
}

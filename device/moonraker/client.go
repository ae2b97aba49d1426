// Package moonraker is a client of Moonraker, the web API in front of Klipper.
package moonraker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gproxy/device/mdns"
)

const (
	// DefaultPort is Moonraker's own.
	DefaultPort = "7125"

	// replyTimeout is for requests that wait for nothing on the printer.
	replyTimeout  = 10 * time.Second
	maxReplyBytes = 4 << 20
)

// Errors that a Client's can be compared with.
var (
	ErrUnauthorized = errors.New("unauthorized")
	ErrNoKlipper    = errors.New("Klipper is not connected to Moonraker")
)

// Error is a refusal by Moonraker, or by Klipper through it.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("%.300s (%d)", Headline(e.Message), e.Code) }

// Headline leaves out the paragraphs of advice that follow Klipper's messages.
func Headline(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return line
}

// Is reports what the code means.
func (e *Error) Is(target error) bool {
	return target == ErrUnauthorized && e.Code == http.StatusUnauthorized || target == ErrNoKlipper && e.Code == http.StatusServiceUnavailable
}

// Client talks to one Moonraker. It is safe for concurrent use.
type Client struct {
	address string
	header  http.Header
	http    *http.Client
}

// NewClient returns a Client of HOST:PORT. The key is empty for one of Moonraker's trusted clients.
func NewClient(address, apiKey string) *Client {
	c := &Client{address: address, header: http.Header{"User-Agent": {"gproxy"}}, http: &http.Client{
		// With no proxy and no redirect, the key goes only where it was meant to.
		Transport:     &http.Transport{DialContext: mdns.Dialer{Timeout: replyTimeout}.DialContext, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if apiKey != "" {
		c.header.Set("X-Api-Key", apiKey)
	}
	return c
}

// Server is what Moonraker says of itself.
type Server struct {
	Version    string   `json:"moonraker_version"`
	Components []string `json:"components"`
}

// Server answers whether or not Klipper is there.
func (c *Client) Server(ctx context.Context) (server Server, err error) {
	err = c.get(ctx, "/server/info", nil, &server)
	if err == nil && len(server.Components) == 0 {
		err = errors.New("what answers is not Moonraker")
	}
	return server, err
}

// Klipper is what Klipper says of itself.
type Klipper struct {
	State   KlipperState `json:"state"`
	Message string       `json:"state_message"`
	Version string       `json:"software_version"`
}

// Klipper returns ErrNoKlipper while it is stopped or restarting.
func (c *Client) Klipper(ctx context.Context) (klipper Klipper, err error) {
	err = c.get(ctx, "/printer/info", nil, &klipper)
	// Moonraker has no such path until Klipper has first connected.
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Code == http.StatusNotFound {
		return klipper, ErrNoKlipper
	}
	return klipper, err
}

// These return when Klipper has run the command, and a heat-up that it waits for can take minutes.

// Start prints a file in the gcodes folder. Klipper drops a paused print for it.
func (c *Client) Start(ctx context.Context, name string) error {
	return c.post(ctx, "/printer/print/start", map[string]string{"filename": name})
}

// Pause runs the printer's PAUSE.
func (c *Client) Pause(ctx context.Context) error { return c.post(ctx, "/printer/print/pause", nil) }

// Resume runs the printer's RESUME.
func (c *Client) Resume(ctx context.Context) error { return c.post(ctx, "/printer/print/resume", nil) }

// Cancel runs the printer's CANCEL_PRINT.
func (c *Client) Cancel(ctx context.Context) error { return c.post(ctx, "/printer/print/cancel", nil) }

// Cool switches every heater off.
func (c *Client) Cool(ctx context.Context) error {
	return c.post(ctx, "/printer/gcode/script", map[string]string{"script": "TURN_OFF_HEATERS"})
}

// RestartFirmware is the way out of a shutdown.
func (c *Client) RestartFirmware(ctx context.Context) error {
	return c.post(ctx, "/printer/firmware_restart", nil)
}

func (c *Client) get(ctx context.Context, path string, query url.Values, result any) error {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	return c.decode(c.request(ctx, http.MethodGet, path, query, nil), &struct{ Result any }{result})
}

func (c *Client) post(ctx context.Context, path string, arguments map[string]string) error {
	body := []byte("{}")
	if arguments != nil {
		body, _ = json.Marshal(arguments) // strings always encode
	}
	request := c.request(ctx, http.MethodPost, path, nil, bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	return c.decode(request, new(any))
}

func (c *Client) request(ctx context.Context, method, path string, query url.Values, body io.Reader) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, method, "", body) // the method is one of ours
	request.URL, request.Header = &url.URL{Scheme: "http", Host: c.address, Path: path, RawQuery: query.Encode()}, c.header.Clone()
	return request
}

func (c *Client) decode(request *http.Request, reply any) error {
	body, err := c.open(request)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := json.NewDecoder(io.LimitReader(body, maxReplyBytes)).Decode(reply); err != nil {
		return fmt.Errorf("the reply to %s is not Moonraker's: %w", request.URL.Path, err)
	}
	return nil
}

// open returns the body of a request that has succeeded.
func (c *Client) open(request *http.Request) (io.ReadCloser, error) {
	response, err := c.http.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which says no more than the caller can
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	var reply struct{ Error Error }
	_ = json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(&reply) // a web server in front may answer in HTML
	return nil, &Error{response.StatusCode, cmp.Or(strings.TrimSpace(reply.Error.Message), http.StatusText(response.StatusCode))}
}

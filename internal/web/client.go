package web

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"gproxy/internal/status"
)

// ErrNoDaemon means that nothing answers on the socket.
var ErrNoDaemon = errors.New("no daemon is running")

// Client talks to a daemon's API on its unix socket. A refusal comes back as
// an error with the daemon's own words.
type Client struct {
	// Header is sent with every request.
	Header http.Header

	http http.Client
}

// NewClient does not connect until it is used.
func NewClient(socketPath string) *Client {
	return &Client{Header: http.Header{}, http: http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, "unix", socketPath)
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
				err = fmt.Errorf("%w at %s", ErrNoDaemon, socketPath)
			}
			return conn, err
		},
	}}}
}

// State returns the machine's state.
func (c *Client) State(ctx context.Context) (status.State, error) {
	var state status.State
	err := c.call(ctx, http.MethodGet, "state", nil, &state)
	return state, err
}

// Command runs a command, as status.Machine does.
func (c *Client) Command(ctx context.Context, name, payload string) error {
	return c.call(ctx, http.MethodPost, "commands/"+url.PathEscape(name), strings.NewReader(payload), nil)
}

// Upload streams a file to the daemon, which dry-runs it. If report is not
// nil, the dry run's report is decoded into it.
func (c *Client) Upload(ctx context.Context, name string, content io.Reader, report any) (status.Upload, error) {
	upload := status.Upload{Report: report}
	// The daemon would only refuse it after copying that much.
	if file, ok := content.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > status.MaxUploadBytes {
			return upload, fileTooLarge(name, status.MaxUploadBytes)
		}
	}
	// NopCloser, because the transport would close the caller's file.
	err := c.call(ctx, http.MethodPost, "uploads?name="+url.QueryEscape(name), io.NopCloser(content), &upload)
	return upload, err
}

// Start runs an upload.
func (c *Client) Start(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodPost, "uploads/"+url.PathEscape(id)+"/start", nil, nil)
}

// Remove deletes an upload, once it has stopped running.
func (c *Client) Remove(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, "uploads/"+url.PathEscape(id), nil, nil)
}

// Follow opens the live stream. It misses no event that happens after it returns.
func (c *Client) Follow(ctx context.Context) (*Feed, error) {
	body, err := c.open(ctx, http.MethodGet, "live", nil)
	if err != nil {
		return nil, err
	}
	return newFeed(body), nil
}

func (c *Client) call(ctx context.Context, method, path string, content io.Reader, result any) error {
	body, err := c.open(ctx, method, path, content)
	if err != nil {
		return err
	}
	defer body.Close()
	if result == nil {
		return nil
	}
	return json.NewDecoder(body).Decode(result)
}

func (c *Client) open(ctx context.Context, method, path string, content io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://localhost/api/"+path, content)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, c.Header)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the made-up URL
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := failure{Error: "the daemon answered " + response.Status}
	_ = json.NewDecoder(response.Body).Decode(&refusal) // the status stands if there are no words
	return nil, errors.New(refusal.Error)
}

// Update is one message of the live stream. Exactly one field is set.
type Update struct {
	State *status.State
	Risk  *status.Risk
	Event *status.Event
}

// Feed is an open live stream.
type Feed struct {
	io.Closer
	lines *bufio.Scanner
}

func newFeed(body io.ReadCloser) *Feed {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, 1<<20)
	return &Feed{body, lines}
}

// errDaemonStopped ends a Feed.
var errDaemonStopped = errors.New("the daemon stopped")

// Next waits for the next update. The first is the state, and every event
// comes after the state at its time.
func (f *Feed) Next() (Update, error) {
	var update Update
	var target any
	for f.lines.Scan() {
		switch field, value, _ := strings.Cut(f.lines.Text(), ": "); {
		case field == "event":
			target = map[string]any{"state": &update.State, "risk": &update.Risk, "event": &update.Event}[value]
		case field == "data" && target != nil:
			err := json.Unmarshal([]byte(value), target)
			return update, err
		}
	}
	if err := f.lines.Err(); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return Update{}, err
	}
	return Update{}, errDaemonStopped
}

package moonraker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// message is one of JSON-RPC's replies or notifications.
type message struct {
	Method string
	Params []json.RawMessage
	Error  *Error
	Result *struct {
		Eventtime float64
		Status    map[string]json.RawMessage
	}
}

// Watch calls see with the printer's Status, and again whenever that changes, which
// is up to four times a second. It returns when Moonraker or Klipper goes away or
// restarts. For a Klipper that is not Ready, see is called once, and the error is nil.
func (c *Client) Watch(ctx context.Context, see func(Status)) error {
	klipper, err := c.Klipper(ctx)
	if err != nil {
		return err
	}
	status := Status{Klipper: klipper}
	if klipper.State != Ready {
		see(status)
		return nil
	}
	socket, err := c.subscribe(ctx)
	if err != nil {
		return err
	}
	defer socket.CloseNow() //nolint:errcheck // there is nothing left to say
	// Klipper's clock is among the fields, so silence means that the subscription or the link is gone.
	reminder := time.AfterFunc(replyTimeout/2, func() { _ = askForStatus(ctx, socket) }) // read meets any error
	defer reminder.Stop()
	for subscribed := false; ; {
		m, err := read(ctx, socket)
		if err != nil {
			return err
		}
		changed, err := status.apply(m, subscribed)
		if err != nil {
			return err
		}
		if changed {
			subscribed = true
			reminder.Reset(replyTimeout / 2)
			see(status)
		}
	}
}

func (c *Client) subscribe(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	address := url.URL{Scheme: "ws", Host: c.address, Path: "/websocket"}
	socket, _, err := websocket.Dial(ctx, address.String(), &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: c.header}) //nolint:bodyclose // Dial does
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(maxReplyBytes)
	if err := askForStatus(ctx, socket); err != nil {
		_ = socket.CloseNow()
		return nil, err
	}
	return socket, nil
}

func askForStatus(ctx context.Context, socket *websocket.Conn) error {
	return wsjson.Write(ctx, socket, map[string]any{
		"jsonrpc": "2.0", "id": 1, "method": "printer.objects.subscribe", "params": map[string]any{"objects": subscription()},
	})
}

func read(ctx context.Context, socket *websocket.Conn) (m message, err error) {
	waiting, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	_, data, err := socket.Read(waiting)
	switch {
	case err == nil:
		return m, json.Unmarshal(data, &m)
	case errors.Is(waiting.Err(), context.DeadlineExceeded):
		return m, fmt.Errorf("it has said nothing for %v", replyTimeout)
	}
	return m, errors.New("the connection has closed")
}

// apply reports whether a message has changed the Status. Until the reply to the subscription, there is no whole one to change.
func (s *Status) apply(m message, subscribed bool) (changed bool, err error) {
	switch {
	case m.Error != nil:
		return false, m.Error
	case m.Result != nil:
		s.AtS = m.Result.Eventtime
		return true, s.update(m.Result.Status)
	case m.Method == "notify_klippy_disconnected":
		return false, ErrNoKlipper
	case m.Method == "notify_status_update" && subscribed && len(m.Params) == 2:
		var changes map[string]json.RawMessage
		if err := errors.Join(json.Unmarshal(m.Params[0], &changes), json.Unmarshal(m.Params[1], &s.AtS)); err != nil {
			return false, err
		}
		return true, s.update(changes)
	}
	return false, nil
}

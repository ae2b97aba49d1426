package moonrakertest

import (
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// reportEvery is quicker than Klipper's quarter of a second, so that tests are.
const reportEvery = 10 * time.Millisecond

// socket is one subscriber.
type socket struct {
	wanted map[string][]string
	told   map[string]fields
	outage chan Outage
}

func (c *socket) cut(away Outage) {
	if away != None && len(c.outage) == 0 {
		c.outage <- away
	}
}

// changes returns the fields that the subscriber has not been told. Those of a missing object are null.
func (c *socket) changes(objects map[string]fields) map[string]fields {
	changes := map[string]fields{}
	for object, names := range c.wanted {
		for _, name := range names {
			if old, told := c.told[object][name]; !told || old != objects[object][name] {
				for _, into := range []map[string]fields{changes, c.told} {
					if into[object] == nil {
						into[object] = fields{}
					}
					into[object][name] = objects[object][name]
				}
			}
		}
	}
	return changes
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer conn.CloseNow() //nolint:errcheck // a test's client may have gone
	var request struct {
		ID     any
		Method string
		Params struct{ Objects map[string][]string }
	}
	if wsjson.Read(r.Context(), conn, &request) != nil || request.Method != "printer.objects.subscribe" {
		return
	}
	c := &socket{wanted: request.Params.Objects, told: map[string]fields{}, outage: make(chan Outage, 1)}
	s.locked(func() {
		s.sockets[c] = struct{}{}
		c.cut(s.away)
	})
	defer s.locked(func() { delete(s.sockets, c) })
	s.report(conn.CloseRead(r.Context()), conn, c, request.ID)
}

func (s *Server) report(ctx context.Context, conn *websocket.Conn, c *socket, id any) {
	for first := true; ; first = false {
		message := fields{"jsonrpc": "2.0"}
		s.locked(func() {
			switch atS, changes := s.tick(), c.changes(s.objects); {
			case len(c.outage) > 0:
				message["method"] = "notify_klippy_disconnected"
			case first:
				message["id"], message["result"] = id, fields{"eventtime": atS, "status": changes}
			default:
				message["method"], message["params"] = "notify_status_update", []any{changes, atS}
			}
		})
		isLast := message["method"] == "notify_klippy_disconnected"
		if isLast && <-c.outage == NoMoonraker || wsjson.Write(ctx, conn, message) != nil || isLast {
			return
		}
		time.Sleep(reportEvery)
	}
}

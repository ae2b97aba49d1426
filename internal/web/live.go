package web

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"time"

	"gproxy/internal/status"
)

const (
	maxStreams   = 64
	liveInterval = 250 * time.Millisecond
	// A reader that takes nothing for this long is dropped. It starts afresh when it returns.
	writeTimeout = 30 * time.Second
	// heartbeatInterval lets a page tell a quiet machine from a frozen daemon or a dead network within 5 s.
	heartbeatInterval = 1250 * time.Millisecond
)

// live streams state, risk, events and, with ?path, the path and the board, as server-sent events.
func (a *API) live(w http.ResponseWriter, r *http.Request) {
	select {
	case a.streams <- struct{}{}:
		defer func() { <-a.streams }()
	default:
		refuse(w, http.StatusServiceUnavailable, fmt.Errorf("%d live streams are open, which is the limit", maxStreams))
		return
	}
	// The subscription outlives the request's context, to pass on a shutdown's last events.
	subscription, unsubscribe := context.WithCancel(context.Background())
	defer unsubscribe()
	events := a.machine.Subscribe(subscription)

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the stream back
	s := &stream{w: w, machine: a.machine, journal: a.journal, sent: map[string][]byte{}, withPath: r.URL.Query().Has("path")}
	s.run(r.Context(), events)
}

// stream is one reader's view of the machine. It sends only what has changed.
type stream struct {
	w       http.ResponseWriter
	machine status.Machine
	journal *journal
	pending bytes.Buffer
	sent    map[string][]byte

	withPath, pathSent bool
	epoch              int64
	offset, layer      int
}

func (s *stream) run(ctx context.Context, events <-chan status.Event) {
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()
	changed := s.machine.Changed()
	var rested <-chan time.Time // set in place of changed while a change waits its turn
	s.addChanges()
	for s.flush() == nil {
		select {
		case <-changed:
			changed, rested = nil, time.After(liveInterval)
		case <-rested:
			changed, rested = s.machine.Changed(), nil
			s.addChanges()
		case event, open := <-events:
			if !open {
				return
			}
			s.addEvent(event)
		case <-heartbeat.C:
			s.addChanges() // which a machine that is stuck does not return from
			s.pending.WriteString(":\n\n")
		case <-ctx.Done():
			for len(events) > 0 {
				s.addEvent(<-events)
			}
			_ = s.flush()
			return
		}
	}
}

// addEvent sends the state first, so that a reader who stops at job_done has the job's last figures.
func (s *stream) addEvent(event status.Event) {
	s.addIfChanged("state", s.machine.State())
	s.add("event", event)
}

func (s *stream) addChanges() {
	s.addIfChanged("state", s.machine.State())
	s.addIfChanged("risk", s.machine.Risk())
	if s.withPath {
		s.addIfChanged("board", s.journal.read())
		s.addPath()
	}
}

func (s *stream) addIfChanged(kind string, value any) {
	if data, err := json.Marshal(value); err == nil && !bytes.Equal(data, s.sent[kind]) {
		s.sent[kind] = data
		s.add(kind, json.RawMessage(data))
	}
}

func (s *stream) add(kind string, value any) {
	if data, err := json.Marshal(value); err == nil {
		fmt.Fprintf(&s.pending, "event: %s\ndata: %s\n\n", kind, data)
	}
}

// pathUpdate continues the path or, with Restart, replaces it. A print's path is one layer, and those below it stay.
type pathUpdate struct {
	Restart bool    `json:"restart"`
	Points  []byte  `json:"points"`
	Outline []byte  `json:"outline,omitempty"`
	Layer   int     `json:"layer,omitempty"`
	ZMM     float64 `json:"z,omitempty"`
}

// addPath first sends the layers that have been finished since it last did.
func (s *stream) addPath() {
	path := s.machine.Path(s.epoch, s.offset)
	restart := !s.pathSent || path.Epoch != s.epoch
	if path.Layer.Number < s.layer {
		s.layer = 0 // a new print
	}
	for _, layer := range path.Below {
		if restart && layer.Number >= s.layer {
			s.addPoints(pathUpdate{Restart: true, Layer: layer.Number, ZMM: layer.ZMM}, layer.Points)
		}
	}
	if restart {
		s.addPoints(pathUpdate{Restart: true, Outline: pack(path.Outline), Layer: path.Layer.Number, ZMM: path.Layer.ZMM}, path.Points)
	} else if len(path.Points) > 0 {
		s.addPoints(pathUpdate{}, path.Points)
	}
	s.pathSent, s.epoch, s.offset, s.layer = true, path.Epoch, path.Next, path.Layer.Number
}

// addPoints sends a long path in pieces, so that a browser costs the daemon little memory.
func (s *stream) addPoints(update pathUpdate, points []status.Point) {
	const piecePoints = 2048
	for {
		count := min(len(points), piecePoints)
		update.Points, points = pack(points[:count]), points[count:]
		s.add("path", update)
		err := s.flush() // a connection that fails stays broken, so run finds out
		if err != nil || len(points) == 0 {
			return
		}
		update = pathUpdate{}
	}
}

const packedPointBytes = 10

// pack writes each point as little-endian float32 X and Y, its kind and its
// risk, which costs a Pi far less than formatting numbers.
func pack(points []status.Point) []byte {
	packed := make([]byte, 0, packedPointBytes*len(points))
	for _, p := range points {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(p.X))
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(p.Y))
		packed = append(packed, byte(p.Kind), p.Risk)
	}
	return packed
}

func (s *stream) flush() error {
	if s.pending.Len() == 0 {
		return nil
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // every real connection supports it
	if _, err := s.pending.WriteTo(s.w); err != nil {
		return err
	}
	return control.Flush()
}

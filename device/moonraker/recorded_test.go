package moonraker

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"gproxy/device/moonraker/moonrakertest"
)

const recording = "testdata/recorded.jsonl"

var realAddress = flag.String("record", "", "HOST:PORT of a real Moonraker to record, with an idle Klipper that may be restarted, "+
	"no trusted clients and its key in GPROXY_MOONRAKER_API_KEY")

// exchange is a request and its reply, or Klipper's objects once they have reached a state.
type exchange struct {
	Asked string `json:"asked"`
	Code  int    `json:"code,omitempty"`
	Reply any    `json:"reply"`
}

// conversation is the same for the real programs and for the stand-in.
type conversation struct {
	t         *testing.T
	client    *Client
	transport http.RoundTripper
	standIn   *moonrakertest.Server // nil while recording
	socket    *websocket.Conn
	objects   map[string]map[string]any
	exchanges []exchange
}

func (c *conversation) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.transport.RoundTrip(request)
	if err != nil || response.StatusCode == http.StatusSwitchingProtocols {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	e := exchange{request.Method + " " + request.URL.RequestURI(), response.StatusCode, string(body)}
	_ = json.Unmarshal(body, &e.Reply) // a file stays text
	c.exchanges = append(c.exchanges, e)
	return response, err
}

func (c *conversation) want(err, target error) {
	c.t.Helper()
	if !errors.Is(err, target) {
		c.t.Fatalf("got %v, want %v", err, target)
	}
}

func (c *conversation) refused(err error) {
	c.t.Helper()
	if !errors.As(err, new(*Error)) {
		c.t.Fatalf("got %v, want a refusal", err)
	}
}

// until follows the subscription until a field has a value.
func (c *conversation) until(object, field string, value any) {
	for c.objects[object][field] != value {
		m, err := read(c.t.Context(), c.socket)
		c.want(err, nil)
		changes := map[string]json.RawMessage{}
		if m.Result != nil {
			changes = m.Result.Status
		} else if m.Method == "notify_status_update" {
			c.want(json.Unmarshal(m.Params[0], &changes), nil)
		}
		for name, fields := range changes {
			merged := maps.Clone(c.objects[name])
			c.want(json.Unmarshal(fields, &merged), nil)
			c.objects[name] = merged
		}
	}
	e := exchange{Asked: fmt.Sprintf("until %s.%s is %v", object, field, value)}
	text, _ := json.Marshal(c.objects)
	c.want(json.Unmarshal(text, &e.Reply), nil)
	c.exchanges = append(c.exchanges, e)
}

func (c *conversation) connect() {
	var err error
	c.socket, err = c.client.subscribe(c.t.Context())
	c.want(err, nil)
	c.objects = map[string]map[string]any{}
	c.until("print_stats", "state", "standby")
}

func (c *conversation) upload(name, content string) error {
	_, err := c.client.Upload(c.t.Context(), name, io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))))
	return err
}

// print starts a file. The real Klipper goes on with it by itself, and the stand-in has to be told.
func (c *conversation) print(name, content string, tell func(*moonrakertest.Server)) {
	c.want(c.upload(name, content), nil)
	c.want(c.client.Start(c.t.Context(), name), nil)
	if c.standIn != nil {
		tell(c.standIn)
	}
}

func (c *conversation) files() {
	const name, content = "Größe 100% #1.gcode", "G4 P1\n"
	ctx := c.t.Context()
	c.want(c.upload(name, content), nil)
	file, err := c.client.Download(ctx, name)
	c.want(err, nil)
	if got, _ := io.ReadAll(file); string(got) != content {
		c.t.Errorf("downloaded %q", got)
	}
	_, err = c.client.Processors(ctx, name)
	c.want(err, nil)
	_, err = c.client.Processors(ctx, "absent.gcode")
	c.refused(err)
	_, err = c.client.Download(ctx, "absent.gcode")
	c.refused(err)
	c.refused(c.client.Start(ctx, "absent.gcode"))
}

func (c *conversation) prints() {
	ctx, long := c.t.Context(), "M140 S30\n"+strings.Repeat("G4 P200\n", 300)
	c.print("long.gcode", long, func(s *moonrakertest.Server) { s.Set("heater_bed", map[string]any{"target": 30.0}) })
	c.until("heater_bed", "target", 30.0)
	c.refused(c.upload("long.gcode", long))
	c.refused(c.client.Start(ctx, "long.gcode"))
	for _, step := range []struct{ action, state string }{{"pause", "paused"}, {"resume", "printing"}, {"cancel", "cancelled"}} {
		c.want(c.client.post(ctx, "/printer/print/"+step.action, nil), nil)
		c.until("print_stats", "state", step.state)
	}
	c.want(c.client.Cool(ctx), nil)
	c.until("heater_bed", "target", 0.0)

	c.print("short.gcode", "G4 P1\n", (*moonrakertest.Server).Finish)
	c.until("print_stats", "state", "complete")
	c.print("unhomed.gcode", "G1 X5\n", func(s *moonrakertest.Server) { s.Fail("Must home axis first: 5.000 0.000 0.000 [0.000]") })
	c.until("print_stats", "state", "error")
}

func (c *conversation) shutdown() {
	ctx := c.t.Context()
	c.want(c.client.post(ctx, "/printer/emergency_stop", nil), nil)
	c.until("webhooks", "state", "shutdown")
	_, err := c.client.Klipper(ctx)
	c.want(err, nil)
	c.want(c.client.RestartFirmware(ctx), nil)
	for err == nil {
		var m message
		m, err = read(ctx, c.socket)
		if err == nil {
			_, err = new(Status).apply(m, true)
		}
	}
	c.want(err, ErrNoKlipper)
	if c.standIn != nil {
		c.standIn.SetOutage(moonrakertest.NoKlipper)
	}
	_, err = c.client.Klipper(ctx)
	c.want(err, ErrNoKlipper)
	if c.standIn != nil {
		c.standIn.SetOutage(moonrakertest.None)
	}
	for said := len(c.exchanges); ; time.Sleep(100 * time.Millisecond) {
		c.exchanges = c.exchanges[:said]
		if klipper, _ := c.client.Klipper(ctx); klipper.State == Ready {
			break
		}
	}
	c.connect()
}

func converse(t *testing.T, address, key string, standIn *moonrakertest.Server) []exchange {
	c := &conversation{t: t, client: NewClient(address, key), standIn: standIn}
	stranger := NewClient(address, "wrong")
	c.transport, c.client.http.Transport, stranger.http.Transport = c.client.http.Transport, c, c
	_, err := stranger.Server(t.Context())
	c.want(err, ErrUnauthorized)
	_, err = c.client.Server(t.Context())
	c.want(err, nil)
	c.connect()
	c.files()
	c.prints()
	c.shutdown()
	return c.exchanges
}

// varying fields need only have the same type.
var varying = []string{
	"components", "moonraker_version", "software_version", "temperature", "total_duration", "print_time", "estimated_print_time",
}

// differences lists what the stand-in says that the real programs did not. It may say less.
func differences(path string, standIn, actual any) (found []string) {
	name := path[strings.LastIndexByte(path, '.')+1:]
	fields, isObject := standIn.(map[string]any)
	actualFields, _ := actual.(map[string]any)
	switch {
	case reflect.TypeOf(standIn) != reflect.TypeOf(actual):
	case isObject:
		for key, value := range fields {
			if _, has := actualFields[key]; !has {
				found = append(found, path+" has no "+key)
			}
			found = append(found, differences(path+"."+key, value, actualFields[key])...)
		}
		return found
	case slices.Contains(varying, name), reflect.DeepEqual(standIn, actual):
		return nil
	case name == "file_position" && standIn == 0.0 && strings.Contains(path, "under way"):
		return nil
	}
	return []string{fmt.Sprintf("%s is %q, want %q", path, fmt.Sprint(standIn), fmt.Sprint(actual))}
}

// record leaves out what is about the computer that it ran on.
func record(t *testing.T) {
	var text bytes.Buffer
	for _, e := range converse(t, *realAddress, os.Getenv("GPROXY_MOONRAKER_API_KEY"), nil) {
		reply, _ := e.Reply.(map[string]any)
		for _, part := range reply {
			part, _ := part.(map[string]any)
			for _, key := range []string{"traceback", "hostname", "cpu_info", "klipper_path", "python_path", "log_file", "config_file"} {
				delete(part, key)
			}
		}
		_ = json.NewEncoder(&text).Encode(e)
	}
	if err := os.WriteFile(recording, text.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestTheStandInAnswersAsMoonrakerDid(t *testing.T) {
	if *realAddress != "" {
		record(t)
	}
	text, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	standIn := moonrakertest.New(t, "key")
	got, lines := converse(t, standIn.Address, "key", standIn), slices.Collect(bytes.Lines(text))
	if len(got) != len(lines) {
		t.Fatalf("%d exchanges, and %d are recorded", len(got), len(lines))
	}
	for i, line := range lines {
		var want exchange
		if err := json.Unmarshal(line, &want); err != nil || got[i].Asked != want.Asked || got[i].Code != want.Code {
			t.Fatalf("line %d: got %+v, want %s", i+1, got[i], line)
		}
		// The real Klipper reads on by itself.
		about := "reply"
		if bytes.Contains(line, []byte(`"state":"printing"`)) || bytes.Contains(line, []byte(`"state":"paused"`)) {
			about = "under way"
		}
		for _, difference := range differences(about, got[i].Reply, want.Reply) {
			t.Errorf("line %d, %s: %s", i+1, want.Asked, difference)
		}
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(`{"id":1,"result":{"eventtime":2,"status":{"extruder":{"target":200},"extruder1":{"target":null},"motion_report":{"live_position":[1,2,3,4]}}}}`)
	f.Add(`{"method":"notify_status_update","params":[{"heater_bed":{"target":0},"print_stats":{"state":"paused"}},3.5]}`)
	f.Add(`{"error":{"code":503,"message":"Klippy Host not connected"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var m message
		if json.Unmarshal([]byte(text), &m) != nil {
			return
		}
		before := Status{Heaters: map[string]Heater{Bed: {60, 60}}}
		after := before
		_, _ = after.apply(m, true)
		if !maps.Equal(before.Heaters, map[string]Heater{Bed: {60, 60}}) {
			t.Error("an earlier copy has changed")
		}
	})
}

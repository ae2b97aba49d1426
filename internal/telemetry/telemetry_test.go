//go:build unix

package telemetry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"gproxy/classify"
	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/internal/status/statustest"
	"gproxy/internal/testkit"
)

// daemon is a Publisher and the machine that it shows.
type daemon struct {
	*statustest.Machine
	publisher *Publisher
	stop      func()

	log testkit.Log
}

func (d *daemon) awaitLog(t *testing.T, text string) {
	t.Helper()
	if !testkit.Happens(func() bool { return strings.Contains(d.log.String(), text) }) {
		t.Fatalf("the log lacks %q:\n%s", text, d.log.String())
	}
}

func (d *daemon) setLines(lines int64) {
	d.Set(func(data *statustest.Data) { data.State.Lines = lines })
}

func prepare(t *testing.T, cfg config.MQTT, name string, kind status.Kind) *daemon {
	t.Helper()
	d := &daemon{Machine: statustest.New(kind)}
	var err error
	d.publisher, err = New(cfg, name, d.Machine, zerolog.New(&d.log))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func (d *daemon) start(t *testing.T) *daemon {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() { d.publisher.Run(ctx); close(done) }()
	d.stop = func() { cancel(); <-done }
	t.Cleanup(d.stop)
	return d
}

func on(broker *testkit.Broker) config.MQTT {
	return config.MQTT{URL: broker.URL, Discovery: "homeassistant"}
}

// running returns a printer called p that is online, and a subscriber to everything.
func running(t *testing.T) (*testkit.Broker, *daemon, *testkit.Subscriber) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	all := broker.Subscribe("#")
	d := prepare(t, on(broker), "p", "printer").start(t)
	all.Await("gproxy/p/availability", online)
	return broker, d, all
}

func TestALateSubscriberFindsStateAndRisk(t *testing.T) {
	broker, d, all := running(t)
	d.Set(func(data *statustest.Data) { data.State.Lines, data.Risk.Risk = 12, 80 })
	all.Await("gproxy/p/risk", `"risk":80`)

	late := broker.Subscribe("gproxy/#")
	for topic, text := range map[string]string{"availability": online, "state": `"lines":12,"total_lines":null,"percent":null`, "risk": `"risk":80`} {
		if !late.Await("gproxy/p/"+topic, text).Retained {
			t.Errorf("%s is not retained", topic)
		}
	}
}

func TestStateIsThinnedButEveryAlarmGoesOut(t *testing.T) {
	_, d, all := running(t)
	const changes = 100
	started := time.Now()
	for i := range int64(changes) {
		d.setLines(i + 1)
		d.Publish(status.Event{Type: "mid_air", Message: fmt.Sprint("alarm ", i+1), Alarm: true})
		all.Await("gproxy/p/event", fmt.Sprintf(`"alarm %d"`, i+1))
	}
	all.Await("gproxy/p/state", fmt.Sprintf(`"lines":%d`, changes))
	if got, most := len(all.Messages("gproxy/p/state")), 2+int(time.Since(started)/stateInterval); got > most {
		t.Errorf("%d states went out, want at most %d", got, most)
	}
	d.setLines(changes)
	d.stop()
	all.Await("gproxy/p/availability", offline)
	if got := len(all.Messages("gproxy/p/risk")); got != 1 {
		t.Errorf("an unchanged risk went out %d times", got)
	}
}

func TestAJobThatEndsBeforeTheConnectionIsStillReported(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	all := broker.Subscribe("#")
	d := prepare(t, on(broker), "t", "table")
	d.Set(func(data *statustest.Data) {
		data.State.Lines = 3
		data.Path.Points = []status.Point{{}, {X: 10, Kind: classify.Drawing}}
	})
	d.Publish(status.Event{Type: "job_done"})
	over, cancel := context.WithCancel(t.Context())
	cancel()
	d.publisher.Run(over)

	all.Await("gproxy/t/event", "job_done")
	late := broker.Subscribe("#")
	late.Await("gproxy/t/state", `"lines":3`)
	late.Await("gproxy/t/availability", offline)
	if _, err := png.Decode(strings.NewReader(late.Await("gproxy/t/picture", "PNG").Payload)); err != nil {
		t.Error(err)
	}
}

func TestALostConnectionLeavesOffline(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	all := broker.Subscribe("#")
	p := prepare(t, on(broker), "p", "printer").publisher
	network, cut := context.WithCancel(t.Context())
	defer cut()
	go func() { _ = p.stay(network, nil) }()
	all.Await("gproxy/p/availability", online)
	cut()
	all.Await("gproxy/p/availability", offline)
	broker.Subscribe("#").Await("gproxy/p/availability", offline)
}

func TestABrokerThatIsDownGivesOneWarningAndCatchesUp(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	broker.Stop()
	d := prepare(t, on(broker), "p", "printer").start(t)
	d.awaitLog(t, "cannot use")
	for lines := range int64(2) {
		d.setLines(lines + 1)
		broker.Start()
		all := broker.Subscribe("#")
		all.Await("gproxy/p/state", fmt.Sprintf(`"lines":%d`, lines+1))
		all.Await("gproxy/p/availability", online)
		all.Await("homeassistant/device/gproxy_p/config", "components")
		all.Publish("gproxy/p/cmd/pause", "PRESS")
		d.Expect(t, `pause "PRESS"`)
		broker.Stop()
	}
	d.stop()
	if got := strings.Count(d.log.String(), `"warn"`); got != 1 {
		t.Errorf("%d warnings, want 1:\n%s", got, d.log.String())
	}
}

func TestAFrozenBrokerCostsNoMemoryAndNoAlarm(t *testing.T) {
	broker, d, all := running(t)
	broker.Freeze()
	d.Publish(status.Event{Type: "controller_error", Alarm: true})
	for i := range int64(20_000) {
		d.setLines(i + 1)
		d.Publish(status.Event{Type: "warning"})
	}
	d.publisher.events.catchUp()
	d.Publish(status.Event{Type: "job_done"})
	broker.Thaw()
	all.Await("gproxy/p/event", "controller_error")
	all.Await("gproxy/p/event", "job_done")
	all.Await("gproxy/p/state", `"lines":20000`)
	if got := len(all.Messages("gproxy/p/event")); got > 2*maxBacklog {
		t.Errorf("%d events were kept, want at most the backlog and one batch", got)
	}
}

func TestAFrozenBrokerCannotHoldUpTheEnd(t *testing.T) {
	broker, d, _ := running(t)
	broker.Freeze()
	d.stop()
	// The grace ran out, and not the much longer wait for a reply.
	d.awaitLog(t, `"error":"no reply"`)
}

func TestAnEventThatFailsWaitsForTheNextConnection(t *testing.T) {
	b := newBacklog(statustest.New("table"))
	defer b.close()
	b.warn("a")
	b.warn("b")
	var got []string
	for _, failure := range []error{errFrozen, nil} {
		_ = b.send(func(e status.Event) error { got = append(got, e.Message); return failure })
		b.warn("c")
	}
	if want := []string{"a", "a", "b", "c"}; !slices.Equal(got, want) {
		t.Errorf("sent %q, want %q", got, want)
	}
}

func TestOnlyKnownAndBoundedCommandsReachTheMachine(t *testing.T) {
	_, d, all := running(t)
	for _, name := range []string{"gcode", "reset", "release", ""} {
		all.Publish("gproxy/p/cmd/"+name, "M112")
	}
	all.Publish("gproxy/p/cmd/job", strings.Repeat("x", 2<<20))
	all.Publish("gproxy/other/cmd/cancel", "PRESS")
	for _, name := range status.Commands {
		all.Publish("gproxy/p/cmd/"+name, "7")
		d.Expect(t, name+` "7"`)
	}
	all.Await("gproxy/p/event", "want at most 1024")

	d.Set(func(data *statustest.Data) { data.Refusal = errors.New("draw_speed is NaN") })
	all.Publish("gproxy/p/cmd/draw_speed", "NaN")
	all.Await("gproxy/p/event", "draw_speed is NaN")
}

func TestARetainedCommandIsIgnoredAndDeleted(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	all := broker.Subscribe("#")
	all.Retain("gproxy/p/cmd/cancel", "PRESS")
	d := prepare(t, on(broker), "p", "printer").start(t)
	all.Await("gproxy/p/event", "retained")
	if !testkit.Happens(func() bool { return len(all.Messages("gproxy/p/cmd/cancel")) == 2 }) {
		t.Fatal("the command was not deleted")
	}
	all.Publish("gproxy/p/cmd/pause", "PRESS")
	d.Expect(t, `pause "PRESS"`)
}

func TestDeletingARetainedCommandPressesNoButton(t *testing.T) {
	_, d, all := running(t)
	for _, name := range []string{"cancel", "pause", "resume", "cool"} {
		all.Retain("gproxy/p/cmd/"+name, "")
	}
	all.Publish("gproxy/p/cmd/mode", "observe")
	d.Expect(t, `mode "observe"`)
	all.Await("gproxy/p/event", "send PRESS")
}

func TestHomeAssistantsBirthBringsEverythingAgain(t *testing.T) {
	_, _, all := running(t)
	all.Forget()
	all.Publish("homeassistant/status", online)
	all.Await("homeassistant/device/gproxy_p/config", "components")
	all.Await("gproxy/p/state", "idle")
}

func TestFiftyDaemonsDoNotCollide(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	all := broker.Subscribe("#")
	var farm []*daemon
	for i := range 50 {
		farm = append(farm, prepare(t, on(broker), fmt.Sprint("m", i), "printer").start(t))
	}
	uniqueIDs := map[string]bool{}
	for i, d := range farm {
		all.Await(fmt.Sprintf("gproxy/m%d/availability", i), online)
		all.Publish(fmt.Sprintf("gproxy/m%d/cmd/job", i), fmt.Sprint(i))
		d.Expect(t, fmt.Sprintf(`job "%d"`, i))
		var found discovery
		if err := json.Unmarshal([]byte(all.Await(fmt.Sprintf("homeassistant/device/gproxy_m%d/config", i), "").Payload), &found); err != nil {
			t.Fatal(err)
		}
		for _, e := range found.Components {
			if uniqueIDs[e.UniqueID] {
				t.Fatalf("%s is not unique", e.UniqueID)
			}
			uniqueIDs[e.UniqueID] = true
		}
	}
	for _, d := range farm {
		d.ExpectNothing(t)
		if strings.Contains(d.log.String(), `"warn"`) {
			t.Error(d.log.String())
		}
	}
}

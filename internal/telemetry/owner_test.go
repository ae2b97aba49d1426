//go:build unix

package telemetry

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

func onComputer(t *testing.T, broker *testkit.Broker, name, computer string, lines int64) *daemon {
	d := prepare(t, on(broker), name, "table")
	d.publisher.identity.Computer = computer
	d.setLines(lines)
	return d
}

func TestASecondDaemonNeverTouchesTheFirstOnesTopics(t *testing.T) {
	broker, first, all := running(t)
	second := onComputer(t, broker, "p", "bbb", 22).start(t)
	all.Await("gproxy/p-bbb/availability", online)
	all.Await("gproxy/p-bbb/event", "give each its own --name")
	all.Publish("gproxy/p/cmd/cancel", "PRESS")
	all.Publish("gproxy/p-bbb/cmd/pause", "PRESS")
	first.Expect(t, `cancel "PRESS"`)
	second.Expect(t, `pause "PRESS"`)

	second.stop()
	all.Await("gproxy/p-bbb/availability", offline)
	if got := append(all.Messages("gproxy/p/availability"), all.Messages("gproxy/p/state")...); len(got) != 2 {
		t.Errorf("the first daemon's topics had %v", got)
	}
}

func TestTheDefaultNameStaysWithItsComputerWhileThatIsOff(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	all := broker.Subscribe("#")
	for lines, c := range []struct{ computer, want string }{{"aaa", "gproxy"}, {"bbb", "gproxy-bbb"}, {"aaa", "gproxy"}, {"bbb", "gproxy-bbb"}} {
		onComputer(t, broker, config.DefaultName, c.computer, int64(lines)).start(t).stop()
		all.Await("gproxy/"+c.want+"/state", fmt.Sprintf(`"lines":%d`, lines))
	}
}

func TestAChosenNameMovesToANewComputerWithAWarning(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	all := broker.Subscribe("#")
	onComputer(t, broker, "sand", "aaa", 1).start(t).stop()
	onComputer(t, broker, "sand", "bbb", 2).start(t)
	all.Await("gproxy/sand/state", `"lines":2`)
	all.Await("gproxy/sand/event", "taking over")
}

func TestOnlyAChangeOfMachineRemovesTheOldEntities(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	all := broker.Subscribe("#")
	for _, kind := range []status.Kind{"printer", "printer", "table"} {
		prepare(t, on(broker), "m", kind).start(t).stop()
	}
	const topic = "homeassistant/device/gproxy_m/config"
	all.Await(topic, "Sand table")
	for _, topic := range []string{topic, "gproxy/m/risk"} {
		if got := slices.IndexFunc(all.Messages(topic), func(m testkit.Message) bool { return m.Payload == "" }); got != 2 {
			t.Errorf("%s was cleared by message %d, want 2", topic, got)
		}
	}
}

func TestADaemonOutlivesItsOwnGhost(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	all := broker.Subscribe("#")
	// After a power cut, the broker has not yet noticed that the old connection is dead.
	all.Retain("gproxy/gproxy/availability", online)
	all.Retain("gproxy/gproxy/owner", `{"version":1,"computer":"aaa","instance":"old","started":1}`)
	d := onComputer(t, broker, config.DefaultName, "aaa", 5).start(t)
	all.Await("gproxy/gproxy/state", `"lines":5`)
	all.Retain("gproxy/gproxy/availability", offline)
	broker.Subscribe("#").Await("gproxy/gproxy/availability", online)
	if strings.Contains(d.log.String(), `"warn"`) {
		t.Error(d.log.String())
	}
}

func TestDaemonsThatStartTogetherEndUpApart(t *testing.T) {
	t.Parallel()
	const count = 8
	broker := testkit.StartBroker(t)
	var farm []*daemon
	for i := range count {
		farm = append(farm, onComputer(t, broker, config.DefaultName, fmt.Sprint(i), int64(i)))
	}
	all := broker.Subscribe("#")
	for _, d := range farm {
		d.start(t)
	}
	// Each takes a name of its own, but for one, whose state is then the last under the shared name.
	var stayed []int
	settled := testkit.Happens(func() bool {
		stayed = nil
		for i := range count {
			if len(all.Messages(fmt.Sprintf("gproxy/gproxy-%d/state", i))) == 0 {
				stayed = append(stayed, i)
			}
		}
		return len(stayed) == 1
	})
	if !settled {
		t.Fatalf("daemons %v kept the name, want one", stayed)
	}
	broker.Subscribe("#").Await("gproxy/gproxy/state", fmt.Sprintf(`"lines":%d`, stayed[0]))
}

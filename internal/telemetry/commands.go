package telemetry

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"github.com/rs/zerolog"

	"gproxy/internal/status"
)

// commander passes the command topics of one connection to the machine.
type commander struct {
	session *session
	// clearing holds the topics whose retained message gproxy is deleting. A deletion comes back as an empty message.
	clearing map[string]bool
	witness  witness
	// complaints keeps a runaway automation from filling the log.
	complaints zerolog.Sampler
}

func newCommander(s *session) *commander {
	return &commander{session: s, clearing: map[string]bool{}, complaints: &zerolog.BurstSampler{Burst: 20, Period: 10 * time.Second}}
}

func (c *commander) onMessage(m mqtt.Message) {
	name := path.Base(m.Topic())
	if err := c.run(name, m); err != nil && c.complaints.Sample(zerolog.WarnLevel) {
		c.session.warn(fmt.Sprintf("MQTT command %.40q was not run: %v", name, err))
	}
}

func (c *commander) run(name string, m mqtt.Message) error {
	isEmpty := len(m.Payload()) == 0
	isEmptyPlay := isEmpty && name == "play" && c.witness.isCommand()
	switch {
	case !slices.Contains(status.Commands, name):
		return fmt.Errorf("want one of %s", strings.Join(status.Commands, ", "))
	case m.Retained():
		c.clearing[name] = true
		go func() { _ = c.session.conn.publish(m.Topic(), retained, nil) }() // a failure ends the connection anyway
		return errRetained
	case isEmptyPlay:
	case isEmpty && c.clearing[name]:
		delete(c.clearing, name)
		return nil
	case isEmpty:
		return errEmpty
	case len(m.Payload()) > status.MaxPayloadBytes:
		return fmt.Errorf("its payload is %d bytes, want at most %d", len(m.Payload()), status.MaxPayloadBytes)
	}
	return c.session.machine.Command(name, string(m.Payload()))
}

var (
	errRetained = errors.New("it was retained from earlier, so it is ignored and deleted; publish commands without retain")
	errEmpty    = errors.New("it has no payload, which is how a retained message is deleted; for a button, send PRESS")
)

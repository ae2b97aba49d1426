package telemetry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"gproxy/internal/status"
	"gproxy/internal/wait"
)

const (
	stateInterval = time.Second
	// birthSpread keeps a farm from answering Home Assistant's start all at once.
	birthSpread = 2 * time.Second
)

// session publishes the machine over one connection.
type session struct {
	*Publisher
	conn    *connection
	at      topics
	owner   *owner
	picture picture
	birth   chan struct{}
	// sent is the last payload of each retained topic, so that only changes go out.
	sent      map[string][]byte
	stateSent time.Time
	choices   []string // of the selector, as last described
}

func newSession(p *Publisher, conn *connection, at topics) *session {
	return &session{
		Publisher: p, conn: conn, at: at,
		owner: newOwner(conn, at, &p.identity),
		birth: make(chan struct{}, 1),
		sent:  map[string][]byte{},
	}
}

// open wins the name, and only then listens for commands.
func (s *session) open() error {
	if err := s.listen(s.at.availability(), s.owner.onAvailability); err != nil {
		return err
	}
	if err := s.listen(s.at.of("owner"), s.owner.onClaim); err != nil {
		return err
	}
	previous, err := s.owner.ask()
	if err != nil {
		return err
	}
	if previous != nil {
		if err := s.succeed(*previous); err != nil {
			return err
		}
	}
	commands := newCommander(s)
	if folder, ok := s.machine.(status.Folder); ok && folder.Patterns() != nil {
		commands.witness, err = s.watchPlay()
		if err != nil {
			s.log.Debug().Err(err).Msg("play needs a payload on this broker")
		}
	}
	if err := s.listen(s.at.command("+"), commands.onMessage); err != nil {
		return err
	}
	if s.discoveryPrefix == "" {
		return nil
	}
	return s.listen(s.discoveryPrefix+"/status", func(m mqtt.Message) {
		if !m.Retained() && string(m.Payload()) == online {
			wait.Wake(s.birth)
		}
	})
}

// succeed takes the name over from a daemon that is gone.
func (s *session) succeed(previous claim) error {
	if previous.Computer != s.identity.Computer {
		s.warn(fmt.Sprintf("taking over the name %s from a gproxy on %q, which is offline", s.at, previous.Host))
	}
	if previous.Machine == s.identity.Machine {
		return nil
	}
	// Home Assistant keeps the entities that a new description leaves out, so a table would show a nozzle.
	leftovers := []string{s.at.of("risk"), s.at.of("picture")}
	if s.discoveryPrefix != "" {
		leftovers = append(leftovers, s.discoveryTopic())
	}
	for _, topic := range leftovers {
		if err := s.conn.publish(topic, retained, nil); err != nil {
			return err
		}
	}
	return nil
}

// listen subscribes. An account that may only publish still shows the machine.
func (s *session) listen(filter string, handle func(mqtt.Message)) error {
	err := s.conn.subscribe(filter, handle)
	if errors.Is(err, errRefused) {
		s.log.Warn().Str("topic", filter).Msg(err.Error())
		return nil
	}
	return err
}

// run publishes until stop closes or the connection fails.
func (s *session) run(stop <-chan struct{}) error {
	var (
		changed = s.machine.Changed()
		// rested is set in place of changed while a change waits for the interval to pass.
		rested, greet <-chan time.Time
	)
	err := s.announce()
	for err == nil {
		select {
		case <-rested:
			changed, rested = s.machine.Changed(), nil
			err = s.update()
		case <-changed:
			changed, rested = nil, time.After(time.Until(s.stateSent.Add(stateInterval)))
		case <-s.picture.due:
			err = s.publishPicture()
		case <-s.events.ready:
			err = s.publishEvents()
		case <-s.birth:
			if greet == nil {
				greet = time.After(rand.N(birthSpread))
			}
		case <-greet:
			greet, err = nil, s.announce()
		case seen := <-s.owner.sightings:
			var overwritten bool
			overwritten, err = s.owner.defend(seen)
			if overwritten {
				err = s.announce()
			}
		case <-s.owner.markedOffline:
			err = s.conn.publish(s.at.availability(), retained, []byte(online))
		case <-stop:
			return s.close()
		case <-s.conn.ctx.Done():
			return context.Cause(s.conn.ctx)
		}
	}
	return err
}

// announce publishes everything that is retained, changed or not. The state
// goes before "online", so that an earlier run's is never shown as current.
func (s *session) announce() error {
	clear(s.sent)
	s.picture = picture{}
	return inOrder(s.owner.hold, s.publishDiscovery, s.update, s.availability(online))
}

func (s *session) close() error {
	s.events.catchUp()
	return inOrder(s.publishEvents, s.update, s.publishPicture, s.availability(offline))
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) availability(payload string) func() error {
	return func() error { return s.conn.publish(s.at.availability(), retained, []byte(payload)) }
}

func (s *session) publishEvents() error {
	return s.events.send(func(event status.Event) error {
		return s.conn.publishJSON(s.at.of("event"), transient, event)
	})
}

func (s *session) publishDiscovery() error {
	if s.discoveryPrefix == "" {
		return nil
	}
	s.choices = s.listChoices()
	return s.retainJSON(s.discoveryTopic(), discover(s.at, s.identity.Machine == status.Table, s.choices))
}

func (s *session) listChoices() []string {
	if s.identity.Machine != status.Table {
		return s.machine.Materials()
	}
	if folder, ok := s.machine.(status.Folder); ok {
		return folder.Patterns()
	}
	return nil
}

func (s *session) discoveryTopic() string {
	return s.discoveryPrefix + "/device/" + deviceID(s.at) + "/config"
}

func (s *session) update() error {
	state := s.machine.State()
	s.picture.schedule(state.Status)
	// Home Assistant must know of a new pattern before the state names it.
	if state.Playlist != nil && !slices.Equal(s.choices, s.listChoices()) {
		if err := s.publishDiscovery(); err != nil {
			return err
		}
	}
	err := s.retainJSON(s.at.of("state"), state)
	if err == nil && state.Machine != status.Table {
		err = s.retainJSON(s.at.of("risk"), s.machine.Risk())
	}
	s.stateSent = time.Now()
	return err
}

func (s *session) publishPicture() error {
	return s.retain(s.at.of("picture"), s.picture.draw(s.machine))
}

func (s *session) retainJSON(topic string, value any) error {
	payload, err := json.Marshal(value)
	if err != nil {
		// A figure that is not finite must not cost the connection, and with it the alarms.
		s.log.Debug().Err(err).Str("topic", topic).Msg("not published")
		return nil
	}
	return s.retain(topic, payload)
}

func (s *session) retain(topic string, payload []byte) error {
	if payload == nil || bytes.Equal(payload, s.sent[topic]) {
		return nil
	}
	s.sent[topic] = payload
	return s.conn.publish(topic, retained, payload)
}

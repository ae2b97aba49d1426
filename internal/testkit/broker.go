//go:build unix

package testkit

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// Broker is a real mosquitto on loopback, which ends with the test.
type Broker struct {
	URL     string // mqtt://127.0.0.1:PORT
	Address string

	t       testing.TB
	dir     string
	extra   []string
	process *exec.Cmd
	exited  chan struct{}
}

// StartBroker starts mosquitto, or skips the test. It lets anyone in, unless
// the extra lines of mosquitto.conf say otherwise.
func StartBroker(t testing.TB, extra ...string) *Broker {
	t.Helper()
	b := &Broker{t: t, dir: t.TempDir(), extra: extra}
	t.Cleanup(b.Stop)
	// Another test may take the port between the choice and mosquitto's start.
	for range 5 {
		b.Address = FreeAddress(t)
		b.URL = "mqtt://" + b.Address

		if b.launch() {
			return b
		}
	}
	t.Fatalf("mosquitto does not start:\n%s", b.log())
	return nil
}

// Start starts a stopped broker again on the same port, with nothing retained.
func (b *Broker) Start() {
	b.t.Helper()
	if !b.launch() {
		b.t.Fatalf("mosquitto does not start again:\n%s", b.log())
	}
}

func (b *Broker) launch() bool {
	program := Tool(b.t, "mosquitto")
	me, err := user.Current()
	if err != nil {
		b.t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(b.Address)
	// Started as root, mosquitto would become a user who cannot read the test's files.
	lines := append([]string{"user " + me.Username, "set_tcp_nodelay true", "listener " + port + " " + host, "allow_anonymous true"}, b.extra...)
	conf := filepath.Join(b.dir, "mosquitto.conf")
	if err := os.WriteFile(conf, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		b.t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(b.dir, "log"))
	if err != nil {
		b.t.Fatal(err)
	}
	defer log.Close()
	process, exited := exec.Command(program, "-c", conf), make(chan struct{})
	process.Stderr = log
	if err := process.Start(); err != nil {
		b.t.Fatal(err)
	}
	b.process, b.exited = process, exited
	go func() { _ = process.Wait(); close(exited) }()

	for deadline := time.Now().Add(Timeout); time.Now().Before(deadline); {
		select {
		case <-exited:
			return false
		case <-time.After(5 * time.Millisecond):
			if strings.Contains(b.log(), " running") {
				return true
			}
		}
	}
	b.Stop()
	return false
}

func (b *Broker) log() string {
	text, _ := os.ReadFile(filepath.Join(b.dir, "log"))
	return string(text)
}

// Stop kills the broker, as a power cut would.
func (b *Broker) Stop() {
	if b.process != nil {
		_ = b.process.Process.Kill()
		<-b.exited
	}
}

// Freeze makes the broker stop reading, with its connections left open.
func (b *Broker) Freeze() { _ = b.process.Process.Signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (b *Broker) Thaw() { _ = b.process.Process.Signal(syscall.SIGCONT) }

// Message is what a Subscriber received.
type Message struct {
	Topic, Payload string
	Retained       bool // stored by the broker before the subscription
}

// Subscriber is an MQTT client that records every message.
type Subscriber struct {
	t      testing.TB
	client mqtt.Client

	mu       sync.Mutex
	messages []Message
	arrived  chan struct{} // closed and replaced at each message
}

// Subscribe connects a client to a topic filter, such as "gproxy/#". It does not survive Stop.
func (b *Broker) Subscribe(filter string, options ...func(*mqtt.ClientOptions)) *Subscriber {
	b.t.Helper()
	settings := mqtt.NewClientOptions().AddBroker(b.URL).SetClientID(rand.Text()[:20]).SetAutoReconnect(false)
	for _, option := range options {
		option(settings)
	}
	s := &Subscriber{t: b.t, client: mqtt.NewClient(settings), arrived: make(chan struct{})}
	s.finish(s.client.Connect())
	b.t.Cleanup(func() { s.client.Disconnect(0) })
	s.finish(s.client.Subscribe(filter, 0, func(_ mqtt.Client, m mqtt.Message) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.messages = append(s.messages, Message{m.Topic(), string(m.Payload()), m.Retained()})
		close(s.arrived)
		s.arrived = make(chan struct{})
	}))
	return s
}

func (s *Subscriber) finish(token mqtt.Token) {
	s.t.Helper()
	if !token.WaitTimeout(Timeout) || token.Error() != nil {
		s.t.Fatalf("the broker did not agree: %v", token.Error())
	}
}

// Publish returns once the broker has the message.
func (s *Subscriber) Publish(topic, payload string) {
	s.t.Helper()
	s.finish(s.client.Publish(topic, 1, false, payload))
}

// Retain publishes a retained message.
func (s *Subscriber) Retain(topic, payload string) {
	s.t.Helper()
	s.finish(s.client.Publish(topic, 1, true, payload))
}

// Messages returns what has arrived on one topic so far, oldest first.
func (s *Subscriber) Messages(topic string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.messages), func(m Message) bool { return m.Topic != topic })
}

// Forget drops what has arrived, so that Await sees only later messages.
func (s *Subscriber) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = nil
}

// Await returns the first message on topic, past or future, whose payload holds text.
func (s *Subscriber) Await(topic, text string) Message {
	s.t.Helper()
	return s.await(topic, fmt.Sprintf("%q", text), func(m Message) bool { return strings.Contains(m.Payload, text) })
}

// AwaitJSON returns the first payload on topic, past or future, that satisfies match.
func AwaitJSON[T any](s *Subscriber, topic string, match func(T) bool) T {
	s.t.Helper()
	var found T
	s.await(topic, "matching JSON", func(m Message) bool {
		found = *new(T)
		return json.Unmarshal([]byte(m.Payload), &found) == nil && match(found)
	})
	return found
}

func (s *Subscriber) await(topic, wanted string, match func(Message) bool) Message {
	s.t.Helper()
	deadline := time.After(Timeout)
	for {
		s.mu.Lock()
		arrived := s.arrived
		s.mu.Unlock()
		seen := s.Messages(topic)
		if i := slices.IndexFunc(seen, match); i >= 0 {
			return seen[i]
		}
		select {
		case <-arrived:
		case <-deadline:
			s.t.Fatalf("no %s on %s; the last were %+v", wanted, topic, seen[max(0, len(seen)-3):])
		}
	}
}

package telemetry

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

const (
	replyTimeout = 10 * time.Second
	leaveTimeout = 250 * time.Millisecond
	keepAlive    = 30 * time.Second
	atLeastOnce  = 1
	// A packet past this drops the connection instead of being read into memory.
	maxIncomingBytes = 16 << 20
	// The code with which a broker refuses a subscription.
	subscriptionRefused = 0x80
)

var errFrozen = fmt.Errorf("no reply in %v", replyTimeout)

// connection is one stay on the broker. It has at most one message in flight
// and does not use paho's own reconnecting, which queues without limit: so a
// broker that stops reading costs a timeout and no memory.
type connection struct {
	client mqtt.Client
	// ctx ends, with the reason as its cause, when the connection does.
	ctx  context.Context
	drop context.CancelCauseFunc
}

// How to connect: by MQTT 3.1.1, and by that with Mosquitto's mark of a bridge.
const (
	asClient = 4
	asBridge = 0x80 | asClient
)

// newClientID is random, since a broker evicts a client when another comes with its ID.
func newClientID() string { return "gproxy" + rand.Text()[:16] }

// connect leaves "offline" as the last will on willTopic, if there is one. Ending ctx cuts the connection.
func connect(ctx context.Context, b broker, protocol uint, clientID, willTopic string) (*connection, error) {
	socket, err := b.dial(ctx)
	if err != nil {
		return nil, withCure(err)
	}
	c := &connection{}
	c.ctx, c.drop = context.WithCancelCause(ctx)
	context.AfterFunc(c.ctx, func() { _ = socket.Close() })

	options := mqtt.NewClientOptions().
		AddBroker(b.Address).
		SetCustomOpenConnectionFn(func(*url.URL, mqtt.ClientOptions) (net.Conn, error) { return lingering{socket}, nil }).
		SetProtocolVersion(protocol).
		SetClientID(clientID).
		SetUsername(b.Username).
		SetPassword(b.Password).
		SetKeepAlive(keepAlive).
		SetWriteTimeout(replyTimeout).
		SetAutoReconnect(false).
		SetConnectionLostHandler(func(_ mqtt.Client, err error) { c.drop(fmt.Errorf("connection lost: %w", err)) })
	if willTopic != "" {
		options.SetWill(willTopic, offline, atLeastOnce, retained)
	}
	options.MaxIncomingPacketSize = maxIncomingBytes
	c.client = mqtt.NewClient(options)
	if err := c.await(c.client.Connect); err != nil {
		c.drop(err)
		return nil, withCure(err)
	}
	return c, nil
}

// await bounds a paho call. The call itself can block, not only its token.
func (c *connection) await(call func() mqtt.Token) error {
	ctx, cancel := context.WithTimeoutCause(c.ctx, replyTimeout, errFrozen)
	defer cancel()
	result := make(chan error, 1)
	go func() {
		token := call()
		select {
		case <-token.Done():
			result <- token.Error()
		case <-ctx.Done():
		}
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Whether the broker keeps a message for later subscribers.
const (
	retained  = true
	transient = false
)

func (c *connection) publish(topic string, retain bool, payload []byte) error {
	return c.await(func() mqtt.Token { return c.client.Publish(topic, atLeastOnce, retain, payload) })
}

func (c *connection) publishJSON(topic string, retain bool, value any) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.publish(topic, retain, payload)
}

var errRefused = errors.New("the broker refuses the subscription")

// subscribe calls handle for each message, in order, on paho's goroutine.
func (c *connection) subscribe(filter string, handle func(mqtt.Message)) error {
	var token mqtt.Token
	err := c.await(func() mqtt.Token {
		token = c.client.Subscribe(filter, atLeastOnce, func(_ mqtt.Client, m mqtt.Message) { handle(m) })
		return token
	})
	if err == nil && token.(*mqtt.SubscribeToken).Result()[filter] == subscriptionRefused {
		return errRefused
	}
	return err
}

// leave disconnects so that the broker discards the last will.
func (c *connection) leave() { c.client.Disconnect(uint(leaveTimeout.Milliseconds())) }

// lingering is a socket that is read on after paho has closed it, until the broker hangs up. Closed
// with something unread, it would be reset, and the broker might miss the goodbye and publish the last will.
type lingering struct{ net.Conn }

func (l lingering) Close() error { return l.SetDeadline(time.Now().Add(leaveTimeout)) }

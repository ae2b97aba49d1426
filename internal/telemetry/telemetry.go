// Package telemetry shows a machine on an MQTT broker, to Home Assistant among
// others, and takes commands from there. It only ever reads the machine's
// latest state, so nothing that a broker does can hold up motion.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"gproxy/internal/config"
	"gproxy/internal/status"
)

const (
	// shutdownGrace is how long the last state may take to reach the broker.
	shutdownGrace = 3 * time.Second
	firstRetry    = 250 * time.Millisecond
	slowestRetry  = 5 * time.Second
	// A connection that lasted this long ends an outage; a shorter one is part of it.
	steadyAfter = 30 * time.Second
)

// Publisher keeps one machine on one broker.
type Publisher struct {
	broker          broker
	discoveryPrefix string // empty for no discovery
	machine         status.Machine
	log             zerolog.Logger
	identity        identity
	events          *backlog
}

// New reads the credentials and starts to collect the machine's events. It does
// not touch the network. Run must follow.
func New(cfg config.MQTT, name string, machine status.Machine, log zerolog.Logger) (*Publisher, error) {
	b, err := newBroker(cfg)
	if err != nil {
		return nil, err
	}
	prefix := strings.Trim(cfg.Discovery, "/")
	if prefix == "off" {
		prefix = ""
	}
	return &Publisher{
		broker:          b,
		discoveryPrefix: prefix,
		machine:         machine,
		log:             log.With().Str("broker", b.Address).Logger(),
		identity:        newIdentity(name, machine.State().Machine),
		events:          newBacklog(machine),
	}, nil
}

// Run stays on the broker, reconnecting as needed, until ctx ends. It then
// publishes the remaining events, the last state and "offline", for which it
// waits three seconds at most.
func (p *Publisher) Run(ctx context.Context) {
	defer p.events.close()
	network, cut := context.WithCancel(context.WithoutCancel(ctx))
	defer cut()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cut) })()

	warned, retry := false, firstRetry
	for {
		started, lastTry := time.Now(), ctx.Err() != nil
		err := p.stay(network, ctx.Done())
		if err == nil {
			return
		}
		if taken := (nameTakenError{}); errors.As(err, &taken) {
			p.stepAside(taken)
			continue
		}
		if errors.As(err, &droppedError{}) && time.Since(started) > steadyAfter {
			warned, retry = false, firstRetry
		}
		if !warned {
			warned = true
			p.warnUnreachable(err)
		}
		if lastTry || network.Err() != nil {
			return
		}
		select {
		case <-time.After(retry):
			retry = min(2*retry, slowestRetry)
		case <-ctx.Done():
		}
	}
}

// droppedError ended a connection that was working.
type droppedError struct{ error }

func (e droppedError) Unwrap() error { return e.error }

// stay holds one connection until it fails, or until stop closes and all is published.
func (p *Publisher) stay(ctx context.Context, stop <-chan struct{}) error {
	at := topics(p.identity.name)
	conn, err := connect(ctx, p.broker, asClient, p.identity.Instance, at.availability())
	if err != nil {
		return err
	}
	defer conn.drop(nil)

	s := newSession(p, conn, at)
	err = s.open()
	if err == nil {
		p.log.Info().Str("topics", at.of("#")).Msg("connected to the MQTT broker")
		err = s.run(stop)
		if err != nil {
			err = droppedError{err}
		}
	}
	if err == nil || errors.As(err, &nameTakenError{}) {
		conn.leave()
	}
	return err
}

func (p *Publisher) warnUnreachable(err error) {
	if errors.Is(err, context.Canceled) {
		err = errors.New("no reply")
	}
	p.log.Warn().Err(err).Msg("cannot use the MQTT broker; jobs run without it while gproxy keeps trying")
}

func (p *Publisher) stepAside(taken nameTakenError) {
	old := p.identity.name
	p.identity.nextName()
	p.warn(fmt.Sprintf("the name %s belongs to another gproxy, on %q, so this one is %s on MQTT; give each its own --name",
		old, taken.host, p.identity.name))
}

// warn tells both the log and the event topic.
func (p *Publisher) warn(message string) {
	p.log.Warn().Msg(message)
	p.events.warn(message)
}

// The payloads of the availability topic.
const (
	online  = "online"
	offline = "offline"
)

// topics is a machine's name, as the root of its topics.
type topics string

func (t topics) of(leaf string) string      { return "gproxy/" + string(t) + "/" + leaf }
func (t topics) availability() string       { return t.of("availability") }
func (t topics) command(name string) string { return t.of("cmd/" + name) }

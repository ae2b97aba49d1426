package telemetry

import (
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// witnessTimeout is how far apart two connections may get one message.
const witnessTimeout = time.Second

// witness tells an empty play from the deletion of a retained one. Only the retain flag does that, and a broker
// clears it for every subscriber but a bridge. A bridge does not hear itself, so the witness has a connection of its own.
type witness struct{ plays chan emptyPlay }

type emptyPlay struct {
	deletes bool
	at      time.Time
}

// watchPlay returns a witness that lasts as long as the session. Until the broker has shown that it keeps the flag, it sees nothing.
func (s *session) watchPlay() (witness, error) {
	w, keepsFlag := witness{make(chan emptyPlay, 16)}, false
	conn, err := connect(s.conn.ctx, s.broker, asBridge, newClientID(), "")
	if err != nil {
		return witness{}, err
	}
	probe, play := s.at.of("probe"), s.at.command("play")
	see := func(m mqtt.Message) {
		switch {
		case len(m.Payload()) > 0:
		case m.Topic() == probe:
			keepsFlag = keepsFlag || m.Retained()
		case keepsFlag:
			select {
			case w.plays <- emptyPlay{m.Retained(), time.Now()}:
			default:
			}
		}
	}
	return w, inOrder(
		func() error { return conn.subscribe(probe, see) },
		func() error { return conn.subscribe(play, see) },
		func() error { return s.conn.publish(probe, retained, nil) },
	)
}

// isCommand reports whether the empty play that has just come is known to be no deletion.
func (w witness) isCommand() bool {
	for timeout := time.After(witnessTimeout); w.plays != nil; {
		select {
		case seen := <-w.plays:
			if time.Since(seen.at) < witnessTimeout {
				return !seen.deletes
			}
		case <-timeout:
			return false
		}
	}
	return false
}

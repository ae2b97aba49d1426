package telemetry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/internal/wait"
)

// Two daemons with one name would overwrite each other's state and both obey
// one "cancel". So a daemon asks on the owner topic before it uses a name, and
// the holder answers. It asks, and does not trust the retained "online",
// because after a power cut that is its own ghost.

// answerTimeout is how long a holder has to answer. A slower one still wins, as the elder.
const answerTimeout = time.Second

// claim is the JSON of the owner topic.
type claim struct {
	Version  int         `json:"version"`
	Machine  status.Kind `json:"machine"`
	Host     string      `json:"host"`
	Computer string      `json:"computer"` // the same after a restart
	Instance string      `json:"instance"` // new at each start
	// StartedMS ranks two daemons that both hold a name, in Unix milliseconds.
	StartedMS int64 `json:"started"`
	Asking    bool  `json:"asking,omitempty"`
}

func (c claim) elderOf(other claim) bool {
	return cmp.Or(cmp.Compare(c.StartedMS, other.StartedMS), cmp.Compare(c.Instance, other.Instance)) < 0
}

// identity is this daemon's claim and the name that it now goes by.
type identity struct {
	claim
	wanted   string
	name     string
	refusals int
}

func newIdentity(wanted string, machine status.Kind) identity {
	host, _ := os.Hostname()
	fingerprint := sha256.New()
	fingerprint.Write([]byte("gproxy" + host))
	// Cloned SD cards share the first; the board's serial number tells them apart.
	for _, path := range []string{"/etc/machine-id", "/sys/firmware/devicetree/base/serial-number"} {
		id, _ := os.ReadFile(path) // either may be absent
		fingerprint.Write(id)
	}
	computer := hex.EncodeToString(fingerprint.Sum(nil)[:3])
	return identity{
		claim:  claim{Version: 1, Machine: machine, Host: host, Computer: computer, Instance: newClientID(), StartedMS: time.Now().UnixMilli()},
		wanted: wanted,
		name:   wanted,
	}
}

// unnamed reports whether nobody chose the name, which then gives way to
// another computer that used it before, even one that is now off.
func (id *identity) unnamed() bool { return id.wanted == config.DefaultName }

// nextName moves to a name that this computer will pick again next time.
func (id *identity) nextName() {
	id.refusals++
	id.name = id.wanted + "-" + id.Computer
	if id.refusals > 1 {
		id.name += fmt.Sprintf("-%d", id.refusals)
	}
}

type nameTakenError struct{ host string }

func (e nameTakenError) Error() string { return "the name is taken by " + e.host }

// sighting is a claim seen on the broker.
type sighting struct {
	claim
	stored bool // retained from earlier, so its daemon may be gone
}

// owner wins and keeps the name on one connection.
type owner struct {
	conn      *connection
	at        topics
	self      *identity
	sightings chan sighting
	wasOnline atomic.Bool
	// markedOffline wakes the holder when a ghost's last will overwrites "online".
	markedOffline chan struct{}
}

func newOwner(conn *connection, at topics, self *identity) *owner {
	return &owner{conn: conn, at: at, self: self, sightings: make(chan sighting, 256), markedOffline: make(chan struct{}, 1)}
}

func (o *owner) onAvailability(m mqtt.Message) {
	if m.Retained() {
		o.wasOnline.Store(string(m.Payload()) == online)
	} else if string(m.Payload()) != online {
		wait.Wake(o.markedOffline)
	}
}

func (o *owner) onClaim(m mqtt.Message) {
	seen := sighting{stored: m.Retained()}
	if json.Unmarshal(m.Payload(), &seen.claim) != nil || seen.Instance == "" {
		return
	}
	select {
	case o.sightings <- seen:
	default:
	}
}

// ask returns a nameTakenError if the name is another's. Otherwise previous
// is whoever else used it last, if anyone.
func (o *owner) ask() (previous *claim, err error) {
	question := o.self.claim
	question.Asking = true
	if err := o.conn.publishJSON(o.at.of("owner"), transient, question); err != nil {
		return nil, err
	}
	timeout := time.After(answerTimeout)
	for {
		select {
		case seen := <-o.sightings:
			switch {
			case seen.Instance == o.self.Instance:
				// The question's echo comes after everything retained.
				if seen.Asking && !o.wasOnline.Load() {
					return previous, nil
				}
			case seen.Asking:
			case !seen.stored, seen.Computer != o.self.Computer && o.self.unnamed():
				return nil, nameTakenError{seen.Host}
			default:
				previous = &seen.claim
			}
		case <-timeout:
			return previous, nil
		case <-o.conn.ctx.Done():
			return nil, context.Cause(o.conn.ctx)
		}
	}
}

func (o *owner) hold() error {
	return o.conn.publishJSON(o.at.of("owner"), retained, o.self.claim)
}

// defend answers a claim made while the name is held. It reports whether the
// rival has published under the name too.
func (o *owner) defend(seen sighting) (overwritten bool, err error) {
	switch {
	case seen.Instance == o.self.Instance || seen.stored:
		return false, nil
	case seen.Asking:
		return false, o.hold()
	case seen.elderOf(o.self.claim):
		// Whatever went out last was perhaps this daemon's: have the elder say it all again.
		if err := o.hold(); err != nil {
			return false, err
		}
		return false, nameTakenError{seen.Host}
	}
	return true, nil
}

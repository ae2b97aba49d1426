package telemetry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"gproxy/internal/config"
)

// Check reads the files that the settings name, as New will. It does not touch the network.
func Check(cfg config.MQTT) error {
	if !cfg.Enabled() {
		return nil
	}
	_, err := newBroker(cfg)
	return err
}

// Probe connects once and publishes nothing. Its error names the cure.
func Probe(ctx context.Context, cfg config.MQTT) error {
	b, err := newBroker(cfg)
	if err != nil {
		return err
	}
	conn, err := connect(ctx, b, asClient, newClientID(), "")
	if err != nil {
		return fmt.Errorf("the broker at %s: %w", b.Address, err)
	}
	conn.leave()
	conn.drop(nil)
	return nil
}

// withCure adds what to do about a failure to connect.
func withCure(err error) error {
	cure := "check that this is its port, whether it wants mqtt:// or mqtts://, and whether it wants mqtt-cert-file"
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		cure = "check the address in --mqtt, and that the broker is running"
	} else if errors.As(err, new(*tls.CertificateVerificationError)) {
		cure = "use the host name in its certificate, and set mqtt-ca-file to the one that signed it"
	} else if errors.Is(err, packets.ErrorRefusedNotAuthorised) || errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword) {
		cure = "check mqtt-username and mqtt-password-file"
	}
	return fmt.Errorf("%w; %s", err, cure)
}

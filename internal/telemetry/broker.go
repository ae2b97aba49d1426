package telemetry

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"

	"gproxy/device/mdns"
	"gproxy/internal/config"
)

// The environment variables that hold the broker's credentials.
const (
	usernameVariable = "GPROXY_MQTT_USERNAME"
	passwordVariable = "GPROXY_MQTT_PASSWORD"
)

// broker is where to connect, and as whom.
type broker struct {
	config.Broker
	tls *tls.Config // nil for a plain connection
}

func newBroker(cfg config.MQTT) (b broker, err error) {
	b.Broker, err = cfg.Broker()
	if err != nil {
		return broker{}, err
	}
	if b.TLS {
		b.tls, err = loadTLS(cfg)
		if err != nil {
			return broker{}, err
		}
		b.tls.ServerName, _, _ = net.SplitHostPort(b.Address) // Broker has joined them
	}
	b.Username = cmp.Or(cfg.Username, b.Username, os.Getenv(usernameVariable))
	if b.Password == "" || cfg.PasswordFile != "" {
		b.Password, err = config.ReadSecret("mqtt-password-file", cfg.PasswordFile, passwordVariable)
		if err != nil {
			return broker{}, err
		}
	}
	if b.Password != "" && b.Username == "" {
		return broker{}, fmt.Errorf("the broker's password is set without a user, want mqtt-username or %s too", usernameVariable)
	}
	return b, nil
}

func loadTLS(cfg config.MQTT) (*tls.Config, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if cfg.CAFile != "" {
		pem, err := os.ReadFile(cfg.CAFile)
		if err != nil {
			return nil, fmt.Errorf("mqtt-ca-file: %w", err)
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(pem) {
			return nil, config.Invalid("mqtt-ca-file", cfg.CAFile, "a certificate as PEM")
		}
	}
	if cfg.CertFile+cfg.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(cfg.CertFile, cmp.Or(cfg.KeyFile, cfg.CertFile))
		if err != nil {
			return nil, fmt.Errorf("mqtt-cert-file %q and mqtt-key-file %q: %w", cfg.CertFile, cfg.KeyFile, err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}

func (b broker) dial(ctx context.Context) (net.Conn, error) {
	conn, err := mdns.Dialer{Timeout: replyTimeout}.DialContext(ctx, "tcp", b.Address)
	if err != nil || b.tls == nil {
		return conn, err
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	secured := tls.Client(conn, b.tls)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}

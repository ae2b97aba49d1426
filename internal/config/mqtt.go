package config

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
)

// MQTT says which broker to use. No flag takes a password, which ps would show.
type MQTT struct {
	URL          string `name:"mqtt" placeholder:"URL" help:"The MQTT broker: mqtt://HOST[:PORT], or mqtts://HOST[:PORT] for TLS."`
	Username     string `name:"mqtt-username" placeholder:"NAME" help:"The user on the broker. Default: GPROXY_MQTT_USERNAME."`
	PasswordFile string `name:"mqtt-password-file" type:"path" placeholder:"FILE" help:"A file that holds the password. Default: the password in GPROXY_MQTT_PASSWORD."`
	CAFile       string `name:"mqtt-ca-file" type:"path" placeholder:"FILE" help:"The certificate that signed the broker's, as PEM. Default: those that the system trusts."`
	CertFile     string `name:"mqtt-cert-file" type:"path" placeholder:"FILE" help:"A client certificate, as PEM."`
	KeyFile      string `name:"mqtt-key-file" type:"path" placeholder:"FILE" help:"The client certificate's key, as PEM."`
	Discovery    string `name:"mqtt-discovery" default:"homeassistant" placeholder:"PREFIX" help:"Home Assistant's discovery prefix, or off."`
}

// Enabled reports whether a broker was named.
func (m *MQTT) Enabled() bool { return m.URL != "" }

// Check returns the first setting that cannot be used.
func (m *MQTT) Check() error {
	if strings.ContainsAny(m.Discovery, "+#") {
		return Invalid("mqtt-discovery", m.Discovery, "a topic without + or #, or off")
	}
	if !m.Enabled() {
		return nil
	}
	_, err := m.Broker()
	return err
}

// Broker is the parts of MQTT.URL. Only Address may be logged.
type Broker struct {
	Address            string
	TLS                bool
	Username, Password string
}

// Broker splits the URL. Its errors never show a password.
func (m *MQTT) Broker() (Broker, error) {
	raw := strings.TrimSpace(m.URL)
	if !strings.Contains(raw, "://") {
		raw = "mqtt://" + raw
	}
	// In a malformed URL, all that can be trusted is that the password ends before the last @.
	shown := m.URL
	if at := strings.LastIndex(shown, "@"); at >= 0 {
		shown = "***" + shown[at:]
	}
	if query := strings.IndexByte(shown, '?'); query >= 0 {
		shown = shown[:query] + "?***"
	}
	invalid := Invalid("mqtt", shown, "mqtt://HOST[:PORT] or mqtts://HOST[:PORT], with any password in mqtt-password-file")

	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return Broker{}, invalid
	}
	defaultPort := map[string]string{"mqtt": "1883", "tcp": "1883", "mqtts": "8883", "ssl": "8883", "tls": "8883"}[u.Scheme]
	port := cmp.Or(u.Port(), defaultPort)
	if !isPort(port) || defaultPort == "" {
		return Broker{}, invalid
	}
	b := Broker{Address: net.JoinHostPort(u.Hostname(), port), TLS: defaultPort == "8883", Username: u.User.Username()}
	b.Password, _ = u.User.Password()
	if !b.TLS && m.CAFile+m.CertFile+m.KeyFile != "" {
		return Broker{}, Invalid("mqtt", shown, "mqtts://HOST[:PORT], since a TLS file is set")
	}
	return b, nil
}

// ReadSecret returns the one line in a file or, if no file is named, the value of an environment variable.
func ReadSecret(key, path, variable string) (string, error) {
	if path == "" {
		return os.Getenv(variable), nil
	}
	content, err := readText(path, maxFileBytes)
	if err != nil {
		return "", fmt.Errorf("%s: %w", key, err)
	}
	secret := strings.Trim(string(content), "\r\n")
	if secret == "" || strings.ContainsAny(secret, "\r\n") {
		return "", Invalid(key, path, "a file of one line")
	}
	return secret, nil
}

//go:build unix

package telemetry

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gproxy/internal/config"
	"gproxy/internal/testkit"
)

const (
	password  = "s3cret word"
	connected = "connected to the MQTT broker"
)

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCredentialsWorkFromEachSourceAndStayOutOfTheLog(t *testing.T) {
	users := write(t, "")
	testkit.Must(exec.Command(testkit.Tool(t, "mosquitto_passwd"), "-b", users, "pi", password).Output())
	broker := testkit.StartBroker(t, "password_file "+users, "allow_anonymous false")
	for _, c := range []struct {
		cfg                  config.MQTT
		user, password, want string
	}{
		{config.MQTT{URL: broker.URL, Username: "pi", PasswordFile: write(t, "\ufeff"+password+"\r\n")}, "", "other", connected},
		{config.MQTT{URL: broker.Address}, "pi", password, connected},
		{config.MQTT{URL: "tcp://pi:s3cret%20word@" + broker.Address}, "", "", connected},
		{config.MQTT{URL: "mqtt://pi:s3cret@" + broker.Address}, "", "", "not Authorized"},
	} {
		t.Setenv(usernameVariable, c.user)
		t.Setenv(passwordVariable, c.password)
		d := prepare(t, c.cfg, "p", "printer").start(t)
		d.awaitLog(t, c.want)
		d.stop()
		if strings.Contains(d.log.String(), "s3cret") {
			t.Errorf("the log has the password:\n%s", d.log.String())
		}
	}
}

func TestUnusableFilesAreNamed(t *testing.T) {
	t.Setenv(usernameVariable, "")
	for want, cfg := range map[string]config.MQTT{
		"mqtt-password-file: open": {PasswordFile: filepath.Join(t.TempDir(), "absent")},
		"want a file of one line":  {PasswordFile: write(t, "pi\n"+password)},
		"without a user":           {PasswordFile: write(t, password)},
		"a certificate as PEM":     {CAFile: write(t, password)},
		"mqtt-cert-file":           {KeyFile: write(t, password)},
	} {
		cfg.URL = "mqtts://localhost"
		if err := Check(cfg); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
			t.Errorf("%+v gives %v, want %q", cfg, err, want)
		}
	}
}

func TestAnAccountThatCannotReadStillShowsTheMachine(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t, "acl_file "+write(t, "topic write gproxy/#\ntopic read gproxy/+/state\n"))
	all := broker.Subscribe("gproxy/p/state")
	prepare(t, on(broker), "p", "printer").start(t)
	all.Await("gproxy/p/state", "idle")
}

// selfSigned writes a certificate for loopback, and its key.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	key := testkit.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test"
	encode := func(kind string, der []byte) string {
		return write(t, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return encode("CERTIFICATE", testkit.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))),
		encode("PRIVATE KEY", testkit.Must(x509.MarshalPKCS8PrivateKey(key)))
}

func TestTLSChecksTheBrokerAndShowsAClientCertificate(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(t)
	broker := testkit.StartBroker(t, "cafile "+cert, "certfile "+cert, "keyfile "+key, "require_certificate true")
	url := "mqtts://" + broker.Address
	for want, cfg := range map[string]config.MQTT{
		connected:           {URL: url, CAFile: cert, CertFile: cert, KeyFile: key},
		"unknown authority": {URL: url, CertFile: cert, KeyFile: key},
		"cannot use":        {URL: url, CAFile: cert},
	} {
		prepare(t, cfg, "p", "printer").start(t).awaitLog(t, want)
	}
}

func TestProbeNamesTheCure(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(t)
	open, down := testkit.StartBroker(t), testkit.StartBroker(t)
	closed := testkit.StartBroker(t, "allow_anonymous false")
	secure := testkit.StartBroker(t, "certfile "+cert, "keyfile "+key)
	down.Stop()
	for url, want := range map[string]string{
		down.URL: "that the broker is running", closed.URL: "mqtt-password-file",
		secure.URL: "mqtts://", "mqtts://" + open.Address: "mqtts://", "mqtts://" + secure.Address: "mqtt-ca-file",
	} {
		if err := Probe(t.Context(), config.MQTT{URL: url}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", url, err, want)
		}
	}
	if err := Probe(t.Context(), on(open)); err != nil {
		t.Error(err)
	}
}

package doctor

import (
	"cmp"
	"io"

	"github.com/pelletier/go-toml/v2"

	"gproxy/internal/config"
	"gproxy/internal/status"
)

type starter struct {
	Device           string      `toml:"device"`
	Baud             int         `toml:"baud,omitempty"`
	MoonrakerKeyFile string      `toml:"moonraker-api-key-file,omitempty" comment:"Moonraker wants its API key. Put it in this file, for gproxy alone to read."`
	Mode             status.Mode `toml:"mode" comment:"observe reports what would change. Set active once you agree with it."`

	Material string `toml:"material,omitempty,commented" comment:"Without a material, the fan rises no higher than the job sets it."`

	MQTT         string `toml:"mqtt,omitempty"`
	Username     string `toml:"mqtt-username,omitempty" comment:"The password goes in the file that mqtt-password-file names."`
	PasswordFile string `toml:"mqtt-password-file,omitempty"`
	CAFile       string `toml:"mqtt-ca-file,omitempty"`
	CertFile     string `toml:"mqtt-cert-file,omitempty"`
	KeyFile      string `toml:"mqtt-key-file,omitempty"`
}

// WriteConfig writes a config that changes nothing until its owner says so.
func (c *Controller) WriteConfig(w io.Writer, broker config.MQTT) error {
	s := starter{Device: c.Device, Baud: c.Baud, MoonrakerKeyFile: c.keyFile, Mode: status.ModeObserve}
	if !c.isTable() {
		s.Material = "PLA"
	}
	if b, err := broker.Broker(); err == nil {
		s.MQTT, s.Username = "mqtt://"+b.Address, cmp.Or(broker.Username, b.Username)
		s.PasswordFile, s.CAFile, s.CertFile, s.KeyFile = broker.PasswordFile, broker.CAFile, broker.CertFile, broker.KeyFile
		if b.TLS {
			s.MQTT = "mqtts://" + b.Address
		}
	}
	if err := toml.NewEncoder(w).Encode(s); err != nil || config.IsMoonraker(c.Device) {
		return err
	}
	_, err := io.WriteString(w, c.tableConfig())
	return err
}

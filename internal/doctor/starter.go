package doctor

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/config"
)

type starter struct {
	Device string `toml:"device"`
	Baud   int    `toml:"baud"`
	Mode   string `toml:"mode" comment:"observe reports what would change. Set active once you agree with it."`

	Table     string `toml:"table,omitempty" comment:"From the firmware's travel limits. Check it: moves along these walls will run fast."`
	DrawSpeed int    `toml:"draw-speed,omitempty" comment:"mm/s"`
	EdgeSpeed int    `toml:"edge-speed,omitempty"`
	Material  string `toml:"material,omitempty,commented" comment:"Without a material, the fan rises no higher than the job sets it."`

	MQTT         string `toml:"mqtt,omitempty"`
	Username     string `toml:"mqtt-username,omitempty" comment:"The password goes in the file that mqtt-password-file names."`
	PasswordFile string `toml:"mqtt-password-file,omitempty"`
	CAFile       string `toml:"mqtt-ca-file,omitempty"`
	CertFile     string `toml:"mqtt-cert-file,omitempty"`
	KeyFile      string `toml:"mqtt-key-file,omitempty"`
}

// WriteConfig writes a config that changes nothing until its owner says so.
func (c *Controller) WriteConfig(w io.Writer, broker config.MQTT) error {
	s := starter{Device: c.Device, Baud: c.Baud, Mode: config.ModeObserve, Material: "PLA"}
	if c.Dialect.Family == dialect.FamilyGRBL {
		s.Material, s.DrawSpeed, s.EdgeSpeed = "", 30, 100
		s.Table = cmp.Or(c.setting("$130"), "500") + "x" + cmp.Or(c.setting("$131"), "500")
	}
	if b, err := broker.Broker(); err == nil {
		s.MQTT, s.Username = "mqtt://"+b.Address, cmp.Or(broker.Username, b.Username)
		s.PasswordFile, s.CAFile, s.CertFile, s.KeyFile = broker.PasswordFile, broker.CAFile, broker.CertFile, broker.KeyFile
		if b.TLS {
			s.MQTT = "mqtts://" + b.Address
		}
	}
	return toml.NewEncoder(w).Encode(s)
}

// setting returns a positive number from GRBL's $$, or nothing.
func (c *Controller) setting(name string) string {
	for _, reply := range c.replies {
		text, named := strings.CutPrefix(strings.TrimSpace(reply), name+"=")
		if value, err := strconv.ParseFloat(text, 64); named && err == nil && value > 0 {
			return string(gcode.AppendNumber(nil, value, 3))
		}
	}
	return ""
}

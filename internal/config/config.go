// Package config declares gproxy's settings. Each is a flag, and under the
// same name a key in the TOML file.
package config

import (
	"cmp"
	"encoding"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/internal/status"
	"gproxy/planner"
)

// InvalidError is a setting with a value that cannot be used.
type InvalidError struct {
	Key   string
	Value any
	Want  string
}

func (e *InvalidError) Error() string {
	if _, isText := e.Value.(encoding.TextMarshaler); isText || reflect.ValueOf(e.Value).Kind() == reflect.String {
		return fmt.Sprintf("%s is %q, want %s", e.Key, e.Value, e.Want)
	}
	return fmt.Sprintf("%s is %v, want %s", e.Key, e.Value, e.Want)
}

// Invalid returns an InvalidError, which reads "edge-speed is 0, want above 0".
func Invalid(key string, value any, want string) error { return &InvalidError{key, value, want} }

// between checks that a number lies in a closed range.
func between(key string, value, least, most float64) error {
	if math.IsNaN(value) || value < least || value > most {
		return Invalid(key, value, fmt.Sprintf("%g to %g", least, most))
	}
	return nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

// Machine describes the table or printer, for live streams and files alike.
type Machine struct {
	Table    Table    `embed:"" group:"Sand tables"`
	Printer  Printer  `embed:"" group:"Printers"`
	Waves    Waves    `embed:"" group:"Wave overhangs (files only)"`
	Supports Supports `embed:"" group:"Support (files only)"`
	Limits   Limits   `embed:"" group:"Time estimates"`

	// Observed says that a file is sent as it came, whatever the rules would change.
	Observed bool `kong:"-"`

	Firmware string   `default:"auto" placeholder:"NAME" help:"The controller's firmware: ${firmwares}."`
	Still    []string `name:"still-commands" placeholder:"NAME" help:"Macros that do not move the machine. A final * matches any ending."`
	Plate    int      `placeholder:"N" help:"The plate to take from a 3MF that has several. Default: all, where that is possible."`
	Instance `embed:""`
}

// Check returns the first setting that cannot be used.
func (m *Machine) Check() error {
	if m.Firmware != "auto" && m.Firmware != dialect.Unknown.Name && !m.NamesFirmware() {
		return Invalid("firmware", m.Firmware, "one of "+firmwares())
	}
	return cmp.Or(between("plate", float64(m.Plate), 0, 999), m.Table.Check(), m.Printer.Check(), m.Waves.Check(), m.Limits.Check(), m.Instance.Check())
}

// WithoutPasses returns a copy of m that changes no geometry.
func (m *Machine) WithoutPasses() Machine {
	plain := *m
	plain.Waves.On, plain.Supports.On, plain.Table.TrimEdges, plain.Table.Fit = false, false, false, false
	return plain
}

// AddsPlastic reports whether files get waves or support.
func (m *Machine) AddsPlastic() bool { return m.Waves.On || m.Supports.On }

// InMode returns the settings for a file that a daemon sends in this mode.
func (m *Machine) InMode(mode status.Mode) Machine {
	if mode == status.ModeActive {
		return *m
	}
	plain := m.WithoutPasses()
	plain.Observed = true
	return plain
}

// NamesFirmware reports whether --firmware rules out detection.
func (m *Machine) NamesFirmware() bool { return m.Dialect() != dialect.Unknown }

// Dialect returns the firmware that was named, or dialect.Unknown.
func (m *Machine) Dialect() *dialect.Dialect {
	return cmp.Or(dialect.ByName(strings.ToLower(m.Firmware)), dialect.Unknown)
}

// NewState returns the state of the machine when it has just started.
func (m *Machine) NewState() gcode.State {
	state := gcode.NewState(m.Dialect())
	state.Still = m.Still
	return state
}

// NewPlanner returns a Planner that runs a rule on the machine.
func (m *Machine) NewPlanner(rule planner.Rule) *planner.Planner {
	return planner.New(rule, m.Dialect(), m.Still)
}

// MotionLimits returns the limits that the machine's times are modelled with.
func (m *Machine) MotionLimits() motion.Limits { return m.Limits.Motion(m.Table.IsSet()) }

// Vars are what the flags' tags refer to.
func Vars() kong.Vars { return kong.Vars{"firmwares": firmwares(), "name": DefaultName} }

func firmwares() string {
	names := []string{"auto"}
	for _, d := range dialect.All {
		names = append(names, d.Name)
	}
	return strings.Join(names, ", ")
}

// DefaultName is the name of a machine that was given none.
const DefaultName = "gproxy"

// Instance names one daemon, and says where it keeps its files.
type Instance struct {
	Name  string `default:"${name}" help:"This machine's name, in MQTT topics and the default state folder."`
	State string `type:"path" placeholder:"DIR" help:"The folder for receipts, uploads and the control socket. Default: /var/lib/gproxy/NAME if it exists, else ~/.local/state/gproxy/NAME."`
}

// Check returns the first setting that cannot be used.
func (i *Instance) Check() error {
	if ok, _ := regexp.MatchString(`^[A-Za-z0-9_-]+$`, i.Name); !ok || len(i.Name) > 64 {
		return Invalid("name", i.Name, "1 to 64 letters, digits, - or _")
	}
	return nil
}

// serviceStateRoot is where the systemd units keep their state.
const serviceStateRoot = "/var/lib/gproxy"

// StateDir returns the state folder, which may not exist yet.
func (i *Instance) StateDir() string {
	if dir := cmp.Or(i.State, os.Getenv("STATE_DIRECTORY")); dir != "" {
		return dir
	}
	service := filepath.Join(serviceStateRoot, i.Name)
	home, homeErr := os.UserHomeDir()
	if _, err := os.Stat(service); err == nil || homeErr != nil {
		return service
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "gproxy", i.Name)
}

// StateDirsOfAllNames returns StateDir and, unless it was chosen, the folders that other names have beside it.
func (i *Instance) StateDirsOfAllNames() []string {
	dir := i.StateDir()
	entries, err := os.ReadDir(filepath.Dir(dir))
	if err != nil || i.State != "" || os.Getenv("STATE_DIRECTORY") != "" {
		return []string{dir}
	}
	var dirs []string
	for _, entry := range entries {
		dirs = append(dirs, filepath.Join(filepath.Dir(dir), entry.Name()))
	}
	return dirs
}

package playlist

import (
	"errors"
	"os"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/internal/config"
)

// ErrCannotHome is the answer for a table that has no switches, and no slide to stall.
var ErrCannotHome = errors.New("the controller has homing off ($22=0)")

// WriteHomingScript writes the G-code that homes a table to a temporary file, for the caller to remove.
func WriteHomingScript(m *config.Machine, locked bool) (path string, err error) {
	script, err := homingScript(m, locked)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "gproxy-homing-*")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(script)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func homingScript(m *config.Machine, locked bool) (string, error) {
	if m.Dialect().Family != dialect.FamilyGRBL {
		return "G28 X Y\n", nil
	}
	rule, err := m.NewTableRule()
	if err != nil {
		return "", err
	}
	// Who gives a polar table's --home has switches to find it with.
	if rotary, polar := rule.Table().Kinematics.(motion.Rotary); polar && (m.Table.Home == "" || m.Table.HomingIsOff()) {
		return stallingJog(rotary, m.MotionLimits().MaxSpeedMMS[1], locked), nil
	}
	if m.Table.HomingIsOff() {
		return "", ErrCannotHome
	}
	return "$H\n", nil
}

// stallingJog drives the slide inwards by more than the radius, so that it stalls at the centre.
func stallingJog(rotary motion.Rotary, topSpeed float64, locked bool) string {
	const radii, radiiPerMinute = 1.1, 20
	feed := radiiPerMinute * rotary.UnitsPerRadius
	if topSpeed > 0 {
		feed = min(feed, 60*topSpeed/2) // a motor that stalls gently skips its steps, and not its belt
	}
	w := gcode.Writer{State: gcode.NewState(dialect.GRBL), Ending: "\n"}
	if locked {
		w.Say("$X")
	}
	w.Jog(gcode.Word{Letter: 'Y', Value: -radii * rotary.UnitsPerRadius, Decimals: 2}, gcode.Word{Letter: 'F', Value: feed, Decimals: 1})
	return string(w.Text)
}

package gcode

import (
	"fmt"
	"testing"
)

func TestACommandsTraitsFollowItsWords(t *testing.T) {
	for text, want := range map[string]Traits{
		"G1 X1 E2":                     0,
		"m190 s60":                     SetsHeater | WaitsForHeater,
		"G10":                          Setting | Retracts,
		"G11":                          Setting | Primes,
		"exclude_object_end NAME=a":    BoundsObject,
		"G10 P0 S215":                  SetsHeater,
		"G10 L20 P1 X0":                SetsOffset | WritesEEPROM,
		"G92 E0":                       Setting | Renumbers,
		"G92 X0":                       Renumbers,
		"M84":                          FreesMotors,
		"M84 S600":                     0,
		"M204":                         0,
		"M106 S{fan}":                  0,
		"G90 G28":                      Homes | Drains,
		"T1":                           SelectsTool,
		"pause":                        Pauses,
		"SET_VELOCITY_LIMIT ACCEL=500": Setting,
		"SET_VELOCITY_LIMIT":           0,
		"LOAD_FILAMENT":                Macro,
		"$hx":                          Homes | Unlocks | Drains | WritesEEPROM,
		"$HELP":                        WritesEEPROM | Restarts,
		"$J=G91 X1 F100":               0,
		"$Bye":                         WritesEEPROM | Restarts,
	} {
		var l Line
		l.Parse([]byte(text))
		if l.Traits() != want {
			t.Errorf("%s has traits %b, want %b", text, l.Traits(), want)
		}
	}
}

func TestEveryWayToSetAHeaterIsRead(t *testing.T) {
	const tool = 2
	show := func(heaters Heaters, targetC any) string { return fmt.Sprint(heaters, " at ", targetC) }
	for text, want := range map[string]string{
		"M104 S200":        show(Nozzle(tool), 200),
		"M109 T1 R150":     show(Nozzle(1), 150),
		"M104 I1":          show(Nozzle(tool), "NaN"),
		"M104":             show(0, 0),
		"M140 S-273.15":    show(Bed, 0),
		"M191 S50":         show(Chamber, 50),
		"M303 E-1 S60":     show(Bed, "NaN"),
		"G10 P0 S215 R150": show(Nozzle(0), 215),
		"G10 P0 S0 R150":   show(Nozzle(0), "NaN"),
		"G10 P0 X5":        show(0, 0),
		"M568 P1 A2":       show(Nozzle(1), "NaN"),
		"M568 S215 A0":     show(Nozzle(tool), 0),
		"TURN_OFF_HEATERS": show(AllHeaters, 0),

		"SET_HEATER_TEMPERATURE HEATER=extruder1 TARGET=215": show(Nozzle(1), 215),
		"set_heater_temperature heater=heater_bed":           show(Bed, 0),
		"SET_HEATER_TEMPERATURE HEATER=dryer TARGET=50":      show(OtherHeaters, 50),
	} {
		var l Line
		l.Parse([]byte(text))
		if heaters, targetC := l.Heating(tool); show(heaters, targetC) != want {
			t.Errorf("%s sets %s, want %s", text, show(heaters, targetC), want)
		}
	}
}

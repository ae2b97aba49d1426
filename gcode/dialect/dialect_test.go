package dialect

import "testing"

func TestFirmwareIsKnownByWhatItSays(t *testing.T) {
	for reply, want := range map[string]*Dialect{
		"Marlin 2.1.2.7 (Jan  2 2027) SOURCE_CODE_URL:github.com/MarlinFirmware/Marlin":    Marlin,
		"Marlin bugfix-2.0.x SOURCE_CODE_URL:example.org/prusa-firmware MACHINE_TYPE:Bear": Marlin,
		"Marlin 1.1.9 (Github)":                                   Marlin1,
		"Marlin V1; Sprinter/grbl mashup for gen6":                Marlin1,
		"Prusa-Firmware 3.13.2 based on Marlin":                   Prusa,
		"Prusa-Firmware-Buddy 6.1.3 (Github)":                     Buddy,
		" RepRapFirmware for Duet 2 WiFi FIRMWARE_VERSION: 3.5.1": RepRapFirmware,
		"Klipper FIRMWARE_VERSION:v0.12.0":                        Klipper,
		"Smoothieware, FIRMWARE_URL:http%3A//smoothieware.org":    Smoothieware,
		"Repetier_1.0.4 COMPILED:Jan 1 2024":                      Repetier,
		"Teacup":                                                  nil,
		"Grbl 1.1h ['$' for help]":                                GRBL,
		"[VER:1.1h.20190830:]":                                    GRBL,
		"GrblHAL 1.1f ['$' or '$HELP' for help]":                  GRBLHAL,
		"Grbl 3.9 [FluidNC v3.9.1 (wifi) '$' for help]":           FluidNC,
	} {
		family := FamilyMarlin
		if want != nil {
			family = want.Family
		}
		if got := Detect(family, reply); got != want {
			t.Errorf("%q is %+v, want %+v", reply, got, want)
		}
	}
}

func TestEveryDialectCanBeNamedDetectedAndSpokenTo(t *testing.T) {
	for _, d := range All {
		if ByName(d.Name) != d || Detect(d.Family, d.Signs[0]) != d {
			t.Errorf("%s is not found by its name or its sign", d.Name)
		}
		if d.ReceiveBytes < d.LineBytes || d.LineBytes == 0 || d.Greeting == "" || d.Drain == "" || len(d.LimitsQueries) == 0 {
			t.Errorf("%+v is incomplete", d)
		}
	}
}

package moonraker

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// KlipperState says whether Klipper takes commands.
type KlipperState string

// Klipper's states. Any other is a fault that takes a restart: "shutdown", or "error" from its start.
const (
	Starting KlipperState = "startup"
	Ready    KlipperState = "ready"
)

// PrintState is the state of the last print that Klipper has loaded.
type PrintState string

// A print's states.
const (
	Standby   PrintState = "standby"
	Printing  PrintState = "printing"
	Paused    PrintState = "paused"
	Complete  PrintState = "complete"
	Cancelled PrintState = "cancelled"
	Failed    PrintState = "error"
)

// Status is the printer objects that gproxy follows. Klipper's "Status Reference" describes each field.
type Status struct {
	// AtS is Klipper's monotonic clock.
	AtS     float64
	Klipper Klipper
	Print   struct {
		Name       string     `json:"filename"`
		State      PrintState `json:"state"`
		Message    string     `json:"message"`
		ElapsedS   float64    `json:"total_duration"` // with pauses; it stands once the print has ended
		FilamentMM float64    `json:"filament_used"`
	}
	File struct {
		// Position is the start of the next line to be read, which is a second or two ahead of the nozzle.
		Position int64 `json:"file_position"`
		Size     int64 `json:"file_size"`
	}
	Toolhead struct {
		Extruder       string  `json:"extruder"`
		HomedAxes      string  `json:"homed_axes"`
		QueuedUntilS   float64 `json:"print_time"`
		NowS           float64 `json:"estimated_print_time"`
		SpeedMMS       float64 `json:"max_velocity"`
		AccelMMS2      float64 `json:"max_accel"`
		CornerSpeedMMS float64 `json:"square_corner_velocity"`
	}
	Motion struct {
		Position         [3]float64 `json:"live_position"`
		SpeedMMS         float64    `json:"live_velocity"`
		ExtruderSpeedMMS float64    `json:"live_extruder_velocity"`
	}
	Moves struct {
		SpeedFactor float64 `json:"speed_factor"`
	}
	// Heaters holds the bed and the extruders that exist, by Klipper's names.
	Heaters map[string]Heater
}

// Heater is a bed or a hot end.
type Heater struct {
	TemperatureC float64 `json:"temperature"`
	TargetC      float64 `json:"target"`
}

// Bed is the name of the bed's Heater.
const Bed = "heater_bed"

// subscription lists the objects and their fields. For an object that the printer lacks, Klipper answers with nulls.
func subscription() map[string][]string {
	const mostExtruders = 8
	heater := []string{"temperature", "target"}
	objects := map[string][]string{
		"webhooks":       {"state", "state_message"},
		"print_stats":    {"filename", "state", "message", "total_duration", "filament_used"},
		"virtual_sdcard": {"file_position", "file_size"},
		"toolhead":       {"extruder", "homed_axes", "print_time", "estimated_print_time", "max_velocity", "max_accel", "square_corner_velocity"},
		"motion_report":  {"live_position", "live_velocity", "live_extruder_velocity"},
		"gcode_move":     {"speed_factor"},
		Bed:              heater,
		"extruder":       heater,
	}
	for i := 1; i < mostExtruders; i++ {
		objects[fmt.Sprint("extruder", i)] = heater
	}
	return objects
}

// update lays the fields that have changed over s. Copies of s stay as they were.
func (s *Status) update(changes map[string]json.RawMessage) error {
	parts := map[string]any{
		"webhooks": &s.Klipper, "print_stats": &s.Print, "virtual_sdcard": &s.File,
		"toolhead": &s.Toolhead, "motion_report": &s.Motion, "gcode_move": &s.Moves,
	}
	heaters := map[string]Heater{}
	maps.Copy(heaters, s.Heaters)
	s.Heaters = heaters
	for name, fields := range changes {
		var err error
		if part := parts[name]; part != nil {
			err = json.Unmarshal(fields, part)
		} else if name == Bed || strings.HasPrefix(name, "extruder") {
			heater, exists := heaters[name]
			err = json.Unmarshal(fields, &heater)
			if exists || heater != (Heater{}) {
				heaters[name] = heater
			}
		}
		if err != nil {
			return fmt.Errorf("cannot read Klipper's %s: %w", name, err)
		}
	}
	return nil
}

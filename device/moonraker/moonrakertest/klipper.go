package moonrakertest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"time"
)

type fields = map[string]any

func freshObjects() map[string]fields {
	return map[string]fields{
		"webhooks":       {"state": "ready", "state_message": "Printer is ready"},
		"print_stats":    {"filename": "", "state": "standby", "message": "", "total_duration": 0.0, "filament_used": 0.0},
		"virtual_sdcard": {"file_position": 0, "file_size": 0},
		"toolhead": {
			"extruder": "extruder", "homed_axes": "", "print_time": 0.0, "estimated_print_time": 0.0,
			"max_velocity": 300.0, "max_accel": 3000.0, "square_corner_velocity": 5.0,
		},
		"motion_report": {"live_position": [4]float64{}, "live_velocity": 0.0, "live_extruder_velocity": 0.0},
		"gcode_move":    {"speed_factor": 1.0},
		"extruder":      {"temperature": 25.0, "target": 0.0},
		"heater_bed":    {"temperature": 25.0, "target": 0.0},
	}
}

// Set changes fields of one of Klipper's objects.
func (s *Server) Set(object string, changes map[string]any) {
	s.locked(func() { maps.Copy(s.objects[object], changes) })
}

// Print starts a file that has been Put, and reports whether there is one.
func (s *Server) Print(name string) (exists bool) {
	s.locked(func() {
		f, has := s.files[name]
		exists, s.objects["print_stats"] = has, freshObjects()["print_stats"]
		if has {
			s.started = time.Now()
			maps.Copy(s.objects["print_stats"], fields{"filename": name, "state": "printing"})
			s.objects["virtual_sdcard"] = fields{"file_position": 0, "file_size": len(f.content)}
		}
	})
	return exists
}

// ReadTo has Klipper read its file up to a byte.
func (s *Server) ReadTo(position int) { s.Set("virtual_sdcard", fields{"file_position": position}) }

// Finish has Klipper read to the end of its file.
func (s *Server) Finish() {
	s.locked(func() {
		s.objects["virtual_sdcard"]["file_position"] = s.objects["virtual_sdcard"]["file_size"]
		s.end("complete", "")
	})
}

// Fail has Klipper refuse a line of its file.
func (s *Server) Fail(message string) { s.locked(func() { s.end("error", message) }) }

func (s *Server) end(state, message string) {
	s.tick()
	s.started = time.Time{}
	maps.Copy(s.objects["print_stats"], fields{"state": state, "message": message})
}

// tick runs the clocks, and returns Klipper's own.
func (s *Server) tick() float64 {
	if !s.started.IsZero() {
		s.objects["print_stats"]["total_duration"] = time.Since(s.started).Seconds()
	}
	s.objects["toolhead"]["estimated_print_time"] = time.Since(s.booted).Seconds()
	return time.Since(s.booted).Seconds()
}

// ShutDown is an emergency stop, or a fault.
func (s *Server) ShutDown(why string) {
	s.locked(func() {
		s.objects["webhooks"] = fields{"state": "shutdown", "state_message": why + "\nOnce the underlying issue is corrected, use the\n" +
			"\"FIRMWARE_RESTART\" command to reset the firmware, reload the\nconfig, and restart the host software.\nPrinter is shutdown\n"}
		if !s.started.IsZero() {
			s.objects["print_stats"]["state"] = "paused"
		}
	})
}

// Restart starts Klipper afresh.
func (s *Server) Restart() {
	s.SetOutage(NoKlipper)
	s.locked(func() { s.objects, s.started, s.away = freshObjects(), time.Time{}, None })
}

// Hold keeps commands waiting, as a heat-up does, until release is called.
func (s *Server) Hold() (release func()) {
	s.gcode.Lock()
	return s.gcode.Unlock
}

func (s *Server) info(*http.Request) (result any) {
	s.locked(func() {
		info := maps.Clone(s.objects["webhooks"])
		info["software_version"], result = "v0.13.0", info
	})
	return result
}

func (s *Server) command(r *http.Request) (result any) {
	var arguments struct{ Filename, Script string }
	_ = json.NewDecoder(r.Body).Decode(&arguments)
	command := cmp.Or(r.PathValue("action"), arguments.Script)
	defer s.Hold()()
	s.locked(func() {
		s.commands = append(s.commands, strings.TrimSpace(command+" "+arguments.Filename))
		result = s.run(command)
	})
	if command == "start" && result == "ok" && !s.Print(arguments.Filename) {
		return refusal{http.StatusBadRequest, "Unable to open file"}
	}
	return result
}

func (s *Server) run(command string) any {
	stats := s.objects["print_stats"]
	switch state := stats["state"]; {
	case command == "start" && state == "printing":
		return refusal{http.StatusBadRequest, "SD busy"}
	case command == "pause" && state == "printing":
		stats["state"] = "paused"
	case command == "resume" && state == "paused":
		stats["state"] = "printing"
	case command == "cancel" && !s.started.IsZero():
		s.objects["virtual_sdcard"] = freshObjects()["virtual_sdcard"]
		s.end("cancelled", "")
	case command == "TURN_OFF_HEATERS":
		s.objects["extruder"]["target"], s.objects["heater_bed"]["target"] = 0.0, 0.0
	}
	return "ok"
}

package telemetry

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gproxy/internal/status"
)

// These tests hold the payloads to Home Assistant's documented rules. Home Assistant itself is not run.

type object = map[string]any

func asObject(t *testing.T, value any) object {
	t.Helper()
	var decoded object
	text, _ := json.Marshal(value)
	if err := json.Unmarshal(text, &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func checkKeys(t *testing.T, what string, o object, required, optional string) {
	t.Helper()
	for _, key := range strings.Fields(required) {
		if o[key] == nil || o[key] == "" {
			t.Errorf("%s lacks %s", what, key)
		}
	}
	for key := range o {
		if !slices.Contains(strings.Fields(required+" "+optional), key) {
			t.Errorf("%s has %s, which Home Assistant does not take there", what, key)
		}
	}
}

func TestDiscoveryKeepsHomeAssistantsRules(t *testing.T) {
	const attributes = " json_attributes_topic json_attributes_template"
	platforms := map[any]struct{ required, optional string }{
		"sensor":        {"state_topic value_template", "device_class state_class unit_of_measurement options suggested_display_precision" + attributes},
		"binary_sensor": {"state_topic value_template device_class", attributes},
		"button":        {"command_topic", "payload_press"},
		"number":        {"command_topic min max step", "state_topic value_template unit_of_measurement mode"},
		"select":        {"command_topic options", "state_topic value_template"},
		"image":         {"image_topic content_type", ""},
		"event":         {"state_topic event_types", ""},
	}
	unitsOfClass := map[any][]any{"duration": {"ms", "s", "min", "h", "d"}, "temperature": {"°C"}, "timestamp": {nil}, "enum": {nil}, "problem": {nil}}

	for _, isTable := range []bool{true, false} {
		root := asObject(t, discover("Ender-3_-", isTable, []string{"PLA"}))
		checkKeys(t, "the root", root, "device origin components availability_topic", "")
		checkKeys(t, "the device", root["device"].(object), "identifiers", "name manufacturer model")
		checkKeys(t, "the origin", root["origin"].(object), "name", "sw_version")
		for key, component := range root["components"].(object) {
			c := component.(object)
			rules := platforms[c["platform"]]
			checkKeys(t, key, c, "platform name unique_id default_entity_id "+rules.required, "icon entity_category "+rules.optional)
			if want := c["platform"].(string) + ".gproxy_ender_3_" + key; c["default_entity_id"] != want {
				t.Errorf("the entity is %v, want %s", c["default_entity_id"], want)
			}
			class := c["device_class"]
			if class != nil && !slices.Contains(unitsOfClass[class], c["unit_of_measurement"]) {
				t.Errorf("%s is a %v in %v", key, class, c["unit_of_measurement"])
			}
			if (class == "enum" || class == "timestamp") && c["state_class"] != nil {
				t.Errorf("%s is a %v with a state class", key, class)
			}
			if c["platform"] == "sensor" && (class == "enum") != (c["options"] != nil) {
				t.Errorf("%s is a %v with options %v", key, class, c["options"])
			}
		}
	}
}

func TestEntitiesUseOnlyFieldsAndCommandsThatExist(t *testing.T) {
	payloads := map[string]object{"gproxy/m/state": asObject(t, status.State{}), "gproxy/m/risk": asObject(t, status.Risk{})}
	reference := regexp.MustCompile(`value_json\.([a-z_.]+)`)
	for _, isTable := range []bool{true, false} {
		for key, e := range discover("m", isTable, []string{"a"}).Components {
			for _, use := range [][2]string{{e.StateTopic, e.Template}, {e.AttributesTopic, e.Attributes}} {
				for _, match := range reference.FindAllStringSubmatch(use[1], -1) {
					within := payloads[use[0]]
					for name := range strings.SplitSeq(match[1], ".") {
						value, found := within[name]
						if !found {
							t.Errorf("%s reads %s, which %s lacks", key, match[1], use[0])
						}
						within, _ = value.(object)
					}
				}
			}
			if e.CommandTopic != "" && !slices.Contains(status.Commands, strings.TrimPrefix(e.CommandTopic, "gproxy/m/cmd/")) {
				t.Errorf("%s publishes to %s, which is no command", key, e.CommandTopic)
			}
		}
	}
}

func TestTablesAndPrintersGetOnlyTheirOwnEntities(t *testing.T) {
	const common = "status job progress time_left eta problem resends line_rate picture event pause resume cancel mode "
	for isTable, own := range map[bool]string{
		true:  "minutes_saved draw_speed edge_speed home play skip pattern next_pattern",
		false: "minutes_added layer nozzle nozzle_target bed bed_target risk gate material cool passed failed",
	} {
		got := slices.Sorted(maps.Keys(discover("m", isTable, []string{"a"}).Components))
		if want := slices.Sorted(strings.FieldsSeq(common + own)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

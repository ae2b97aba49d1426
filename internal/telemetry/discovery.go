package telemetry

import (
	"runtime/debug"
	"slices"
	"strings"

	"gproxy/internal/status"
)

// discovery is Home Assistant's device discovery message.
type discovery struct {
	Device struct {
		Identifiers  []string `json:"identifiers"`
		Name         string   `json:"name"`
		Manufacturer string   `json:"manufacturer"`
		Model        string   `json:"model"`
	} `json:"device"`
	Origin struct {
		Name    string `json:"name"`
		Version string `json:"sw_version,omitempty"`
	} `json:"origin"`
	AvailabilityTopic string            `json:"availability_topic"`
	Components        map[string]entity `json:"components"`
}

// entity is one component. In the tables below its topics are relative to the machine's.
type entity struct {
	key string

	Platform string `json:"platform"`
	Name     string `json:"name"`
	UniqueID string `json:"unique_id"`
	EntityID string `json:"default_entity_id"`
	Category string `json:"entity_category,omitempty"`
	Icon     string `json:"icon,omitempty"`

	StateTopic      string `json:"state_topic,omitempty"`
	Template        string `json:"value_template,omitempty"`
	AttributesTopic string `json:"json_attributes_topic,omitempty"`
	Attributes      string `json:"json_attributes_template,omitempty"`
	CommandTopic    string `json:"command_topic,omitempty"`
	Press           string `json:"payload_press,omitempty"`
	ImageTopic      string `json:"image_topic,omitempty"`
	ContentType     string `json:"content_type,omitempty"`

	DeviceClass string             `json:"device_class,omitempty"`
	StateClass  string             `json:"state_class,omitempty"`
	Unit        string             `json:"unit_of_measurement,omitempty"`
	Precision   *int               `json:"suggested_display_precision,omitempty"`
	Options     []string           `json:"options,omitempty"`
	EventTypes  []status.EventType `json:"event_types,omitempty"`
	Min         float64            `json:"min,omitempty"`
	Max         float64            `json:"max,omitempty"`
	Step        float64            `json:"step,omitempty"`
	Mode        string             `json:"mode,omitempty"`
}

func deviceID(at topics) string { return "gproxy_" + string(at) }

// discover takes the choices of the machine's own selector: a printer's materials, or a table's patterns, which are nil without a folder.
func discover(at topics, isTable bool, choices []string) discovery {
	id := deviceID(at)
	d := discovery{AvailabilityTopic: at.availability(), Components: map[string]entity{}}
	d.Device.Identifiers, d.Device.Name, d.Device.Manufacturer = []string{id}, string(at), "gproxy"
	d.Origin.Name = "gproxy"
	if build, ok := debug.ReadBuildInfo(); ok {
		d.Origin.Version = build.Main.Version
	}

	var own []entity
	if isTable {
		d.Device.Model, own = "Sand table", tableEntities(choices)
	} else {
		d.Device.Model, own = "3D printer", printerEntities(choices)
	}
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(id), func(r rune) bool { return r == '-' || r == '_' }), "_")
	for _, e := range append(commonEntities(), own...) {
		e.UniqueID, e.EntityID = id+":"+e.key, e.Platform+"."+slug+"_"+e.key
		for _, topic := range []*string{&e.StateTopic, &e.AttributesTopic, &e.CommandTopic, &e.ImageTopic} {
			if *topic != "" {
				*topic = at.of(*topic)
			}
		}
		d.Components[e.key] = e
	}
	return d
}

func commonEntities() []entity {
	return []entity{
		{key: "status", Platform: "sensor", Name: "Status", StateTopic: "state", Template: field("status"), DeviceClass: "enum", Options: options(status.Statuses)},
		// Home Assistant drops a state of more than 255 characters.
		{key: "job", Platform: "sensor", Name: "Job", Icon: "mdi:file-outline", StateTopic: "state", Template: "{{ value_json.job[:255] if value_json.job else None }}"},
		gauge("progress", "Progress", "percent", "%").icon("mdi:percent-circle-outline"),
		gauge("time_left", "Time left", "seconds_left", "s").class("duration"),
		{key: "eta", Platform: "sensor", Name: "ETA", StateTopic: "state", Template: field("eta"), DeviceClass: "timestamp"},
		{
			key: "problem", Platform: "binary_sensor", Name: "Problem", DeviceClass: "problem",
			StateTopic: "state", Template: "{{ 'ON' if value_json.problem else 'OFF' }}",
			AttributesTopic: "state", Attributes: "{{ {'message': value_json.problem} | tojson }}",
		},
		{
			key: "resends", Platform: "sensor", Name: "Link resends", Icon: "mdi:cable-data", Category: "diagnostic",
			StateTopic: "state", Template: field("link.resends"), StateClass: "total_increasing",
		},
		gauge("line_rate", "Link speed", "link.lines_per_second", "lines/s").icon("mdi:speedometer").diagnostic(),
		{key: "picture", Platform: "image", Name: "Picture", ImageTopic: "picture", ContentType: "image/png"},
		{key: "event", Platform: "event", Name: "Event", StateTopic: "event", EventTypes: status.EventTypes},
		button("pause", "Pause", "pause", "PRESS").icon("mdi:pause"),
		button("resume", "Resume", "resume", "PRESS").icon("mdi:play"),
		button("cancel", "Cancel", "cancel", "PRESS").icon("mdi:stop"),
		choice("mode", "Mode", field("mode"), options(status.Modes)).icon("mdi:tune"),
	}
}

func tableEntities(patterns []string) []entity {
	entities := []entity{
		minutes("minutes_saved", "Minutes saved (modelled)", "value_json.seconds_saved"),
		speed("draw_speed", "Drawing speed"),
		speed("edge_speed", "Edge speed"),
		button("home", "Home", "home", "PRESS").icon("mdi:home"),
	}
	if patterns != nil {
		entities = append(entities,
			button("play", "Play", "play", "PRESS").icon("mdi:playlist-play"),
			button("skip", "Skip", "skip", "PRESS").icon("mdi:skip-next"),
			entity{key: "next_pattern", Platform: "sensor", Name: "Next pattern", Icon: "mdi:page-next-outline", StateTopic: "state", Template: field("next_pattern")},
		)
	}
	if len(patterns) > 0 { // a select must have options
		selector := choice("pattern", "Pattern", field("pattern"), patterns).icon("mdi:image-multiple-outline")
		selector.CommandTopic = "cmd/play"
		entities = append(entities, selector)
	}
	return entities
}

func printerEntities(materials []string) []entity {
	if !slices.Contains(materials, "unknown") {
		materials = append(slices.Clone(materials), "unknown")
	}
	return []entity{
		minutes("minutes_added", "Minutes added (modelled)", "(0 - value_json.seconds_saved)"),
		gauge("layer", "Layer", "layer", "").icon("mdi:layers-outline"),
		gauge("nozzle", "Nozzle", "temperatures.nozzle", "°C").class("temperature"),
		gauge("nozzle_target", "Nozzle target", "temperatures.nozzle_target", "°C").class("temperature"),
		gauge("bed", "Bed", "temperatures.bed", "°C").class("temperature"),
		gauge("bed_target", "Bed target", "temperatures.bed_target", "°C").class("temperature"),
		{
			key: "risk", Platform: "sensor", Name: "Curl risk (modelled)", Icon: "mdi:alert-outline",
			StateTopic: "risk", Template: field("risk"), Unit: "%", StateClass: "measurement", Precision: new(0),
			AttributesTopic: "risk", Attributes: "{{ {'calibration': value_json.status} | tojson }}",
		},
		{
			key: "gate", Platform: "sensor", Name: "Active gate", Icon: "mdi:boom-gate-outline",
			StateTopic: "risk", Template: "{{ value_json.gates | join(', ') if value_json.gates else 'clear' }}",
			AttributesTopic: "risk", Attributes: "{{ (value_json.reasons or {}) | tojson }}",
		},
		choice("material", "Material", "{{ value_json.material or 'unknown' }}", materials).icon("mdi:printer-3d-nozzle"),
		button("cool", "Heaters off", "cool", "PRESS").icon("mdi:snowflake"),
		button("passed", "Last print passed", "outcome", "pass").icon("mdi:thumb-up-outline"),
		button("failed", "Last print failed", "outcome", "fail").icon("mdi:thumb-down-outline"),
	}
}

func options[T ~string](values []T) (names []string) {
	for _, value := range values {
		names = append(names, string(value))
	}
	return names
}

// field renders a null as "None", which Home Assistant shows as unknown.
func field(path string) string { return "{{ value_json." + path + " }}" }

func gauge(key, name, path, unit string) entity {
	return entity{key: key, Platform: "sensor", Name: name, StateTopic: "state", Template: field(path), Unit: unit, StateClass: "measurement", Precision: new(0)}
}

func minutes(key, name, seconds string) entity {
	e := gauge(key, name, "", "min").class("duration")
	e.Template, e.Precision = "{{ ("+seconds+" / 60) | round(1) }}", new(1)
	return e
}

func button(key, name, command, payload string) entity {
	return entity{key: key, Platform: "button", Name: name, CommandTopic: "cmd/" + command, Press: payload}
}

func choice(key, name, template string, options []string) entity {
	return entity{key: key, Platform: "select", Name: name, StateTopic: "state", Template: template, CommandTopic: "cmd/" + key, Options: options}
}

func speed(key, name string) entity {
	return entity{
		key: key, Platform: "number", Name: name, Icon: "mdi:speedometer", Unit: "mm/s",
		StateTopic: "state", Template: field(key), CommandTopic: "cmd/" + key,
		Min: status.MinSpeedMMS, Max: status.MaxSpeedMMS, Step: 1, Mode: "box",
	}
}

func (e entity) icon(name string) entity  { e.Icon = name; return e }
func (e entity) class(name string) entity { e.DeviceClass = name; return e }
func (e entity) diagnostic() entity       { e.Category = "diagnostic"; return e }

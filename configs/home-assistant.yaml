# Examples for Home Assistant, for a printer named "ender" and a table named "table". See docs/mqtt.md.

# A dashboard card.
type: vertical-stack
cards:
  - type: picture-entity
    entity: image.gproxy_ender_picture
    show_name: false
    show_state: false
  - type: gauge
    entity: sensor.gproxy_ender_risk
    severity: {green: 0, yellow: 35, red: 70}
  - type: entities
    entities:
      - sensor.gproxy_ender_status
      - sensor.gproxy_ender_progress
      - sensor.gproxy_ender_eta
      - sensor.gproxy_ender_gate
      - binary_sensor.gproxy_ender_problem
      - button.gproxy_ender_pause
      - button.gproxy_ender_resume
---
# An automation that tells you of an overhang that reaches too far.
alias: Span gate tripped
triggers:
  - trigger: mqtt
    topic: gproxy/ender/event
    value_template: "{{ value_json.event_type }}"
    payload: gate_span
actions:
  - action: notify.notify
    data:
      message: "{{ trigger.payload_json.message }}"
  - delay: "00:10:00"  # at most one message in ten minutes
mode: single
max_exceeded: silent
---
# An automation that plays a table's folder in the evening.
alias: Draw in the evening
triggers:
  - {trigger: time, at: "18:00:00", id: play}
  - {trigger: time, at: "23:00:00", id: cancel}
actions:
  - action: button.press
    target:
      entity_id: "button.gproxy_table_{{ trigger.id }}"

// @ts-check
// What the machine is doing: status, progress, gates and events.

import { byId, find, make, setFigures, setText } from "./dom.js";
import * as format from "./format.js";

/** @import {MachineEvent, Risk, State} from "./api.js" */

const gates = ["anchor", "hot_time", "gradient", "span", "branch"];
const mostEvents = 50;
/** @type {Record<string, string>} */
const tones = { printing: "good", drawing: "good", paused: "warn", "printing, not gated": "warn", halted: "bad", disconnected: "bad" };
/** @type {Record<string, string>} */
const sources = { host: "From a host", file: "From a file", sd: "From the SD card", moonraker: "From Moonraker" };

/** @param {State} state */
export const hasJob = (state) => ["heating", "printing", "drawing", "pausing", "paused", "cancelling", "printing, not gated"].includes(state.status);

/**
 * @param {State} state
 * @param {string} name
 */
export function showState(state, name) {
  const percent = state.percent === null ? "" : `${Math.floor(state.percent)}%`;
  document.title = [hasJob(state) && percent, state.status, name].filter(Boolean).join(" · ");
  document.body.classList.toggle("table", state.machine === "table");
  document.body.classList.toggle("printer", state.machine === "printer");
  setText("about", [state.machine === "table" ? "Sand table" : "3D printer", state.firmware].filter(Boolean).join(" · "));
  setText("status", format.words(state.status)).dataset.tone = tones[state.status] ?? "";
  setText("problem", state.problem ?? "").hidden = !state.problem;

  setText("job", state.job ?? (hasJob(state) ? "Unnamed job" : "No job"));
  setText("lines", describeLines(state));
  setText("percent", percent);
  Object.assign(find("progress", HTMLProgressElement), { value: state.percent ?? 0, hidden: state.percent === null });
  const heat = state.temperatures;
  setFigures("figures", [
    ["Time left", hasJob(state) && state.seconds_left !== null ? format.duration(state.seconds_left) : null],
    ["Done at", hasJob(state) && state.eta ? format.moment(state.eta) : null],
    format.saving(state.seconds_saved),
    ["Layer", state.layer === null ? null : String(state.layer)],
    ["Nozzle", format.temperature(heat.nozzle, heat.nozzle_target)],
    ["Bed", format.temperature(heat.bed, heat.bed_target)],
  ]);
  const axes = Object.entries(state.position).filter(([axis]) => axis !== "z" || state.machine === "printer");
  setText("position", axes.flatMap(([axis, mm]) => (mm === null ? [] : `${axis.toUpperCase()} ${mm.toFixed(1)}`)).join(" · "));
  setText("link", `${format.count(state.link.lines_per_second)} lines/s · ${format.count(state.link.resends)} resent`);
}

/** @param {State} state */
function describeLines(state) {
  if (!hasJob(state) && !state.job) return state.status === "idle" ? "Ready for a host or a file" : "";
  const total = state.total_lines === null ? "" : ` of ${format.count(state.total_lines)}`;
  const gating = state.gated !== undefined && (state.gated ? "gated" : "not gated");
  return [sources[state.source ?? ""], gating, state.source !== "sd" && `${format.count(state.lines)}${total} lines`].filter(Boolean).join(" · ");
}

/** @param {Risk} risk */
export function showRisk(risk) {
  const active = risk.gates ?? [];
  setText("risk", String(Math.round(risk.risk))).dataset.tone = risk.risk < 35 ? "" : risk.risk < 70 ? "warn" : "bad";
  setText("calibration", ["Job's highest, modelled", risk.status].filter(Boolean).join(" · "));
  byId("gate-names").replaceChildren(...gates.map((gate) => make("li", { tone: active.includes(gate) ? "warn" : "" }, format.words(gate))));
  byId("reasons").replaceChildren(...active.map((gate) => make("li", {}, make("b", {}, format.words(gate)), risk.reasons?.[gate] ?? "")));
}

/**
 * Adds an event in its place by time. The recent ones overlap with those that came live.
 * @param {MachineEvent} event
 */
export function showEvent(event) {
  const key = `${event.time} ${event.event_type} ${event.message}`;
  const list = byId("events");
  const rows = [...list.querySelectorAll("li")];
  if (rows.some((row) => row.dataset.key === key)) return;
  const when = make("time", { class: "quiet" }, format.moment(event.time));
  const row = make("li", { tone: event.alarm ? "bad" : "" }, when, event.message || format.words(event.event_type));
  Object.assign(row.dataset, { key, ms: Date.parse(event.time) });
  list.insertBefore(row, rows.find((other) => Number(other.dataset.ms) <= Number(row.dataset.ms)) ?? null);
  list.children[mostEvents]?.remove();
}

// The speeds, the material and the mode. Each shows what is in force, and why if that is not what was asked for.

import { command } from "./api.js";
import { byId, find, setText } from "./dom.js";
import { reasonOf } from "./format.js";
import { hasJob, isMoonraker } from "./state.js";

/** @import {Info, State} from "./api.js" */

/** @type {Record<string, Record<string, string>>} */
const modeHints = {
  printer: { active: "gproxy slows and cools overhangs where they need it." },
  table: { active: "gproxy sets one speed for drawing, and another along the edge." },
  both: { observe: "gproxy reports what it would change, and changes nothing.", relay: "gproxy is a plain pipe between the host and the machine." },
};

const modes = [...byId("modes").querySelectorAll("button")];
const speedNames = /** @type {const} */ (["draw_speed", "edge_speed"]);
const material = find("material", HTMLSelectElement);
/** @type {Map<string, string>} Why each setting was last refused. */
const refusals = new Map();
/** @type {Set<string>} The fields that are being typed in, or sent. */
const edited = new Set();
let range = { least: 0, most: Infinity };
/** @type {State | undefined} */
let latest;

/** @type {(name: string, value: string) => Promise<void>} */
async function set(name, value) {
  edited.add(name);
  refusals.delete(name);
  await command(name, value).catch((error) => refusals.set(name, `Not set: ${reasonOf(error)}.`));
  settle(name);
}

/** @param {string} name of a field that goes back to showing what is in force */
function settle(name) {
  edited.delete(name);
  if (latest) showSettings(latest);
}

for (const mode of modes) mode.onclick = () => set("mode", mode.value);
material.onchange = () => set("material", material.value);
for (const name of speedNames) {
  const field = find(name, HTMLInputElement);
  field.oninput = () => {
    edited.add(name);
    refusals.delete(name);
    setText(`${name}-note`, "Not in force until you press Set.");
  };
  byId(`${name}-file`).onclick = () => set(name, "file");
  field.form?.addEventListener("submit", (event) => {
    event.preventDefault();
    if (field.value === "" && !field.validity.badInput) return void set(name, "file");
    if (field.valueAsNumber >= range.least && field.valueAsNumber <= range.most) return void set(name, field.value);
    refusals.set(name, `Not set: a speed must be from ${range.least} to ${range.most} mm/s.`);
    settle(name);
  });
}

/** @param {Info} info */
export function showChoices(info) {
  range = { least: info.min_speed, most: info.max_speed };
  material.replaceChildren(new Option("Not set", "unknown"), ...(info.materials ?? []).map((name) => new Option(name)));
}

/** @param {State} state */
export function showSettings(state) {
  latest = state;
  for (const mode of modes) Object.assign(mode, { ariaPressed: String(mode.value === state.mode), hidden: mode.value === "relay" && isMoonraker(state) });
  setText("mode-hint", modeHints[state.machine][state.mode] ?? modeHints.both[state.mode] ?? "");
  setText("mode-note", refusals.get("mode") ?? "");
  for (const name of speedNames) {
    fill(find(name, HTMLInputElement), ...speedInForce(state, state[name]));
    byId(`${name}-file`).hidden = state[name] === null;
  }
  fill(material, state.material ?? "unknown", whyNoMaterial(state));
}

/** @type {(field: HTMLInputElement | HTMLSelectElement, value: string, why: string) => void} */
function fill(field, value, why) {
  if (edited.has(field.id)) return;
  if (field.value !== value || field.validity.badInput) field.value = value;
  setText(`${field.id}-note`, refusals.get(field.id) ?? why);
}

/** @type {(state: State, speed: number | null) => [value: string, why: string]} */
function speedInForce({ mode, speed_limit: limit = Infinity }, speed) {
  if (speed === null) return ["", ""];
  if (mode !== "active") return ["", `${speed} mm/s is set, but in ${mode} mode the file’s own speed is in force.`];
  if (speed > 1.001 * limit) return [String(Math.floor(limit)), `${speed} mm/s was asked for, but the controller’s own limit is lower.`];
  return [String(speed), ""];
}

/** @param {State} state */
function whyNoMaterial(state) {
  if (state.material_doubt) return `Overruled for this job, because ${state.material_doubt}. gproxy raises the fan no higher than the job does.`;
  if (state.material !== null) return "";
  return hasJob(state) ? "This job’s material is not known, so gproxy raises the fan no higher than the job does." : "gproxy goes by what a file says. A host’s job says nothing, so set it for those.";
}

// @ts-check
// Pause, cancel and the settings. Each shows what the daemon reports, not what was asked for.

import { command } from "./api.js";
import { attempt, byId, find, setText, toast } from "./dom.js";
import { hasJob } from "./machine.js";

/** @import {Info, State} from "./api.js" */

/** @type {Record<string, string>} */
const modeHints = {
  active: "gproxy changes speed and fan where they need it.",
  observe: "gproxy reports what it would change, and changes nothing.",
  relay: "gproxy is a plain pipe.",
};

const pause = find("pause", HTMLButtonElement);
const confirmation = find("confirm", HTMLDialogElement);
const modes = [...byId("modes").querySelectorAll("button")];
const speeds = [find("draw_speed", HTMLInputElement), find("edge_speed", HTMLInputElement)];
const material = find("material", HTMLSelectElement);
/** What the daemon last reported for each field, so that only a change overwrites what is being typed. */
const reported = new Map();
let hostDecides = false;

/** @param {string} name pause, resume or cancel */
async function steer(name) {
  const viaHost = hostDecides;
  await command(name);
  if (viaHost) toast(`Asked the host to ${name}`);
}

pause.onclick = () => attempt(() => steer(pause.value));
byId("cancel").onclick = () => confirmation.showModal();
byId("really-cancel").onclick = () => attempt(() => steer("cancel"));
for (const name of ["reset", "reconnect"]) byId(name).onclick = () => attempt(() => command(name));
for (const mode of modes) mode.onclick = () => attempt(() => command("mode", mode.value));
for (const field of [...speeds, material]) {
  field.form?.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(async () => {
      await command(field.id, field.value);
      toast(`Set to ${field.value}${field === material ? "" : " mm/s"}`);
    });
  });
}

/** @param {Info} info */
export function showChoices(info) {
  for (const speed of speeds) Object.assign(speed, { min: info.min_speed, max: info.max_speed });
  material.replaceChildren(...[...new Set(["unknown", ...(info.materials ?? [])])].map((name) => new Option(name)));
  reported.clear();
}

/** @param {State} state */
export function showControls(state) {
  const running = hasJob(state) && state.source !== "sd";
  hostDecides = state.machine === "printer" && state.source === "host";
  const paused = state.status === "paused";
  pause.value = paused ? "resume" : "pause";
  setText("pause", paused ? "Resume" : "Pause").hidden = !running;
  byId("cancel").hidden = !running;
  byId("reset").hidden = state.status !== "halted";
  byId("reconnect").hidden = state.status !== "released";
  find("start", HTMLButtonElement).disabled = state.status !== "idle";
  byId("not-idle").hidden = state.status === "idle";
  // A question about one job must not be answered for the next.
  if (!running) confirmation.close();

  for (const mode of modes) mode.setAttribute("aria-pressed", String(mode.value === state.mode));
  setText("mode-hint", modeHints[state.mode] ?? "");
  fill(speeds[0], String(state.draw_speed ?? ""));
  fill(speeds[1], String(state.edge_speed ?? ""));
  fill(material, state.material ?? "unknown");
}

/** @type {(field: HTMLInputElement | HTMLSelectElement, value: string) => void} */
function fill(field, value) {
  if (reported.get(field) !== value) field.value = value;
  reported.set(field, value);
}

// What the machine is doing, and how the last job ended.

import { command } from "./api.js";
import { byId, find, onPress, setFigures, setNote, setText } from "./dom.js";
import * as format from "./format.js";
import { visitOnJob } from "./job.js";
import { placeIn } from "./places.js";
import { hasJob, isBusy, isHot, isMoonraker, isPipe } from "./state.js";

/** @import {Board, State} from "./api.js" */

/** @type {Record<string, string>} */
const tones = {
  printing: "good", drawing: "good", heating: "good", halted: "bad", disconnected: "bad",
  pausing: "warn", paused: "warn", cancelling: "warn", "needs homing": "warn", "printing, not gated": "warn",
};
/** @type {Record<string, string>} */
const sources = { host: "From a host", file: "From a file", sd: "From the printer’s own storage, so gproxy changes nothing", moonraker: "From Moonraker" };
/** @type {Record<string, string>} */
const phases = { heating: "Heating up", pausing: "Coming to a stop", cancelling: "Being cancelled" };
/** @type {Record<string, [string, string]>} */
const withoutJob = {
  disconnected: ["Not connected", "gproxy cannot reach the controller. Check its cable and its power."],
  connecting: ["Connecting", "gproxy is waiting for the controller to answer."],
  heating: ["Heating up", "A host is heating the printer. Its job shows here once it starts."],
  "needs homing": ["The table needs homing", "Its controller is locked, and will not draw until it has found its home position."],
  halted: ["The controller has halted", "It does nothing more until it is reset."],
  released: ["The port is released", "Another program may use the controller until you reconnect."],
};
/** @type {Record<string, string>} */
const endingTones = { job_done: "good", job_cancelled: "plain" };

/** @type {{state?: State, board?: Board}} */
const latest = {};

onPress(byId("dismiss"), () => command("dismiss"));
byId("show-problem").onclick = () => visitOnJob(placeIn(latest.state?.problem ?? ""));

/**
 * @param {State} state
 * @param {string} name
 */
export function showState(state, name) {
  const running = hasJob(state);
  const percent = running && state.percent !== null ? `${Math.floor(state.percent)}%` : "";
  const status = state.status === "idle" && isPipe(state) ? "relaying" : state.status;
  document.title = format.joined(percent, status, name);
  document.body.classList.toggle("table", state.machine === "table");
  document.body.classList.toggle("printer", state.machine === "printer");
  setText("about", format.joined(state.machine === "table" ? "Sand table" : "3D printer", state.firmware));
  setText("status", format.words(status)).dataset.tone = tones[status] ?? "";

  const [title, doing] = running ? [state.job ?? "Unnamed job", describeJob(state)] : describeRest(state);
  setText("job", title);
  setText("doing", doing);
  setText("percent", percent);
  Object.assign(find("progress", HTMLProgressElement), { value: state.percent ?? 0, hidden: !percent });
  const heat = state.temperatures;
  setFigures("figures", [
    ...(running ? figuresOfJob(state) : []),
    ["Nozzle", format.temperature(heat.nozzle, heat.nozzle_target)],
    ["Bed", format.temperature(heat.bed, heat.bed_target)],
  ]);
  setNote("link", !isMoonraker(state) && `${format.count(state.link.lines_per_second)} lines/s · ${format.count(state.link.resends)} resent`);
  latest.state = state;
  showNotice();
}

/**
 * @param {State} state
 * @returns {[string, string | null][]}
 */
const figuresOfJob = (state) => [
  ["Time left", state.seconds_left === null ? null : format.duration(state.seconds_left)],
  ["Done at", state.eta && format.moment(state.eta)],
  format.saving(state.seconds_saved),
  ["Layer", state.layer === null ? null : String(state.layer)],
];

/** @param {State} state */
function describeJob(state) {
  const total = state.total_lines === null ? "" : ` of ${format.count(state.total_lines)}`;
  return format.joined(
    phases[state.status],
    sources[state.source ?? ""],
    state.gated === undefined ? state.mode !== "active" && `${state.mode} mode, so nothing is changed` : state.gated ? "gated by gproxy" : "not gated by gproxy",
    state.source !== "sd" && `line ${format.count(state.lines)}${total}`,
  );
}

/**
 * @param {State} state
 * @returns {[string, string]}
 */
function describeRest(state) {
  if (isPipe(state) && ["idle", "heating"].includes(state.status)) {
    return ["Relay mode", `gproxy is a plain pipe. ${state.host ? "A host is connected: steer the machine from there." : "No host is connected."}`];
  }
  if (state.status in withoutJob) return withoutJob[state.status];
  if (isHot(state)) return ["The heaters are on", state.host ? "A host is connected, and has no job running yet." : "No job is running."];
  return ["No job", state.host ? "A host is connected, and can start one." : "Ready for a file, or for a host."];
}

/** @param {Board} board */
export function showBoard(board) {
  latest.board = board;
  showNotice();
}

/** Shows the last alarm and, until the machine is busy again, how the last job ended. */
function showNotice() {
  const { state, board } = latest;
  if (!state) return;
  const ending = isBusy(state) ? null : board?.ending;
  const howFar = ending?.event_type !== "job_done" && state.job && state.percent !== null ? `Stopped at ${Math.floor(state.percent)}%: ` : "";
  const problem = state.problem !== ending?.message && state.problem;
  setNote("ending", ending && howFar + format.withoutFlags(ending.message));
  setNote("problem", problem && (ending ? "Last alarm: " : "") + format.withoutFlags(problem));
  byId("show-problem").hidden = !(hasJob(state) && placeIn(problem || ""));
  Object.assign(byId("notice"), { hidden: !ending && !problem }).dataset.tone = (!problem && endingTones[ending?.event_type ?? ""]) || "bad";
}

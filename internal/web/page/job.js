// The job that is running: its verdict, and the view of how far it is. An upload shows
// whole, with what is still to come. Of a host's job only what has been sent is known.

import * as api from "./api.js";
import { byId, setNote, setText } from "./dom.js";
import * as format from "./format.js";
import { hasJob, isMoonraker } from "./state.js";
import { showGates, showObservables } from "./terms.js";
import { Model } from "./view/model.js";
import { Viewer } from "./view/viewer.js";

/** @import {Point} from "./view/model.js" */
/** @typedef {{id: string, report?: api.Report, model?: Model}} Running the upload that is running */

const viewer = new Viewer(byId("job-view"));
const trail = new Model();
/** @type {Running | null} */
let upload = null;
/** @type {{state?: api.State, risk?: api.Risk}} */
const latest = {};
/** How many points lie behind the machine, and of which path. */
let behind = { model: trail, edition: 0, count: 0 };
/** @type {Set<() => void>} */
const outlineWatchers = new Set();

/** A table's limit, which comes with the live path. */
export const tableOutline = () => trail.outline;
/** @param {() => void} watcher */
export const onOutline = (watcher) => outlineWatchers.add(watcher);

/** @param {import("./places.js").Spot | null} spot */
export const visitOnJob = (spot) => spot && viewer.visit(spot);

/** @param {api.PathUpdate} update */
export function showPath(update) {
  trail.follow(update);
  if (update.outline) for (const watcher of outlineWatchers) watcher();
  showView();
}

/** @param {api.Risk} risk */
export function showRisk(risk) {
  latest.risk = risk;
  showGates("gates", risk.gates ?? [], risk.reasons);
  showObservables("job-observables", risk.observables);
  showVerdict();
}

/** @param {api.State} state */
export function showProgress(state) {
  const started = hasJob(state) && !(latest.state && hasJob(latest.state));
  latest.state = state;
  if (started) viewer.reset();
  // A cancelled file is let go of before the machine stands.
  if (started || (state.upload && state.upload !== upload?.id)) {
    upload = state.upload ? { id: state.upload } : null;
    viewer.pin([]);
    // Without its shape, the live path shows.
    if (upload) load(upload).catch(() => {});
  }
  showView();
  showVerdict();
}

/** @param {Running} running */
async function load(running) {
  running.report = (await api.review(running.id)).report;
  showVerdict();
  running.model = Model.fromShape(await api.shape(running.id));
  if (running === upload) viewer.pin(running.report.outlook?.places ?? []);
  showView();
}

function showView() {
  const { state } = latest;
  if (!state) return;
  const [flat, running] = [state.machine === "table", hasJob(state)];
  const model = (running && upload?.model) || trail;
  // A table keeps its last drawing, as its sand does. A printer's bed may have been cleared.
  byId("job-view").hidden = model.usedInks.size === 0 || state.source === "sd" || (!running && (!flat || !byId("dry-run").hidden));
  if (byId("job-view").hidden) return;
  model.outline = trail.outline;
  const { x, y, z } = state.position;
  const head = x === null || y === null ? null : { x, y, z: flat ? 0 : (z ?? 0) };
  viewer.show(model, { flat, ...progressOf(model, state, head) });
  viewer.showHead(running ? head : null);
}

/**
 * Lines are sent ahead of the machine. That hardly shows on a print, but a table's ball may be metres behind.
 * @type {(model: Model, state: api.State, head: Point | null) => {done: number, ball?: Point | null}}
 */
function progressOf(model, state, head) {
  const share = state.total_lines ? state.lines / state.total_lines : 1;
  const sent = model === trail ? model.count : model.countAt(share * (upload?.report?.lines ?? 0));
  if (state.machine !== "table" || !head || !hasJob(state)) return { done: sent };
  if (behind.model !== model || behind.edition !== model.edition || behind.count > sent) behind = { model, edition: model.edition, count: 0 };
  const found = model.countBehind(head, behind.count, sent);
  behind.count = found ?? (model === trail ? sent : behind.count);
  return { done: behind.count, ball: found === undefined ? null : head };
}

function showVerdict() {
  const { state, risk } = latest;
  const shown = state?.machine === "printer" && hasJob(state) && state.source !== "sd" && risk?.headline;
  byId("job-outlook").hidden = !shown;
  if (!shown) return;
  byId("gates").hidden = isMoonraker(state); // they acted when the file was rewritten
  const outlook = upload?.report?.outlook;
  setNote("job-warning", outlook?.warning);
  setText("job-headline", outlook?.headline ?? (risk.job_risk < 35 ? `${risk.headline}, so far` : risk.headline));
  byId("job-verdict").dataset.tone = outlook?.verdict ?? risk.verdict;
  setText("job-basis", format.joined(`Risk now ${Math.floor(risk.risk)} of 100, highest so far ${Math.floor(risk.job_risk)}`, "modelled", format.spaced(risk.status)));
}

// The upload that waits to be started. Its dry run is made again whenever a setting
// changes, and it outlives a reload for as long as the daemon has it.

import * as api from "./api.js";
import { byId, find, onPress, setNote, setText } from "./dom.js";
import * as format from "./format.js";
import { onOutline, tableOutline } from "./job.js";
import { showReport } from "./report.js";
import { hasJob, whyNoStart } from "./state.js";
import { Model } from "./view/model.js";
import { Viewer } from "./view/viewer.js";

const storageKey = "gproxy-upload";
const viewer = new Viewer(byId("dry-view"));
const switches = ["waves", "supports"].map((name) => find(name, HTMLInputElement));
const start = find("start", HTMLButtonElement);

/** @type {api.Upload | null} */
let shown = null;
/** @type {Model | null} Its shape, once that has come. */
let model = null;
/** @type {"current" | "checking" | "refused"} */
let standing = "current";
let checking = new AbortController();
/** @type {api.State | undefined} */
let state;

onOutline(showModel);
byId("discard").onclick = discardDryRun;
onPress(start, async () => {
  if (shown) await api.start(shown.id).catch((error) => (check(), Promise.reject(error)));
  close();
  scrollTo(0, 0);
});
for (const input of switches) input.onchange = () => check(Object.fromEntries(switches.map(({ id, checked }) => [id, checked])));

/** @param {api.Upload} upload that has just been sent */
export function openDryRun(upload) {
  localStorage.setItem(storageKey, upload.id);
  viewer.reset();
  show(upload);
  // Not the Start button: a second Enter must not start the machine.
  byId("dry-run").focus({ preventScroll: true });
  byId("dry-run").scrollIntoView({ block: "start" });
  check(); // a setting may have changed meanwhile
}

export function discardDryRun() {
  // What is left behind goes when the daemon needs the room.
  if (shown) api.remove(shown.id).catch(() => {});
  close();
}

/** Brings back the dry run of an earlier visit, or drops one that the daemon no longer has. */
export const recallDryRun = () => check();

/** @param {api.State} next */
export function followState(next) {
  /** @param {api.State} s */
  const settingsOf = (s) => JSON.stringify([s.material, s.draw_speed, s.edge_speed, s.mode, s.firmware, hasJob(s)]);
  const changed = state && settingsOf(state) !== settingsOf(next);
  state = next;
  if (next.upload && next.upload === (shown?.id ?? localStorage.getItem(storageKey))) close();
  if (changed) check();
  showStart();
}

function close() {
  checking.abort();
  [shown, model] = [null, null];
  localStorage.removeItem(storageKey);
  setNote("refusal", "");
  setText("drop-title", "Choose or drop a file");
  byId("dry-run").hidden = true;
}

/** @param {Record<string, boolean>} [switched] */
async function check(switched) {
  const id = shown?.id ?? localStorage.getItem(storageKey);
  if (!id) return;
  checking.abort();
  const { signal } = (checking = new AbortController());
  standing = "checking";
  showStart();
  try {
    show(await api.review(id, switched, signal));
  } catch (error) {
    // Once the daemon can be reached again, this is tried again.
    if (signal.aborted || error instanceof api.Unreachable) return;
    const name = shown?.name;
    if (error instanceof api.NotFound) close();
    standing = "refused";
    setNote("refusal", error instanceof api.NotFound ? name && `gproxy no longer has ${name}, as after a restart. Choose it again.` : format.reasonOf(error));
    showStart();
  }
}

/** @param {api.Upload} upload */
function show(upload) {
  const isNew = upload.id !== shown?.id || upload.revision !== shown.revision;
  if (isNew) shown = upload;
  standing = "current";
  setNote("refusal", "");
  setText("drop-title", "Choose another file");
  setText("upload-name", upload.name);
  showReport(upload.report, state?.mode === "active", (place) => viewer.visit(place));
  byId("switches").hidden = !upload.switches;
  for (const input of switches) input.checked = upload.switches?.[input.id] ?? false;
  byId("dry-run").hidden = false;
  showStart();
  if (isNew) loadShape(upload);
}

/** @param {api.Upload} upload */
async function loadShape(upload) {
  viewer.pin([]);
  if (!model) viewer.show(new Model(), { flat: state?.machine === "table" });
  // The words stand without the picture.
  const shape = await api.shape(upload.id).catch(() => new ArrayBuffer(0));
  if (upload !== shown) return;
  model = Model.fromShape(shape);
  byId("dry-view").hidden = model.usedInks.size === 0;
  showModel();
  viewer.pin(upload.report.outlook?.places ?? []);
}

function showModel() {
  if (!model) return;
  model.outline = tableOutline();
  viewer.show(model, { flat: state?.machine === "table" });
}

function showStart() {
  if (!shown || !state) return;
  const { outlook } = shown.report;
  const obstacle = { current: whyNoStart(state), checking: "Making the dry run again…", refused: "It cannot start with these settings." }[standing];
  const doubtful = outlook?.verdict === "fails" || outlook?.warning;
  byId("dry-run").classList.toggle("outdated", standing !== "current");
  if (standing !== "current") setText("headline", standing === "checking" ? "Checking again…" : "Cannot be run").parentElement?.removeAttribute("data-tone");
  setNote("start-hint", obstacle || (outlook && "Check that the bed is clear."));
  setText("start", doubtful ? "Start anyway" : "Start").className = doubtful ? "danger" : "primary";
  start.disabled = obstacle !== "";
}

// Stays connected to the daemon, and hands what it says to the parts of the page.

import { clearEvents, showEvent } from "./activity.js";
import * as api from "./api.js";
import { showControls } from "./controls.js";
import { attempt, byId, find, ignoreDoubleClicks, setText } from "./dom.js";
import { followState, recallDryRun } from "./dryrun.js";
import { showFolder } from "./folder.js";
import { showPath, showProgress, showRisk } from "./job.js";
import { showBoard, showState } from "./machine.js";
import { loadReceipts } from "./receipts.js";
import { showChoices, showSettings } from "./settings.js";
import { learnTerms } from "./terms.js";
import { setUploadLimit } from "./upload.js";

const retryMs = 1000;
const jobEndings = ["job_done", "job_cancelled", "job_failed"];

/** @type {(target: EventTarget, type: string) => Promise<Event>} */
const next = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

/** @param {boolean} offline */
function showOffline(offline) {
  byId("offline").hidden = !offline;
  byId("main").inert = offline;
  document.body.classList.toggle("stale", offline);
  if (!offline) return;
  setText("status", "Unreachable").dataset.tone = "bad";
  document.title = "unreachable · gproxy";
}

/** @param {AbortController} control */
async function watch(control) {
  const info = await api.info();
  setText("name", info.name);
  showChoices(info);
  setUploadLimit(info);
  learnTerms(info);
  clearEvents(); // they may be another daemon's

  /** @type {api.State | undefined} */
  let latest;
  let outcomes = -1;
  await api.follow(control, {
    /** @param {api.State} state */
    state(state) {
      showOffline(false);
      byId("main").hidden = false;
      showState(state, info.name);
      for (const show of [showControls, showSettings, showProgress, showFolder, followState]) show(state);
      if (!latest) attempt(async () => (await api.events()).forEach(showEvent));
      if (!latest) recallDryRun();
      latest = state;
    },
    risk: showRisk,
    path: showPath,
    /** @param {api.Board} board */
    board(board) {
      showBoard(board);
      if (board.outcomes !== outcomes && latest?.machine === "printer") attempt(loadReceipts);
      outcomes = board.outcomes;
    },
    /** @param {api.MachineEvent} event */
    event(event) {
      showEvent(event);
      if (jobEndings.includes(event.event_type) && latest?.machine === "printer") attempt(() => loadReceipts(5));
    },
  });
}

async function askForToken() {
  const field = find("token", HTMLInputElement);
  if (api.hasToken()) setText("login-hint", "That token is not the right one.");
  showOffline(false);
  setText("status", "Locked").dataset.tone = "";
  byId("main").hidden = true;
  byId("login").hidden = false;
  field.focus();
  await next(byId("login"), "submit");
  api.rememberToken(field.value.trim());
  field.value = "";
  byId("login").hidden = true;
}

byId("login").onsubmit = (event) => event.preventDefault();
ignoreDoubleClicks();

// A hidden tab lets go of its stream: a browser has only six connections for one address.
for (;;) {
  if (document.hidden) await next(document, "visibilitychange");
  const control = new AbortController();
  let wasHidden = false;
  document.addEventListener("visibilitychange", () => ((wasHidden = true), control.abort()), { signal: control.signal });
  const failure = await watch(control).catch((error) => error);
  control.abort();
  if (failure instanceof api.NeedsToken) {
    await askForToken();
  } else if (!wasHidden) {
    showOffline(true);
    await new Promise((resolve) => setTimeout(resolve, retryMs));
  }
}

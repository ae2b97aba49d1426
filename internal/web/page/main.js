// @ts-check
// Stays connected to the daemon, and hands what it says to the parts of the page.

import * as api from "./api.js";
import { showChoices, showControls } from "./controls.js";
import { attempt, byId, find, setText } from "./dom.js";
import { showEvent, showRisk, showState } from "./machine.js";
import { PathView } from "./path.js";
import { loadReceipts } from "./receipts.js";
import { setUploadLimit } from "./upload.js";

const retryMs = 1000;
const jobEndings = ["job_done", "job_cancelled", "job_failed"];
const pathView = new PathView();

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
  byId("events").replaceChildren(); // they may be another daemon's

  /** @type {api.State | undefined} */
  let latest;
  let firstPath = true;
  await api.follow(control, {
    /** @param {api.State} state */
    state(state) {
      showOffline(false);
      byId("main").hidden = false;
      showState(state, info.name);
      showControls(state);
      if (!latest) attempt(async () => (await api.events()).forEach(showEvent));
      if (!latest && state.machine === "printer") attempt(loadReceipts);
      latest = state;
    },
    risk: showRisk,
    /** @param {api.PathUpdate} update */
    path(update) {
      pathView.update(update, !firstPath && (latest?.layer ?? 0) > 1);
      firstPath = false;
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

// A table's folder of patterns: their pictures, playing them, and adding to them.

import * as api from "./api.js";
import { attempt, byId, find, make, onPress, setText, toast } from "./dom.js";
import { joined, reasonOf } from "./format.js";

const refreshMs = 5000;
const list = byId("patterns");
const adder = find("add-pattern", HTMLInputElement);
/** @type {Map<string, HTMLElement>} */
let tiles = new Map();
/** @type {api.State | undefined} */
let latest;

onPress(byId("folder-play"), () => api.command("play"));
onPress(byId("folder-skip"), () => api.command("skip"));
onPress(byId("folder-stop"), () => api.command("cancel"));

/** @param {string} name */
const named = (name) => `?name=${encodeURIComponent(name)}`;

adder.onchange = () =>
  attempt(async () => {
    const files = [...(adder.files ?? [])];
    adder.value = ""; // or the same file could not be chosen again
    /** @type {string[]} */
    const refusals = [];
    for (const file of files) await api.request(`patterns${named(file.name)}`, { method: "POST", body: file }).catch((error) => refusals.push(reasonOf(error)));
    await refresh();
    if (refusals.length > 0) throw new Error(refusals.slice(0, 3).join(" "));
    toast(files.length === 1 ? `Added ${files[0].name}` : `Added ${files.length} patterns`);
  });

// Each picture is a dry run on the Pi, so only those in view are asked for, and one at a time.
let pictures = Promise.resolve();
const inView = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting || !(target instanceof HTMLElement)) continue;
    inView.unobserve(target);
    pictures = pictures.then(() => showPicture(target));
  }
});

/** @param {HTMLElement} tile */
async function showPicture(tile) {
  try {
    const response = await api.request(`patterns/picture${named(tile.dataset.name ?? "")}`);
    const picture = make("img", {});
    picture.onload = () => URL.revokeObjectURL(picture.src);
    Object.assign(picture, { alt: "", src: URL.createObjectURL(await response.blob()) });
    tile.querySelector("i")?.replaceChildren(picture);
  } catch (error) {
    tile.querySelector("i")?.replaceChildren(reasonOf(error));
  }
}

/** @param {string} name */
function makeTile(name) {
  const button = make("button", {}, make("i", {}), name);
  button.setAttribute("aria-label", `Draw ${name} now`);
  onPress(button, () => api.command("play", name));
  const tile = make("li", {}, button);
  tile.dataset.name = name;
  inView.observe(tile);
  return tile;
}

async function refresh() {
  /** @type {string[]} */
  const names = await (await api.request("patterns")).json();
  if (names.join("\n") === [...tiles.keys()].join("\n")) return;
  tiles = new Map(names.map((name) => [name, tiles.get(name) ?? makeTile(name)]));
  list.replaceChildren(...tiles.values());
  markCurrent();
}

function markCurrent() {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (latest?.playlist !== "stopped") tiles.get(latest?.pattern ?? "")?.setAttribute("aria-current", "true");
}

// A daemon that is gone has its own banner.
const refreshQuietly = () => latest?.playlist && !document.hidden && refresh().catch(() => {});
setInterval(refreshQuietly, refreshMs);

/** @param {api.State} state */
export function showFolder(state) {
  const isNew = !latest?.playlist;
  latest = state;
  if (isNew) refreshQuietly();
  byId("folder").hidden = !state.playlist;
  const running = state.playlist === "playing" || state.playlist === "resting";
  byId("folder-play").hidden = running;
  byId("folder-skip").hidden = byId("folder-stop").hidden = state.playlist === "stopped";
  const phase = state.playlist === "playing" ? "" : state.playlist;
  setText("next-pattern", joined(phase, state.next_pattern && `next: ${state.next_pattern}`));
  markCurrent();
}

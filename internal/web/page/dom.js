// Everything reaches the page through these, as text and never as markup.

import { reasonOf } from "./format.js";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`#${id} is not a ${type.name}`);
  return element;
}

/** @param {string} id */
export const byId = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {{class?: string, tone?: string}} look
 * @param {...(Node | string)} children
 */
export function make(tag, look, ...children) {
  const element = document.createElement(tag);
  if (look.class) element.className = look.class;
  if (look.tone) element.dataset.tone = look.tone;
  element.append(...children);
  return element;
}

/**
 * Leaves equal text alone, or a screen reader would announce it again.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  const element = byId(id);
  if (element.textContent !== text) element.textContent = text;
  return element;
}

/**
 * Shows a text, or hides its element if there is none.
 * @type {(id: string, text: string | null | undefined | false) => void}
 */
export function setNote(id, text) {
  setText(id, text || "").hidden = !text;
}

/** @type {(id: string, texts: string[]) => void} */
export const setList = (id, texts) => byId(id).replaceChildren(...texts.map((text) => make("li", {}, text)));

/**
 * Shows labelled figures, leaving out those that are unknown.
 * @param {string} id
 * @param {[string, string | null][]} figures
 */
export function setFigures(id, figures) {
  const items = figures.flatMap(([label, value]) => (value ? make("div", {}, make("dt", {}, label), make("dd", {}, value)) : []));
  byId(id).replaceChildren(...items);
  byId(id).hidden = items.length === 0;
}

let toastTimer = 0;

/**
 * @param {string} message
 * @param {string} [tone]
 */
export function toast(message, tone = "") {
  setText("toast", message).dataset.tone = tone;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setText("toast", ""), tone ? 10_000 : 2_500);
}

/**
 * Runs what the user asked for, and shows why if it is refused.
 * @param {() => Promise<unknown>} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(reasonOf(error), "bad");
  }
}

/**
 * Makes a button do one thing at a time.
 * @type {(button: HTMLElement, action: () => Promise<unknown>) => void}
 */
export function onPress(button, action) {
  button.onclick = async () => {
    if (button.ariaBusy === "true" || button.ariaDisabled === "true") return;
    button.ariaBusy = "true";
    await attempt(action);
    button.ariaBusy = "false";
  };
}

/** Drops the second half of a double click or tap, whichever button has come under it since the first. */
export function ignoreDoubleClicks() {
  const [withinMs, withinPx] = [500, 16];
  let last = { ms: -Infinity, x: 0, y: 0 };
  /** @param {MouseEvent} event */
  const check = (event) => {
    const byKey = event.detail === 0;
    if (byKey || !(event.target instanceof Element) || !event.target.closest("button:not([data-repeats]), #drop")) return;
    if (event.timeStamp - last.ms < withinMs && Math.hypot(event.clientX - last.x, event.clientY - last.y) < withinPx) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      last = { ms: event.timeStamp, x: event.clientX, y: event.clientY };
    }
  };
  addEventListener("click", check, { capture: true });
}

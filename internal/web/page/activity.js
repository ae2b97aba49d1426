// The list of events.

import { byId, make } from "./dom.js";
import * as format from "./format.js";

const mostEvents = 50;

/**
 * Whether an event only says that a gate has slowed or cooled something, as it does all through a print.
 * @type {(type: string, alarm: boolean) => boolean}
 */
const isRoutine = (type, alarm) => type.startsWith("gate_") && !alarm;

export const clearEvents = () => byId("events").replaceChildren();

/**
 * Adds an event in its place by time. The recent ones overlap with those that came live.
 * @param {import("./api.js").MachineEvent} event
 */
export function showEvent(event) {
  const key = `${event.time} ${event.event_type} ${event.message}`;
  const list = byId("events");
  const rows = [...list.querySelectorAll("li")];
  if (isRoutine(event.event_type, event.alarm) || rows.some((row) => row.dataset.key === key)) return;
  const when = make("time", { class: "quiet" }, format.moment(event.time));
  const row = make("li", { tone: event.alarm ? "bad" : "" }, when, make("span", {}, format.withoutFlags(event.message) || format.words(event.event_type)));
  Object.assign(row.dataset, { key, ms: Date.parse(event.time) });
  list.insertBefore(row, rows.find((other) => Number(other.dataset.ms) <= Number(row.dataset.ms)) ?? null);
  list.children[mostEvents]?.remove();
}
